from ._mixture import by_mixture as by_mixture
from .soft_label import SoftLabelClassifier as SoftLabelClassifier
