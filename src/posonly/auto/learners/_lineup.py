"""The learners that `learners="all"` adds to the Bayesian ones."""

from posonly.auto.learners._learner import Learner
from posonly.auto.learners._ridge import KernelRidge, LinearRidge
from posonly.auto.learners._trees import Boosting, Forest
from posonly.auto.learners._words import WordModel
from posonly.preprocessing import FeatureBlocks


def learners_for(X: FeatureBlocks) -> list[Learner]:
    learners: list[Learner] = [Forest(), Boosting(), LinearRidge(), KernelRidge()]
    if X.words is not None:
        learners.append(WordModel())
    return learners
