"""Transformers that give the rows the coordinates in which they are clustered and learned."""
