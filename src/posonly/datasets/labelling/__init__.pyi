from ._rule import Rule as Rule
from ._rule import Weights as Weights
