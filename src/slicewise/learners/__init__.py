"""Models for one slice. Any scikit-learn estimator can serve as well."""
