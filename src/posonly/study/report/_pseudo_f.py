"""Figures of actual F and pseudo F against the training prior (Calvo et al. 2012, Figs. 3-5)."""

from math import ceil
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from posonly.files import plot_style, save_figure
from posonly.study.report._figure_plans import PSEUDO_F_METHODS, pseudo_f_stem

_MAX_COLUMNS = 5


def write_pseudo_f_figures(curves: pd.DataFrame, folder: Path) -> None:
    """Write the files that `pseudo_f_figure_files` names for the sizes in `curves`.

    `curves` holds `f1` and `pseudo_f` on one source, with a row per cell, replicate, method and
    training prior.
    """
    source = curves["source"].iloc[0]
    with plot_style():
        for size, of_size in curves.groupby("n_labelled"):
            for method in PSEUDO_F_METHODS:
                title = f"{method.upper()} on {source}, {size:,} known positives"
                figure = _figure(of_size[of_size["method"] == method], title)
                save_figure(figure, folder / pseudo_f_stem(method, size))


def _figure(curves: pd.DataFrame, title: str) -> Figure:
    """A panel for each true prior."""
    panels = curves.groupby("prior")
    n_columns = min(len(panels), _MAX_COLUMNS)
    n_rows = ceil(len(panels) / n_columns)
    figure = Figure(figsize=(max(2.6 * n_columns, 7), 2.4 * n_rows + 0.9))
    for number, (prior, of_prior) in enumerate(panels, 1):
        plot = figure.add_subplot(n_rows, n_columns, number)
        replicates = of_prior.groupby("training_prior")
        for column, name, colour in (("f1", "actual F", "C0"), ("pseudo_f", "pseudo F", "C1")):
            _draw_envelope(plot, replicates[column].max(), f"{name}, upper envelope", colour, "-")
            _draw_envelope(plot, replicates[column].min(), f"{name}, lower envelope", colour, "--")
        plot.set(title=f"p = {prior:g}", xlabel="training prior", xlim=(0, 1), ylim=(0, None))
    figure.legend(*plot.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.suptitle(f"{title}, {curves['replicate'].nunique()} replicates; dots mark the maxima")
    return figure


def _draw_envelope(plot: Axes, envelope: pd.Series, label: str, colour: str, dashes: str) -> None:
    plot.plot(envelope, color=colour, linestyle=dashes, label=label)
    if envelope.notna().any():
        plot.axvline(envelope.idxmax(), color=colour, linestyle=":", linewidth=1)
        plot.plot(envelope.idxmax(), envelope.max(), "o", color=colour, markersize=4)
