from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from posonly.files.plots import plot_style, save_figure


def test_a_figure_is_laid_out_once_for_both_formats(tmp_path, monkeypatch):
    laid_out = []
    monkeypatch.setattr(ConstrainedLayoutEngine, "execute", lambda _, one: laid_out.append(one))
    with plot_style():
        figure = Figure()
        figure.add_subplot().plot([0, 1])
        png, pdf = save_figure(figure, tmp_path / "line")
    assert laid_out == [figure]
    assert png.read_bytes().startswith(b"\x89PNG")
    assert pdf.read_bytes().startswith(b"%PDF")
