"""What is known of each subject, and how an answer may change it."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from survquery._types import BoolArray, FloatArray, IntArray, Outcome
from survquery.errors import InputError
from survquery.outcome.arrays import as_flags, make_outcome


class Conflict(IntEnum):
    """How an answer disagrees with a label."""

    NONE = 0
    #: Event-free at a time before the known one: possibly true, but older news.
    OLD_NEWS = 1
    #: Something happened before a time at which the subject was known to be event-free.
    BEFORE_FOLLOW_UP = 2
    #: Event-free at or after a time by which something is known to have happened.
    AFTER_EVENT = 3
    #: Something is known to have happened, but at another time or of the other kind.
    DIFFERENT_EVENT = 4
    #: The subject was censored for good.
    CLOSED = 5


@dataclass(frozen=True, eq=False)
class Labels:
    """The labels of some subjects, as arrays of shape (n,).

    Attributes
    ----------
    answered : bool
        Whether anything is known. If not, the label is ``(0, False, False)``.
    time : float
        When the event or other event happened (at the latest), or the last time known event-free.
    event : bool
        The event was seen.
    exhausted : bool
        No query can reveal more.
    earliest : float
        NaN, unless the event or other event is only known to lie in ``(earliest, time]``.
    other_event : bool
        Something happened that rules the event out.
    """

    answered: BoolArray
    time: FloatArray
    event: BoolArray
    exhausted: BoolArray
    earliest: FloatArray
    other_event: BoolArray

    @classmethod
    def unknown(cls, n: int) -> Self:
        """Labels of ``n`` subjects who have never answered."""
        answered, event, exhausted, other_event = np.zeros((4, n), dtype=bool)
        return cls(answered, np.zeros(n), event, exhausted, np.full(n, np.nan), other_event)

    @classmethod
    def from_answers(
        cls,
        time: ArrayLike,
        event: ArrayLike,
        exhausted: ArrayLike,
        *,
        earliest: ArrayLike | None = None,
        other_event: ArrayLike | None = None,
    ) -> Self:
        """Validate answers, each on its own. The arguments are those of ``make_outcome``."""
        y = make_outcome(time, event, earliest=earliest, other_event=other_event)
        closed = as_flags(exhausted, "exhausted")
        if len(closed) != len(y):
            raise InputError(f"time has {len(y)} rows but exhausted has {len(closed)}. Give one of each.")
        labels = cls.unknown(len(y))
        for name in y.dtype.names or ():
            getattr(labels, name)[:] = y[name]
        labels.answered[:] = True
        labels.exhausted[:] = closed
        left_open = np.flatnonzero(labels.happened & ~closed)
        if len(left_open):
            raise InputError(
                f"row {left_open[0]} (counting from 0): an event ends follow-up, so exhausted must be true."
            )
        return labels

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: IntArray | BoolArray | slice) -> Self:
        return type(self)(*(values[rows] for values in vars(self).values()))

    def __setitem__(self, rows: IntArray | BoolArray | slice, labels: "Labels") -> None:
        for name, values in vars(self).items():
            values[rows] = getattr(labels, name)

    def copy(self) -> Self:
        """Labels that share no memory with these."""
        return type(self)(*(values.copy() for values in vars(self).values()))

    @property
    def happened(self) -> BoolArray:
        """Whether the event or an other event was seen."""
        return self.event | self.other_event

    @property
    def event_free_until(self) -> FloatArray:
        """The time before which nothing happened; NaN for a subject who never answered."""
        return np.where(self.answered, np.fmin(self.earliest, self.time), np.nan)

    def outcome(self) -> Outcome:
        """``y`` of the subjects who have answered, in order."""
        known = self[self.answered]
        return make_outcome(known.time, known.event, earliest=known.earliest, other_event=known.other_event)

    def conflicts(self, answers: "Labels") -> IntArray:
        """The :class:`Conflict` of each answer with the label in the same position.

        An event at the very time last known event-free is allowed: both can fall on one day.
        """
        precedes = answers.time < self.event_free_until
        follows = answers.event_free_until > self.time
        # An interval excludes its lower bound, so an event known by then can't lie in it.
        follows |= answers.earliest == self.time
        differs = (answers.time != self.time) | answers.happened | ~answers.exhausted
        rules = {
            Conflict.NONE: ~self.answered,
            Conflict.OLD_NEWS: precedes & ~answers.happened,
            Conflict.DIFFERENT_EVENT: (
                self.happened & answers.happened & (precedes | follows | (self.event != answers.event))
            ),
            Conflict.BEFORE_FOLLOW_UP: precedes,
            Conflict.AFTER_EVENT: self.happened & ~answers.happened & (answers.time >= self.time),
            Conflict.CLOSED: self.exhausted & ~self.happened & differs,
        }
        return np.select(list(rules.values()), list(rules), Conflict.NONE)

    def merged(self, answers: "Labels") -> Self:
        """These labels after answers whose conflicts are ``NONE`` or ``OLD_NEWS``.

        Bounds on an event only ever narrow.
        """
        lower = np.fmax(self.event_free_until, answers.event_free_until)
        upper = np.minimum(*(np.where(side.happened, side.time, np.inf) for side in (self, answers)))
        happened = self.happened | answers.happened
        return type(self)(
            answered=self.answered | answers.answered,
            time=np.where(happened, upper, lower),
            event=self.event | answers.event,
            exhausted=self.exhausted | answers.exhausted,
            earliest=np.where(happened & (lower < upper), lower, np.nan),
            other_event=self.other_event | answers.other_event,
        )

    def describe(self, row: int) -> str:
        """One label in words."""
        if not self.answered[row]:
            return "nothing"
        time, earliest = self.time[row], self.earliest[row]
        if not self.happened[row]:
            return f"{'censored for good' if self.exhausted[row] else 'event-free'} at {time:g}"
        when = f"at {time:g}" if np.isnan(earliest) else f"between {earliest:g} and {time:g}"
        return f"{'an event' if self.event[row] else 'an other event'} {when}"
