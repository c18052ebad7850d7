"""What a data frame's columns hold, and their values as numbers. Nothing here opens a file."""
