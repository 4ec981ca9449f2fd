"""The validation arm's answers, and the figures that need no model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from survquery._types import BoolArray, FloatArray
from survquery.errors import InputError, LimitError
from survquery.metrics.estimates import Estimate, Sample, bound_incidence, estimate_incidence
from survquery.outcome import Labels, as_numbers
from survquery.study.drawing import Result
from survquery.study.evaluation.words import show_span

if TYPE_CHECKING:
    from survquery.study.snapshot import Snapshot

#: Subjects of the arm whose follow-up must reach a time, for any figure at that time.
MIN_FOLLOWED = 10
MAX_TIMES = 1000
#: Events in the arm, for the cohort's survival.
MIN_EVENTS = 5
#: The share of subjects whose follow-up reaches the default horizon.
_FOLLOWED_TO_HORIZON = 0.2


@dataclass(frozen=True)
class ArmCounts:
    """The arm's subjects, by what counts of each. ``held`` have a notice that does not count yet."""

    subjects: int
    answered: int
    events: int
    other_events: int
    intervals: int
    lost: int
    not_reached: int
    held: int


@dataclass(frozen=True)
class SurvivalAt:
    """The cohort's state at one time.

    Attributes
    ----------
    incidence : Estimate
        The chance of the event by then.
    other_incidence : Estimate or None
        The chance of an other event first; None if the study has seen none.
    worst, best : Estimate
        Survival if every subject who was lost or not reached had the event, and if none had.
    """

    time: float
    incidence: Estimate
    other_incidence: Estimate | None = None
    worst: Estimate = Estimate()  # noqa: RUF009 (it is frozen)
    best: Estimate = Estimate()  # noqa: RUF009

    @property
    def survival(self) -> Estimate:
        """The chance of not having had the event."""
        return self.incidence.complement()


class Arm:
    """The subjects of the validation arm whose answers count: their ``rows`` and their ``sample``."""

    def __init__(self, snapshot: "Snapshot") -> None:
        self.snapshot = snapshot
        self.rows = np.flatnonzero(snapshot.arm & snapshot.labels.answered)
        self.sample = as_sample(snapshot.labels[self.rows])
        self.competing = bool(snapshot.labels.other_event.any())

    @cached_property
    def counts(self) -> ArmCounts:
        """How many subjects there are of each kind."""
        snapshot, sample = self.snapshot, self.sample
        seen = (sample.event, sample.other, sample.vague)
        unseen = (snapshot.lost, snapshot.not_reached, snapshot.standing.held)
        return ArmCounts(
            int(snapshot.arm.sum()),
            len(sample),
            *(int(flags.sum()) for flags in seen),
            *(int(flags[snapshot.arm].sum()) for flags in unseen),
        )

    def reaches(self, time: float) -> bool:
        """Whether follow-up reaches a time. Few subjects will do where events, not censoring, left so few."""
        followed = self.sample.followed(time)
        return followed >= min(MIN_FOLLOWED, max(self.sample.censored_before(time), 1))

    def choose_horizon(self, times: FloatArray) -> float | None:
        """The latest of ``times`` that follow-up reaches, else the latest; without any, a default."""
        if not len(times):
            return default_horizon(self.sample)
        return float(max([t for t in times if self.reaches(t)] or times))

    def objection(self, time: float | None, events_by_then: int = 0) -> str:
        """Why the arm can't support a figure at ``time``, or nothing if it can."""
        sample, unit = self.sample, self.snapshot.settings.unit
        if not self.snapshot.arm.any():
            return "With no random validation arm, no figure for the cohort or the model can be estimated."
        if time is None or len(sample) < MIN_FOLLOWED:
            return (
                f"It is too early: too few subjects of the validation arm have follow-up that counts "
                f"({sample.followed(np.finfo(float).tiny)}, and {MIN_FOLLOWED} are needed)."
            )
        if not self.reaches(time):
            last = max(filter(self.reaches, np.sort(sample.upper)[-MIN_FOLLOWED:]))
            why = (
                f"{sample.followed(time)} of the validation arm have been followed that long, and "
                f"{MIN_FOLLOWED} are needed"
            )
            if sample.happened.all():
                why = "no subject who answered in the validation arm is still at risk"
            return (
                f"The horizon of {show_span(time, unit)} is past the follow-up: {why}. "
                f"Follow-up supports figures up to {show_span(last, unit)}."
            )
        if sample.events_by(time) < events_by_then:
            return (
                f"There are too few events to judge the model: the validation arm has "
                f"{sample.events_by(time)} by {show_span(time, unit)}, and {events_by_then} are needed."
            )
        if sample.event.sum() < MIN_EVENTS:
            return (
                f"There are too few events to estimate survival: the validation arm has "
                f"{sample.event.sum()}, and {MIN_EVENTS} are needed."
            )
        return ""

    def survival_at(self, time: float) -> SurvivalAt:
        """Survival and incidence with their intervals, and the bounds."""
        snapshot, when = self.snapshot, show_span(time, self.snapshot.settings.unit)
        if reason := self.objection(time):
            empty = Estimate(reason=reason)
            return SurvivalAt(time, empty, empty if self.competing else None)
        incidence = estimate_incidence(self.sample, time, when)
        other = estimate_incidence(self.sample.swapped(), time, when) if self.competing else None
        if not incidence.known:
            return SurvivalAt(time, incidence, other)
        missed: BoolArray = snapshot.arm & (snapshot.lost | snapshot.not_reached)
        tried = missed | (snapshot.arm & snapshot.labels.answered)
        lowest, highest = (
            bound_incidence(as_sample(snapshot.labels[tried]), self._unseen_until(missed)[tried], time)
            if missed.any()
            else (incidence, incidence)
        )
        # Where few were missed, chance can put a bound on the wrong side of the estimate.
        worst = max(highest, incidence, key=lambda found: found.estimate or 0.0).complement()
        best = min(lowest, incidence, key=lambda found: found.estimate or 0.0).complement()
        return SurvivalAt(time, incidence, other, worst, best)

    def _unseen_until(self, missed: BoolArray) -> FloatArray:
        """How far each missed subject would be known if reached; infinite where only the caller knows."""
        snapshot = self.snapshot
        if not snapshot.settings.dated:
            return np.where(missed, np.inf, np.nan)
        if self.sample.inspected:  # A later day would put the worst case's failures later too.
            return snapshot.missed_until
        # A subject who has left the draw could have been followed up to today.
        gone = snapshot.lost | (snapshot.standing.failures >= snapshot.settings.max_attempts)
        return np.where(missed & gone, np.fmax(snapshot.missed_until, snapshot.until), snapshot.missed_until)


def as_sample(labels: Labels) -> Sample:
    """Labels as the estimators take them. A subject who never answered is event-free at time 0."""
    return Sample(np.fmin(labels.earliest, labels.time), labels.time, labels.event, labels.other_event)


def finished(snapshot: "Snapshot") -> BoolArray:
    """Which of the study's queries were printed, and have had a result."""
    return ~snapshot.queries["silent"] & (snapshot.queries["result"] != Result.OPEN)


def default_horizon(sample: Sample) -> float | None:
    """A time that a fifth of the subjects, and at least ``MIN_FOLLOWED``, have been followed to."""
    times = np.sort(sample.upper[sample.upper > 0])
    if len(times) < MIN_FOLLOWED:
        return None
    latest = float(times[-max(MIN_FOLLOWED, int(_FOLLOWED_TO_HORIZON * len(times)))])
    if sample.vague.any() or (times == latest).sum() >= MIN_FOLLOWED:
        return latest  # Subjects were checked at this very time, and a rounder one may fall between checks.
    step = 10 ** (np.floor(np.log10(latest)) - 1)
    return min(float(f"{np.floor(latest / step) * step:.2g}"), latest)


def check_times(at: float | Sequence[float] | FloatArray) -> FloatArray:
    """The times that a user asked for, each once, in the order given."""
    times = as_numbers(at, "--at")
    if len(times) > MAX_TIMES:
        raise LimitError(f"--at is given {len(times):,} times, and the limit is {MAX_TIMES:,}. Give fewer.")
    for time in times[~(np.isfinite(times) & (times >= 0))]:
        raise InputError(f"--at is {time:g}, but must be a time since entry: finite, and 0 or more.")
    return np.array(list(dict.fromkeys(times)))
