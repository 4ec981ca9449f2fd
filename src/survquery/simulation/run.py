"""One run: one model and strategy on one fold of one cohort."""

import time
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from survquery._types import FloatArray, IntArray
from survquery.learner import ActiveLearner
from survquery.outcome import Labels
from survquery.simulation import chance
from survquery.simulation.chance import Purpose
from survquery.simulation.cohorts import KnownCohort
from survquery.simulation.comparison import BENCHMARK
from survquery.simulation.oracles import Query, State
from survquery.simulation.plan import Part, Protocol
from survquery.simulation.results import Key, Record
from survquery.simulation.scoring import Scorer


@dataclass(frozen=True, eq=False)
class Run:
    """All that a worker needs. Without a strategy, it is the fully labelled benchmark."""

    cohort: KnownCohort
    protocol: Protocol
    model: Part
    strategy: Part | None
    repeat: int
    fold: int

    @property
    def key(self) -> Key:
        """What the results call this run."""
        strategy = self.strategy.label if self.strategy else BENCHMARK
        return Key(self.cohort.name, self.model.label, strategy, self.repeat, self.fold)

    @property
    def work(self) -> float:
        """A guess at its length, in no unit: a fixed cost for each fit, and one that grows with the data."""
        subjects, predictors = self.cohort.X.shape
        return (self.protocol.rounds + 1 if self.strategy else 2) * (1000 + subjects * predictors**0.5)

    def seed(self, purpose: Purpose) -> int:
        """The same for every model and strategy. Folds and entries are also the same for every fold."""
        where = (self.repeat,) if purpose in (Purpose.FOLDS, Purpose.ENTRY) else (self.repeat, self.fold)
        return chance.derive_seed(self.protocol.seed, purpose, *where)

    def split(self) -> tuple[IntArray, IntArray]:
        """The cohort's training and test rows."""
        return chance.split(self.cohort.y["event"], self.protocol.folds, self.fold, self.seed(Purpose.FOLDS))

    def play(self) -> tuple[Key, Record, float]:
        """Its key, its results and the seconds they took."""
        began = time.perf_counter()
        # The last digits of a matrix product depend on the number of threads.
        with threadpool_limits(1):
            record = self._record()
        return self.key, record, time.perf_counter() - began

    def _record(self) -> Record:
        train, test = self.split()
        replay = Replay(self, train)
        features = replay.learner.encode(self.cohort.X.iloc[test])
        scorer = Scorer(features, self.cohort.y[train], self.cohort.y[test])
        last, every = self.protocol.rounds if self.strategy else 0, self.protocol.brier_every
        rounds: list[dict[str, Any]] = []
        c_index = np.nan
        for number in range(last + 1):
            if number == 0 or replay.answer(replay.ask(number)):
                c_index = scorer.c_index(replay.learner.model_)
            due = every and (number % every == 0 or number == last)
            brier = scorer.brier(replay.learner.model_) if due else np.nan
            rounds.append({**replay.totals(), "c_index": c_index, "integrated_brier_score": brier})
        return {
            "rounds": {name: [each[name] for each in rounds] for name in rounds[0]},
            "queries": replay.histogram(),
        }


class Replay:
    """A learner and an oracle on a training fold. The outcomes stay here, and answers go to the learner."""

    def __init__(self, run: Run, train: IntArray) -> None:
        cohort, protocol = run.cohort, run.protocol
        self.learner = ActiveLearner(
            cohort.X.iloc[train],
            strategy=run.strategy.value if run.strategy else "random",
            model=run.model.value,
            random_state=run.seed(Purpose.LEARNER),
            n_jobs=1,
        )
        y = cohort.y[train]
        other_event = y["other_event"] if cohort.n_other_events else None
        self._final = Labels.from_answers(y["time"], y["event"], np.ones(len(y)), other_event=other_event)
        self._oracle = deepcopy(protocol.oracle)
        self._subjects = train
        self._seeds = {purpose: run.seed(purpose) for purpose in Purpose}
        self._rounds = protocol.rounds
        self._longest = float(cohort.y["time"].max())
        self._cost = None if cohort.cost is None else cohort.cost[train]
        self._entry = self._entries(cohort)[train]
        self._n_queries = np.zeros(len(train), dtype=np.int64)
        self._until: FloatArray | None = None
        self._labels = self.learner.labels

        start_size, self._batch_size = protocol.sizes(len(train))
        if run.strategy:
            first = self._oracle.start(self._state(0), self._final)
            rows = chance.starting_rows(first, start_size, self._seeds[Purpose.START])
            self._tell(rows, first[rows])
        else:
            self._tell(np.arange(len(train)), self._final)
        self._starting_pool = ~self._labels.exhausted

    def ask(self, round_number: int) -> IntArray:
        """The batch of this round, as positions in the training fold."""
        if self._labels.exhausted.all():
            return np.empty(0, dtype=np.int64)
        state = self._state(round_number)
        until = self._oracle.until(state)
        self._until = None if until is None else np.full(len(self._labels), until, dtype=np.float64)
        eligible = self._oracle.eligible(state, self._until)
        request = (self._batch_size, eligible, self._cost, self._until)
        # Without an event, `ask` would warn in every run that it draws at random.
        return self.learner.ask(*request) if self._labels.event.any() else self.learner.pick(*request).rows

    def answer(self, rows: IntArray) -> bool:
        """Charge for the batch, and pass the oracle's answers on. Returns whether there were any."""
        reached = rows
        if self._oracle.failure_share:
            reached = rows[self._draws(Purpose.FAILURE, rows) >= self._oracle.failure_share]
        until = np.full(len(reached), np.inf) if self._until is None else self._until[reached]
        draw = self._draws(Purpose.ANSWER, reached)
        self._n_queries[rows] += 1
        if not len(reached):
            return False
        query = Query(reached, self._labels[reached], self._final[reached], until, draw)
        return self._tell(reached, self._oracle.answer(query))

    def totals(self) -> dict[str, float]:
        """The queries and cost spent since the starting set, and the events known."""
        queries = int(self._n_queries.sum())
        cost = queries if self._cost is None else self._n_queries @ self._cost
        return {"queries": queries, "cost": float(cost), "events": int(self._labels.event.sum())}

    def histogram(self) -> dict[str, list[Any]]:
        """How many subjects of the starting pool were asked how often, and how many of them are exhausted."""
        counts, exhausted = self._n_queries[self._starting_pool], self._labels.exhausted[self._starting_pool]
        n_queries, bins, subjects = np.unique(counts, return_inverse=True, return_counts=True)
        return {
            "n_queries": n_queries.tolist(),
            "subjects": subjects.tolist(),
            "exhausted": np.bincount(bins[exhausted], minlength=len(subjects)).tolist(),
        }

    def _entries(self, cohort: KnownCohort) -> FloatArray:
        if cohort.entry is not None:
            return cohort.entry
        return np.random.default_rng(self._seeds[Purpose.ENTRY]).uniform(0, self._longest / 2, len(cohort.y))

    def _state(self, round_number: int) -> State:
        return State(self._labels, self._n_queries, self._entry, self._longest, round_number, self._rounds)

    def _draws(self, purpose: Purpose, rows: IntArray) -> FloatArray:
        return chance.draws(self._seeds[purpose], self._subjects[rows], self._n_queries[rows])

    def _tell(self, rows: IntArray, answers: Labels) -> bool:
        rows, told = rows[answers.answered], answers[answers.answered]
        if len(rows):
            self.learner.tell(
                rows,
                told.time,
                told.event,
                told.exhausted,
                earliest=told.earliest,
                other_event=told.other_event,
            )
            self._labels = self.learner.labels
        return bool(len(rows))
