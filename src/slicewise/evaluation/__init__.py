"""Scores, comparisons with intervals, and the verdict."""
