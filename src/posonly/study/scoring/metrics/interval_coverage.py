"""1 if the prior's interval holds the true prior, its ends included, and otherwise 0."""


def metric(true_prior: float, interval: tuple[float, float]) -> float:
    low, high = interval
    return float(low <= true_prior <= high)
