from ._categories import MAX_CATEGORIES as MAX_CATEGORIES
from ._coded import Coded as Coded
from ._columns import as_table as as_table
from ._columns import validated_table as validated_table
from ._discretiser import Discretiser as Discretiser
from ._features import FeatureBlocks as FeatureBlocks
from ._features import FeatureMaker as FeatureMaker
from .numeric import NumericEncoder as NumericEncoder
