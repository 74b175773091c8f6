from ._drawing import draw_checks as draw_checks
from ._estimate import CheckedEstimate as CheckedEstimate
from ._estimate import Sample as Sample
from ._estimate import estimate_from_checks as estimate_from_checks
from ._gaps import SCATTERED as SCATTERED
from ._gaps import are_scattered as are_scattered
from ._plan import CheckPlan as CheckPlan
from ._settling import settle as settle
