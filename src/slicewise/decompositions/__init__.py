"""Ways to cut training rows into slices. Each plans without the learner."""
