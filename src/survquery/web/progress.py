"""Progress: the budget, the open lists, and the study report's figures and advice."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from survquery.web.figures import FEWEST_ANSWERS
from survquery.web.site import site

pages = Blueprint("progress", __name__)

#: Seconds that a request waits for new figures, before it shows the rest and has the browser come back.
_PATIENCE = 2


@pages.get("/progress")
def show() -> ResponseReturnValue:
    study = site().study
    worklists = study.worklists()
    latest = site().figures.latest(worklists, _PATIENCE)
    page = render_template(
        "progress.html", budget=study.budget(), worklists=worklists, latest=latest, fewest=FEWEST_ANSWERS
    )
    return page, {"Refresh": "2"} if latest.working else {}
