from slicewise.stages.launch import launch

launch("explore")
