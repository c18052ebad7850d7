from slicewise.stages.launch import launch

launch("evaluate")
