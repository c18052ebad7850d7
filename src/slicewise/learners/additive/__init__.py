"""An additive model: a curve for each number, and points for each level and for blanks."""
