from ._analyse import analyse as analyse
from ._analysis import SELECTION_FILE as SELECTION_FILE
from ._analysis import SELECTION_METRICS as SELECTION_METRICS
from ._analysis import Analysis as Analysis
from ._analysis import Family as Family
from ._analysis import Selection as Selection
from ._analysis import analysis_files as analysis_files
