"""Drawing a worklist. The model is fitted outside the write lock, so that answers can be saved meanwhile."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import numpy as np

from survquery import __version__
from survquery._types import BoolArray, IntArray
from survquery.errors import InputError, LimitError
from survquery.study.clock import to_date
from survquery.study.database import IN_LIST, as_list, log_action, scalar, transaction
from survquery.study.drawing import BUDGET_ROUNDING, Draw, draw_worklist
from survquery.study.ids import find_subject, read_ids
from survquery.study.ledger import Ledger
from survquery.study.predictors import read_predictors
from survquery.study.queries import draw_results
from survquery.study.settings import read_budget
from survquery.study.snapshot import make_learner
from survquery.study.worklists import Worklist, read_worklist
from survquery.tables.text import listing

#: Without 0, 1, I, L, O and U, which are misread.
_ALPHABET = "23456789ABCDEFGHJKMNPQRSTVWXYZ"
_TRIES_WITHOUT_LOCK = 2
#: The longest worklist, which still fits on a sheet.
MAX_LISTED = 1_000_000


class _Picker:
    """The learner of the active arm. It is fitted once, and can pick again after the study has moved on."""

    def __init__(self, db: Connection, ledger: Ledger, n_jobs: int | None) -> None:
        self.ledger, self.n_jobs = ledger, n_jobs
        self.X = read_predictors(db)
        self.reasons: dict[int, str] = {}
        self.note = ""

    @cached_property
    def learner(self) -> Any:
        learner = make_learner(
            self.X, self.ledger.labels, ~self.ledger.arm, self.ledger.settings, self.n_jobs
        )
        del self.X
        return learner

    def pick(self, now: Ledger, n: int, eligible: BoolArray) -> IntArray:
        """Positions in ``now`` of the best ``n`` eligible subjects."""
        then = self.ledger
        batch = self.learner.pick(
            n,
            eligible=np.isin(then.numbers, now.numbers[eligible]),
            cost=then.cost if then.settings.cost_column else None,
            until=then.until if np.isfinite(then.until).all() else None,
        )
        numbers = then.numbers[batch.rows]
        self.reasons, self.note = dict(zip(numbers.tolist(), batch.reasons, strict=True)), batch.note or ""
        return now.find(numbers)


@dataclass
class _State:
    """The study as a draw needs it, read at one moment."""

    ledger: Ledger
    left: float
    last_action: int
    number: int
    include: IntArray

    @classmethod
    def read(cls, db: Connection, today: int, include: Sequence[str]) -> "_State":
        ledger = Ledger(db, today)
        left = read_budget(db, ledger.settings).left
        return cls(
            ledger,
            np.inf if left is None else left,
            scalar(db, "SELECT max(number) FROM action"),
            scalar(db, "SELECT coalesce(max(number), 0) + 1 FROM worklist"),
            np.unique(ledger.find(np.array([find_subject(db, id) for id in include], dtype=np.int64))),
        )

    @cached_property
    def wanted(self) -> IntArray:
        """Those asked for by name who may be called. Being lost or resting is no obstacle."""
        ledger = self.ledger
        barred = ledger.known.happened | ledger.refused | ledger.standing.held | ledger.standing.pending
        return self.include[~barred[self.include]]

    def draw(self, n: int, picker: _Picker) -> Draw:
        ledger, settings = self.ledger, self.ledger.settings
        if ledger.cost[self.wanted].sum() > self.left + BUDGET_ROUNDING:
            raise InputError(
                f"The {len(self.wanted)} subjects to include cost more than the {self.left:g} left of "
                "the budget. Raise it with `survquery update --budget`, or include fewer."
            )
        if ledger.eligible.any() and (cheapest := ledger.cost[ledger.eligible].min()):
            n = int(min(n, (self.left + BUDGET_ROUNDING) / cheapest))
        if min(n, ledger.eligible.sum()) + len(self.wanted) > MAX_LISTED:
            raise LimitError(f"A worklist holds at most {MAX_LISTED:,} subjects. Draw several shorter ones.")
        return draw_worklist(
            ledger.standing,
            ledger.eligible,
            n,
            lambda k, eligible: picker.pick(ledger, k, eligible),
            np.random.default_rng([settings.seed, self.number, 2]),
            effort=settings.effort,
            include=self.wanted,
            cost=ledger.cost,
            budget=self.left,
        )

    def still_allows(self, db: Connection, draw: Draw) -> bool:
        """Whether all that has happened since is answers about other subjects, within the budget."""
        drawn, since = as_list(self.ledger.numbers[draw.rows]), self.last_action
        left = read_budget(db, self.ledger.settings).left
        return not (
            scalar(db, "SELECT 1 FROM action WHERE number > ? AND command <> 'record' LIMIT 1", since)
            or scalar(
                db, f"SELECT 1 FROM answer WHERE subject {IN_LIST} AND action > ? LIMIT 1", drawn, since
            )
            or (left is not None and left < self.left)
        )


def issue_worklist(
    path: Path,
    n: int,
    *,
    include: Sequence[str],
    split: Sequence[str],
    today: int,
    by: str | None,
    n_jobs: int | None,
) -> Worklist:
    """Draw the next worklist and store it."""
    with transaction(path) as db:
        state = _State.read(db, today, include)
        picker = _Picker(db, state.ledger, n_jobs)
    for _ in range(_TRIES_WITHOUT_LOCK):
        draw = state.draw(n, picker)
        with transaction(path, write=True) as db:
            if state.still_allows(db, draw):
                return _store(db, state, draw, picker, n, split, by)
        with transaction(path) as db:
            state = _State.read(db, today, include)
    # Others keep getting in first. The model is fitted by now, so the lock is held only to pick.
    with transaction(path, write=True) as db:
        state = _State.read(db, today, include)
        return _store(db, state, state.draw(n, picker), picker, n, split, by)


def _store(
    db: Connection, state: _State, draw: Draw, picker: _Picker, n: int, split: Sequence[str], by: str | None
) -> Worklist:
    settings, today = state.ledger.settings, state.ledger.today
    note = f"{_explain_shortfall(state, draw, n)} {picker.note}".strip()
    # IDs stay out of the stored note, where erasing a person would not find them.
    told = f"{_explain_skipped(db, state)} {note}".strip()
    if not len(draw.rows):
        return Worklist(None, to_date(today), told, [], settings)
    action = log_action(db, "next", by, today, worklist=state.number, n=n)
    row = (state.number, action, today, settings.seed, json.dumps(asdict(settings)), __version__, note)
    db.execute("INSERT INTO worklist VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    _store_queries(db, action, state, draw, picker, split)
    return replace(read_worklist(db, state.number), note=told)


def _store_queries(
    db: Connection, action: int, state: _State, draw: Draw, picker: _Picker, split: Sequence[str]
) -> None:
    ledger = state.ledger
    first = scalar(db, "SELECT coalesce(max(number), 0) + 1 FROM query")
    last_answer = scalar(db, "SELECT max(number) FROM answer")
    rng = np.random.default_rng([ledger.settings.seed, state.number, 3])
    alone = iter(draw_results(db, int((draw.silent & (draw.twin < 0)).sum()), rng))
    codes = iter(_new_codes(db, int((~draw.silent).sum())))
    places = np.cumsum(~draw.silent) - 1
    included = np.isin(draw.rows, state.wanted)
    known = ledger.known.event_free_until[draw.rows]
    for i, (row, silent, twin) in enumerate(zip(draw.rows, draw.silent, draw.twin.tolist(), strict=True)):
        subject = int(ledger.numbers[row])
        if draw.extra[i]:
            reason = "included on request" if included[i] else "a call-back was due"
        elif ledger.arm[row]:
            reason = "validation arm, in order of time since the last attempt"
        else:
            reason = picker.reasons[subject]
        query = {
            "number": first + i,
            "code": None if silent else next(codes),
            "worklist": state.number,
            "subject": subject,
            "caller": split[places[i] % len(split)] if split and not silent else "",
            "reason": str(reason),
            "extra": bool(draw.extra[i]),
            "cost": 0 if silent else ledger.cost[row],
            "known": known[i],
            "notice": last_answer if silent else None,
            "twin": first + twin if twin >= 0 else None,
            "fixed": next(alone) if silent and twin < 0 else None,
            "changed": action,
        }
        query["result"] = query["fixed"] or "open"
        db.execute(f"INSERT INTO query ({', '.join(query)}) VALUES (:{', :'.join(query)})", query)


def _new_codes(db: Connection, n: int) -> list[str]:
    """Codes that no spreadsheet takes for a number, and that neither a typo nor another study will match."""
    codes: set[str] = set()
    while len(codes) < n:
        letters = ("".join(secrets.choice(_ALPHABET) for _ in range(9)) for _ in range(n - len(codes)))
        codes |= {f"Q{word[:4]}-{word[4:]}" for word in letters}
        codes -= {
            code for (code,) in db.execute(f"SELECT code FROM query WHERE code {IN_LIST}", (as_list(codes),))
        }
    return list(codes)


def _explain_skipped(db: Connection, state: _State) -> str:
    skipped = read_ids(db, state.ledger.numbers[np.setdiff1d(state.include, state.wanted)])
    if not skipped:
        return ""
    return (
        f"{len(skipped)} of the subjects to include are left out ({listing(skipped, limit=10)}): they are on "
        "an open list, must not be contacted, or their follow-up has ended."
    )


def _explain_shortfall(state: _State, draw: Draw, n: int) -> str:
    ledger, standing = state.ledger, state.ledger.standing
    printed = np.setdiff1d(draw.rows[~draw.silent], state.wanted)
    if len(printed) >= n:
        return ""
    rest = np.ones(len(ledger), dtype=bool)
    rest[draw.rows[~draw.silent]] = False
    start = f"Only {len(printed)} of {n} could be listed" if len(printed) else "Nobody could be listed"
    if (rest & ledger.eligible & ~standing.held).any():
        return (
            f"{start}: the budget allows no more. Open worklists count against it. "
            "Raise it with `survquery update --budget`."
        )
    obstacles = {
        "need no more follow-up": standing.closed | standing.held,
        "on an open worklist": standing.pending,
        f"not reached in {ledger.settings.max_attempts} attempts": standing.failures
        >= ledger.settings.max_attempts,
        "contacted or enrolled too recently to have news": rest,
    }
    counts = []
    for obstacle, applies in obstacles.items():
        if count := int((rest & applies).sum()):
            counts.append(f"{count:,} {obstacle}")
        rest = rest & ~applies
    return f"{start}: no other subject is eligible" + (f" ({', '.join(counts)})." if counts else ".")
