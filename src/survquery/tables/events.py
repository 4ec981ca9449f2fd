"""Columns of yes and no, and the column that says who had the event."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from survquery._types import BoolArray
from survquery.errors import InputError
from survquery.tables.numbers import NEEDED
from survquery.tables.table import Parsed, Table
from survquery.tables.text import counted, level_key, listing, missing_keys, quote

FLAGS = dict.fromkeys(
    ("1", "true", "t", "yes", "y", "x", "checked", "waar", "wahr", "vrai", "ja", "oui"), True
)
FLAGS |= dict.fromkeys(
    ("0", "false", "f", "no", "n", "unchecked", "onwaar", "falsch", "faux", "nee", "nein", "non"), False
)
_UNKNOWN = re.compile(r"unk\w*|missing|not (known|recorded|available)|pending|tb[cd]|nk|u|-\d+|9+|.*\?")
_DEATH = {"dead", "death", "died", "deceased", "expired"}


class Events(NamedTuple):
    """Who had the event or a competing one, whose cell was filled in, and the counts in words."""

    event: BoolArray
    other_event: BoolArray
    known: BoolArray
    description: str


def parse_flags(
    table: Table, column: str, *, missing: Iterable[object] = (), required: bool = False
) -> Parsed:
    """Read a column of 1/0, yes/no, true/false or x/blank. A missing cell is false, unless ``required``."""
    codes, texts = table.distinct(column)
    markers = missing_keys(missing)
    keys = [level_key(text) for text in texts]
    faults = {
        code: NEEDED if key in markers else "which is neither yes nor no. Write yes or no, or 1 or 0."
        for code, key in enumerate(keys)
        if (required if key in markers else key not in FLAGS)
    }
    values = np.array([key not in markers and FLAGS.get(key, False) for key in keys], dtype=bool)
    return Parsed(values[codes], table.problems(column, faults))


def read_events(
    table: Table,
    column: str,
    *,
    event_values: Iterable[object] = (),
    other_event_values: Iterable[object] = (),
    censored_values: Iterable[object] = (),
    missing: Iterable[object] = (),
    required: bool = True,
) -> Events:
    """Read the event column under the coding that the user named.

    Only a column called ``event`` that holds 0/1 or true/false needs no ``event_values``. Values that
    were not named are censorings. One that looks like a slip or like "unknown" is refused, as is any
    unnamed value once ``censored_values`` is given. A missing cell is refused if ``required``.
    """
    column = table.find(column)
    codes, texts = table.distinct(column)
    keys = [level_key(text) for text in texts]
    event, other, censored = (
        _matching(values, keys) for values in (event_values, other_event_values, censored_values)
    )
    if twice := (event & other) | (censored & (event | other)):
        raise InputError(f"{quote(min(twice))} is given two meanings in column {quote(column)}. Give it one.")
    markers = missing_keys(missing) - event - other - censored
    counts: Counter[str] = Counter()
    for key, count in zip(keys, np.bincount(codes).tolist(), strict=True):
        if key not in markers:
            counts[key] += count
    spelling = dict(zip(keys[::-1], texts[::-1], strict=True))

    def tally(among: Collection[str]) -> str:
        return listing(
            (f"{quote(spelling[key])} in {counted(counts[key], 'row')}" for key in sorted(among)), limit=8
        )

    where = f"{table.name}: column {quote(column)}"
    if not event:
        if counts and not (
            level_key(column) == "event" and counts.keys() - other <= {"0", "1", "true", "false"}
        ):
            usual = {"0", "1", "true", "false"}
            odd = next((row for row, code in enumerate(codes) if keys[code] in counts.keys() - usual), None)
            first = (
                f" Row {table.rows[odd]} is the first that is not 0 or 1."
                if odd and usual & counts.keys()
                else ""
            )
            raise InputError(
                f"{where} holds {tally(counts)}.{first} Codings differ, so say which value means the event "
                "with --event-value."
            )
        event = {"1", "true"} - other
        censored |= {"0", "false"} - other
    elif absent := sorted((event | other) - counts.keys()):
        # A live study may have seen no event yet, and then everybody has the same status.
        if (
            event.isdisjoint(counts)
            if required
            else event.isdisjoint(counts) and len(counts.keys() - other - censored) > 1
        ):
            raise InputError(
                f"{where} never holds {quote(absent[0])}, but {tally(counts) or 'only blanks'}. Check --event-value."
            )

    rest = counts.keys() - event - other
    strays = rest - censored if censored else _strays(rest, counts, event | other)
    faults = {
        code: "which may or may not mean the event. Correct it, or name it with --event-value, "
        "--other-event-value or --censored-value (given once for each value that means no event)."
        for code, key in enumerate(keys)
        if key in strays
    }
    if required:
        blank = (
            "so it is not known whether the event happened. Fill it in, or leave such rows out with --where."
        )
        faults |= {code: blank for code, key in enumerate(keys) if key in markers}
    table.refuse(table.problems(column, faults), limit=10)

    def rows_with(among: Collection[str]) -> BoolArray:
        return np.array([key in among for key in keys], dtype=bool)[codes]

    def summary(among: Collection[str], noun: str) -> str:
        present = sorted(counts.keys() & among)
        values = quote(spelling[present[0]]) if len(present) == 1 else tally(present)
        return counted(sum(counts[key] for key in present), noun) + (
            f" ({column} is {values})" if present else ""
        )

    parts = [
        summary(event, "event"),
        summary(other, "competing event") if other else "",
        summary(rest, "censoring"),
    ]
    if n_unknown := len(table) - counts.total():
        parts.append(f"{n_unknown:,} with no outcome yet")
    return Events(rows_with(event), rows_with(other), rows_with(counts), ", ".join(filter(None, parts)))


def _matching(values: Iterable[object], keys: list[str]) -> set[str]:
    """The keys that the user's values name. A spreadsheet's TRUE is the same as 1."""
    named = {level_key(value) for value in values}
    twins = {"1": "true", "true": "1", "0": "false", "false": "0"}
    return named | {twins[key] for key in named if twins.get(key) in keys}


def _strays(rest: set[str], counts: Counter[str], named: set[str]) -> set[str]:
    """The unnamed values that can't safely be taken for censorings."""
    main = max(sorted(rest), key=counts.__getitem__, default="")
    if len(rest) > 20:
        return rest - {main}
    return {
        key
        for key in rest - {main}
        if _UNKNOWN.fullmatch(key)
        or key.isdigit() != main.isdigit()
        or counts[key] <= min(2, counts.total() / 50)
        or any(_resembles(key, value) for value in named)
    }


def _resembles(key: str, value: str) -> bool:
    if {key, value} <= _DEATH or (key in FLAGS and FLAGS[key] == FLAGS.get(value)):
        return True
    if key.isdigit() or value.isdigit():
        return key.lstrip("0") == value.lstrip("0")
    return value.startswith(key) or (
        abs(len(key) - len(value)) <= 2 and SequenceMatcher(None, key, value).ratio() >= 0.75
    )
