"""A user's pictures as a data set: from folders, zip files and NumPy archives."""
