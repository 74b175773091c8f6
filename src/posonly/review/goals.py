"""The choices and defaults of a review. Nothing heavy is imported here."""

FIND = "find"
COUNT = "count"
TOTAL = "total"
PRECISION = "precision"
GOALS = (FIND, COUNT, TOTAL, PRECISION)

DEFAULT_RECALL = 0.95
DEFAULT_WIDTH = 0.5  # of the interval of a count or a total, as a share of its value

ROWS_TO_READ = 30  # in a round; the model learns between rounds, so small ones find more
ROWS_TO_CHECK = 100  # fewer seldom give an interval to act on

EXPORTS = ("table", "ranking", "shortlist", "history", "rounds")

GOAL_NAMES = {
    FIND: "Find more",
    COUNT: "Count them",
    TOTAL: "Total the amounts",
    PRECISION: "Check a shortlist",
}
