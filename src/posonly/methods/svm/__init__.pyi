from ._memberships import by_mixture as by_mixture
from .soft_label import SoftLabelClassifier as SoftLabelClassifier
