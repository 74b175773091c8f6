"""Forward feature selection for PU data."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from posonly._utils import Seed, check_between, check_count, check_enough, generator, read_labels
from posonly.methods.bayes._forward_search import forward_search
from posonly.preprocessing import Encoder, as_table


class SelectivePUSelector(SelectorMixin, BaseEstimator):
    """Keep the columns that forward selection with PNB finds useful.

    Followed by `PositiveBayesClassifier` in a pipeline, it makes selective PNB.

    Parameters
    ----------
    prior, n_bins
        As in `PositiveBayesClassifier`.
    max_features : int or None
    tol : float
        The gain in out-of-fold AUC of P against U that a further column must bring.
    random_state : int, generator or None

    Attributes
    ----------
    order_ : array
        Positions of the kept columns, in the order chosen. There is at least one.
    scores_ : array
        The AUC after each.

    Examples
    --------
    >>> X = np.column_stack([np.arange(100) % 2, np.arange(100) < 50])
    >>> SelectivePUSelector(random_state=0).fit(X, np.arange(100) < 20).order_[:1]
    array([1])
    """

    def __init__(
        self,
        *,
        prior: float = 0.5,
        max_features: int | None = None,
        tol: float = 0.003,
        n_bins: int = 5,
        random_state: Seed = None,
    ) -> None:
        self.prior = prior
        self.max_features = max_features
        self.tol = tol
        self.n_bins = n_bins
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        check_between("prior", self.prior, 0, 1)
        check_between("tol", self.tol, -1, 1)
        check_count("n_bins", self.n_bins, 2)
        check_count("max_features", 1 if self.max_features is None else self.max_features, 1)
        table = as_table(X)
        validate_data(self, X, y, skip_check_array=True)
        rows, labelled = Encoder(self.n_bins).fit_transform(table), read_labels(y)[1]
        check_consistent_length(table, labelled)
        check_enough(labelled, 2, 2, type(self).__name__)
        options: dict[str, Any] = {"prior": self.prior, "tol": self.tol, "most": self.max_features}
        rng = generator(self.random_state)
        groups, trace = forward_search(rows, labelled, rng, joins=False, **options)
        self.order_, self.scores_ = np.ravel(groups), np.array(trace)
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.order_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        # Read by scikit-learn's checks, which otherwise pass three classes.
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags
