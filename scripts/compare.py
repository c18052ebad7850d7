from slicewise.stages.launch import launch

launch("compare")
