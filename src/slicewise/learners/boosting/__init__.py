"""Bagged gradient boosting: binned columns, compiled rounds, and the estimators around them."""
