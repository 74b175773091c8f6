import pytest

from posonly.study.cache import SourceFacts
from posonly.study.report import CellGroup, MethodView, Results, View
from posonly.study.statistics import analyse


@pytest.fixture
def results_of(tmp_path):
    """Take a frame of scores through the analysis and its files, as a study does."""

    def run(scores, analysis, positives=None):
        sources = list(scores["source"].unique())
        groups = []
        for source in sources:
            cells = [cell for cell in analysis.cells if cell["source"] == source]
            groups.append(CellGroup(cells, scores["replicate"].nunique(), n_unlabelled=1000))
        view = View(
            title="A study",
            seed=0,
            folds=2,
            scheme="case-control" if "prior" in analysis.axes else "single-sample",
            source_labels={source: source.upper() for source in sources},
            methods={name: MethodView(supervised=name == "optimal") for name in analysis.methods},
            cell_groups=groups,
        )
        folder = tmp_path / "analysed"
        folder.mkdir()
        scores.to_parquet(folder / "scores.parquet", index=False)
        for name, frame in analyse(folder / "scores.parquet", analysis).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            frame.to_parquet(folder / name)
        facts = {source: SourceFacts(positives=positives) for source in sources}
        return Results.read(folder, view, analysis, facts)

    return run
