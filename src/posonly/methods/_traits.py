"""Marks by which a caller knows how far to take a classifier at its word."""


class CountsPositives:
    """Its `prior_` is the count that goes with its scores: estimated, unless it was given one."""

    prior_: float


class NeedsPrior(CountsPositives):
    """It has no estimate of its own. Unless it is given the prior, it takes BBE's."""


class AllowsForBias(CountsPositives):
    """That count, and its probabilities, do not assume random labelling."""
