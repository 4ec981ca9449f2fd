"""One worklist: the subject to call now, the answer's form, and the list's file."""

from dataclasses import dataclass
from io import BytesIO
from typing import Any, Self

from flask import Blueprint, flash, redirect, render_template, request, send_file, session, url_for
from flask.typing import ResponseReturnValue

from survquery.study import Worklist
from survquery.study.worklists import Item
from survquery.web import subjects
from survquery.web.forms import Form, save_answer, withdrawn_answer
from survquery.web.lists import LIST
from survquery.web.site import caller, site

pages = Blueprint("calls", __name__)

_ROWS_A_PAGE = 20


@dataclass(frozen=True)
class Queue:
    """The part of a worklist that a caller is working through. ``part`` is empty for the whole."""

    worklist: Worklist
    parts: list[str]
    part: str

    @classmethod
    def read(cls, number: int) -> Self:
        """The part that has the address's query, or that it names, or else the one in the caller's name."""
        worklist = site().study.worklist(number)
        parts = sorted({item.caller for item in worklist.items} - {""})
        wanted = request.args.get("part", session.get("name", "")).casefold()
        part = next((part for part in parts if part.casefold() == wanted), "")
        if part:
            code = request.args.get("query")
            part = next((item.caller for item in worklist.items if item.code == code), part)
        return cls(worklist.of(part) if part else worklist, parts, part)

    def find(self, code: str | None) -> Item | None:
        """The query with this code."""
        return next((item for item in self.worklist.items if item.code == code), None)

    def open_after(self, item: Item | None) -> Item | None:
        """The next open query, going round to those that were skipped."""
        items = self.worklist.items
        place = items.index(item) if item else -1
        others = items[place + 1 :] + items[: max(place, 0)]
        return next((other for other in others if other.answer is None), None)

    def link(self, endpoint: str = "calls.show", **values: Any) -> str:
        """An address that stays within this list and part."""
        part = self.part if self.parts else None
        return url_for(endpoint, number=self.worklist.number, part=part, **values)


@pages.get(LIST)
def show(number: int) -> ResponseReturnValue:
    queue, asked = Queue.read(number), request.args
    if queue.parts and not (caller() or "part" in asked or "query" in asked) and queue.open_after(None):
        # Or callers who have not yet given their names would all start on the same subject.
        return redirect(url_for("lists.name", list=number))
    saved, item = queue.find(asked.get("saved")), queue.find(asked.get("query"))
    if item is None:
        if "query" in asked:
            flash("The subject that you had open is not waiting on this list any more.")
        if following := queue.open_after(saved):
            # The address names the subject, so that Back and Reload never put another in the form.
            return redirect(queue.link(saved=saved.code if saved else None, query=following.code))
    form = Form()
    if item and (undone := asked.get("undone", type=int)):
        form = withdrawn_answer(site().study.subject(item.id), undone)
    return _render(queue, item, form, saved)


@pages.post(LIST)
def answer(number: int) -> ResponseReturnValue:
    id, code = request.args["id"], request.args["query"]
    form, note = save_answer(id, code)
    if not form.refused:
        stay: dict[str, Any] = {} if note is None else {"query": code, "noted": note}
        return redirect(
            url_for(".show", number=number, part=request.args.get("part"), saved=code, **stay), 303
        )
    queue = Queue.read(number)
    if item := queue.find(code):
        return _render(queue, item, form)
    return subjects.render(id, code, answer=form)  # The query has left the list, but still takes an answer.


@pages.post(f"{LIST}/undo")
def undo(number: int) -> ResponseReturnValue:
    id, code = request.args["id"], request.args["query"]
    form, undone = subjects.withdraw(id)
    queue = Queue.read(number)
    item = queue.find(code)
    if form.refused:
        return _render(queue, item, form) if item else subjects.render(id, None, withdrawal=form)
    if item:
        return redirect(queue.link(query=code, undone=undone), 303)
    return redirect(url_for("subjects.show", id=id, query=code, undone=undone), 303)


@pages.get(f"{LIST}.<any(xlsx, csv):kind>")
def download(number: int, kind: str) -> ResponseReturnValue:
    queue = Queue.read(number)
    part = "-" + "".join(letter if letter.isalnum() else "-" for letter in queue.part) if queue.part else ""
    file = BytesIO(queue.worklist.to_bytes(kind))
    return send_file(file, as_attachment=True, download_name=f"worklist-{number}{part}.{kind}")


def _render(queue: Queue, item: Item | None, form: Form, saved: Item | None = None) -> ResponseReturnValue:
    items = queue.worklist.items
    start = (items.index(item) if item else 0) // _ROWS_A_PAGE * _ROWS_A_PAGE
    page = render_template(
        "worklist.html",
        queue=queue,
        settings=queue.worklist.settings,
        item=item,
        form=form,
        saved=saved,
        start=start,
        page_size=_ROWS_A_PAGE,
        open_lists=[] if item else site().study.worklists(open_only=True),
    )
    return page, form.status
