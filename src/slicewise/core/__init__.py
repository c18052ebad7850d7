"""What all the learning code stands on: training rows, seeds, threads and distances."""
