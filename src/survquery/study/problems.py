"""What can go wrong in a study, beyond a bad file or option."""

from collections.abc import Sequence
from typing import NamedTuple

from survquery.errors import InputError, SurvqueryError


class Problem(NamedTuple):
    """Why one answer was refused.

    ``row`` is the row in the user's spreadsheet, and ``field`` one of ``subject``, ``outcome``, ``when``,
    ``earliest`` and ``call_back``.
    """

    row: int
    field: str
    message: str


class RefusedError(InputError):
    """Some answers can't be recorded, so none was."""

    def __init__(self, message: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(message)
        self.problems = list(problems)


class StaleError(InputError):
    """Somebody else changed a subject after it was read."""


class StudyFileError(SurvqueryError):
    """The study's file can't be opened or written."""
