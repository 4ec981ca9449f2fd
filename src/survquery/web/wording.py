"""The study's messages as a caller needs them: with the page's controls in place of commands and flags."""

import re
from typing import NamedTuple

from survquery.study import OUTCOMES


class Choice(NamedTuple):
    """An outcome in the form, and the field that the cursor goes to when its key is pressed."""

    value: str
    label: str
    help: str
    then: str


_LABELS = {"event-free": "Event-free", "event-by": "Event, time unknown"}
_THEN_NOTE = ("not-reached", "lost", "do-not-contact")
ONLY_A_NOTE = "note"
CHOICES = [
    *(
        Choice(
            outcome,
            _LABELS.get(outcome, outcome.replace("-", " ").capitalize()),
            help,
            "note" if outcome in _THEN_NOTE else "when",
        )
        for outcome, help in OUTCOMES.items()
    ),
    Choice(ONLY_A_NOTE, "Only a note", "Keep a note, and give no outcome yet.", "note"),
]

_ANYWHERE = (
    (r"([Ww])ithdraw it with `survquery undo[^`]*`", r"\1ithdraw it on the subject's page"),
    (r"[Rr]ecord news nobody asked for with --unasked", "Record it as news that nobody asked for"),
    (r"record it with --unasked", "record it as news that nobody asked for"),
    (r"Raise it with `survquery update --budget`", "The study's manager can raise it"),
    (r"Withdraw it with `survquery undo`", "Withdraw it"),
    (r" `survquery (?:status|history)` shows[^.]*\.", ""),
    (r"Give the order with --date-order.*?, or write", "Write it as"),
    (r", or change --date-order", ""),
    (r"Name the decimal mark with --decimal.*", "Write it without a mark for thousands, or add a decimal."),
    (r" ?No event is known yet[^.]*\.", ""),  # Callers are not told how subjects are picked.
    (r"Name one with --sheet\.", "Save a copy with only the sheet that has the answers."),
    (r", or if all rows have one outcome, give it, as in --outcome event", ", or choose the filled list"),
    (r"Change it with `survquery update`", "Change it on the subject's page"),
    (r"; `survquery reprint` shows it", "; the list's download has it"),
    (r"but --decimal says that the mark is", "but the study's decimal mark is"),
)
_BESIDE_A_FIELD = (
    (r"^(?:The new details, row 2|Note): ", ""),
    (r"^the outcome is blank.*", "Choose an outcome."),
    (r"^'[\w-]+' needs a (\w+), in the column.*", r"This outcome needs a \1."),
    (r"^column '\w+' holds (.*?), which ", r"\1 "),
    (r"^column '\w+' holds ", "This is "),
    (r"^'earliest' bounds an event.*", "This is only for an event. Clear it, or choose another outcome."),
    (r"the row says", "you entered"),
    (r", and that it is in the right row", ", and that this is the right subject"),
    (r"use event-by", "choose “Event, time unknown”"),
    (r"undo it and mend the file", "undo it"),
)


def plain(message: str, *, beside_field: bool = False) -> str:
    """A message of the study, for somebody without a terminal."""
    for pattern, words in _ANYWHERE + (_BESIDE_A_FIELD if beside_field else ()):
        message = re.sub(pattern, words, message)
    return capital(message)


def capital(text: str) -> str:
    """The text with a capital, unless it starts with a file's name."""
    return text if re.match(r"\S+\.\w", text) else text[:1].upper() + text[1:]


def spoken(answer: str) -> str:
    """An outcome, or an answer that starts with one, without the hyphens that files need."""
    return capital(
        re.sub(r"^(?:not|other|do-not|event(?=-by))-", lambda word: word[0].replace("-", " "), answer)
    )
