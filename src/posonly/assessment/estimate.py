"""A number with its interval."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """A figure that is not known exactly.

    Attributes
    ----------
    value : float
    low, high : float
        The ends of its interval, which is meant to hold the truth 95% of the time.

    Examples
    --------
    >>> count = Estimate(441, 380, 520)
    >>> count.low <= 400 <= count.high
    True
    """

    value: float
    low: float
    high: float

    @classmethod
    def spanning(cls, value: float, *others: float) -> "Estimate":
        """Return the one whose interval just holds all of these."""
        return cls(float(value), float(min(value, *others)), float(max(value, *others)))


@dataclass(frozen=True)
class Figures:
    """The hidden positives, and how good the predictions are at one threshold."""

    count: Estimate
    precision: Estimate
    recall: Estimate
