"""The study's model, fitted to parts of the cohort."""

from functools import cached_property

import numpy as np

from survquery._types import BoolArray, IntArray
from survquery.models import Features, SurvivalModel
from survquery.outcome import Labels
from survquery.study.snapshot import Snapshot, make_learner


class Fits:
    """Fits that share one encoding of the cohort, and the study's seed."""

    def __init__(self, snapshot: Snapshot, n_jobs: int | None = None) -> None:
        self.snapshot, self.n_jobs = snapshot, n_jobs

    @cached_property
    def features(self) -> Features:
        """The encoded cohort."""
        return Features.encode(self.snapshot.X)

    @cached_property
    def judged(self) -> SurvivalModel | None:
        """The model that has seen nothing of the validation arm."""
        return self.fit(~self.snapshot.arm)

    def fit(self, among: BoolArray, labels: Labels | None = None) -> SurvivalModel | None:
        """The model of the subjects ``among``, on the labels that count; None if they show no event."""
        labels = self.snapshot.labels if labels is None else labels
        if not labels.event[among].any():
            return None
        return make_learner(self.features, labels, among, self.snapshot.settings, self.n_jobs).model_

    def folds(self, among: BoolArray, n_folds: int) -> IntArray:
        """Deal answered subjects ``among`` into folds with equal shares of the events; others get -1."""
        labels, rng = self.snapshot.labels, np.random.default_rng(self.snapshot.settings.seed)
        rows = rng.permutation(np.flatnonzero(among & labels.answered))
        fold = np.full(len(among), -1)
        fold[rows[np.argsort(labels.event[rows], kind="stable")]] = np.arange(len(rows)) % n_folds
        return fold
