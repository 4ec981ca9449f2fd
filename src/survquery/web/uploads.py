"""Taking back a filled worklist: first a preview, then the same file for good."""

import hashlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from survquery.errors import SurvqueryError
from survquery.study import Receipt
from survquery.web.forms import Form
from survquery.web.site import caller, site

pages = Blueprint("uploads", __name__, url_prefix="/upload")

MAX_FILE = 10_000_000
TOO_LARGE = (
    f"The page takes files of up to {MAX_FILE // 10**6} MB. Save a copy with only the worklist's sheet, "
    "or have the study's manager record it with `survquery record`."
)
_ROWS_SHOWN = 1000


@dataclass(frozen=True)
class Upload:
    """A file and how to read it. The preview's form carries it, so the server keeps nothing."""

    data: bytes
    name: str
    unasked: bool
    date_order: str

    def record(self, *, dry_run: bool) -> Receipt:
        """Record the sound rows, or see what that would do."""
        return site().study.record(
            self.data,
            name=self.name,
            unasked=self.unasked,
            date_order=self.date_order or None,
            partial=True,
            dry_run=dry_run,
            by=caller(),
        )


@pages.get("")
def show(form: Form | None = None) -> ResponseReturnValue:
    form = form or Form()
    return render_template("upload.html", form=form, settings=site().study.settings), form.status


@pages.post("")
def preview() -> ResponseReturnValue:
    form, file = Form.posted("unasked", "date_order"), request.files.get("file")
    if not file:
        form.refuse_field("file", "Choose a file.")
        return show(form)
    upload = _posted(file.read(), file.filename or "")
    try:
        return _render(upload, upload.record(dry_run=True))
    except SurvqueryError as error:
        form.refuse_field("file", str(error))
        return show(form)


@pages.post("/record")
def record() -> ResponseReturnValue:
    try:
        data = urlsafe_b64decode(request.form["data"])
    except ValueError:
        abort(400, "The file did not come back whole. Upload it again.")
    upload = _posted(data, request.form["name"])
    now = upload.record(dry_run=True)
    if now.recorded and _digest(now) != request.form.get("previewed"):
        return _render(upload, now, stale=True), 409
    return _render(upload, upload.record(dry_run=False) if now.recorded else now, done=True)


def _posted(data: bytes, name: str) -> Upload:
    if len(data) > MAX_FILE:
        abort(413)
    return Upload(data, name, bool(request.form.get("unasked")), request.form.get("date_order", ""))


def _digest(receipt: Receipt) -> str:
    answers = [(answer.row, answer.id, answer.text) for answer in receipt.recorded]
    return hashlib.sha256(repr(answers).encode()).hexdigest()


def _render(upload: Upload, receipt: Receipt, *, done: bool = False, stale: bool = False) -> str:
    return render_template(
        "receipt.html",
        upload=upload,
        receipt=receipt,
        data="" if done else urlsafe_b64encode(upload.data).decode(),
        digest=_digest(receipt),
        done=done,
        stale=stale,
        most=_ROWS_SHOWN,
    )
