"""A study's settings, and its budget."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import date
from importlib import import_module
from sqlite3 import Connection
from typing import Any, NamedTuple, Self

from survquery.errors import InputError, unknown_name
from survquery.study.clock import Day, to_date, to_day
from survquery.study.drawing import (
    DEFAULT_MAX_ATTEMPTS,
    DEFAULT_MIN_GAP,
    DEFAULT_RETRY_AFTER,
    DEFAULT_VALIDATION_SHARE,
)

#: The settings that may change while a study runs.
CHANGEABLE = (
    *("budget", "cost", "validation_effort", "end", "max_follow_up", "min_gap", "retry_after"),
    *("max_attempts", "strategy", "model", "unit", "date_order"),
)
#: The columns that a worklist has of its own.
LIST_COLUMNS = (
    "query",
    "last_known",
    "earlier_notes",
    "outcome",
    "date",
    "time",
    "earliest",
    "note",
    "call_back",
)
_RANGES = {
    "budget": (0, math.inf),
    "cost": (0, math.inf),
    "validation_share": (0, 1),
    "validation_effort": (0, 1),
    "max_follow_up": (0, math.inf),
    "min_gap": (0, math.inf),
    "retry_after": (0, math.inf),
    "max_attempts": (1, math.inf),
    "seed": (0, 2**32 - 1),
}


@dataclass(frozen=True)
class Settings:
    """How a study is run.

    Attributes
    ----------
    id_column, contact_columns, entry_column, cost_column
        The cohort's columns with these roles.
    budget : float or None
        The most that may be spent: money if there is a ``cost`` or ``cost_column``, else queries.
    cost : float or None
        The cost of a query, for subjects without one of their own.
    validation_share : float
        The share of subjects in the random validation arm.
    validation_effort : float or None
        The share of each worklist spent on that arm, if it differs from ``validation_share``.
    end : int or None
        The last day of the study, counted from 1970-01-01.
    max_follow_up : float or None
        The longest time for which a subject is followed.
    min_gap, retry_after : float or None
        Days before a subject who answered, or who was not reached, is listed again. None is the default
        of :attr:`rests`.
    max_attempts : int
        Failed attempts in a row, after which a subject is no longer listed.
    strategy, model, seed
        As in :class:`survquery.ActiveLearner`. The seed also draws the arm and shuffles the lists.
    unit : str
        The unit of time, for messages.
    date_order : str or None
        How to read a date such as 03/04/2024: ``dmy`` or ``mdy``.
    cohort_file : dict
        How the cohort was read, so that later files are read alike.
    """

    id_column: str
    contact_columns: tuple[str, ...] = ()
    entry_column: str | None = None
    cost_column: str | None = None
    budget: float | None = None
    cost: float | None = None
    validation_share: float = DEFAULT_VALIDATION_SHARE
    validation_effort: float | None = None
    end: int | None = None
    max_follow_up: float | None = None
    min_gap: float | None = None
    retry_after: float | None = None
    max_attempts: int = DEFAULT_MAX_ATTEMPTS
    strategy: str = "default"
    model: str = "default"
    seed: int = 0
    unit: str = ""
    date_order: str | None = None
    cohort_file: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not (low <= value <= high and math.isfinite(value)):
                allowed = f"{low} or more" if high == math.inf else f"between {low} and {high}"
                raise InputError(f"--{name.replace('_', '-')} is {value:g}, but must be {allowed}.")
        if self.end is not None and not self.dated:
            raise InputError("--end needs each subject's entry date (--entry). Or use --max-follow-up.")
        if self.dated and self.unit != "days":
            raise InputError("With entry dates, time is counted in days. Leave out --unit.")

    @property
    def dated(self) -> bool:
        """Whether answers are dates, and times are days since each subject's entry."""
        return self.entry_column is not None

    @property
    def list_id(self) -> str:
        """The name of the ID column in the files that the study writes."""
        return "id" if self.id_column.lower() in LIST_COLUMNS else self.id_column

    @property
    def list_contacts(self) -> list[str]:
        """The names of the contact columns on a worklist."""
        return [f"contact_{name}" if name.lower() in LIST_COLUMNS else name for name in self.contact_columns]

    @property
    def in_money(self) -> bool:
        """Whether the budget is money rather than a number of queries."""
        return self.cost is not None or self.cost_column is not None

    @property
    def effort(self) -> float:
        """The share of each worklist that is spent on the validation arm."""
        return self.validation_share if self.validation_effort is None else self.validation_effort

    @property
    def rests(self) -> dict[str, Any]:
        """The waiting rules, as :func:`survquery.study.drawing.find_eligible` takes them.

        Plain durations need not follow the calendar, so by default they wait no days but one worklist.
        """
        min_gap, retry_after = (DEFAULT_MIN_GAP, DEFAULT_RETRY_AFTER) if self.dated else (0, 0)
        return {
            "min_gap": min_gap if self.min_gap is None else self.min_gap,
            "retry_after": retry_after if self.retry_after is None else self.retry_after,
            "max_attempts": self.max_attempts,
        }

    def check_end(self, first_entry: float | None) -> None:
        """Refuse an end of follow-up that leaves nobody any."""
        if self.max_follow_up == 0:
            raise InputError("--max-follow-up is 0, so nobody could be followed. Give a longer time.")
        if self.end is not None and first_entry is not None and self.end <= first_entry:
            raise InputError(
                f"--end is {to_date(self.end)}, but the first subject entered on {to_date(first_entry)}, so "
                "nobody could be followed. Give a later day."
            )

    def read_moment(self, moment: Day | float, what: str) -> float:
        """A date as its day, or in a study without dates, a time."""
        if self.dated:
            return to_day(moment if isinstance(moment, date) else str(moment), what, self.date_order)
        try:
            time = float(str(moment))
        except ValueError:
            time = math.nan
        if not 0 <= time < math.inf:
            raise InputError(f"{what} is {moment}, but this study has no dates. Give a time since entry.")
        return time

    @classmethod
    def read(cls, db: Connection) -> Self:
        """The settings in force."""
        values = {name: json.loads(value) for name, value in db.execute("SELECT name, value FROM setting")}
        return cls(contact_columns=tuple(values.pop("contact_columns")), **values)

    def write(self, db: Connection) -> None:
        """Put these settings in force."""
        rows = [(name, json.dumps(value)) for name, value in asdict(self).items()]
        db.executemany("INSERT OR REPLACE INTO setting VALUES (?, ?)", rows)


def check_learner(options: Mapping[str, Any]) -> None:
    """Refuse the name of a strategy or model that does not exist."""
    for option, package, known in (("strategy", "strategies", "STRATEGIES"), ("model", "models", "MODELS")):
        if (name := options.get(option, "default")) != "default":
            names = getattr(import_module(f"survquery.{package}"), known)
            if not isinstance(name, str) or name not in names:
                raise unknown_name(option, name, names)


class Budget(NamedTuple):
    """What may be spent, is spent, is ``reserved`` for open queries, and is left. None is no limit."""

    total: float | None
    spent: float
    reserved: float
    left: float | None
    in_money: bool


def read_budget(db: Connection, settings: Settings) -> Budget:
    """The budget as it stands."""
    spent, reserved = db.execute(
        "SELECT total(cost * (result <> 'open')), total(cost * (result = 'open')) "
        "FROM query WHERE result <> 'cancelled'"
    ).fetchone()
    left = None if settings.budget is None else max(0.0, round(settings.budget - spent - reserved, 9))
    return Budget(settings.budget, round(spent, 9), round(reserved, 9), left, settings.in_money)
