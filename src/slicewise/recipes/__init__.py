"""From a config's names and plain values to the objects that they stand for."""
