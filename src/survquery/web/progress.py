"""Progress: the budget, the open lists, and the study report's figures and advice."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from survquery.web.figures import FEWEST_SUBJECTS
from survquery.web.site import site

pages = Blueprint("progress", __name__)

#: Seconds that a request waits for new figures, before it shows the rest and has the browser come back.
_PATIENCE = 4


@pages.get("/progress")
def show() -> ResponseReturnValue:
    study = site().study
    figures, working = site().figures.latest(_PATIENCE)
    page = render_template(
        "progress.html",
        budget=study.budget(),
        open_lists=study.worklists(open_only=True),
        figures=figures,
        working=working,
        fewest=FEWEST_SUBJECTS,
    )
    return page, {"Refresh": "2"} if working else {}
