"""Marks by which a caller knows how far to take a classifier at its word."""


class CountsPositives:
    """Its `prior_` is the count that goes with its scores: estimated, unless it was given one."""

    prior_: float


class AllowsForBias(CountsPositives):
    """That count, and its probabilities, do not assume random labelling."""
