"""Outcomes as plain arrays, whichever of the optional fields they have."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from survquery._types import BoolArray, FloatArray, IntArray, Outcome
from survquery.outcome import check_outcome, make_outcome


@dataclass(frozen=True, eq=False)
class Sample:
    """What is known of some subjects, as arrays of shape (n,).

    Attributes
    ----------
    lower, upper : float
        Something happened in ``(lower, upper]``. They are equal for an exact time, and for a subject who
        was last known event-free then.
    event, other : bool
        What happened: the event, or an other event that rules it out.
    """

    lower: FloatArray
    upper: FloatArray
    event: BoolArray
    other: BoolArray

    @classmethod
    def of(cls, y: "Outcome | Sample") -> "Sample":
        """Unpack an array from :func:`survquery.make_outcome`."""
        if isinstance(y, Sample):
            return y
        y = check_outcome(y)
        fields, upper = y.dtype.names or (), y["time"].copy()
        lower = np.fmin(y["earliest"], upper) if "earliest" in fields else upper
        other = y["other_event"].copy() if "other_event" in fields else np.zeros(len(y), dtype=bool)
        return cls(lower, upper, y["event"].copy(), other)

    def __len__(self) -> int:
        return len(self.upper)

    def __getitem__(self, rows: IntArray | BoolArray) -> Self:
        return type(self)(self.lower[rows], self.upper[rows], self.event[rows], self.other[rows])

    @property
    def happened(self) -> BoolArray:
        """Whether the event or an other event was seen."""
        return self.event | self.other

    @property
    def vague(self) -> BoolArray:
        """Whether only an interval is known."""
        return self.lower < self.upper

    @property
    def inspected(self) -> bool:
        """Whether most events were found as by an inspection: within an interval of over half their time."""
        return bool(2 * (self.event & (2 * self.lower < self.upper)).sum() > self.event.sum())

    def outcome(self) -> Outcome:
        """The array that models take."""
        return make_outcome(self.upper, self.event, earliest=self.lower, other_event=self.other)

    def swapped(self) -> Self:
        """The same subjects, with the other event as the one of interest."""
        return replace(self, event=self.other, other=self.event)

    def at_midpoints(self) -> Self:
        """The same subjects, with each interval replaced by its middle."""
        middle = (self.lower + self.upper) / 2
        return replace(self, lower=middle, upper=middle)

    def followed(self, time: float) -> int:
        """How many subjects' follow-up ends at ``time`` or later."""
        return int((self.upper >= time).sum())

    def censored_before(self, time: float) -> int:
        """How many subjects were last known event-free before ``time``."""
        return int((~self.happened & (self.upper < time)).sum())

    def settled_at(self, time: float) -> bool:
        """Whether every subject's state at ``time`` is known."""
        return not (self.censored_before(time) or ((self.lower < time) & (time < self.upper)).any())

    def events_by(self, time: float) -> int:
        """How many events happened by ``time``, or may have."""
        return int((self.event & ((self.upper <= time) | (self.lower < time))).sum())
