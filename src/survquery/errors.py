"""Errors that users can mend. Each message says where, what was found and what to do."""

from collections.abc import Iterable
from difflib import get_close_matches


class SurvqueryError(Exception):
    """Base class. Commands print these without a traceback."""


class InputError(SurvqueryError, ValueError):
    """A file, array or option can't be used as given."""


class ContradictionError(InputError):
    """An answer disagrees with what is already known of its subject."""


class LimitError(InputError):
    """The input, or the result asked for, is past a stated limit."""


class MissingExtraError(SurvqueryError, ImportError):
    """A feature needs an optional dependency."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the '{extra}' extra. In your copy of survquery, run: pip install \".[{extra}]\""
        )


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among ``known``, with the nearest one."""
    names = list(known)
    nearest = get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"There is no {kind} named {name!r}.{hint} Choose from: {', '.join(names)}.")
