from ._fold_models import FoldModels as FoldModels
