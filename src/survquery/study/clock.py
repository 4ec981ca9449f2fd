"""Days, and the times that are counted from each subject's entry."""

import math
from datetime import date, timedelta
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from survquery._types import FloatArray

#: A day as users give it: a date, text such as ``2026-03-31``, or None for today.
Day: TypeAlias = date | str | None

_EPOCH = date(1970, 1, 1)


def to_day(day: Day, what: str = "--as-of", order: str | None = None) -> int:
    """The number of a day, counted from 1970-01-01."""
    if isinstance(day, str):
        try:
            day = date.fromisoformat(day)
        except ValueError:
            from survquery.tables import parse_date

            day = parse_date(str(day), order=order, what=what)
    return (day or date.today()).toordinal() - _EPOCH.toordinal()


def to_date(day: float) -> date:
    """The date of a numbered day."""
    return _EPOCH + timedelta(days=math.floor(day))


def to_days(dates: NDArray[np.datetime64]) -> FloatArray:
    """The numbers of days, with NaN for NaT."""
    return np.where(np.isnat(dates), np.nan, dates.astype("datetime64[D]").astype(np.int64))


def to_dates(days: FloatArray) -> NDArray[Any]:
    """The dates of numbered days, with NaT for NaN."""
    known = np.isfinite(days)
    dates = np.floor(np.where(known, days, 0)).astype(np.int64).astype("datetime64[D]")
    return np.where(known, dates, np.datetime64("NaT", "D"))


def show_time(time: float, entry: float | None) -> str:
    """A time as the user gave it: a date if the subject has an entry date, else the number."""
    if entry is None or math.isnan(entry):
        return f"{time:.15g}"
    return to_date(entry + time).isoformat()
