from slicewise.stages.job import main

main("compare")
