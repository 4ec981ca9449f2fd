"""The Flask application: its parts, and its pages of errors."""

import hashlib
import mimetypes

from flask import Flask, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from survquery.errors import InputError, SurvqueryError
from survquery.study import Study
from survquery.tables.text import counted
from survquery.web import calls, lists, progress, subjects, uploads, wording
from survquery.web.access import protect
from survquery.web.faults import FAULT, log_fault
from survquery.web.figures import FigureKeeper
from survquery.web.site import Site, remember_caller

#: A previewed file comes back in base 64, which is a third longer.
MAX_REQUEST = uploads.MAX_FILE * 3 // 2
_TITLES = {403: "This page is locked", 404: "Not found", 413: "The file is too large"}
_NO_PAGE = "There is no page at this address."


def create_app(study: Study, secret: str) -> Flask:
    """The page of a study, for browsers that first open ``/?secret=SECRET``."""
    # The registry of Windows may call these plain text, which browsers then refuse to use.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app = Flask(__package__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST, MAX_FORM_MEMORY_SIZE=MAX_REQUEST)
    app.extensions["survquery"] = Site(study, FigureKeeper(study))
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(
        plain=wording.plain, count=counted, capital=wording.capital, spoken=wording.spoken
    )
    # Studies take turns on one port, and may share IDs, so each keeps its drafts under a key of its own.
    key = hashlib.sha256(bytes(study.path.resolve())).hexdigest()[:12]
    app.jinja_env.globals.update(study_name=study.path.stem, study_key=key, outcomes=wording.CHOICES)
    protect(app, secret)
    app.before_request(remember_caller)
    for part in (lists, calls, subjects, uploads, progress):
        app.register_blueprint(part.pages)
    app.register_error_handler(HTTPException, _explain_refusal)
    app.register_error_handler(SurvqueryError, _explain_error)
    app.register_error_handler(Exception, _explain_fault)
    return app


def _explain_refusal(error: HTTPException) -> ResponseReturnValue:
    status = error.code or 400
    message = {404: _NO_PAGE, 405: _NO_PAGE, 413: uploads.TOO_LARGE}.get(status, error.description)
    return _error_page(message or "", status)


def _explain_error(error: SurvqueryError) -> ResponseReturnValue:
    status = 404 if request.method == "GET" else 422
    return _error_page(wording.plain(str(error)), status if isinstance(error, InputError) else 503)


def _explain_fault(error: Exception) -> ResponseReturnValue:
    log_fault(error)
    return _error_page(FAULT, 500)


def _error_page(message: str, status: int) -> ResponseReturnValue:
    title = _TITLES.get(status, "That did not work")
    return render_template("error.html", title=title, message=message), status
