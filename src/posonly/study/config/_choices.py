"""Values of config keys that jobs act on. They stand apart, so that no job loads the schema."""

from typing import Literal

StudyProtocol = Literal["folds", "test-set", "transductive"]
Population = Literal["all", "unlabelled"]
Needs = Literal["calls", "scores", "probabilities", "prior", "interval", "counts"]
Criterion = Literal["proxy_auc", "proxy_accuracy", "lee_liu", "oracle", "oracle_auc", "oracle_f1"]
Pairs = Literal["best", "all"]
Correction = Literal["benjamini-yekutieli", "holm"]
Spread = Literal["none", "deviation", "interval"]

TRUE_PRIOR = "true"  # as `prior_from`
ORACLES = ("oracle", "oracle_auc", "oracle_f1")  # the criteria that use the true classes
ROW_NEEDS = ("calls", "scores", "probabilities")  # those that take a value for each row
