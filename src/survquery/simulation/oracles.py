"""Oracles: what a query reveals of an outcome that the simulation keeps hidden.

Whatever reaches the learner before it picks is computed from a :class:`State`, which holds no hidden
outcome. Only :meth:`Oracle.start` and :meth:`Oracle.answer` see the final labels.
"""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from survquery._types import BoolArray, FloatArray, IntArray
from survquery.errors import InputError, unknown_name
from survquery.outcome import Labels

_PARTS = 5
# Five fifths of a follow-up must reach its end, however their sum rounds.
_ROUNDING = 1 + 1e-12


@dataclass(frozen=True, eq=False)
class State:
    """What a study knows at the start of a round. Arrays have a row for each training subject.

    Attributes
    ----------
    labels : Labels
        The answers so far.
    n_queries : ndarray of int
        Earlier queries of each subject, failed ones included.
    entry : ndarray of float
        When each subject enters, on the calendar, in the unit of the follow-up times.
    longest_follow_up : float
        The length of the whole cohort's longest follow-up, which stands for the study's planned length.
    round_number, rounds : int
        This round (0 for the starting set) and the last.
    """

    labels: Labels
    n_queries: IntArray
    entry: FloatArray
    longest_follow_up: float
    round_number: int
    rounds: int


@dataclass(frozen=True, eq=False)
class Query:
    """The subjects of a batch who were reached. Every field has a row for each.

    Attributes
    ----------
    rows : ndarray of int
        Their positions in the arrays of the :class:`State`.
    known, final : Labels
        Their labels so far, and their hidden outcomes.
    until : ndarray of float
        From :meth:`Oracle.until`, or infinite.
    draw : ndarray of float
        Uniform on [0, 1). It depends on the seed, the subject and how often it was queried, so an oracle
        that takes its chances from here treats every strategy alike.
    """

    rows: IntArray
    known: Labels
    final: Labels
    until: FloatArray
    draw: FloatArray


def reveal(final: Labels, until: FloatArray) -> Labels:
    """What is known at ``until``: the final label if follow-up has ended by then, or else event-free."""
    return _censor(final, until, ended=final.time <= until * _ROUNDING)


def _censor(final: Labels, until: FloatArray, *, ended: BoolArray) -> Labels:
    return replace(
        final,
        time=np.where(ended, final.time, until),
        event=final.event & ended,
        exhausted=ended,
        other_event=final.other_event & ended,
    )


@dataclass(kw_only=True)
class Oracle:
    """The base of all oracles. Most need to define only :meth:`until`.

    Parameters
    ----------
    failure_share : float
        The chance that a contact fails. A failed query is paid for, reveals nothing, and may be repeated.
    """

    failure_share: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.failure_share < 1:
            raise InputError(
                f"The share of failed contacts is {self.failure_share:g}, but must be 0 or more and "
                "below 1. For one in five, give 0.2."
            )

    def until(self, state: State) -> FloatArray | None:
        """The latest time that a query in this round could reveal of each subject, or None if unknown."""
        return None

    def eligible(self, state: State, until: FloatArray | None) -> BoolArray | None:
        """Who may be asked in this round, or None for all. By default, those who could have news."""
        return None if until is None else until > state.labels.time

    def start(self, state: State, final: Labels) -> Labels:
        """The label that each subject has if it is in the starting set. Those not ``answered`` can't be."""
        return final

    def answer(self, query: Query) -> Labels:
        """The new labels. By default, everything up to ``until``."""
        return reveal(query.final, query.until)


@dataclass(kw_only=True)
class FullOracle(Oracle):
    """Classic active learning: one query reveals the whole outcome."""

    def until(self, state: State) -> FloatArray:
        return np.full(len(state.labels), state.longest_follow_up)


@dataclass(kw_only=True)
class FractionOracle(Oracle):
    """The paper's oracle: a query reveals 20, 40, 60, 80 or 100% of the follow-up that is left.

    An interim time is thus a function of the hidden final time, which no real follow-up is. Use it to
    replicate the paper, not to plan a study.
    """

    def answer(self, query: Query) -> Labels:
        share = (np.floor(query.draw * _PARTS) + 1) / _PARTS
        known, final = query.known.time, query.final
        return _censor(final, known + share * (final.time - known), ended=share == 1)


@dataclass(kw_only=True)
class WindowOracle(Oracle):
    """A query reveals a fixed further span, as when a chart is read one year at a time.

    Parameters
    ----------
    span : float, optional
        In the unit of the follow-up times. By default a fifth of the cohort's longest follow-up.
    """

    span: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_length("span", self.span)

    def until(self, state: State) -> FloatArray:
        return state.labels.time + (self.span or state.longest_follow_up / _PARTS)


@dataclass(kw_only=True)
class CalendarOracle(Oracle):
    """Subjects enter over time, the clock advances each round, and a query reveals everything up to today.

    The calendar runs from the first entry to the last entry plus the longest follow-up. The starting set
    is drawn a fifth of the way along it, from those who have entered, and is labelled up to that day.

    Parameters
    ----------
    step : float, optional
        The time between rounds. By default the last round falls at the end of the calendar.
    """

    step: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_length("step", self.step)

    def today(self, state: State) -> float:
        """The day of this round, on the calendar of ``state.entry``."""
        length = np.ptp(state.entry) + state.longest_follow_up
        step = self.step or (length - length / _PARTS) / max(state.rounds, 1)
        return float(state.entry.min() + length / _PARTS + state.round_number * step)

    def until(self, state: State) -> FloatArray:
        return np.maximum(self.today(state) - state.entry, 0)

    def start(self, state: State, final: Labels) -> Labels:
        until = self.until(state)
        everybody = Query(np.arange(len(final)), state.labels, final, until, np.zeros(len(final)))
        return replace(self.answer(everybody), answered=until > 0)


@dataclass(kw_only=True)
class InspectionOracle(CalendarOracle):
    """As :class:`CalendarOracle`, but a query reveals only whether the event has happened by today.

    An event, or an other event, is thus known to lie between the last inspection and this one. A subject
    whose follow-up ended without either is censored on that day, since the cohort says nothing later.
    """

    def answer(self, query: Query) -> Labels:
        exact = reveal(query.final, query.until)
        return replace(
            exact,
            time=np.where(exact.happened, query.until, exact.time),
            earliest=np.where(exact.happened, query.known.time, np.nan),
        )


ORACLES: dict[str, type[Oracle]] = {
    "window": WindowOracle,
    "calendar": CalendarOracle,
    "inspection": InspectionOracle,
    "full": FullOracle,
    "fraction": FractionOracle,
}


def make_oracle(oracle: str | Oracle | type[Oracle], **options: Any) -> Oracle:
    """An oracle from its name or class and its options. An instance is returned as it is."""
    if isinstance(oracle, Oracle):
        return oracle
    if isinstance(oracle, str) and oracle not in ORACLES:
        raise unknown_name("oracle", oracle, ORACLES)
    kind = ORACLES[oracle] if isinstance(oracle, str) else oracle
    if not (isinstance(kind, type) and issubclass(kind, Oracle)):
        raise InputError(f"{oracle!r} is no oracle. Give a name, or subclass survquery.simulation.Oracle.")
    for option in options.keys() - _options(kind):
        takers = " or ".join(name for name, other in ORACLES.items() if option in _options(other))
        raise InputError(f"The {oracle} oracle has no {option}. Leave it out, or use the {takers} oracle.")
    return kind(**options)


def oracle_name(oracle: Oracle) -> str:
    """The name of one of our oracles, or the class name of a user's."""
    return next((name for name, kind in ORACLES.items() if type(oracle) is kind), type(oracle).__name__)


def _options(kind: type[Oracle]) -> set[str]:
    return {field.name for field in fields(kind)}


def _check_length(name: str, length: float | None) -> None:
    if length is not None and not 0 < length < np.inf:
        raise InputError(f"The {name} is {length:g}, but must be a length of time above 0.")
