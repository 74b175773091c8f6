from ._encoding import MAX_CATEGORIES as MAX_CATEGORIES
from ._encoding import Coded as Coded
from ._encoding import Encoder as Encoder
from ._encoding import as_table as as_table
from ._features import FeatureMaker as FeatureMaker
from ._features import Features as Features
from .numeric import NumericEncoder as NumericEncoder
