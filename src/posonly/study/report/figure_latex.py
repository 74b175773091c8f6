"""The LaTeX that includes a figure at its natural size, with its caption and note."""

from pathlib import PurePosixPath
from typing import NamedTuple

from posonly.study.report.latex import latex_environment

_WIDEST_COLUMN = 3.6  # inches; a wider figure spans both columns of a page
_LEAST_SCALE = 0.94  # at which a figure's smallest text still has 7 points
_A4 = (8.27, 11.69)  # inches
_PAGE_MARGIN = 0.6
_CAPTION_HEIGHT = 3  # enough for the longest note too

_FLOAT = r"""\begin{<< environment | latex >>}[tbp]
\centering
<% if folder is none %>
\edef\figurefolder{\ifx\CurrentFilePath\empty\else\CurrentFilePath/\fi}% where this file lies
<% endif %>
\sbox0{\includegraphics{<< (folder or "\\figurefolder ") | latex >><< name | latex >>.pdf}}%
\ifdim<< least_scale >>\wd0>\linewidth
\PackageWarning{posonly}{A shrunk figure's text may be under 7 points.\MessageBreak
Set the width of the figures in the config}%
\fi
\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi
\caption{<< figure.caption | breakable >>}
\label{<< figure.label | latex >>}
<% if figure.note %>
\medskip
\parbox{\linewidth}{\raggedright\scriptsize << figure.note | breakable >>\par}
<% endif %>
\end{<< environment | latex >>}

"""


class Float(NamedTuple):
    stem: str  # the picture's path in the study's folder, without its suffix
    width: float  # in inches
    height: float
    caption: str
    note: str
    label: str


def for_input(figure: Float) -> str:
    """Return a file that lies beside the picture, and that a paper can input from anywhere."""
    return "% Needs \\usepackage{graphicx}.\n" + _float(figure, folder=None)


def document(figures: list[Float]) -> str:
    """The page grows where a figure needs it to."""
    width = max(_A4[0], *(figure.width + 2 * _PAGE_MARGIN + 0.01 for figure in figures))
    height = max(_A4[1], *(f.height + _CAPTION_HEIGHT + 2 * _PAGE_MARGIN for f in figures))
    page = f"paperwidth={width:.2f}in,paperheight={height:.2f}in,margin={_PAGE_MARGIN}in"
    lines = [
        r"\documentclass{article}",
        rf"\usepackage[{page}]{{geometry}}",
        r"\usepackage{graphicx}",
        r"\begin{document}",
    ]
    for figure in figures:
        lines.append(_float(figure, f"{PurePosixPath(figure.stem).parent}/") + r"\clearpage")
    return "\n".join([*lines, r"\end{document}", ""])


def _float(figure: Float, folder: str | None) -> str:
    template = latex_environment({}).from_string(_FLOAT)
    return template.render(
        figure=figure,
        folder=folder,
        name=PurePosixPath(figure.stem).name,
        environment="figure" if figure.width <= _WIDEST_COLUMN else "figure*",
        least_scale=_LEAST_SCALE,
    )
