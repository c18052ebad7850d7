"""Writing files whole or not at all, and errors that are fit to show."""
