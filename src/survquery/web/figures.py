"""The validated figures, worked out on a thread of their own so that no request waits long for them."""

import threading
from dataclasses import dataclass, field
from datetime import date, datetime
from importlib import import_module
from typing import Any, NamedTuple

from survquery.errors import SurvqueryError
from survquery.study import Study
from survquery.study.worklists import WorklistSummary
from survquery.web.faults import FAULT, log_fault

#: Figures that moved with one answer would show whether its subject is in the validation arm.
FEWEST_ANSWERS = 10
_IMPORTING = threading.Lock()


def load_models() -> None:
    """Import what fits need. Two threads that start on these at once can each find the other's half done."""
    with _IMPORTING:
        for module in ("survquery.learner", "survquery.study.evaluation"):
            import_module(module)


class _Stamp(NamedTuple):
    """The state of the study that figures rest on."""

    day: date
    written: int
    answered: int


@dataclass(frozen=True)
class Figures:
    """The study report's advice, rows and images, or the ``failure`` that prevented them."""

    stamp: _Stamp
    at: datetime
    advice: list[str] = field(default_factory=list)
    summary: str = ""
    rows: list[Any] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    images: dict[str, Any] = field(default_factory=dict)
    failure: str = ""


class Latest(NamedTuple):
    """The last figures, and whether newer ones are being worked out or wait for more answers."""

    figures: Figures | None
    working: bool
    held_back: bool


class FigureKeeper:
    """Keeps a study's last figures, and renews them on demand, one calculation at a time."""

    def __init__(self, study: Study) -> None:
        self._study = Study(study.path, n_jobs=1)  # The other cores stay free for callers.
        self._figures: Figures | None = None
        self._worker: threading.Thread | None = None
        self._lock = threading.Lock()

    def latest(self, worklists: list[WorklistSummary], patience: float) -> Latest:
        """Renew the figures if they are out of date, and wait for that up to ``patience`` seconds."""
        answered = sum(worklist.answered for worklist in worklists)
        now = _Stamp(date.today(), self._study.path.stat().st_mtime_ns, answered)
        with self._lock:
            then = self._figures.stamp if self._figures else None
            held_back = bool(
                then
                and then.day == now.day
                and 0 < abs(answered - then.answered) < FEWEST_ANSWERS
                and any(worklist.open for worklist in worklists)
            )
            if then != now and not held_back and not self._working:
                self._worker = threading.Thread(target=self._renew, args=(now,), daemon=True)
                self._worker.start()
        if self._worker:
            self._worker.join(patience)
        working = self._working
        return Latest(self._figures, working, held_back)

    @property
    def _working(self) -> bool:
        return self._worker is not None and self._worker.is_alive()

    def _renew(self, stamp: _Stamp) -> None:
        at = datetime.now()
        try:
            load_models()
            from survquery.report import study_images

            evaluation = self._study.evaluate()
            self._figures = Figures(
                stamp,
                at,
                evaluation.advice.sentences,
                evaluation.summary,
                evaluation.rows(),
                evaluation.reasons + evaluation.notes,
                study_images(evaluation),
            )
        except SurvqueryError as error:
            self._figures = Figures(stamp, at, failure=str(error))
        except Exception as error:
            log_fault(error)
            self._figures = Figures(stamp, at, failure=FAULT)
