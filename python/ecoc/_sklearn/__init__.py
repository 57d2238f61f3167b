"""The scikit-learn estimator and its search."""
