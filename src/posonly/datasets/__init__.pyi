from ._labelling import label as label
from ._sampling import Problem as Problem
from ._sampling import Sampler as Sampler
from .sources import Source as Source
from .sources import take_rows as take_rows
