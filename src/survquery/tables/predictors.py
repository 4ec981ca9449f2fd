"""Choose and type a cohort's predictors."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from survquery._types import BoolArray, FloatArray
from survquery.errors import InputError
from survquery.tables import leaks, screening
from survquery.tables.columns import Columns
from survquery.tables.numbers import NOT_A_NUMBER, read_numbers, shared_unit
from survquery.tables.schema import Schema
from survquery.tables.table import Problem, Table
from survquery.tables.text import counted, level_key, listing, missing_keys, quote

logger = logging.getLogger(__name__)

_SAMPLE_SIZE = 50
_SENTINELS = (-99, -999, -9999)


@dataclass(frozen=True)
class Predictors:
    """A cohort's predictors ``X``, their ``schema``, and the reason for each column that is ``left_out``."""

    X: pd.DataFrame
    schema: Schema
    left_out: dict[str, str]

    def describe(self) -> str:
        """The columns used and left out, in words."""
        levels = self.schema.levels
        used = [
            f"{name} ({counted(len(levels[name]), 'level')})" if name in levels else name for name in self.X
        ]
        using = f"Using {counted(len(used), 'predictor')}: {listing(used, limit=200)}."
        return f"{using}\n{_reasons(self.left_out)}".strip()


def choose_predictors(
    table: Table,
    columns: Columns,
    *,
    reserved: Mapping[str, str] | None = None,
    event: BoolArray | None = None,
    time: FloatArray | None = None,
    other_event: BoolArray | None = None,
) -> Predictors:
    """Take the predictors that ``columns`` names, or else every column that is safe to use.

    Parameters
    ----------
    reserved : mapping, optional
        Columns that can never be predictors, each with its role, such as ``"a contact column"``.
    event, time, other_event : ndarray of shape (n,), optional
        The outcomes known so far, which show the columns that leak them. ``time`` is NaN where unknown.
    """
    named, categorical = _find_all(table, columns.predictors), _find_all(table, columns.categorical)
    left_out = _set_aside(table, columns, reserved or {}, named)
    schema = Schema({}, missing=list(columns.missing), date_order=columns.date_order)
    events = [] if event is None else [event]
    if event is not None and other_event is not None and other_event.any():
        events.append(event | other_event)
    typed = {}
    problems: list[Problem] = []
    for name in table.columns:
        if name in left_out:
            continue
        sample = _sample(table, name, columns)
        reason = None if named else screening.reason_in_text(name, sample, has_outcome=event is not None)
        if reason is None:
            _settle_kind(table, name, sample, schema, categorical=name in categorical)
            values, faults = schema.column(table, name)
            if not named:
                reason = _screen(name, values, faults, sample, events, time, vouched=name in categorical)
        if reason is None:
            typed[name] = values
            problems += faults[:3]
            _mention_sentinel(table, name, values)
        else:
            left_out[name] = reason
            schema.kinds.pop(name, None)
            schema.units.pop(name, None)
    table.refuse(
        problems,
        advice="Correct such cells. Or name a marker of missing values with --missing TEXT, "
        "a column of codes with --categorical COLUMN, or one to leave out with --exclude COLUMN.",
    )
    left_out = {name: left_out[name] for name in table.columns if name in left_out}
    if not typed:
        raise InputError(
            f"{table.name} has no column left to predict from. Add some, or name them with --predictor.\n"
            + _reasons(left_out)
        )
    X = pd.DataFrame(typed, copy=False)
    return Predictors(X, schema.extended(X), left_out)


def _find_all(table: Table, names: Iterable[str]) -> list[str]:
    """The columns named, one by one or with commas between them."""
    return [table.find(part) for name in names for part in ([name] if name in table else name.split(","))]


def _set_aside(
    table: Table, columns: Columns, reserved: Mapping[str, str], named: list[str]
) -> dict[str, str]:
    """The columns that the user's own words leave out."""
    roles = ((columns.id, "the ID"), (columns.time, "the time"), (columns.event, "the event"))
    left_out = dict.fromkeys(_find_all(table, columns.exclude), "excluded")
    left_out |= {table.find(name): role for name, role in (*reserved.items(), *roles) if name is not None}
    for name in named:
        if name in left_out:
            raise InputError(f"Column {quote(name)} is {left_out[name]}, so it can't be a predictor too.")
    if named:
        return dict.fromkeys(set(table.columns).difference(named), "not named by --predictor") | left_out
    return left_out


def _sample(table: Table, name: str, columns: Columns) -> list[str]:
    """Some of a column's distinct values, normalised."""
    plain = table.plain_numbers(name)
    if plain is None:
        texts = list(table.distinct(name)[1][:_SAMPLE_SIZE])
    else:
        numbers = pd.unique(plain[:2000])[:_SAMPLE_SIZE]
        texts = [f"{number:.15g}" for number in numbers]
    return sorted(set(map(level_key, texts)) - missing_keys(columns.missing))


def _settle_kind(table: Table, name: str, sample: list[str], schema: Schema, *, categorical: bool) -> None:
    markers = missing_keys(schema.missing)
    if categorical or screening.is_code(name):
        kind = "category"
    elif screening.is_date(name, sample):
        kind = "date"
    elif table.plain_numbers(name) is not None:
        kind = "number"
    elif len(sample) > 5 and (unit := shared_unit(sample, markers)):
        kind, schema.units[name] = "number", unit
    else:
        kind = "number" if _mostly_numbers(table, name, markers) else "category"
    schema.kinds[name] = kind


def _mostly_numbers(table: Table, name: str, markers: frozenset[str]) -> bool:
    """Whether any words in a column are strays among its numbers, which must not make it a category."""
    codes, texts = table.distinct(name)
    values, faults = read_numbers(table, name, texts[:2000], markers)
    sizes = np.bincount(codes)[:2000]
    is_word = np.isin(
        np.arange(len(values)), [code for code, fault in faults.items() if fault == NOT_A_NUMBER]
    )
    is_number = (~np.isnan(values) | np.isin(np.arange(len(values)), list(faults))) & ~is_word
    if is_word.sum() > 10:
        return bool(sizes[is_number].sum() > 4 * sizes[is_word].sum())
    return bool(
        sizes[is_number].sum() > sizes[is_word].sum() or is_number.sum() > 2 * is_word.sum() + 2 or not faults
    )


def _screen(
    name: str,
    values: Any,
    faults: list[Problem],
    sample: list[str],
    events: list[BoolArray],
    time: FloatArray | None,
    *,
    vouched: bool,
) -> str | None:
    """What a typed column's values say against it. A column that the user ``vouched`` for may be varied."""
    is_category = isinstance(values, pd.Categorical)
    numbers = np.where(values.codes < 0, np.nan, values.codes) if is_category else values
    filled = numbers[~np.isnan(numbers)]
    if not len(filled):
        return None if faults else "empty"
    if len(filled) == len(numbers) > 1 and filled.min() == filled.max():
        return "the same for every subject"
    reason = None
    if not vouched:
        n_distinct = len(values.categories) if is_category else len(pd.unique(filled[:10_000]))
        reason = screening.reason_in_variety(name, n_distinct, len(filled)) or (
            screening.reason_in_levels(list(values.categories), len(filled))
            if is_category
            else screening.reason_in_numbers(numbers, sample)
        )
    for event in events:
        reason = reason or leaks.leak(name, numbers, event, time, ordered=not is_category)
    return reason


def _mention_sentinel(table: Table, name: str, values: Any) -> None:
    if isinstance(values, np.ndarray) and (lowest := np.fmin.reduce(values, initial=0)) in _SENTINELS:
        others = values[values > lowest]
        if others.min(initial=0) >= 0:
            message = (
                "%s: column %s holds %d, which is read as a number. If it means missing, add --missing %d."
            )
            logger.warning(message, table.name, quote(name), lowest, lowest)


def _reasons(left_out: Mapping[str, str]) -> str:
    groups = defaultdict(list)
    for name, reason in left_out.items():
        groups[reason].append(name)
    parts = [f"{listing(names)} ({reason})" for reason, names in groups.items()]
    return f"Left out: {'; '.join(parts)}." if parts else ""
