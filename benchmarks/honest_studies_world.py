"""Whole studies with a known truth, for honest_studies.py.

The study file is left out for speed. Drawing, learning, estimating and advising are the package's own.
"""

from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace

import numpy as np

from survquery import make_outcome, metrics
from survquery.models import Features, SurvivalModel
from survquery.outcome import Labels, split_outcome
from survquery.study.drawing import Result, Standing, assign_arm, draw_worklist, find_eligible, settle
from survquery.study.settings import Budget, Settings
from survquery.study.snapshot import make_learner

QUERY = [("row", "i8"), ("worklist", "i8"), ("result", "i8"), ("cost", "f8"), ("silent", "?")]
WORKLIST = [("number", "i8"), ("queries", "i8"), ("open", "i8")]


@dataclass(frozen=True)
class Shape:
    """A population with Weibull times. Its log hazard has a product of columns, which LinearCox misses."""

    name: str
    n_columns: int
    #: Weibull's shape, and its scale in days.
    bend: float
    scale: float
    #: Days between entry and the first worklist, at least and at most.
    ages: tuple[float, float]
    horizon: float
    competing: bool = False

    def draw(self, n, rng):
        """Predictors, the day on which something happens, and whether that is the event."""
        X = rng.normal(size=(n, self.n_columns))
        effects = 0.75 ** (np.arange(self.n_columns) * 6 / self.n_columns)
        score = 0.8 * X @ effects / np.linalg.norm(effects)
        log_hazards = [score + 0.5 * X[:, 0] * X[:, 1], 0.4 * X[:, 0] - 0.7 * X[:, -1] + 0.15]
        first, other = (
            self.scale * (rng.exponential(size=n) / np.exp(h)) ** (1 / self.bend) for h in log_hazards
        )
        other = other if self.competing else np.inf
        return X, np.ceil(np.minimum(first, other)), first < other

    @cached_property
    def incidence(self):
        """The true chance of the event by the horizon."""
        _, time, event = self.draw(400_000, np.random.default_rng(1))
        return np.mean(event & (time <= self.horizon))

    @cached_property
    def population(self):
        X, time, event = self.draw(10_000, np.random.default_rng(2))
        seen = event & (time <= self.horizon)
        return X, make_outcome(np.where(seen, time, self.horizon + 1), seen)

    def true_c_index(self, model):
        """A model's concordance up to the horizon, in subjects whom nothing censors."""
        X, y = self.population
        return metrics.concordance_index(y, model.predict(X))


SHAPES = (
    Shape("mature", 6, 1.0, 1500, (365, 1460), 730),
    Shape("young, few events", 10, 0.7, 12_000, (-120, 540), 365),
    Shape("fleet, one start", 8, 2.0, 560, (240, 240), 365),
)


class LinearCox(SurvivalModel):
    """A small, quick and misspecified model: ridge Cox on the columns as they are."""

    def _fit(self, features, y, weight):
        time, event = split_outcome(y)
        order = np.argsort(-time)
        X, time, event = features.values[order], time[order], event[order]
        last = np.searchsorted(-time, -time, side="right") - 1
        self.coef_ = np.zeros(X.shape[1])
        for step in range(5):
            ratio = np.exp(X @ self.coef_)
            at_risk = ratio.cumsum()[last[event]]
            hazard = np.bincount(last[event], 1 / at_risk, len(X))[::-1].cumsum()[::-1]
            if step < 4:
                means = (X * ratio[:, None]).cumsum(axis=0)[last[event]] / at_risk[:, None]
                bend = (X.T * (ratio * hazard)) @ X - means.T @ means + 5 * np.eye(X.shape[1])
                self.coef_ += np.linalg.solve(bend, X.T @ (event - ratio * hazard) - 5 * self.coef_)
        jumps = np.bincount(np.searchsorted(self.event_times_, time[event]), 1 / at_risk)
        self.baseline_ = np.append(0.0, jumps.cumsum())

    def _cumulative_hazard(self, features, times, survived):
        at, since = (
            self.baseline_[np.searchsorted(self.event_times_, t, "right")] for t in (times, survived)
        )
        return np.exp(features.values @ self.coef_)[:, None] * np.maximum(at - since[:, None], 0)

    def _survival(self, features, times, survived):
        return np.exp(-self._cumulative_hazard(features, times, survived))

    def _risk(self, features, survived):
        return self._cumulative_hazard(features, np.array([np.inf]), survived)[:, 0]


@dataclass(frozen=True)
class Plan:
    """How a study is run, and what goes wrong in it."""

    n_subjects: int = 3000
    n_lists: int = 5
    list_size: int = 300
    days_apart: int = 60
    share: float = Settings("id").validation_share
    model: object = None
    #: Asking for the highest risks skews the active arm the most.
    strategy: str = "highest-risk"
    #: The chance of reaching a subject to whom nothing has happened, and one to whom something has.
    reach: tuple[float, float] = (0.7, 0.7)
    #: The share of failed calls after which the subject is lost, and of events that bring an unasked notice.
    lost: float = 0.1
    notices: float = 0.5
    #: Whether a query reveals only that something has happened, and not when.
    inspections: bool = False


class SimulatedStudy:
    """Runs a study list by list, and shows it as a ``Snapshot`` would."""

    def __init__(self, shape, plan, seed):
        self.plan, n = plan, plan.n_subjects
        world, self.rng = np.random.default_rng([seed, 0]), np.random.default_rng([seed, 1])
        X, self.time, self.event = shape.draw(n, world)
        self.X, self.entry = Features.encode(X), -np.round(world.uniform(*shape.ages, n))
        self.notice_day = self.entry + self.time + world.exponential(30, n)
        self.notice_day[world.random(n) >= plan.notices] = np.inf
        self.settings = Settings(
            "id",
            entry_column="entry",
            unit="days",
            validation_share=plan.share,
            strategy=plan.strategy,
            model=plan.model or LinearCox(),
            seed=seed,
        )
        self.standing, self.labels = Standing.new(assign_arm(n, plan.share, self.rng)), Labels.unknown(n)
        self.queries, self.tried_until = np.empty(0, QUERY), np.full(n, np.nan)

    def run(self):
        """Yield a snapshot after each worklist. It holds until the next one."""
        for number in range(1, self.plan.n_lists + 1):
            today = (number - 1) * self.plan.days_apart
            until = np.maximum(today - self.entry, 0)
            self._work_through(number, today, until)
            yield self._snapshot(number, today, until)

    def finish(self):
        """The snapshot after the last worklist."""
        return list(self.run())[-1]

    def _work_through(self, number, today, until):
        plan, standing, rng = self.plan, self.standing, self.rng
        standing.held[:] = (self.notice_day <= today) & ~standing.closed
        learner = make_learner(self.X, self.labels, ~standing.arm, self.settings, None)
        draw = draw_worklist(
            standing,
            find_eligible(standing, self.labels.time, until, today),
            plan.list_size,
            lambda n, eligible: learner.pick(n, eligible, until=until).rows,
            rng,
            effort=plan.share,
        )
        rows, happened = draw.rows, self.time <= until
        failure = np.where(rng.random(len(rows)) < plan.lost, Result.DROPPED, Result.MISSED)
        reached = rng.random(len(rows)) < np.where(happened[rows], plan.reach[1], plan.reach[0])
        past = self.queries["result"][standing.arm[self.queries["row"]]]
        result = settle(draw, np.where(reached, Result.REACHED, failure), past, rng)
        standing.attempted(rows, result, number, today)
        self.tried_until[rows] = until[rows]
        made = np.rec.fromarrays([rows, np.full(len(rows), number), result, ~draw.silent, draw.silent], QUERY)
        self.queries = np.append(self.queries, made)

        rows = rows[result == Result.REACHED]
        over, event, vague = happened[rows], self.event[rows], happened[rows] & plan.inspections
        answers = Labels.from_answers(
            np.where(over & ~vague, self.time[rows], until[rows]),
            over & event,
            over,
            earliest=np.where(vague, 0, np.nan),
            other_event=over & ~event,
        )
        self.labels[rows] = self.labels[rows].merged(answers)
        standing.closed[rows[over]] = True

    def _snapshot(self, number, today, until):
        plan, standing = self.plan, self.standing
        lost, not_reached = standing.closed & ~self.labels.happened, standing.failures > 0
        total, spent = plan.n_lists * plan.list_size, self.queries["cost"].sum()
        return SimpleNamespace(
            **{
                name: getattr(self, name)
                for name in ("X", "entry", "labels", "queries", "settings", "standing")
            },
            today=today,
            until=until,
            arm=standing.arm,
            limit=np.full(plan.n_subjects, np.inf),
            cost=np.ones(plan.n_subjects),
            lost=lost,
            not_reached=not_reached,
            missed_until=np.where(lost | not_reached, self.tried_until, np.nan),
            worklists=np.array([(k + 1, plan.list_size, 0) for k in range(number)], WORKLIST),
            budget=Budget(total, spent, 0, total - spent, False),
        )
