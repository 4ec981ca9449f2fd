"""The final model's predictions: learnt from both arms, and recalibrated on the random one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from survquery._types import FloatArray
from survquery.errors import InputError
from survquery.models import Features
from survquery.models.recalibration import Recalibration
from survquery.study.evaluation.arm import Arm, as_sample, check_times, default_horizon
from survquery.study.evaluation.fits import Fits
from survquery.study.evaluation.words import count, show_span

if TYPE_CHECKING:
    from survquery.study.snapshot import Snapshot

_MIN_EVENTS = 10
_N_FOLDS = 3


@dataclass(frozen=True, eq=False)
class Prediction:
    """Each subject's ``risk`` (higher is sooner), and ``probability`` of the event by each of ``times``.

    A column is NaN at a time past all follow-up. ``notes`` say which risk this is, and how far to trust it.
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
        Condition on being event-free at this time. NaN means no condition.
    """
    asked, labels, unit = check_times(times), snapshot.labels, snapshot.settings.unit
    fits = Fits(snapshot, n_jobs)
    model = fits.fit(labels.answered)
    if model is None:
        raise InputError("No event has been recorded yet, so there is nothing to predict from.")
    longest = float(labels.time.max())
    if not len(asked):
        asked = np.array([default_horizon(as_sample(labels[labels.answered])) or longest])
    features = fits.features if X is None else Features.encode(X, fits.features.encoder)
    recalibration, level = _recalibrate(Arm(snapshot), fits)
    if recalibration is None:
        survival = model.predict_survival_function(features, asked, survived)
    else:
        survival = recalibration.survival(model, features, asked, survived)
    notes = [_name_risk(bool(labels.other_event.any())), level]
    if (asked > longest).any():
        notes.append(
            f"Nobody has been followed past {show_span(longest, unit)}, so later times are left empty."
        )
    probability = np.where(asked > longest, np.nan, 1 - survival)
    return Prediction(asked, model.predict(features, survived), probability, recalibration is not None, notes)


def _name_risk(competing: bool) -> str:
    if competing:
        return (
            "The risk is cumulative incidence: the chance of the event by each time, allowing for the other "
            "events that can rule it out first."
        )
    return "The risk is the chance of the event by each time: one minus survival."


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
        f"({count(len(arm.rows), 'subject')}, {count(arm.counts.events, 'event')})."
    )
