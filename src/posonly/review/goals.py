"""What a round can be for, and what a review aims at. Nothing heavy is imported here."""

FIND = "find"
COUNT = "count"
TOTAL = "total"
PRECISION = "precision"
GOALS = (FIND, COUNT, TOTAL, PRECISION)

DEFAULT_RECALL = 0.95
DEFAULT_WIDTH = 0.5  # of the interval of a count or a total, as a share of its value
