"""Loads, runs and saves models, with NumPy alone."""
