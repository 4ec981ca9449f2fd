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
_TWINS = {"1": "true", "true": "1", "0": "false", "false": "0"}
_STRAY = (
    "which may or may not mean the event. Correct it, or name it with --event-value, "
    "--other-event-value or --censored-value (given once for each value that means no event)."
)
_BLANK = "so it is not known whether the event happened. Fill it in, or leave such rows out with --where."
_MOST_STATUSES = 20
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
    status = _Status(table, column)
    event, other, censored = map(status.matching, (event_values, other_event_values, censored_values))
    if twice := (event & other) | (censored & (event | other)):
        raise InputError(f"{quote(min(twice))} is given two meanings in column {quote(column)}. Give it one.")
    markers = missing_keys(missing) - event - other - censored
    counts = Counter({key: count for key, count in status.counts.items() if key not in markers})
    if not event:
        _check_plain(status, counts.keys() - other - censored)
        event = {"1", "true"} - other - censored
        censored |= {"0", "false"} - other
    # A live study may have seen no event yet, but then everybody has the same status.
    elif event.isdisjoint(counts) and (required or len(counts.keys() - other - censored) > 1):
        raise status.error(
            f"never holds {quote(min(event))}, but {status.tally(counts)}. Check --event-value."
        )
    if required and other and other.isdisjoint(counts):
        raise status.error(
            f"never holds {quote(min(other))}, but {status.tally(counts)}. Check --other-event-value."
        )

    rest = counts.keys() - event - other
    if len(rest - censored) > _MOST_STATUSES and 2 * counts.most_common(1)[0][1] < counts.total():
        raise status.error(
            f"has {len(counts):,} different values, such as {status.tally(counts)}, so it does not look like "
            "a status. Check --event, or name each value that means no event with --censored-value."
        )
    faults = dict.fromkeys(rest - censored if censored else _strays(rest, counts, event | other), _STRAY)
    faults |= dict.fromkeys(markers if required else (), _BLANK)
    by_code = {code: faults[key] for code, key in enumerate(status.keys) if key in faults}
    table.refuse(table.problems(column, by_code), limit=10)

    parts = [status.summary(event, "event"), status.summary(rest, "censoring")]
    if other:
        parts.insert(1, status.summary(other, "competing event"))
    if n_unknown := len(table) - counts.total():
        parts.append(f"{n_unknown:,} with no outcome yet")
    return Events(status.rows(event), status.rows(other), status.rows(counts), ", ".join(parts))


class _Status:
    """An event column, by the level key of each cell."""

    def __init__(self, table: Table, column: str) -> None:
        self.table, self.column = table, table.find(column)
        self.codes, texts = table.distinct(column)
        self.keys = [level_key(text) for text in texts]
        self.spellings = dict(zip(self.keys[::-1], texts[::-1], strict=True))
        self.counts: Counter[str] = Counter()
        for key, count in zip(self.keys, np.bincount(self.codes).tolist(), strict=True):
            self.counts[key] += count

    def matching(self, values: Iterable[object]) -> set[str]:
        """The keys that the user's values name. A spreadsheet's TRUE is the same as 1."""
        named = {level_key(value) for value in values}
        return named | {_TWINS[key] for key in named if _TWINS.get(key) in self.counts}

    def rows(self, among: Collection[str]) -> BoolArray:
        return np.array([key in among for key in self.keys], dtype=bool)[self.codes]

    def tally(self, among: Iterable[str]) -> str:
        parts = [
            f"{quote(self.spellings[key])} in {counted(self.counts[key], 'row')}" for key in sorted(among)
        ]
        return listing(parts, limit=8) or "only blanks"

    def summary(self, among: set[str], noun: str) -> str:
        present = sorted(among & self.counts.keys())
        values = quote(self.spellings[present[0]]) if len(present) == 1 else self.tally(present)
        total = counted(sum(self.counts[key] for key in present), noun)
        return f"{total} ({self.column} is {values})" if present else total

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.table.name}: column {quote(self.column)} {problem}")


def _check_plain(status: _Status, present: set[str]) -> None:
    """Refuse any coding but the one that needs no words."""
    odd = present - _TWINS.keys()
    if odd or (present and level_key(status.column) != "event"):
        row = status.table.rows[status.rows(odd).argmax()]
        first = f" The first that is not 0 or 1 is in row {row}." if odd and len(present - odd) > 1 else ""
        raise status.error(
            f"holds {status.tally(present)}.{first} Codings differ, so say which value means the event "
            "with --event-value."
        )


def _strays(rest: set[str], counts: Counter[str], named: set[str]) -> set[str]:
    """The unnamed values that can't safely be taken for censorings."""
    main = max(sorted(rest), key=counts.__getitem__, default="")
    if len(rest) > _MOST_STATUSES:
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
