"""Why a column should not be a predictor: it identifies people, or is a date or free text."""

import re
from collections.abc import Sequence

import numpy as np

from survquery._types import FloatArray
from survquery.tables.dates import readings
from survquery.tables.events import FLAGS
from survquery.tables.grid import UNNAMED
from survquery.tables.leaks import names_outcome
from survquery.tables.text import words

_PERSON = r"(patient|pat|pt|subject|subj|participant|person|record|case|study|client|customer|unit|serial)"
#: Patterns for a heading's words, each with its reason.
_ALWAYS = {
    rf"{UNNAMED} \d+|unnamed \d+": "no heading",
    rf"({_PERSON} ?)?(id|identifier)|{_PERSON} ?(no|nr|num|number)|pid|u?subjid|seqn|row ?(names?|number)"
    r"|(.* )?(mrn|ssn|uuid|guid|bsn|(nhs|passport|social security|medical record) (no|number))": "an ID",
    rf"(({_PERSON}|first|last|full|given|family|middle|maiden|sur|fore|nick|contact|[fl]) ?)*names?|initials"
    r"|(voor|achter)?naam|(vor|nach)name|nom|prénom|nombre|apellidos?": "a name",
    r"(.* )?((tele|cell|mobile|home|work)?phone|tel|telefoon|telefon|fax|e ?mail|address|street|next of kin)"
    r"( (no|nr|number|address|home|work|mobile|line|\d+))*": "contact details",
    r"(.* )?(notes?|comments?|remarks?)( \d+)?": "free text",
    r"(.* )?(dob|dod|birth ?date|date of .*)": "a date",
}
_IF_VARIED = {
    r"(.* )?(id|identifier|barcode)|id .*": "an ID",
    r"(.* )?name|name of .*": "a name",
    r"mobile( .*)?|contact|zip( ?code)?|post(al)? ?code": "contact details",
}
_DATED = re.compile(r"(.* )?(date|dt|datum|timestamp)( .*)?|.* (on|at)|.*date|last (contact|seen|visit)")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_PHONE = re.compile(
    r"(?=(\D*\d){7})(\+\d[\d ()./-]+|[(0][\d ()/-]+|\d{3}[ .-]\d{3}[ .-]\d{4}|\d{3}-(\d\d-)?\d{4})"
)


def is_date(column: str, sample: Sequence[str]) -> bool:
    """Whether most of some distinct, normalised cells are dates. Bare numbers need a heading that says so."""
    dated = bool(_DATED.fullmatch(words(column)))

    def counts(text: str) -> bool:
        if re.fullmatch(r"-?\d*[.,]?\d*", text):
            return dated and len(text) >= 5 and bool(readings(text))
        return bool(readings(text)) and not re.fullmatch(r"\d+([.,]\d{3})+([.,]\d+)?", text)

    return 2 * sum(map(counts, sample)) > len(sample)


def reason_in_text(column: str, sample: Sequence[str], *, has_outcome: bool) -> str | None:
    """What the heading, and some distinct, normalised cells, say against a column."""
    heading = words(column)
    if names_outcome(heading, has_outcome=has_outcome):
        return "its name says that it tells the outcome"
    if sample and all(text in FLAGS for text in sample) and not heading.startswith(UNNAMED):
        return None  # Such as has_phone.
    if reason := _first_match(_ALWAYS, heading):
        return reason
    if is_date(column, sample):
        return "a date"
    if 2 * sum(bool(_EMAIL.fullmatch(text) or _PHONE.fullmatch(text)) for text in sample) > len(sample):
        return "looks like contact details or an ID"
    return None


def reason_in_variety(column: str, n_distinct: int, n_filled: int) -> str | None:
    """``site_id`` or ``drug_name`` is a fair predictor as long as many subjects share each value."""
    return (
        _first_match(_IF_VARIED, words(column))
        if n_distinct > max(n_filled / 10, min(5, n_filled / 2))
        else None
    )


def is_code(column: str) -> bool:
    """Whether the heading says that a column's numbers are labels."""
    return _first_match(_IF_VARIED, words(column)) == "an ID"


def reason_in_levels(levels: Sequence[str], n_filled: int) -> str | None:
    """Text that few subjects share teaches a model nothing, and may identify them."""
    share = len(levels) / n_filled
    n_words = np.mean([level.count(" ") + 1 for level in levels[:1000]])
    if n_words >= 5 and share > 0.3:
        return "free text"
    if (share >= 0.9 and n_filled >= 8) or (share > 0.7 and len(levels) > 20):
        return "text that differs for nearly every subject"
    return None


def reason_in_numbers(values: FloatArray, sample: Sequence[str]) -> str | None:
    """Whole numbers that never repeat are an ID if they count the rows, or are padded or very long."""
    head = values[:1000]
    if len(values) < 10 or (head != np.floor(head)).any() or len(np.unique(head)) < len(head):
        return None
    low, high = values.min(), values.max()
    counting = (low in (0, 1) and high - low == len(values) - 1) or (
        low >= 1000 and high - low < 2 * len(values)
    )
    padded = any(len(text) > 2 and text.startswith("0") and text.isdigit() for text in sample)
    long = low >= 1e8 and high < 10 * low
    return (
        "looks like an ID" if (counting or padded or long) and len(np.unique(values)) == len(values) else None
    )


def _first_match(reasons: dict[str, str], heading: str) -> str | None:
    return next((reason for pattern, reason in reasons.items() if re.fullmatch(pattern, heading)), None)
