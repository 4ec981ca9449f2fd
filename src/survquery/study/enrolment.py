"""Subjects from a cohort file, for ``init`` and ``add``."""

import json
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from survquery import tables
from survquery._types import FloatArray
from survquery.errors import InputError, unknown_name
from survquery.study.answers import Answers, Kind, Source, write_answers
from survquery.study.clock import to_date, to_days
from survquery.study.database import log_action, next_number, plain_rows, scalar
from survquery.study.drawing import assign_arm
from survquery.study.follow_up import GATHERED, FollowUpColumns, FollowUpReader, check_alike
from survquery.study.ids import bare_id
from survquery.study.predictors import has_predictors, read_schema, write_predictors, write_schema
from survquery.study.settings import Settings
from survquery.tables.text import listing

if TYPE_CHECKING:
    from survquery.tables import Columns, Predictors, Table

logger = logging.getLogger(__name__)

#: How known follow-up was gathered, or a function that finds out if there is any.
Gathered = str | Callable[[], str]

_HELD = (
    "This follow-up is held: it trains and estimates nothing until its subjects are drawn, because a file "
    "can't show how it was gathered. If events and survivors were checked alike, say so with "
    "--follow-up checked-alike, here or with `survquery update`."
)
#: Columns with these names tell of outcomes, and are no predictors even where they are not used as such.
_OUTCOME_NAMES = ("time", "event", "exhausted")
#: The columns of an export that tell how its study went.
_EXPORTED = (
    *("pending", "answered", "outcome", "other_event", "event_code", "arm", "asked", "source", "attempts"),
    *("held_outcome", "held_time", "held_earliest"),
)


@dataclass(frozen=True)
class Enrolment:
    """A cohort file as it was understood. Arrays have one entry a subject."""

    settings: Settings
    table: "Table"
    ids: NDArray[Any]
    entry: FloatArray
    cost: FloatArray
    predictors: "Predictors"
    answers: Answers
    counts: str
    cautions: tuple[str, ...] = ()

    @property
    def has_follow_up(self) -> bool:
        """Whether anything is known of any subject's outcome."""
        return bool(self.answers["kind"].any())

    def describe(self) -> str:
        """How the file was understood, in words."""
        settings = self.settings
        lines = [f"{self.table.name}: {len(self.ids):,} subjects, with their IDs in {settings.id_column!r}."]
        if settings.dated:
            span = f"{to_date(self.entry.min())} to {to_date(self.entry.max())}"
            lines.append(f"They entered from {span}, and time is counted in days since then.")
        if settings.contact_columns:
            lines.append(f"Shown on worklists only: {', '.join(settings.contact_columns)}.")
        lines.append(self.predictors.describe())
        lines.append(
            f"Known follow-up: {self.counts}." if self.has_follow_up else "No follow-up is known yet."
        )
        return "\n".join([*lines, *self.cautions])

    def store(self, db: Connection, command: str, follow_up: str, today: int, by: str | None) -> None:
        """Append the subjects, draw their arm, and keep their follow-up as the user says it was gathered."""
        settings, n = self.settings, len(self.ids)
        source = self.source(follow_up)
        details = {"follow_up": follow_up} if self.has_follow_up else {}
        action = log_action(db, command, by, today, subjects=n, **details)
        numbers = np.arange(n) + next_number(db, "subject")
        arm = assign_arm(n, settings.validation_share, np.random.default_rng([settings.seed, action, 0]))
        texts = [self.table.text(name) for name in settings.contact_columns]
        pack = json.JSONEncoder(ensure_ascii=False).encode
        contact = map(pack, zip(*texts, strict=True)) if texts else ["[]"] * n
        rows = zip(
            numbers.tolist(),
            self.ids,
            self.entry.tolist(),
            arm.tolist(),
            self.cost.tolist(),
            contact,
            strict=True,
        )
        db.executemany(f"INSERT INTO subject VALUES (?, ?, {action}, ?, ?, ?, ?)", rows)
        write_schema(db, self.predictors.schema)
        write_predictors(db, numbers, self.predictors.X)
        answers = self.answers.copy()
        answers["subject"], answers["source"] = numbers, source
        write_answers(db, action, answers[answers["kind"] != Kind.NOTE])

    def announce(self, follow_up: Gathered) -> str:
        """Say how the file was understood, and settle how its follow-up was gathered."""
        logger.info("%s", self.describe())
        if callable(follow_up):
            follow_up = follow_up() if self.has_follow_up else "held"
        if self.source(follow_up) == Source.START_HELD and self.has_follow_up:
            logger.warning(_HELD)
        return follow_up

    def source(self, follow_up: str) -> Source:
        """The source of this file's follow-up, if it can have been gathered as the user says."""
        if follow_up not in GATHERED:
            raise unknown_name("way of gathering follow-up", follow_up, GATHERED)
        if GATHERED[follow_up] == Source.START:
            check_alike(self.answers, len(self.ids), self.table.name)
        return GATHERED[follow_up]


def read_first_cohort(
    source: Any, columns: "Columns", roles: FollowUpColumns, settings: Settings, today: int
) -> Enrolment:
    """Read the cohort that starts a study, and choose its predictors."""
    if roles.dates and not settings.dated:
        raise InputError("Dates of follow-up need each subject's entry date. Name its column with --entry.")
    also = [*_own_columns(settings), *roles.named]
    table = tables.open_cohort(source, columns, also=also, optional=_OUTCOME_NAMES)
    if _is_export(table) and not (columns.event or roles.dates) and "2" in table.text("event_code"):
        raise InputError(
            f"{table.name} is an export with other events, which its column 'event' shows as censored. Add "
            "--event event_code --event-value 1 --other-event-value 2."
        )
    if not roles.dates and (columns.time or columns.event or ("time" in table and "event" in table)):
        columns = replace(columns, time=columns.time or "time", event=columns.event or "event")
        roles = replace(roles, final=roles.final or ("exhausted" if "exhausted" in table else None))
        roles = replace(roles, earliest=roles.earliest or ("earliest" if "earliest" in table else None))
    contact = dict.fromkeys(map(table.find, settings.contact_columns))
    settings = replace(
        settings,
        id_column=table.find(settings.id_column),
        contact_columns=tuple(name for name in contact if name != table.find(settings.id_column)),
        cohort_file={"columns": replace(columns, sheet=None).to_json(), "follow_up": asdict(roles)},
    )
    enrolment = _read(table, columns, roles, settings, today, None)
    settings.check_end(enrolment.entry.min())
    return enrolment


def read_more_subjects(db: Connection, source: Any, today: int, **options: Any) -> Enrolment:
    """Read a later file like the first. Its follow-up columns may be absent."""
    settings, schema = Settings.read(db), read_schema(db)
    columns = tables.Columns.from_json(settings.cohort_file["columns"])
    columns = replace(columns, date_order=settings.date_order, decimal=None)
    columns = replace(columns, **{name: value for name, value in options.items() if value is not None})
    roles = FollowUpColumns(**settings.cohort_file["follow_up"])
    table = tables.open_cohort(
        source, replace(columns, time=None, event=None), also=[*_own_columns(settings), *schema.names]
    )
    outcome_columns = [name for name in (columns.time, columns.event, *roles.dates) if name]
    if not outcome_columns and "time" in table and "event" in table:
        columns = replace(columns, time="time", event="event")
    elif not any(name in table for name in outcome_columns):
        columns, roles = replace(columns, time=None, event=None), FollowUpColumns()
    absent = {role: None for role in ("final", "earliest") if (getattr(roles, role) or "") not in table}
    schema = replace(schema, date_order=columns.date_order)
    enrolment = _read(table, columns, replace(roles, **absent), settings, today, schema)
    table.refuse(
        (tables.Problem(position, settings.id_column, text) for position, text in _enrolled(db, enrolment)),
        advice="Nobody was added. Remove these rows; to change a subject's details, use `survquery update`.",
    )
    levels = enrolment.predictors.schema.levels
    new = {name: levels[name][len(old) :] for name, old in schema.levels.items()}
    cautions = [f"New in {name!r}: {listing(added, limit=10)}." for name, added in new.items() if added]
    return replace(enrolment, cautions=(*enrolment.cautions, *cautions))


def last_cohort_change(db: Connection) -> int:
    """The last action that could alter how :func:`read_more_subjects` reads a file."""
    return scalar(db, "SELECT max(number) FROM action WHERE command IN ('init', 'add', 'update', 'erase')")


def _enrolled(db: Connection, enrolment: Enrolment) -> Iterator[tuple[int, str]]:
    """The rows whose subject is in the study: by ID, or by all that is known but the ID's zeros and case."""
    alike = defaultdict(list)
    for number, id, entry in plain_rows(db, "SELECT number, id, entry FROM subject"):
        alike[bare_id(id)].append((number, id, entry))
    for position, id in enumerate(enrolment.ids):
        for number, other, entry in alike.get(bare_id(id), ()):
            if other == id:
                yield position, f"subject {id} is already in the study."
            elif entry in (None, enrolment.entry[position]) and has_predictors(
                db, number, enrolment.predictors.X.iloc[[position]]
            ):
                yield position, f"subject {id} is already in the study, as {other} with the same details."


def _is_export(table: "Table") -> bool:
    return "event_code" in table and "held_outcome" in table


def read_entries(table: "Table", column: str, order: str | None) -> FloatArray:
    """Each subject's day of entry."""
    dates = tables.parse_dates(table, column, order=order, required=True)
    table.refuse(dates.problems, advice="Every subject needs the day of entry, as a date.")
    return to_days(dates.first)


def read_costs(table: "Table", column: str, settings: Settings) -> FloatArray:
    """Each subject's cost of a query; NaN stands for the study's usual cost."""
    cost, problems = tables.parse_numbers(table, column, required=settings.cost is None, minimum=0)
    table.refuse(problems)
    return cost


def _own_columns(settings: Settings) -> dict[str, str]:
    roles = dict.fromkeys(settings.contact_columns, "a contact column")
    named = ((settings.entry_column, "the entry date"), (settings.cost_column, "the cost"))
    return roles | {column: role for column, role in named if column}


def _read(
    table: "Table",
    columns: "Columns",
    roles: FollowUpColumns,
    settings: Settings,
    today: int,
    schema: "tables.Schema | None",
) -> Enrolment:
    ids = tables.read_ids(table, settings.id_column)
    entry = cost = np.full(len(table), np.nan)
    if settings.entry_column:
        order = columns.date_order or tables.settle_date_order(table, [settings.entry_column, *roles.dates])
        columns = replace(columns, date_order=order)
        entry = read_entries(table, settings.entry_column, order)
    if settings.cost_column:
        cost = read_costs(table, settings.cost_column, settings)
    reader = FollowUpReader(table, columns, roles, entry, today)
    answers = reader.read()
    if schema is None:
        predictors = _choose_predictors(table, columns, roles, settings, answers)
    else:
        X = schema.apply(table)
        predictors = tables.Predictors(X, schema.extended(X), {})
    counts = reader.counts or _count(answers)
    enrolment = Enrolment(settings, table, ids, entry, cost, predictors, answers, counts)
    return replace(enrolment, cautions=tuple(_cautions(enrolment, today)))


def _cautions(enrolment: Enrolment, today: int) -> Iterator[str]:
    """What may be meant, but is more often a slip."""
    end = enrolment.settings.end
    for day, name in ((today, "today"), (end, "the study's end")):
        if day is not None and (late := enrolment.ids[enrolment.entry > day].tolist()):
            who = listing(late, limit=10)
            yield f"Check the entry dates of {who}: they lie after {name}, {to_date(day)}."
    told = [name for name, reason in enrolment.predictors.left_out.items() if "outcome" in reason]
    if told and not enrolment.has_follow_up:
        yield (
            f"If {listing(told, limit=10)} holds known follow-up, name it with --time and --event, or "
            "--event-date and --last-contact. Otherwise subjects who have had the event will be called too."
        )


def _choose_predictors(
    table: "Table", columns: "Columns", roles: FollowUpColumns, settings: Settings, answers: Answers
) -> "Predictors":
    named = set(map(tables.normalise, columns.predictors))
    reserved = {
        name: "named like an outcome" for name in _OUTCOME_NAMES if name in table and name not in named
    }
    if _is_export(table):
        kept = (name for name in _EXPORTED if name in table and name not in named)
        reserved |= dict.fromkeys(kept, "part of an export")
    reserved |= dict.fromkeys(roles.named, "follow-up")
    for column, role in _own_columns(settings).items():
        if column in settings.contact_columns or tables.normalise(column) not in named:
            reserved[column] = role
    known = answers["kind"].any()
    event = (answers["kind"] == Kind.EVENT) | (answers["kind"] == Kind.EVENT_BY)
    return tables.choose_predictors(
        table,
        columns,
        reserved=reserved,
        event=event if known else None,
        other_event=answers["kind"] == Kind.OTHER_EVENT,
        time=answers["time"] if known else None,
    )


def _count(answers: Answers) -> str:
    counts = np.bincount(answers["kind"], minlength=len(Kind))
    return ", ".join(
        f"{counts[kind]:,} {'with no outcome yet' if kind == Kind.NOTE else kind.word}"
        for kind in sorted(Kind, key=lambda kind: kind == Kind.NOTE)
        if counts[kind]
    )
