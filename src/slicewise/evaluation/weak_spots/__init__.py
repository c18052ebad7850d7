"""Groups of rows, given by short rules, on which a model does worse than it should."""
