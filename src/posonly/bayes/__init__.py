"""Positive Bayesian network classifiers and their compiled kernels."""
