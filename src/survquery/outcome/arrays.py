"""The structured array ``y`` that models and metrics take."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from survquery._types import BoolArray, FloatArray, Outcome
from survquery.errors import InputError

_EXTRA_FIELDS = ("earliest", "other_event")


def make_outcome(
    time: ArrayLike,
    event: ArrayLike,
    *,
    earliest: ArrayLike | None = None,
    other_event: ArrayLike | None = None,
) -> Outcome:
    """Pack follow-up into the structured array that scikit-survival also uses.

    Parameters
    ----------
    time : array-like of shape (n,)
        Time of the event, or the last time known event-free. Finite, and 0 or more.
    event : array-like of shape (n,)
        True or 1 where the event was seen, False or 0 elsewhere.
    earliest : array-like of shape (n,), optional
        Where it is not NaN, the event (or other event) happened after ``earliest`` and by ``time``.
    other_event : array-like of shape (n,), optional
        True where something happened that rules the event out.

    Returns
    -------
    ndarray of shape (n,)
        Fields ``event`` and ``time``, then ``earliest`` and ``other_event`` if any row uses them.
    """
    times = as_numbers(time, "time")
    fields: dict[str, Any] = {"event": as_flags(event, "event"), "time": times}
    if earliest is not None:
        fields["earliest"] = as_numbers(earliest, "earliest")
    if other_event is not None:
        fields["other_event"] = as_flags(other_event, "other_event")
    for name, values in fields.items():
        if len(values) != len(times):
            raise InputError(f"time has {len(times)} rows but {name} has {len(values)}. Give one of each.")
    _refuse(~(np.isfinite(times) & (times >= 0)), times, "time is {}, but must be finite, and 0 or more")

    other = fields.pop("other_event", np.zeros(len(times), dtype=bool))
    _refuse(fields["event"] & other, times, "the event and another event are both marked at time {}")
    if earliest is not None:
        lower = fields.pop("earliest")
        _refuse((lower < 0) | (lower > times), lower, "earliest is {}, but must lie between 0 and time")
        _refuse((lower < times) & ~(fields["event"] | other), lower, "earliest is {}, but nothing happened")
        if (lower < times).any():
            fields["earliest"] = np.where(lower < times, lower, np.nan)
    if other.any():
        fields["other_event"] = other

    y = np.empty(len(times), dtype=[(name, values.dtype) for name, values in fields.items()])
    for name, values in fields.items():
        y[name] = values
    y["time"] += 0.0  # -0.0 becomes 0.0
    return y


def check_outcome(y: Any) -> Outcome:
    """Validate ``y`` and give its fields the package's names.

    As in scikit-survival, the first field is the event and the second the time, whatever they are called.
    """
    names = list(getattr(getattr(y, "dtype", None), "names", None) or ())
    if len(names) < 2 or not set(names[2:]) <= set(_EXTRA_FIELDS) or y.dtype[0].kind != "b":
        raise InputError(
            "y must be a structured array of a true/false event and a time. "
            "Build it with survquery.make_outcome(time, event)."
        )
    return make_outcome(y[names[1]], y[names[0]], **{name: y[name] for name in names[2:]})


def split_outcome(y: Any) -> tuple[FloatArray, BoolArray]:
    """Times and event flags of a ``y`` that holds only exact times of one kind of event."""
    y = check_outcome(y)
    if len(y.dtype) > 2:
        raise InputError(
            "y holds intervals or other events, and this takes exact times of one kind of event. "
            "To fit a model, wrap it in IntervalModel or CompetingRisksModel."
        )
    return np.ascontiguousarray(y["time"]), np.ascontiguousarray(y["event"])


def as_numbers(values: ArrayLike, name: str) -> FloatArray:
    """One float a row, or an error that names the argument."""
    array = _one_a_row(values, name)
    if array.dtype.kind in "mM":
        raise InputError(f"{name} holds dates or time spans. Give plain numbers, such as days since entry.")
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers ({error}).") from None


def as_flags(values: ArrayLike, name: str) -> BoolArray:
    """One true/false a row. Other codings are never guessed."""
    array = _one_a_row(values, name)
    if array.dtype.kind != "b":
        array = as_numbers(array, name)
        problem = f"{name} is {{}}, but must be 0/1 or true/false. Compare it first, as in `status == 2`"
        _refuse((array != 0) & (array != 1), array, problem)
    return array.astype(bool)


def _one_a_row(values: ArrayLike, name: str) -> np.ndarray[Any, Any]:
    array = np.atleast_1d(values)
    if array.ndim != 1:
        raise InputError(f"{name} has shape {array.shape}. Give one value a row.")
    return array


def _refuse(wrong: BoolArray, values: FloatArray, problem: str) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(f"row {row} (counting from 0): {problem.format(f'{values[row]:g}')}.")
