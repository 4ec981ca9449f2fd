"""A live follow-up study, kept in one SQLite file."""

from typing import TYPE_CHECKING

from survquery._lazy import lazy_names

if TYPE_CHECKING:
    pass

_HOMES = {"Study": "study"}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
