"""What the user says about a cohort's columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

_LISTS = (
    "event_values",
    "other_event_values",
    "censored_values",
    "predictors",
    "exclude",
    "categorical",
    "missing",
)


@dataclass(frozen=True)
class Columns:
    """The roles of a cohort's columns, and how its cells are read. A lone value may stand for a list.

    Attributes
    ----------
    id, time, event : str, optional
        The columns with each subject's ID, follow-up time and status.
    event_values, other_event_values, censored_values : sequence of str
        The statuses that mean the event, a competing event, and no event.
    predictors : sequence of str
        The only predictors. By default, every column that is safe to use.
    exclude, categorical : sequence of str
        Columns that are not predictors, and predictors whose numbers are codes.
    missing : sequence of str
        Markers of a missing value, besides the usual ones.
    where : sequence of (column, value)
        Only rows with these values are read.
    sheet, decimal, date_order : str, optional
        As for :func:`read_table` and :func:`parse_dates`.
    """

    id: str | None = None
    time: str | None = None
    event: str | None = None
    event_values: Sequence[str] = ()
    other_event_values: Sequence[str] = ()
    censored_values: Sequence[str] = ()
    predictors: Sequence[str] = ()
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    missing: Sequence[str] = ()
    where: Sequence[tuple[str, str]] = ()
    sheet: str | None = None
    decimal: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        for field in _LISTS:
            object.__setattr__(self, field, _as_texts(getattr(self, field)))
        pairs = self.where.items() if isinstance(self.where, Mapping) else self.where
        object.__setattr__(self, "where", tuple((column, str(value)) for column, value in pairs))

    def to_json(self) -> dict[str, Any]:
        """Plain values that :meth:`from_json` takes back."""
        plain = asdict(self) | {field: list(getattr(self, field)) for field in _LISTS}
        return plain | {"where": [list(pair) for pair in self.where]}

    @classmethod
    def from_json(cls, plain: Mapping[str, Any]) -> "Columns":
        return cls(**plain)


def _as_texts(values: object) -> tuple[str, ...]:
    if values is None:
        return ()
    is_list = isinstance(values, Iterable) and not isinstance(values, str)
    return tuple(map(str, values)) if is_list else (str(values),)  # type: ignore[call-overload]
