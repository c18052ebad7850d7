"""Ways to turn the slice models' outputs into one prediction. All are plain array functions."""
