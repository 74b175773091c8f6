"""How far the estimated prior lies from the true one, on either side."""


def metric(true_prior: float, estimated_prior: float) -> float:
    return abs(estimated_prior - true_prior)
