"""What a study can still do: whom it can ask, what that costs, and what it is likely to find."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from survquery._types import BoolArray
from survquery.study.drawing import BUDGET_ROUNDING, Result
from survquery.study.evaluation.arm import finished

if TYPE_CHECKING:
    from survquery.study.snapshot import Snapshot


class Outlook:
    """Projections that need no model. They take the event rate so far to hold on."""

    def __init__(self, snapshot: "Snapshot") -> None:
        self.snapshot = snapshot
        standing, settings = snapshot.standing, snapshot.settings
        #: Who may yet be printed on a worklist.
        self.open: BoolArray = ~(standing.closed | standing.held) & (
            standing.failures < settings.max_attempts
        )
        self.days_left = None if settings.end is None else settings.end - snapshot.today
        self._made = snapshot.queries[finished(snapshot)]

    @cached_property
    def contact_rate(self) -> float:
        """The share of queries that told us something."""
        return float((np.sum(self._made["result"] == Result.REACHED) + 1) / (len(self._made) + 1))

    @cached_property
    def queries_left(self) -> int:
        """The queries that the budget still buys or, with no limit, one for each open subject."""
        left, n_open = self.snapshot.budget.left, int(self.open.sum())
        if left is None or not n_open:
            return n_open
        costs = self.snapshot.cost[self.open]
        if left + BUDGET_ROUNDING < costs.min():
            return 0
        return max(int(left / costs.mean() + BUDGET_ROUNDING), 1) if costs.any() else n_open

    @cached_property
    def list_size(self) -> int:
        """The likely size of the next worklist."""
        sizes = self.snapshot.worklists["queries"]
        recent = sizes[sizes > 0][-3:]
        return max(
            min(int(np.median(recent)) if len(recent) else self.queries_left // 10, self.queries_left), 1
        )

    def chance_of_event(self, days: float, n: int) -> float:
        """The mean chance of finding an event in ``days`` from now, among the ``n`` most overdue subjects."""
        snapshot, labels = self.snapshot, self.snapshot.labels
        unseen = np.minimum(snapshot.until + days, snapshot.limit) - labels.time
        longest = np.sort(np.maximum(unseen[self.open], 0))[-n:]
        rate = labels.event.sum() / labels.time.sum() if labels.event.any() and labels.time.any() else 1e-9
        return float(-np.expm1(-rate * longest).mean())

    def training_events(self, queries: int, days: float = 0) -> float:
        """The events that ``queries`` are likely to add outside the arm, if spread over ``days``."""
        snapshot = self.snapshot
        asked = self._made["row"][~snapshot.arm[self._made["row"]]]
        found = (snapshot.labels.event[np.unique(asked)].sum() + 0.5) / (len(asked) + 1)
        if snapshot.settings.dated:
            found = max(found, self.contact_rate * self.chance_of_event(days, queries))
        most = (~snapshot.standing.closed & ~snapshot.arm).sum()
        # An effort of 1 lets the arm catch up, and says nothing of how the rest of the budget will go.
        settings = snapshot.settings
        for_arm = settings.effort if settings.effort < 1 else settings.validation_share
        return float(min(queries * (1 - for_arm) * found, most))

    def arm_to_follow(self, horizon: float) -> tuple[int, float]:
        """The open subjects of the arm who are not known up to ``horizon``, and the cost of reaching them."""
        snapshot = self.snapshot
        behind = self.open & snapshot.arm & (snapshot.labels.time < np.minimum(horizon, snapshot.limit))
        tries_left = snapshot.settings.max_attempts - snapshot.standing.failures[behind]
        again = np.sum(self._made["result"] == Result.MISSED) / (len(self._made) + 1)
        return int(behind.sum()), float(snapshot.cost[behind] @ (1 - again**tries_left) / (1 - again))
