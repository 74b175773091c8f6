"""The width of the prior's interval."""


def metric(true_prior: float, interval: tuple[float, float]) -> float:
    low, high = interval
    return high - low
