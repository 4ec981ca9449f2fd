"""What was typed into a form, and why it was refused."""

import re
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Self

from flask import flash, request

from survquery.errors import InputError, SurvqueryError
from survquery.study import RefusedError, StaleError, StudyFileError
from survquery.study.subjects import SubjectView
from survquery.web.site import caller, site
from survquery.web.wording import ONLY_A_NOTE, plain

_ANSWER_FIELDS = ("outcome", "when", "earliest", "call_back", "note")
_NOT_KEPT = "“Not reached” would not keep this. Clear it, move it to Call back, or choose another outcome."


@dataclass
class Form:
    """A form's ``values`` and ``errors`` by field, an ``alert`` about the whole, and the HTTP status."""

    values: dict[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    alert: str = ""
    status: int = 200

    @classmethod
    def posted(cls, *names: str) -> Self:
        """These fields of the request."""
        return cls({name: request.form.get(name, "") for name in names})

    @property
    def refused(self) -> bool:
        """Whether the form was sent, and nothing came of it."""
        return self.status != 200

    def refuse_field(self, name: str, message: str) -> None:
        """Give a reason beside a field."""
        self.errors[name] = f"{self.errors.get(name, '')} {plain(message, beside_field=True)}".strip()
        self.status = 422

    def refuse(self, error: SurvqueryError) -> None:
        """Put each of the study's reasons beside its field, or else above the form."""
        problems = error.problems if isinstance(error, RefusedError) else []
        if problems and all(problem.field in self.values for problem in problems):
            for problem in problems:
                self.refuse_field(problem.field, problem.message)
        else:
            self.alert = plain(str(error), beside_field=True)
            self.status = {StaleError: 409, StudyFileError: 503}.get(type(error), 422)


def posted_version() -> int:
    """The version of the subject that the form showed. A form without one counts as stale."""
    return request.form.get("version", -1, type=int)


def save_answer(id: str, code: str | None) -> tuple[Form, int | None]:
    """Record the posted answer to a query, or without one, as unasked. A mere note's number comes too."""
    form, study = Form.posted(*_ANSWER_FIELDS), site().study
    typed = form.values
    only_note = typed["outcome"] in ("", ONLY_A_NOTE)
    when = _spell_out(typed["when"]) if study.settings.dated else typed["when"]
    if typed["outcome"] == ONLY_A_NOTE and not typed["note"].strip():
        form.refuse_field("note", "Type the note.")
    if typed["outcome"] == "not-reached" and when.strip() not in ("", str(date.today())):
        form.refuse_field("when", _NOT_KEPT)
    if form.refused:
        return form, None
    try:
        receipt = study.answer(
            code=code,
            id=id,
            outcome="" if only_note else typed["outcome"],
            when=when,
            earliest=typed["earliest"],
            call_back=_spell_out(typed["call_back"]),
            note=typed["note"],
            unasked=code is None,
            version=posted_version(),
            by=caller(),
        )
        if not (receipt.recorded or receipt.unchanged):
            raise InputError("This subject is no longer in the study, so nothing was saved.")
    except SurvqueryError as error:
        form.refuse(error)
        return form, None
    for remark in receipt.notes:
        flash(f"Subject {id}: {plain(remark, beside_field=True)}")  # It is read above the next subject.
    if not only_note:
        return form, None
    told = reversed(study.subject(id).answers)
    return form, next((note.number for note in told if note.outcome == ONLY_A_NOTE), 0)


def withdrawn_answer(subject: SubjectView, number: int | None) -> Form:
    """A form that starts from a withdrawn answer, so that a correction loses no note."""
    for answer in subject.answers:
        if answer.number == number and answer.withdrawn:
            call_back = str(answer.call_back or "")
            return Form({"outcome": answer.outcome, "note": answer.note, "call_back": call_back})
    return Form()


def _spell_out(text: str) -> str:
    """The date for the shorthands ``t``, ``today`` and ``+7``. All else is left to the study."""
    short = re.fullmatch(r"t|today|\+([0-9]{1,3})", text.strip().lower())
    return str(date.today() + timedelta(days=int(short[1] or 0))) if short else text
