"""What all requests share: the study, and the caller's name."""

import threading
from dataclasses import dataclass, field

from flask import current_app, request, session

from survquery.study import Study
from survquery.web.figures import FigureKeeper

_LONGEST_NAME = 80


@dataclass
class Site:
    """A study, its latest figures, and the lock under which one list is drawn at a time."""

    study: Study
    figures: FigureKeeper
    drawing: threading.Lock = field(default_factory=threading.Lock)


def site() -> Site:
    """The site that this request is for."""
    return current_app.extensions["survquery"]


def remember_caller() -> None:
    """Keep the name that a form brings. Forms ask for one until it is known."""
    if request.method == "POST" and (name := " ".join(request.form.get("by", "").split())[:_LONGEST_NAME]):
        session["name"] = name


def caller() -> str | None:
    """The name to log a change under."""
    return session.get("name")
