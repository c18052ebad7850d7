"""The slice engine, and every method on it as a scikit-learn estimator."""
