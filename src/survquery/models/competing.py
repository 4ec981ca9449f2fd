"""Cumulative incidence, where an other event can rule the event out."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exprel

from survquery._types import FloatArray, Outcome
from survquery.metrics.estimates import Sample, incidence_curve
from survquery.models.base import SurvivalModel
from survquery.models.features import Features
from survquery.models.intervals import IntervalModel, Wrapper, blocks

#: Steps of the integral. They keep it within about 0.005 of the sum over every event time.
_N_STEPS = 16


class CompetingRisksModel(Wrapper):
    """Combines a model of the event and one of the other event into cumulative incidence.

    Each model sees the other kind of event as a censoring, and gives a curve ``S1`` or ``S2``. The chance
    of the event by ``t`` is then ``F(t) = integral of S2 (-dS1)``. ``predict_survival_function`` gives
    ``1 - F``, ``predict_cumulative_hazard_function`` gives ``-log(1 - F)``, and ``survived`` means free of
    both kinds of event.

    Parameters
    ----------
    model : estimator or name, optional
        Any of the package's models. For intervals, put this model inside :class:`IntervalModel`. The other
        way round works too, but censors at the middle of the other kind's intervals.

    Attributes
    ----------
    models_ : list of SurvivalModel
        The fitted models of the event and of the other event.
    model_ : SurvivalModel
        The plain model of the event.
    """

    def __init__(self, model: Any = None) -> None:
        self.model = model

    def predict_other_incidence(
        self, X: Any, times: ArrayLike | None = None, survived: ArrayLike | None = None
    ) -> FloatArray:
        """The chance of the other event by each time, shaped as by :meth:`predict_survival_function`."""
        return self._curves(partial(self._incidence, other=True), X, times, survived)

    def _fit(self, features: Features, y: Outcome, weight: FloatArray) -> None:
        sample = Sample.of(y)
        self.models_ = [self._fit_copy(features, _alone(kind), weight) for kind in (sample, sample.swapped())]
        self.model_, self.event_times_ = self._plain(self.models_[0]), self.models_[0].event_times_
        self.steps_ = _even_steps(sample, np.union1d(self.event_times_, self.models_[1].event_times_))

    def _incidence(
        self, features: Features, times: FloatArray, survived: FloatArray, *, other: bool = False
    ) -> FloatArray:
        own, rival = self.models_[::-1] if other else self.models_
        every = np.union1d(self.steps_, times)
        ends, asked = np.searchsorted(every, self.steps_), np.searchsorted(every, times)
        step = np.minimum(np.searchsorted(self.steps_, times), len(self.steps_) - 1)
        incidence = np.empty((len(features), len(times)))
        for rows in blocks(np.arange(len(features))):
            curve = own._survival(features[rows], every, survived[rows])
            edges = np.insert(curve[:, ends], 0, 1.0, axis=1)
            rival_curve = rival._survival(features[rows], self.steps_, survived[rows])
            spared = _spared(edges, np.insert(rival_curve, 0, 1.0, axis=1))
            by_end = np.cumsum(-np.diff(edges) * spared, axis=1)
            incidence[rows] = by_end[:, step] - (curve[:, asked] - edges[:, step + 1]) * spared[:, step]
        return np.clip(incidence, 0.0, 1.0, out=incidence)

    def _risk(self, features: Features, survived: FloatArray) -> FloatArray:
        n_times = np.diff(np.searchsorted(self.event_times_, self.steps_, side="right"), prepend=0)
        risk = np.empty(len(features))
        for rows in blocks(np.arange(len(features))):
            hazard = self._cumulative_hazard(features[rows], self.steps_, survived[rows])
            risk[rows] = (hazard * n_times).sum(axis=1)
        return risk

    def _survival(self, features: Features, times: FloatArray, survived: FloatArray) -> FloatArray:
        return 1 - self._incidence(features, times, survived)

    def _cumulative_hazard(self, features: Features, times: FloatArray, survived: FloatArray) -> FloatArray:
        return -np.log1p(-np.minimum(self._incidence(features, times, survived), 1 - 1e-12))


def adapt_to(model: SurvivalModel, y: Outcome) -> SurvivalModel:
    """``model`` itself if ``y`` holds exact times of one kind of event, or else wrapped as ``y`` needs.

    The result is not fitted. It costs at most four fits of ``model``, and shares its seed.
    """
    fields, parameters = y.dtype.names or (), model.get_params()
    layers = {type(layer) for layer in (model, *parameters.values())}
    competing = "other_event" in fields
    if competing and CompetingRisksModel not in layers:
        model = CompetingRisksModel(model)
    if "earliest" in fields and IntervalModel not in layers:
        seed = next((value for name, value in parameters.items() if name.endswith("random_state")), 0)
        model = IntervalModel(model, n_fits=2 if competing else 3, random_state=seed)
    return model


def _alone(sample: Sample) -> Sample:
    """The outcomes with other events as censorings."""
    middle = sample.at_midpoints().upper
    lower, upper = (np.where(sample.other, middle, end) for end in (sample.lower, sample.upper))
    return Sample(lower, upper, sample.event, np.zeros(len(sample), dtype=bool))


def _spared(own: FloatArray, rival: FloatArray) -> FloatArray:
    """The mean of ``rival`` over each step's fall in ``own``, if their hazards keep one ratio within it."""
    hazard, rival_hazard = (-np.diff(np.log(np.maximum(curve, 1e-12))) for curve in (own, rival))
    return rival[:, :-1] * exprel(-hazard - rival_hazard) / exprel(-hazard)


def _even_steps(sample: Sample, times: FloatArray) -> FloatArray:
    """Some of the event ``times``, the last included, between which equal shares of the cohort leave."""
    if len(times) <= _N_STEPS:
        return times if len(times) else np.zeros(1)
    middle = sample.at_midpoints().upper
    left = incidence_curve(Sample(middle, middle, sample.happened, np.zeros(len(sample), dtype=bool)), times)
    return np.union1d(times[np.searchsorted(left, left[-1] * np.arange(1, _N_STEPS) / _N_STEPS)], times[-1:])
