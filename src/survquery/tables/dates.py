"""Dates as people write them."""

import re
from calendar import monthrange
from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from survquery.errors import InputError
from survquery.tables.numbers import NEEDED
from survquery.tables.table import Problem, Table
from survquery.tables.text import missing_keys, normalise, quote

Span: TypeAlias = tuple[date, date]
#: What a text means under each order that makes sense of it. The key is None if the order plays no part.
Readings: TypeAlias = dict[str | None, Span]

_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_MONTH_NAMES = (  # English, Dutch, German, French and Spanish
    "january januari januar jänner janvier enero",
    "february februari februar février fevrier febrero",
    "march maart mrt märz mrz mars marzo",
    "april avril abril",
    "may mei mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august augustus août aout agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre decembre diciembre",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for length in (3, 4, 5, None)
    if name[:length] != "jui"
}
_ISO = re.compile(r"(?:19|20)\d\d-\d\d-\d\d")
_CLOCK = re.compile(
    r"(?:,? (?:at )?|(?<=\d)t|(?<=\d{4}):)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?"
    r" ?(?:[ap]\.?m\.?)? ?(?:z|utc|gmt|[a-z]{1,3}t)? ?(?:[-+]\d\d(?::?\d\d)?)?$"
)
_FILLER = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de)\b|[年月日]"
)
_SERIAL = re.compile(r"([1-7]\d{4})(?:[.,]\d+)?")
_PARTS = re.compile(r"[0-9]+|[^\s0-9./,'\-]+")
_SWAPPED = (
    "whose day and month the spreadsheet seems to have swapped: it made dates only of the cells that fit "
    "its own order, and left the others as text. Import the column again as text."
)
_NOT_A_TIME = np.iinfo(np.int64).min
_EXCEL_EPOCH = date(1899, 12, 30)
_UNIX_EPOCH = date(1970, 1, 1).toordinal()


class Dates(NamedTuple):
    """The first and last day that each cell can mean (NaT if none), and the cells that can't be used."""

    first: NDArray[np.datetime64]
    last: NDArray[np.datetime64]
    problems: list[Problem]


def parse_dates(
    table: Table,
    column: str,
    *,
    order: str | None = None,
    missing: Iterable[object] = (),
    required: bool = False,
    spans: bool = False,
) -> Dates:
    """Read a column as days. A time of day is dropped.

    Parameters
    ----------
    order : {"dmy", "mdy", "ymd"}, optional
        How to read ``03/04/24``. By default the column's other dates settle it, or else it is a problem.
    missing : iterable
        Markers of a missing value, besides the usual ones.
    required : bool
        Whether a missing cell is a problem.
    spans : bool
        Whether a month or a year alone is allowed.
    """
    _check_order(order)
    codes, texts = table.distinct(column)
    markers = missing_keys(missing)
    keys = [normalise(text) for text in texts]
    found = {code: readings(key, order) for code, key in enumerate(keys) if key not in markers}
    order = order or _settle(found.values())
    days = np.full((2, len(texts)), _NOT_A_TIME)
    faults = {code: NEEDED for code in range(len(texts)) if required and code not in found}
    for code, options in found.items():
        span = _choose(options, order, spans=spans)
        if isinstance(span, str):
            faults[code] = span
        else:
            days[:, code] = [day.toordinal() - _UNIX_EPOCH for day in span]
    if table.separator is None:
        faults |= dict.fromkeys(_swapped(found), _SWAPPED)
        days[:, list(faults)] = _NOT_A_TIME
    first, last = days.view("datetime64[D]")[:, codes]
    return Dates(first, last, table.problems(column, faults))


def settle_date_order(table: Table, columns: Iterable[str]) -> str | None:
    """The order that the dates of these columns show together, or None if they show neither or both."""
    return _settle(readings(normalise(text)) for column in columns for text in table.distinct(column)[1])


def parse_date(text: object, *, order: str | None = None, what: str = "date") -> date:
    """Read one typed day. ``what`` names it in the error."""
    _check_order(order)
    span = _choose(readings(normalise(text), order), order, spans=False)
    if isinstance(span, str):
        raise InputError(f"{what} is {quote(text)}, {span}")
    return span[0]


def readings(key: str, order: str | None = None) -> Readings:
    """Every span of days that a normalised text can mean. It is empty if the text is no date."""
    if len(key) > 60:
        return {}
    if _ISO.fullmatch(key):
        return _spans({None: key.split("-")})
    if serial := _SERIAL.fullmatch(key):
        day = _EXCEL_EPOCH + timedelta(int(serial[1]))
        return {None: (day, day)}
    parts = _PARTS.findall(_FILLER.sub(" ", _CLOCK.sub("", key)))
    numbers = [part for part in parts if part.isascii() and part.isdigit()]
    names = [part for part in parts if part not in numbers]
    if not names:
        return _spans(_numeric(numbers, order)) if key[:1] != "-" else {}
    if len(names) == 1 and names[0] in _MONTHS:
        return _spans(_named(numbers, str(_MONTHS[names[0]]), key, order))
    return {}


def _numeric(parts: list[str], order: str | None) -> dict[str | None, list[str]]:
    """Year, month and day, as far as they are given, under each order."""
    lengths = [len(part) for part in parts]
    if lengths == [8]:
        return {None: [parts[0][:4], parts[0][4:6], parts[0][6:]]}
    if lengths[:1] == [4] and len(parts) <= 3:
        return {None: parts}
    if lengths[1:] == [4]:
        return {None: parts[::-1]}
    if len(parts) != 3:
        return {}
    if order == "ymd" and lengths[2] <= 2:
        return {"ymd": parts}
    return {"dmy": parts[::-1], "mdy": [parts[2], parts[0], parts[1]]}


def _named(numbers: list[str], month: str, key: str, order: str | None) -> dict[str | None, list[str]]:
    if len(numbers) == 1:
        # Excel writes March 2024 as Mar-24, whereas "March 24" and "24-Mar" lack their year.
        is_year = len(numbers[0]) == 4 or re.fullmatch(r"\D+[-']\d\d", key)
        return {None: [numbers[0], month]} if is_year else {}
    if len(numbers) != 2:
        return {}
    year_first = len(numbers[0]) == 4 or (order == "ymd" and len(numbers[1]) < 4)
    year, day = numbers if year_first else numbers[::-1]
    return {None: [year, month, day]}


def _spans(options: dict[str | None, list[str]]) -> Readings:
    return {order: span for order, parts in options.items() if (span := _span(*parts))}


def _span(year_text: str, month_text: str | None = None, day_text: str | None = None) -> Span | None:
    year = int(year_text)
    if len(year_text) == 2:  # The latest such year that is at most ten years ahead.
        latest = date.today().year + 10
        year = latest - (latest - year) % 100
    if not 1800 <= year < 2200:
        return None
    if month_text is None:
        return date(year, 1, 1), date(year, 12, 31)
    month = int(month_text)
    try:
        first = date(year, month, int(day_text or 1))
    except (ValueError, OverflowError):
        return None
    return first, first if day_text else first.replace(day=monthrange(year, month)[1])


def _settle(found: Iterable[Readings]) -> str | None:
    shown = {order for options in found if len(options) == 1 for order in options} - {None}
    return shown.pop() if len(shown) == 1 else None


def _swapped(found: dict[int, Readings]) -> list[int]:
    """Date cells that all fall on days 1 to 12, among dates in text that all fall later in the month."""
    cells = {code: options[None][0] for code, options in found.items() if None in options}
    written = [options for options in found.values() if options and None not in options]
    doubtful = [code for code, day in cells.items() if day.day not in (day.month, 1)]
    split = all(day.day <= 12 for day in cells.values()) and all(len(options) == 1 for options in written)
    return doubtful if split and len(doubtful) >= 3 and len(written) >= 3 else []


def _choose(options: Readings, order: str | None, *, spans: bool) -> Span | str:
    """The span meant, or the end of a sentence that says why there is none."""
    if not options:
        return "which is not a date. Write it as year-month-day, such as 2024-03-31."
    span = options.get(None) or options.get(order)
    if span is None and order in ("dmy", "mdy"):
        return (
            f"but dates are read {_ORDERS[order]} here. Write it as year-month-day, or change --date-order."
        )
    if span is None:
        span, *others = sorted(set(options.values()))
        if others:
            return (
                f"which could be {span[0]:%d %B %Y} or {others[0][0]:%d %B %Y}. Give the order with "
                "--date-order dmy (day first) or --date-order mdy (month first), or write year-month-day."
            )
    if span[0] != span[1] and not spans:
        return "which is a month or a year, but a day is needed. Write it in full, such as 2024-03-31."
    return span


def _check_order(order: str | None) -> None:
    if order is not None and order not in _ORDERS:
        raise InputError(f"The date order must be dmy, mdy or ymd, not {order!r}.")
