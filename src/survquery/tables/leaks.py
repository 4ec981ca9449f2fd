"""Find the columns that give the outcome away."""

import re

import numpy as np
import pandas as pd

from survquery._types import BoolArray, FloatArray
from survquery.tables.text import words

_SPAN = r"(time|days|weeks|months|years)"
_ENDPOINT = r"(os|pfs|dfs|rfs|efs|dss|dmfs)"
_LAST = r"last (follow ?up|fu|contact|seen)"
_AFTERWARDS = re.compile(
    r"(underlying |primary )?(cause|place|year|manner) (of )?(death|failure)"
    r"|(death|failure) (cause|reason|year|age)"
    rf"|age (at )?(death|exit|censoring|end|last|{_LAST})|{_SPAN} to (death|event|failure|{_LAST})"
    rf"|(follow ?up|fu|(overall )?survival|surv) ?{_SPAN}|(last|lost to) follow ?up( .*)?"
    rf"|{_ENDPOINT} ?({_SPAN}|status|event|censor(ed)?)"
    rf"|(progression|disease|relapse|recurrence|event) free (survival|status|{_SPAN})( {_SPAN})?"
    rf"|year (of )?{_LAST}|(exit|end) (year|age)|t? ?stop( time)?"
    r"|(withdrawal|dropout|censoring) reason|reason (for )?(withdrawal|dropout|censoring)"
    r"|outcome|vital status|dead|died|death|deceased|censored"
)
#: Beside a named outcome these may be honest predictors, such as a performance status.
_OUTCOME = re.compile(r"time|event|status")
#: Words that make a column suspect, if its values agree and it is not about the past.
_HINT = re.compile(
    rf"\b({_ENDPOINT}|dead|death|died|deceased|mortality|alive|vital|surviv\w*|autopsy|event|outcome"
    r"|cens\w*|relapsed?|recur\w*|progress\w*|withdr\w*|dropout|lost)\b"
)
_PAST = re.compile(r"\b(prior|prev\w*|past|history|hx|before|baseline|family|entry)\b")
#: Days in a week, a month and a year; and months in a year.
_UNITS = (7, 30, 365.25 / 12, 365.25, 12)
#: A pattern is put down to chance unless it is rarer than this.
_CHANCE = 1e-4


def names_outcome(heading: str, *, has_outcome: bool) -> bool:
    """Whether a heading's words say that the column was filled in when follow-up ended."""
    return bool(_AFTERWARDS.fullmatch(heading) or (not has_outcome and _OUTCOME.fullmatch(heading)))


def leak(
    column: str, values: FloatArray, event: BoolArray, time: FloatArray | None, *, ordered: bool
) -> str | None:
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
    if _second_outcome(column, values[rows], event[rows], None if time is None else time[rows]):
        return "it looks like a second outcome"
    if ordered and time is not None and _repeats(values[rows], time[rows]):
        return "it repeats the follow-up time"
    return None


def _second_outcome(column: str, values: FloatArray, event: BoolArray, time: FloatArray | None) -> bool:
    """Whether a flag marks just the earliest events, or is named like an outcome and implies this one.

    A strong predictor may imply the event too, so that alone is not enough.
    """
    if len(pd.unique(values[:1000])) > 3 or len(levels := pd.unique(values)) not in (2, 3):
        return False
    heading = words(column)
    hinted = _HINT.search(heading) and not _PAST.search(heading)
    for marked in (values == level for level in levels):
        if hinted and (_only_among(marked, event) or _only_among(marked, ~event)):
            return True
        if time is not None and marked.sum() >= 5 and event[marked].all():
            earliest = event & (time <= time[marked].max())
            if (marked == earliest).all() and _only_among(marked, earliest):
                return True
    return False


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
    if _converted(values, time):
        return True
    if len(np.unique(values)) < 8 or not np.ptp(time):
        return False
    same = values == time
    if same.mean() > 0.4 and len(np.unique(values[same])) >= 8:
        return True
    values, time = values / np.abs(values).max(), time / np.abs(time).max()
    error = np.abs(values - time * (values @ time) / (time @ time))
    rounding = np.diff(np.unique(values)).min() if len(np.unique(values)) < len(values) / 2 else 0
    return bool(error.max() <= max(0.01, rounding) and np.corrcoef(values, time)[0, 1] > 0.98)


def _converted(values: FloatArray, time: FloatArray) -> bool:
    """Whether the values are the time's logarithm, or the time in whole units of a longer kind."""
    if len(values) < 20 or len(np.unique(values)) < 3:
        return False
    if time.min() > 0 and any(
        np.abs(values - log(time)).max() < 0.01 for log in (np.log, np.log10, np.log1p)
    ):
        return True
    # A count that is nearly always 0 agrees with any short time in years, so the other rows decide.
    varied = values != np.median(values)
    if (values % 1).any() or varied.sum() < 5:
        return False
    matches = (values == whole(time / unit) for unit in _UNITS for whole in (np.floor, np.round, np.ceil))
    return any(min(match.mean(), match[varied].mean()) > 0.95 for match in matches)
