from slicewise.stages.job import main

main("train")
