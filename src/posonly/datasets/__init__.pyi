from ._case_control import CaseControl as CaseControl
from ._sample import Sample as Sample
from ._single_sample import Draw as Draw
from ._single_sample import SingleSample as SingleSample
from .sources import Source as Source
from .sources import take_rows as take_rows
