"""Numbers as people write them."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from survquery._types import FloatArray
from survquery.tables.cells import TextArray
from survquery.tables.table import Parsed, Table
from survquery.tables.text import missing_keys, normalise

#: A text's value if the decimal mark is a point, and if it is a comma.
_Readings: TypeAlias = tuple[float | None, float | None]

NOT_A_NUMBER = "which is not a number."
NEEDED = "but a value is needed. Fill it in, or remove the row."

_CURRENCY = re.compile(r"^([-+(]?) ?[$€£¥₹] ?| ?[$€£¥₹]$")
_INDIAN = r"|[1-9]\d?(?:,\d\d)+,\d{3}"
_WRITTEN = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '\u2019]\d{{3}})+{more})(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[-+]?\d+)?",
        re.ASCII,
    )
    for mark, group, more in ((".", ",", _INDIAN), (",", ".", ""))
}
_TO_PYTHON = {".": str.maketrans("", "", ", '\u2019"), ",": str.maketrans(",", ".", ". '\u2019")}
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_STORED = re.compile(r"-?\d+\.\d+(?:e[-+]\d+)?")
_PLAIN = re.compile(r"-?(?:0|[1-9]\d{0,8})(?:([.,])\d+)?(?:[eE][-+]?\d+)?")
_NOT_PLAIN = re.compile(r"[^-+.,\deE]", re.ASCII)
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]* ([^\W\d][^\s,;]{0,11})|[-+]?\d[\d.,]*(kg|cm|mm|mg|ml|km)")


def parse_numbers(
    table: Table,
    column: str,
    *,
    missing: Iterable[object] = (),
    required: bool = False,
    minimum: float | None = None,
    unit: str | None = None,
) -> Parsed:
    """Read a column as floats, with NaN for missing and bad cells.

    Decimal commas, thousands separators, currency signs, percentages (``45%`` is 0.45) and accountants'
    negatives are understood. ``1,234`` is read as the column's other cells show, else as the file's do.

    Parameters
    ----------
    missing : iterable
        Markers of a missing value, besides the usual ones.
    required : bool
        Whether a missing cell is a problem.
    minimum : float, optional
        A smaller number is a problem.
    unit : str, optional
        A unit that may follow each number.
    """
    markers = missing_keys(missing)
    plain = table.plain_numbers(column)
    if plain is not None:
        _drop_markers(plain, markers)
        if not (required and np.isnan(plain).any()) and not (minimum is not None and (plain < minimum).any()):
            return Parsed(plain, [])
    codes, texts = table.distinct(column)
    values, faults = read_numbers(table, column, texts, markers, unit)
    if required:
        faults = dict.fromkeys(np.flatnonzero(np.isnan(values)).tolist(), NEEDED) | faults
    if minimum is not None:
        faults |= dict.fromkeys(
            np.flatnonzero(values < minimum).tolist(), f"but must be {minimum:g} or more."
        )
    values[list(faults)] = np.nan
    return Parsed(values[codes], table.problems(column, faults))


def read_numbers(
    table: Table, column: str, texts: TextArray, markers: frozenset[str], unit: str | None = None
) -> tuple[FloatArray, dict[int, str]]:
    """The value of each of a column's distinct texts, and what is wrong with those that have none."""
    stored = table.has_stored_numbers(column)
    values = _quick(texts, markers, "." if stored else table.decimal)
    faults: dict[int, str] = {}
    if values is None:
        values, faults = _careful(table, texts, markers, unit, stored=stored)
    _drop_markers(values, markers)
    return values, faults


def plain_mark(texts: Sequence[str]) -> str | None:
    """The decimal mark of texts that are all plain numbers: "" if none has one, and None if in doubt."""
    matches = [_PLAIN.fullmatch(text) for text in texts]
    marks = {match[1] if match else "?" for match in matches} - {None}
    if not texts or "?" in marks or len(marks) > 1:
        return None
    if marks and all(_EITHER.fullmatch(text) for text in texts if not text.lstrip("-").isdigit()):
        return None
    return marks.pop() if marks else ""


def shared_unit(texts: Iterable[str], markers: frozenset[str]) -> str | None:
    """The unit that follows the number in every cell, as in ``72 kg``."""
    units = set()
    for text in texts:
        if (key := normalise(text)) not in markers:
            match = _WITH_UNIT.fullmatch(key)
            units.add(match and (match[1] or match[2]))
            if None in units or len(units) > 1:
                return None
    return units.pop() if units else None


def _quick(texts: TextArray, markers: frozenset[str], mark: str | None) -> FloatArray | None:
    """All at once, if the texts are missing or bare numbers, with one mark that is surely the decimal one."""
    filled = (texts != "") & (texts != ".") & (texts != "-")
    if _NOT_PLAIN.search("".join(texts)):
        for code in np.flatnonzero(list(map(bool, map(_NOT_PLAIN.search, texts)))):
            if normalise(texts[code]) not in markers:
                return None
            filled[code] = False
    joined = " ".join(texts[filled])
    for used in (symbol for symbol in ".," if symbol in joined):
        certain = any(used in text and not _EITHER.fullmatch(text) for text in texts[filled])
        if used != mark and (mark or not certain):
            return None
    if "." in joined and "," in joined:
        return None
    values = np.full(len(texts), np.nan)
    try:
        values[filled] = np.array(joined.replace(",", ".").split(), dtype=np.float64)
    except ValueError:
        return None
    return None if np.isinf(values).any() else values


def _careful(
    table: Table, texts: TextArray, markers: frozenset[str], unit: str | None, *, stored: bool
) -> tuple[FloatArray, dict[int, str]]:
    keys = {code: key for code, text in enumerate(texts) if (key := normalise(text)) not in markers}
    bare = {code: _bare(key.removesuffix(unit or "")) for code, key in keys.items()}
    sure = {code: _value(text, ".") for code, text in bare.items() if stored and _STORED.fullmatch(text)}
    readings = {code: _readings(text) for code, text in bare.items() if code not in sure}
    mark = table.decimal or _column_mark(table, readings, bare)
    percent = {code for code, key in keys.items() if key.endswith("%")}
    values = np.full(len(texts), np.nan)
    faults = {}
    for code in keys:
        both = (sure[code], sure[code]) if code in sure else readings[code]
        value = _choose(both, mark, declared=table.decimal is not None)
        if isinstance(value, str):
            faults[code] = value
        elif percent and value and code not in percent:
            faults[code] = "but other cells are percentages. Write them all alike."
        else:
            values[code] = float(f"{value / 100:.15g}") if code in percent else value
    return values, faults


def _choose(readings: _Readings, mark: str | None, *, declared: bool) -> float | str:
    """The number meant, or the end of a sentence that says why there is none."""
    with_point, with_comma = readings
    if with_point is None or with_comma is None:
        only, needs = (with_comma, ",") if with_point is None else (with_point, ".")
        if only is None:
            return NOT_A_NUMBER
        return f"but --decimal says that the mark is {mark!r}." if declared and mark != needs else only
    if mark is None and with_point != with_comma:
        return (
            f"which could be {with_point:g} or {with_comma:g}. "
            "Name the decimal mark with --decimal point or --decimal comma."
        )
    return with_comma if mark == "," else with_point


def _readings(text: str) -> _Readings:
    return _value(text, "."), _value(text, ",")


def _bare(key: str) -> str:
    """The digits and marks of a number, with its sign in front."""
    text = _CURRENCY.sub(r"\1", key.replace("\N{MINUS SIGN}", "-").removesuffix("%").strip())
    if text.startswith("(") and text.endswith(")"):
        return "-" + text[1:-1]
    return "-" + text[:-1] if text.endswith("-") else text


def _value(text: str, mark: str) -> float | None:
    if _WRITTEN[mark].fullmatch(text):
        value = float(text.translate(_TO_PYTHON[mark]))
        return value if math.isfinite(value) else None
    return None


def _marks_shown(readings: Iterable[_Readings]) -> set[str]:
    """The decimal marks that some text needs, since it is no number under the other."""
    return {"." if comma is None else "," for point, comma in readings if (point is None) != (comma is None)}


def _column_mark(table: Table, readings: dict[int, _Readings], bare: dict[int, str]) -> str | None:
    """The decimal mark for texts like ``1,234``, or None if nothing settles it."""
    doubtful = [bare[code] for code in readings if _EITHER.fullmatch(bare[code])]
    used = {text[-4] for text in doubtful}
    if not doubtful:
        return "."
    if shown := _marks_shown(readings.values()):
        return shown.pop() if len(shown) == 1 else None
    if len(used) > 1:
        return None
    if used == {"."} and table.separator == ",":
        return "."
    shown = _marks_shown(_readings(_bare(text)) for text in table.first_texts())
    # Beside 455 and 883, the 1,010 that keeps its last zero is a thousand and ten.
    hundreds = [text for text in bare.values() if len(text) == 3 and text.isdigit()]
    if len(hundreds) >= 3 or (hundreds and any(text.endswith("0") for text in doubtful)):
        shown |= {".", ","} - used
    if shown:
        return shown.pop() if len(shown) == 1 else None
    return "." if used == {"."} and table.separator != ";" else None


def _drop_markers(values: FloatArray, markers: frozenset[str]) -> None:
    """Make ``-999.0`` missing where ``-999`` was declared so."""
    for marker in markers:
        if (number := _value(marker, ".")) is not None:
            values[values == number] = np.nan
