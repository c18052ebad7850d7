"""Segments that are exact rules, with an additive model for each."""
