from ._labelling import label as label
from ._sampling import Problem as Problem
from ._sampling import Sampler as Sampler
from ._source import Source as Source
from ._source import take_rows as take_rows
