from ._base import PriorOnlyEstimator as PriorOnlyEstimator
from ._given_prior import check_prior as check_prior
from ._given_prior import prior_or_estimate as prior_or_estimate
from ._given_prior import within_half_a_row as within_half_a_row
