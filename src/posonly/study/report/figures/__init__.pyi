from ._captions import figure_caption as figure_caption
from ._plans import FigurePlan as FigurePlan
from ._plans import SourcePlan as SourcePlan
from ._plans import figure_files as figure_files
from ._plans import plan_figures as plan_figures
from ._plans import pseudo_f_figure_files as pseudo_f_figure_files
from ._pseudo_f import write_pseudo_f_figures as write_pseudo_f_figures
from ._writing import write_figures as write_figures
