from ._applying import score_calls as score_calls
from ._contracts import Counts as Counts
from ._contracts import ratio as ratio
from ._counting import count_rows as count_rows
from ._counting import count_states as count_states
from ._counting import score_halves as score_halves
