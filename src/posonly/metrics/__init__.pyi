from ._scores import read_scores as read_scores
from ._shares import ends_of_ties as ends_of_ties
from ._shares import shares_above as shares_above
from .criteria import lee_liu as lee_liu
from .estimated import estimated_precision as estimated_precision
from .estimated import estimated_precision_recall_curve as estimated_precision_recall_curve
from .estimated import estimated_recall as estimated_recall
