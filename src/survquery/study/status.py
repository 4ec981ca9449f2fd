"""A study's progress."""

from sqlite3 import Connection
from typing import Any

import numpy as np

from survquery.study.answers import Kind
from survquery.study.clock import to_date
from survquery.study.ledger import Ledger
from survquery.study.settings import CHANGEABLE, read_budget
from survquery.study.worklists import summarise_worklists


def read_status(db: Connection, today: int) -> dict[str, Any]:
    """Progress and budget, as plain values. Outcomes are those that count."""
    ledger = Ledger(db, today)
    labels, standing, settings = ledger.labels, ledger.standing, ledger.settings
    subjects = {
        "validation_arm": ledger.arm,
        "answered": labels.answered,
        "events": labels.event,
        "other_events": labels.other_event,
        "lost": ledger.lost & ~ledger.refused,
        "do_not_contact": ledger.refused,
        "not_reached": ledger.not_reached,
        "given_up": ledger.not_reached & (standing.failures >= settings.max_attempts),
        "exhausted": labels.exhausted,
        "held": has_held_news(ledger),
        "pending": ledger.listed,
        "eligible": ledger.eligible & ~standing.held,
    }
    worklists = summarise_worklists(db)
    shown = {name: getattr(settings, name) for name in (*CHANGEABLE, "validation_share", "seed", "dated")}
    return {
        "as_of": to_date(today).isoformat(),
        "subjects": len(ledger),
        **{name: int(mask.sum()) for name, mask in subjects.items()},
        "queries": sum(worklist.queries - worklist.cancelled for worklist in worklists),
        "budget": read_budget(db, settings)._asdict(),
        "worklists": [worklist._asdict() | {"day": worklist.day.isoformat()} for worklist in worklists],
        "settings": shown
        | settings.rests
        | {"end": None if settings.end is None else str(to_date(settings.end))},
    }


def has_held_news(ledger: Ledger) -> Any:
    """Who has an answer that does not count yet, and that says more than those that do."""
    answers, labels, known = ledger.answers, ledger.labels, ledger.known
    waiting = np.isinf(ledger.counts_from)
    news = (answers["time"] > labels.time[ledger.rows]) | (known.happened | ~labels.answered)[ledger.rows]
    news &= ~np.isnan(answers["time"])
    news |= (answers["kind"] >= Kind.LOST) & ~labels.exhausted[ledger.rows]
    return np.bincount(ledger.rows[waiting & news], minlength=len(ledger)) > 0
