"""What a method found, whichever it was."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator

from posonly.auto import Assessment, Goal, importances
from posonly.auto.checks import CheckedEstimate
from posonly.methods import AllowsForBias

_IMPORTANCE_ROWS = 400  # scored again for each column: more would be steadier, and take longer


@dataclass(frozen=True)
class Ranking:
    assessment: Assessment
    model: BaseEstimator  # fitted to all rows, if the request has a use for that
    score: Callable[[pd.DataFrame], np.ndarray]  # other rows, on the scale of the assessment
    counted_by: str | None = None  # the method whose count this is, unless the scores gave it
    learner_weights: dict[str, float] = field(default_factory=dict)  # if the model is a blend
    checks: CheckedEstimate | None = None  # where planned checks gave the count
    asked: Goal | None = None  # how the cut was chosen, if the assessment's has since been fixed

    @property
    def has_count(self) -> bool:
        calibration = self.assessment.calibration
        return calibration.has_signal or calibration.is_given or self.checks is not None

    @property
    def has_interval(self) -> bool:
        """Ours assume random labelling, at least within regions."""
        return self.checks is not None or not isinstance(self.model, AllowsForBias)

    @property
    def assumes_random_labelling(self) -> bool:
        is_biased_mode = getattr(self.model, "labelling", None) == "biased"
        return not is_biased_mode and not isinstance(self.model, AllowsForBias)

    @property
    def precision(self) -> float:
        return (self.checks or self.assessment).precision

    @property
    def precision_interval(self) -> tuple[float, float]:
        return (self.checks or self.assessment).precision_interval

    @property
    def recall(self) -> float:
        return (self.checks or self.assessment).recall

    def importances(self, X: pd.DataFrame) -> pd.Series:
        sample = X.sample(min(len(X), _IMPORTANCE_ROWS), random_state=0)
        log_odds = self.assessment.calibration.log_odds
        shares = importances(lambda rows: expit(log_odds(self.score(rows))), sample)
        return pd.Series(shares, index=X.columns)
