"""All worklists: drawing the next, cancelling one, and the caller's name."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from survquery.errors import SurvqueryError
from survquery.tables.text import counted
from survquery.web.figures import load_models
from survquery.web.forms import Form
from survquery.web.site import caller, site
from survquery.web.wording import plain

pages = Blueprint("lists", __name__)

#: The rule for a worklist's address. SQLite takes no larger numbers than 64 bits hold.
LIST = f"/lists/<int(max={2**62}):number>"
_USUAL_SIZE = 20


@pages.get("/")
def home() -> ResponseReturnValue:
    waiting = site().study.worklists(open_only=True)
    return redirect(url_for("calls.show", number=waiting[0].number) if waiting else url_for(".show"))


@pages.get("/lists")
def show(form: Form | None = None) -> ResponseReturnValue:
    study = site().study
    worklists = study.worklists()
    form = form or Form({"n": str(worklists[-1].queries or _USUAL_SIZE if worklists else _USUAL_SIZE)})
    values = {"worklists": worklists, "budget": study.budget(), "settings": study.settings, "form": form}
    return render_template("lists.html", **values), form.status


@pages.post("/lists")
def draw() -> ResponseReturnValue:
    form, study = Form.posted("n", "split"), site().study
    n = request.form.get("n", 0, type=int)
    if not 1 <= n <= 10**9:
        form.refuse_field("n", "Give a whole number, 1 or more.")
        return show(form)
    split = [name.strip() for name in form.values["split"].split(",") if name.strip()]
    # The form names the last list that it showed, so that a second click or tab draws nothing.
    with site().drawing:
        worklists = study.worklists()
        if worklists and (last := worklists[-1]).number != request.form.get("after", type=int):
            flash(f"Worklist {last.number} has just been drawn by {last.by}, so no other was drawn.")
            return redirect(url_for("calls.show", number=last.number), 303)
        load_models()
        try:
            worklist = study.next(n, split=split, by=caller())
        except SurvqueryError as error:
            form.refuse(error)
            return show(form)
    if not len(worklist):
        form.refuse_field("n", worklist.note)
        return show(form)
    if len(worklist) < n:
        flash(plain(worklist.note))
    return redirect(url_for("calls.show", number=worklist.number), 303)


@pages.post(f"{LIST}/cancel")
def cancel(number: int) -> ResponseReturnValue:
    cancelled = site().study.cancel(number, by=caller())
    done = f"Worklist {number} is cancelled, which frees {counted(cancelled, 'subject')}."
    flash(done if cancelled else f"Worklist {number} has no open queries left.")
    return redirect(url_for(".show"), 303)


@pages.route("/name", methods=["GET", "POST"])
def name() -> ResponseReturnValue:
    worklists = site().study.worklists(open_only=True)
    number = next((w.number for w in worklists if w.number == request.args.get("list", type=int)), None)
    if request.method == "POST" and caller():
        return redirect(url_for("calls.show", number=number) if number else url_for(".home"), 303)
    parts = sorted({item.caller for item in site().study.worklist(number).items}) if number else []
    return render_template("name.html", number=number, shared=list(filter(None, parts)))
