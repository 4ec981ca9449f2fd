"""The final model's predictions: learnt from both arms, and recalibrated on the random one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from survquery._types import BoolArray, FloatArray
from survquery.errors import InputError, LimitError
from survquery.metrics.estimates import unplaced_share
from survquery.metrics.estimates.incidence import MAX_UNPLACED
from survquery.models import Features
from survquery.models.recalibration import Recalibration
from survquery.study.evaluation.arm import MIN_FOLLOWED, Arm, as_sample, check_times, default_horizon
from survquery.study.evaluation.fits import Fits
from survquery.study.evaluation.words import show_span
from survquery.tables.text import counted, listing

if TYPE_CHECKING:
    from survquery.study.snapshot import Snapshot

#: Subjects times horizons.
MAX_CHANCES = 50_000_000
_MIN_EVENTS = 10
_N_FOLDS = 3
#: No chance is given at a time that more than this share of the subjects' events could lie either side of.
_MOSTLY_UNPLACED = 0.5


@dataclass(frozen=True, eq=False)
class Prediction:
    """Each subject's ``risk`` at entry, and ``probability`` of the event by each of ``times``.

    A higher risk means sooner. A column of chances is NaN at a time past all follow-up, or far from every
    inspection. ``notes`` say which chance this is, and how far to trust it.
    """

    times: FloatArray
    risk: FloatArray
    probability: FloatArray
    recalibrated: bool
    notes: list[str]


def predict_risk(
    snapshot: "Snapshot",
    times: Sequence[float] = (),
    X: Any = None,
    survived: ArrayLike | None = None,
    *,
    n_jobs: int | None = None,
) -> Prediction:
    """Predict for the cohort, or for other subjects ``X``.

    Parameters
    ----------
    times : sequence of float, optional
        Counted from entry. By default, one that a fifth of the subjects have been followed to.
    survived : float or array-like of shape (n,), optional
        Condition the chances on being event-free at this time. NaN means no condition.
    """
    asked, labels = check_times(times), snapshot.labels
    if (n_subjects := len(labels if X is None else X)) * len(asked) > MAX_CHANCES:
        raise LimitError(
            f"{n_subjects:,} subjects at {len(asked):,} times are over the limit of {MAX_CHANCES:,} chances. "
            f"Give --at no more than {MAX_CHANCES // n_subjects:,} times."
        )
    arm, fits = Arm(snapshot), Fits(snapshot, n_jobs)
    model = fits.fit(labels.answered)
    if model is None:
        raise InputError("No event has been recorded yet, so there is nothing to predict from.")
    if not len(asked):
        asked = np.array([default_horizon(as_sample(labels[labels.answered])) or labels.time.max()])
    features = fits.features if X is None else Features.encode(X, fits.features.encoder)
    recalibration, level = _recalibrate(arm, fits)
    if recalibration is None:
        survival = model.predict_survival_function(features, asked, survived)
    else:
        survival = recalibration.survival(model, features, asked, survived)
    empty, doubts = _doubt_times(arm, asked, recalibrated=recalibration is not None)
    notes = [_name_risk(arm.competing), level, *doubts]
    probability = np.where(empty, np.nan, 1 - survival)
    return Prediction(asked, model.predict(features), probability, recalibration is not None, notes)


def _doubt_times(arm: Arm, times: FloatArray, *, recalibrated: bool) -> tuple[BoolArray, list[str]]:
    """The times at which the answers support no chance, and a sentence on those and on the doubtful."""
    labels, unit = arm.snapshot.labels, arm.snapshot.settings.unit
    sample = arm.sample if len(arm.sample) >= MIN_FOLLOWED else as_sample(labels[labels.answered])
    late, unplaced = times > labels.time.max(), unplaced_share(sample, times)
    notes = []
    if late.any():
        longest = show_span(labels.time.max(), unit)
        notes.append(f"Nobody has been followed past {longest}, so later times are left empty.")
    empty, vague = ~late & (unplaced > _MOSTLY_UNPLACED), ~late & (unplaced > MAX_UNPLACED)
    for marked, state in ((empty, "left empty"), (vague & ~empty, "rough")):
        if marked.any():
            notes.append(
                f"{_chances_by(times[marked], unit)} are {state}: for about {unplaced[marked].mean():.0%} of "
                "the subjects, the answers can't tell whether the event came before or after that time."
            )
    if recalibrated and (thin := [time for time in times[~late & ~vague] if not arm.reaches(time)]):
        notes.append(
            f"{_chances_by(thin, unit)} are rough: "
            "too few of the validation arm have been followed that long."
        )
    return late | empty, notes


def _chances_by(times: Iterable[float], unit: str) -> str:
    return f"The chances by {listing((show_span(time, unit) for time in times), limit=5)}"


def _name_risk(competing: bool) -> str:
    chance = "one minus survival"
    if competing:
        chance = "cumulative incidence, which allows for the other events that can rule it out first"
    return (
        f"The chance of the event by each time is {chance}. "
        "The risk column is no chance, but a score at entry: higher means sooner."
    )


def _recalibrate(arm: Arm, fits: Fits) -> tuple[Recalibration | None, str]:
    """Each subject of the arm is predicted by a model of both arms that leaves out the subject's fold."""
    horizon = default_horizon(arm.sample)
    objection = arm.objection(horizon, _MIN_EVENTS)
    if objection or horizon is None:
        return None, f"The chances are not recalibrated, so they may run too high or too low. {objection}"
    ends, fold = Recalibration.choose_ends(arm.sample, horizon), fits.folds(arm.snapshot.arm, _N_FOLDS)
    survival = np.empty((len(arm.rows), len(ends)))
    for left_out in range(_N_FOLDS):
        model, unseen = fits.fit(fold != left_out), fold[arm.rows] == left_out
        assert model is not None  # Every fold has some of the arm's events.
        survival[unseen] = model.predict_survival_function(fits.features[arm.rows[unseen]], ends)
    return Recalibration.fit(arm.sample, ends, survival), (
        f"The model learnt from both arms, and is recalibrated on the validation arm "
        f"({counted(len(arm.rows), 'subject')}, {counted(arm.counts.events, 'event')})."
    )
