import pytest
from at_the_page import Visitor


@pytest.fixture
def visit(run):
    """Serve the review that `run` has started."""
    visitors = []

    def visit(folder="rev", who=""):
        visitors.append(Visitor(folder, who))
        return visitors[-1]

    yield visit
    for visitor in visitors:
        visitor.desk.learner.close()


@pytest.fixture
def claims_page(run, visit):
    run.start("--id id --amount paid")
    return visit()
