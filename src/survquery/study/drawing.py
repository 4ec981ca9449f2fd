"""Who is drawn for a worklist: pure rules over plain arrays, shared by live and simulated studies.

One principle runs through them. Whether a subject of the validation arm is drawn, and whether the draw
yields an answer, must not depend on anything that has happened to the subject since the last answer that
counts. So news that nobody asked for is *held*, and its subject stays in the draw as if nothing had come.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.random import Generator

from survquery._types import BoolArray, FloatArray, IntArray

#: The share of subjects set aside at random, and of each worklist spent on them.
DEFAULT_VALIDATION_SHARE = 0.2
#: Days before a subject who answered, or who was not reached, is listed again.
DEFAULT_MIN_GAP = 30
DEFAULT_RETRY_AFTER = 7
#: Failed attempts in a row, after which a subject is no longer listed.
DEFAULT_MAX_ATTEMPTS = 3
#: Three calls at 0.1 fit a budget of 0.3.
BUDGET_ROUNDING = 1e-9

#: ``pick(n, eligible)`` gives up to ``n`` positions where the mask is true, best first.
Picker = Callable[[int, BoolArray], IntArray]


class Result(IntEnum):
    """What came of a query."""

    OPEN = 0
    #: It told us something.
    REACHED = 1
    #: Not reached; may be tried again.
    MISSED = 2
    #: Lost, or asked not to be contacted, with no news.
    DROPPED = 3
    CANCELLED = 4


@dataclass(frozen=True, eq=False)
class Standing:
    """Each subject's place in the draw, as arrays of shape (n,) that are changed in place.

    Attributes
    ----------
    arm : bool
        In the validation arm.
    closed : bool
        Out of the draw, by an answer that counts. A held notice closes nobody.
    held : bool
        A held notice ends follow-up, so the subject is drawn silently and never printed.
    pending : bool
        Drawn, with no result yet.
    fresh : bool
        Answered since the last worklist was drawn. Only studies without a calendar set this.
    last_attempt : float
        The number of the worklist of the last attempt; minus infinity if there was none.
    last_day : float
        The day of the last contact or attempt; minus infinity if there was none.
    failures : int
        Failed attempts since the last one that succeeded.
    call_back : float
        The day agreed for the next call, or NaN.
    """

    arm: BoolArray
    closed: BoolArray
    held: BoolArray
    pending: BoolArray
    fresh: BoolArray
    last_attempt: FloatArray
    last_day: FloatArray
    failures: IntArray
    call_back: FloatArray

    @classmethod
    def new(cls, arm: BoolArray) -> Self:
        """The standing of subjects whom nobody has tried to reach."""
        n = len(arm)
        closed, held, pending, fresh = np.zeros((4, n), dtype=bool)
        last_attempt, last_day = np.full((2, n), -np.inf)
        failures = np.zeros(n, dtype=np.int64)
        return cls(arm, closed, held, pending, fresh, last_attempt, last_day, failures, np.full(n, np.nan))

    def attempted(
        self, rows: IntArray, result: IntArray, worklist: IntArray | int, day: FloatArray | float
    ) -> None:
        """Note one finished attempt for each of ``rows``, dated by its worklist.

        The day on which the answer came is not used, because bad news travels at another speed.
        """
        self.last_attempt[rows] = worklist
        self.last_day[rows] = np.maximum(self.last_day[rows], day)
        self.failures[rows] = np.where(result == Result.MISSED, self.failures[rows] + 1, 0)
        self.closed[rows] = result == Result.DROPPED


@dataclass(frozen=True, eq=False)
class Draw:
    """The subjects drawn for one worklist, in random order, as arrays of shape (m,).

    Attributes
    ----------
    rows : int
        Positions in the cohort.
    silent : bool
        Drawn with a held notice: not printed and not charged.
    extra : bool
        Listed on request or for a call-back, and not drawn by the usual rule. In the validation arm,
        the answer to such a query is held like a notice.
    twin : int
        For a silent draw, the position in these arrays of the printed query whose result it takes.
        It is -1 elsewhere, and where the rule printed nobody.
    """

    rows: IntArray
    silent: BoolArray
    extra: BoolArray
    twin: IntArray


def assign_arm(n: int, share: float, rng: Generator) -> BoolArray:
    """Set aside ``share`` of ``n`` subjects. Rounding is random, so each has exactly that chance."""
    return rng.permutation(n) < int(n * share + rng.random())


def find_eligible(
    standing: Standing,
    known: FloatArray,
    until: FloatArray,
    today: float,
    *,
    min_gap: float = DEFAULT_MIN_GAP,
    retry_after: float = DEFAULT_RETRY_AFTER,
    max_attempts: int = DEFAULT_MAX_ATTEMPTS,
) -> BoolArray:
    """Who may be drawn today.

    ``known`` is the time of each label that counts (0 if there is none), and ``until`` the latest time
    that a query could reveal.
    """
    rest = np.where(standing.failures > 0, retry_after, min_gap)
    due = np.where(np.isnan(standing.call_back), standing.last_day + rest, standing.call_back)
    active = ~standing.closed & ~standing.pending & (standing.failures < max_attempts)
    eligible = active & (until > known) & (due <= today)
    rested = eligible & ~standing.fresh
    return rested if (rested & ~standing.held).any() else eligible


def order_arm(standing: Standing, eligible: BoolArray, rng: Generator) -> IntArray:
    """The eligible subjects of the arm, longest since the last attempt first, with ties at random."""
    rows = rng.permutation(np.flatnonzero(eligible & standing.arm))
    return rows[np.argsort(standing.last_attempt[rows], kind="stable")]


def draw_worklist(
    standing: Standing,
    eligible: BoolArray,
    n: int,
    pick: Picker,
    rng: Generator,
    *,
    effort: float = DEFAULT_VALIDATION_SHARE,
    include: IntArray | None = None,
    cost: FloatArray | None = None,
    budget: float = np.inf,
) -> Draw:
    """Draw up to ``n`` subjects to print, besides ``include``, and the held notices met on the way.

    Call-backs that are due come first. Of the other places, the arm gets the share ``effort`` and ``pick``
    fills the rest; either takes the places that the other can't fill. The list ends where the next subject's
    ``cost`` (1 by default) would pass ``budget``. One who costs more than all of it is not picked; in the
    arm, those behind that one wait too, so that nobody there is skipped for being dear.
    """
    cost = np.ones(len(eligible)) if cost is None else cost
    extra = np.zeros(len(eligible), dtype=bool)
    if include is not None:
        extra[include] = True
    budget -= cost[extra].sum()
    due = np.flatnonzero(eligible & ~np.isnan(standing.call_back) & ~standing.held & ~extra)
    due = due[np.argsort(standing.call_back[due], kind="stable")][:n]
    due = due[_affordable(cost[due], budget)]
    extra[due] = True
    n, budget = n - len(due), budget - cost[due].sum()

    free = standing.held | extra  # These take no place of the n.
    offset = rng.random()
    payable = extra | (cost <= budget + BUDGET_ROUNDING)
    arm = order_arm(standing, eligible, rng)
    arm = arm[np.logical_and.accumulate(payable[arm])]
    arm_places = min(int(np.ceil(n * effort - offset)), int((~free[arm]).sum()))
    picks = _pick_printable(pick, n - arm_places, eligible & payable & ~standing.arm & ~extra, free)
    turns = [_turns(~free[arm], effort, offset), _turns(~free[picks], 1 - effort, 1 - offset)]
    rows = np.concatenate([arm, picks])[np.argsort(np.concatenate(turns), kind="stable")]

    places = np.flatnonzero(~free[rows])
    taken = places[:n][_affordable(cost[rows[places[:n]]], budget)]
    if len(taken) < len(places) or len(taken) == n:
        rows = rows[: taken[-1] + 1 if len(taken) else 0]
    extra[rows] = False
    rows = rng.permutation(np.concatenate([rows, np.flatnonzero(extra)]))
    silent = standing.held[rows]
    twin = _find_twins(silent, ~silent & ~extra[rows], standing.arm[rows], standing.failures[rows] > 0)
    return Draw(rows, silent, extra[rows], twin)


def settle(draw: Draw, result: IntArray, past: IntArray, rng: Generator) -> IntArray:
    """The :class:`Result` of every draw, given those of the printed ones in ``result``.

    A held notice counts where its result is ``REACHED``. It takes the result of its twin, so its chance is
    the contact rate, and it counts neither sooner than the answers of the living nor when they are
    cancelled. Without a twin, it takes one of the arm's ``past`` results.
    """
    settled = np.where(draw.twin >= 0, result[draw.twin], result)
    alone = draw.silent & (draw.twin < 0)
    settled[alone] = resample_results(past, int(alone.sum()), rng)
    return settled


def resample_results(past: IntArray, n: int, rng: Generator) -> IntArray:
    """``n`` results at the rates seen in ``past``; all ``REACHED`` if no query has finished."""
    finished = past[(past != Result.OPEN) & (past != Result.CANCELLED)]
    return rng.choice(finished, n) if len(finished) else np.full(n, int(Result.REACHED))


def _affordable(cost: FloatArray, budget: float) -> BoolArray:
    return np.cumsum(cost) <= budget + BUDGET_ROUNDING


def _turns(takes_place: BoolArray, share: float, offset: float) -> FloatArray:
    """When each member of a queue is served, if the queue has ``share`` of the places."""
    ahead: IntArray = np.cumsum(takes_place) - takes_place
    return (ahead + offset) / max(share, 1e-12)


def _pick_printable(pick: Picker, n: int, eligible: BoolArray, free: BoolArray) -> IntArray:
    """The shortest run of best picks with ``n`` subjects to print, or all picks if there are fewer."""
    n_eligible, n_free = int(eligible.sum()), int((eligible & free).sum())
    if n <= 0 or not n_eligible:
        return np.empty(0, dtype=np.intp)
    spare = min(n_free, n + 2 * n * n_free // max(n_eligible - n_free, 1))
    while True:
        rows = np.asarray(pick(min(n + spare, n_eligible), eligible), dtype=np.intp)
        places = np.flatnonzero(~free[rows])
        if len(places) >= n:
            return rows[: places[n - 1] + 1]
        if spare == n_free:
            return rows
        spare = min(4 * spare, n_free)


def _find_twins(silent: BoolArray, printed: BoolArray, arm: BoolArray, retry: BoolArray) -> IntArray:
    """Pair silent draws with printed ones, as alike as the list allows. The order is already random."""
    twin = np.full(len(silent), -1)
    for group in (2 * arm + retry, arm, np.zeros(len(arm))):
        for value in np.unique(group[silent & (twin < 0)]):
            single = np.flatnonzero(silent & (twin < 0) & (group == value))
            partners = np.flatnonzero(printed & (group == value))
            if len(partners):
                twin[single] = np.resize(partners, len(single))
    return twin
