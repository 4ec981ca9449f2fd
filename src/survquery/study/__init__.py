"""A live follow-up study, kept in one SQLite file."""

from typing import TYPE_CHECKING

from survquery._lazy import lazy_names

if TYPE_CHECKING:
    from survquery.study.answers import OUTCOMES as OUTCOMES
    from survquery.study.problems import Problem as Problem
    from survquery.study.problems import RefusedError as RefusedError
    from survquery.study.problems import StaleError as StaleError
    from survquery.study.problems import StudyFileError as StudyFileError
    from survquery.study.recording import Receipt as Receipt
    from survquery.study.settings import Settings as Settings
    from survquery.study.snapshot import Snapshot as Snapshot
    from survquery.study.study import Study as Study
    from survquery.study.worklists import Worklist as Worklist

_HOMES = {
    "OUTCOMES": "answers",
    "Problem": "problems",
    "Receipt": "recording",
    "RefusedError": "problems",
    "Settings": "settings",
    "Snapshot": "snapshot",
    "StaleError": "problems",
    "Study": "study",
    "StudyFileError": "problems",
    "Worklist": "worklists",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
