"""Scores that need no negatives, prior estimation and the labelling-bias test."""
