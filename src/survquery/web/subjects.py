"""One subject: history, corrections, contact details and news that nobody asked for.

An ID travels in the query string, where it may hold any character, and which no log repeats.
"""

from typing import Any

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from survquery.errors import InputError, SurvqueryError
from survquery.study import Settings
from survquery.study.subjects import SubjectView
from survquery.web.forms import Form, posted_version, save_answer, withdrawn_answer
from survquery.web.site import caller, site

pages = Blueprint("subjects", __name__, url_prefix="/subject")


@pages.url_defaults
def _keep_the_way_back(_endpoint: str, values: dict[str, Any]) -> None:
    values.setdefault("list", request.args.get("list", type=int))


@pages.get("")
def show() -> ResponseReturnValue:
    id, search = request.args.get("id", ""), Form()
    try:
        if id.strip():
            return render(id, request.args.get("query"))
    except InputError as error:
        search = Form({"id": id})
        search.refuse_field("id", str(error))
    return render_template("find.html", form=search), 404 if search.refused else 200


@pages.post("")
def answer() -> ResponseReturnValue:
    id, code = request.args["id"], request.args.get("query")
    form, _ = save_answer(id, code)
    if form.refused:
        return render(id, code, answer=form)
    return redirect(url_for(".show", id=id, saved=code or "news"), 303)


@pages.post("/undo")
def undo() -> ResponseReturnValue:
    id = request.args["id"]
    form, undone = withdraw(id)
    if form.refused:
        return render(id, None, withdrawal=form)
    return redirect(url_for(".show", id=id, query=request.args.get("query"), undone=undone), 303)


@pages.post("/details")
def change() -> ResponseReturnValue:
    id, study = request.args["id"], site().study
    form, details = Form(), {}
    for place, column in enumerate(_editable(study.settings)):
        typed, shown = (request.form.get(f"{kind}-{place}", "") for kind in ("detail", "shown"))
        # Only what was typed over is sent, and kept in a stale form, so nobody else's change is put back.
        if typed.split() != shown.split():
            form.values[f"detail-{place}"] = details[column] = typed.replace("\r\n", "\n")
    try:
        if details:
            study.update_subject(id, details, version=posted_version(), by=caller())
    except SurvqueryError as error:
        form.refuse(error)
        return render(id, None, details=form)
    if not details:
        flash("Nothing was changed.")
    return redirect(url_for(".show", id=id, saved="details" if details else None), 303)


def withdraw(id: str) -> tuple[Form, int]:
    """Withdraw the answer that was posted, and give its number. A second click finds it done."""
    form, study = Form.posted("answer", "reason"), site().study
    number = request.form.get("answer", 0, type=int)

    def stands() -> bool:
        return any(told.number == number and not told.withdrawn for told in study.subject(id).answers)

    try:
        if stands():
            study.undo(number, reason=form.values["reason"], version=posted_version(), by=caller())
    except SurvqueryError as error:
        if stands():
            form.refuse(error)
    return form, number


def render(id: str, code: str | None, **forms: Form) -> ResponseReturnValue:
    """A subject's page. Its answer is to the query ``code`` or else unasked, and one form may be refused."""
    study = site().study
    subject, settings = study.subject(id), study.settings
    details = _details(subject, settings)
    blank = {
        "answer": withdrawn_answer(subject, request.args.get("undone", type=int)),
        "details": Form(),
        "withdrawal": Form(),
    }
    page = render_template(
        "subject.html",
        subject=subject,
        settings=settings,
        code=code,
        details=details,
        # Predictors stay out of sight, as they hint at the risk.
        changes=[change for change in subject.changes if change.name in details],
        forms=blank | forms,
    )
    return page, max((form.status for form in forms.values()), default=200)


def _editable(settings: Settings) -> list[str]:
    return list(dict.fromkeys(filter(None, [*settings.contact_columns, settings.entry_column])))


def _details(subject: SubjectView, settings: Settings) -> dict[str, str]:
    return {column: subject.contact.get(column, str(subject.entry)) for column in _editable(settings)}
