"""The page's addresses, and how it tells of an error."""

from pathlib import Path

from flask import Flask, render_template
from werkzeug.exceptions import HTTPException

from posonly._utils.errors import InputError
from posonly.files.html import FILTERS, OPTIONS
from posonly.review.goals import GOAL_NAMES
from posonly.review.page.desk import Desk
from posonly.review.page.guards import LARGEST_REQUEST, guard
from posonly.review.page.overview import Overview
from posonly.review.page.reviewing import Reviewing

_EXPLANATIONS = {
    404: "The review has no such page or row.",
    413: f"That is more than the {LARGEST_REQUEST:,} bytes that the page takes at once.",
    500: "posonly has failed. The terminal in which it runs shows where.",
}


def create_app(desk: Desk, name: str, token: str) -> Flask:
    """`name` is that of the review's folder."""
    app = Flask(__name__, root_path=str(Path(__file__).parent))
    app.jinja_options = OPTIONS
    app.jinja_env.globals.update(review_name=name, who=desk.who, goal_names=GOAL_NAMES)
    app.jinja_env.filters.update(FILTERS)
    guard(app, token)
    app.register_error_handler(InputError, lambda error: _error_page(str(error), 400))
    app.register_error_handler(HTTPException, _explained)

    reviewing, overview = Reviewing(desk), Overview(desk, name)
    goal = f"<any({', '.join(GOAL_NAMES)}):goal>"
    app.get("/")(reviewing.home)
    app.get(f"/review/{goal}")(reviewing.review)
    app.get("/row/<int:row>")(reviewing.row)
    app.get("/stop")(reviewing.stop)
    app.post(f"/review/{goal}/answer")(reviewing.answer)
    app.post(f"/review/{goal}/undo")(reviewing.undo)
    app.post(f"/review/{goal}/draw")(reviewing.draw)
    app.post("/row/answer")(reviewing.answer_of_own_choice)
    app.post("/display")(reviewing.set_display)
    app.get("/status")(overview.status)
    app.get("/history")(overview.history)
    app.get("/search")(overview.search)
    app.get("/export")(overview.export)
    app.get("/export/file")(overview.export_file)
    app.get("/report")(overview.report)
    app.post("/target")(overview.set_target)
    return app


def _explained(error: HTTPException) -> tuple[str, int]:
    code = error.code or 500
    return _error_page(_EXPLANATIONS.get(code, error.description or ""), code)


def _error_page(message: str, code: int) -> tuple[str, int]:
    """One that is refused learns nothing of the review, not even its name."""
    return render_template("error.html", message=message, is_refusal=code == 403), code
