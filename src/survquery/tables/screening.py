"""Why a column should not be a predictor: it identifies people, or it gives the outcome away."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from survquery._types import BoolArray, FloatArray
from survquery.tables.dates import readings
from survquery.tables.events import FLAGS
from survquery.tables.grid import UNNAMED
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
_AFTERWARDS = re.compile(
    r"(underlying |primary )?(cause|place|year|manner) (of )?(death|failure)"
    r"|(death|failure) (cause|reason|year|age)"
    r"|age (at )?death|(time|days|months|years) to (death|event|failure|last follow ?up)"
    r"|(follow ?up|fu|survival) ?(time|days|months|years)|(last|lost to) follow ?up( .*)?"
)
_OUTCOME = re.compile(r"time|event|status|outcome|vital status|dead|died|death|deceased|censored")
_DATED = re.compile(r"(.* )?(date|dt|datum|timestamp)( .*)?|.* (on|at)|.*date|last (contact|seen|visit)")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_PHONE = re.compile(
    r"(?=(\D*\d){7})(\+\d[\d ()./-]+|[(0][\d ()/-]+|\d{3}[ .-]\d{3}[ .-]\d{4}|\d{3}-(\d\d-)?\d{4})"
)
#: A pattern is put down to chance unless it is rarer than this.
_CHANCE = 1e-4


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
    if _AFTERWARDS.fullmatch(heading) or (not has_outcome and _OUTCOME.fullmatch(heading)):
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
    if len(values) < 10 or (head % 1 != 0).any() or len(np.unique(head)) < len(head):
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


def leak(values: FloatArray, event: BoolArray, time: FloatArray | None, *, ordered: bool) -> str | None:
    """How a column (numbers or codes of levels, NaN where missing) gives the outcome away, if it does."""
    filled = ~np.isnan(values)
    known = np.ones(len(event), dtype=bool) if time is None else ~np.isnan(time)
    if _only_among(filled, event) or (2 <= event.sum() < len(event) and (filled == event).all()):
        return "filled in only for subjects with the event"
    if _only_among(filled[known], ~event[known]) and filled[known & ~event].mean() > 0.9:
        return "filled in only for subjects without the event"
    rows = filled & known
    if _separates(values[rows], event[rows], ordered=ordered):
        return "its values tell who had the event"
    if ordered and time is not None and _repeats(values[rows], time[rows]):
        return "it repeats the follow-up time"
    return None


def _first_match(reasons: dict[str, str], heading: str) -> str | None:
    return next((reason for pattern, reason in reasons.items() if re.fullmatch(pattern, heading)), None)


def _only_among(marked: BoolArray, group: BoolArray) -> bool:
    """Whether the marked rows lie in the group, slips apart, and chance does not explain it."""
    inside, outside = np.count_nonzero(marked & group), np.count_nonzero(marked & ~group)
    n_group, n_rows = np.count_nonzero(group), len(group)
    if not inside or n_group == n_rows or outside / (n_rows - n_group) > 0.02 * inside / n_group:
        return False
    drawn = np.arange(min(int(inside), 5000))
    return bool(np.log((n_group - drawn) / (n_rows - drawn)).sum() < np.log(_CHANCE))


def _separates(values: FloatArray, event: BoolArray, *, ordered: bool) -> bool:
    """Whether a few codes, or one code against all others, split the events from the rest."""
    if min(np.count_nonzero(event), np.count_nonzero(~event)) < 3:
        return False
    # Nearly every column fails on its first rows, which spares a pass over all of them.
    if (
        len(values) > 4000
        and np.ptp(event[:2000].astype(int))
        and _misfits(values[:2000], event[:2000], ordered)[0] > 100
    ):
        return False
    n_wrong, predicted = _misfits(values, event, ordered)
    return n_wrong <= 0.01 * min(event.sum(), (~event).sum()) and _only_among(predicted, event)


def _misfits(values: FloatArray, event: BoolArray, ordered: bool) -> tuple[int, BoolArray]:
    """Guess each row's event from its value. Returns the number of wrong guesses, and the guesses."""
    codes, levels = pd.factorize(values)
    sizes = np.bincount(codes)
    if len(levels) <= min(10 if ordered else 50, len(values) / 5):
        guesses = [(2 * np.bincount(codes, weights=event) > sizes)[codes]]
    else:
        guesses = [codes == sizes.argmax(), codes != sizes.argmax()]
    best = min(guesses, key=lambda guess: np.count_nonzero(guess != event))
    return int(np.count_nonzero(best != event)), best


def _repeats(values: FloatArray, time: FloatArray) -> bool:
    """Whether the values are the time in another unit, or a second endpoint that often equals it."""
    step = len(values) // 5000 + 1
    values, time = values[::step], time[::step]
    if len(np.unique(values)) < 8 or not np.ptp(time):
        return False
    same = values == time
    if same.mean() > 0.4 and len(np.unique(values[same])) >= 8:
        return True
    values, time = values / np.abs(values).max(), time / np.abs(time).max()
    error = np.abs(values - time * (values @ time) / (time @ time))
    rounding = np.diff(np.unique(values)).min() if len(np.unique(values)) < len(values) / 2 else 0
    return bool(error.max() <= max(0.01, rounding) and np.corrcoef(values, time)[0, 1] > 0.98)
