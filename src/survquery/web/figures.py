"""The validated figures, worked out on a thread of their own so that no request waits long for them."""

import threading
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from importlib import import_module
from typing import Any, Self

import numpy as np

from survquery.errors import SurvqueryError
from survquery.study import Settings, Snapshot, Study
from survquery.study.answers import Answers, Kind
from survquery.web.faults import FAULT, log_fault

#: Figures that moved with one answer would show whether its subject is in the validation arm.
FEWEST_SUBJECTS = 10
_IMPORTING = threading.Lock()


def load_models() -> None:
    """Import what fits need. Two threads that start on these at once can each find the other's half done."""
    with _IMPORTING:
        for module in ("survquery.learner", "survquery.study.evaluation"):
            import_module(module)


@dataclass(frozen=True)
class _Basis:
    """What a set of figures rests on."""

    settings: Settings
    drawn: int
    waiting: int
    answers: Answers

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        lists, answers = snapshot.worklists, snapshot.answers
        told = answers[answers["kind"] != Kind.NOTE]
        return cls(snapshot.settings, int(lists["queries"].sum()), int(lists["open"].sum()), told)

    def singles_out(self, before: Self) -> bool:
        """Whether all that is new is about a few subjects, or the answers that finish the lists would be."""
        if self.settings != before.settings:
            return False
        both = np.concatenate([before.answers, self.answers])
        differ = np.isin(both["number"], np.setxor1d(before.answers["number"], self.answers["number"]))
        news = len(np.unique(both["subject"][differ])) or abs(self.drawn - before.drawn)
        nearly_finished = 0 < self.waiting < FEWEST_SUBJECTS
        return 0 < news < FEWEST_SUBJECTS * (2 if nearly_finished else 1)


@dataclass(frozen=True)
class Figures:
    """The study report's advice, rows and images, or the ``failure`` that prevented them.

    They are ``behind`` while the answers that have come since are too few to be shown.
    """

    at: datetime
    advice: list[str] = field(default_factory=list)
    summary: str = ""
    rows: list[Any] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    images: dict[str, Any] = field(default_factory=dict)
    failure: str = ""
    behind: bool = False


class FigureKeeper:
    """Keeps a study's last figures, and renews them on demand, one calculation at a time."""

    def __init__(self, study: Study) -> None:
        self._study, self._lock = study, threading.Lock()
        self._figures: Figures | None = None
        self._basis: _Basis | None = None
        self._worker: threading.Thread | None = None
        self._seen: tuple[date, int] | None = None

    def latest(self, patience: float | None) -> tuple[Figures | None, bool]:
        """The last figures after up to ``patience`` seconds, and whether newer ones are on the way."""
        now = (date.today(), self._study.path.stat().st_mtime_ns)
        with self._lock:
            if self._worker is None or (now != self._seen and not self._worker.is_alive()):
                self._seen, self._worker = now, threading.Thread(target=self._renew, daemon=True)
                self._worker.start()
            worker = self._worker
        worker.join(patience)
        working = worker.is_alive()
        return self._figures, working

    def _renew(self) -> None:
        try:
            snapshot = self._study.snapshot()
            basis = _Basis.of(snapshot)
            if self._figures and self._basis and basis.singles_out(self._basis):
                self._figures = replace(self._figures, behind=True)
            else:
                self._figures, self._basis = work_out(snapshot), basis
        except SurvqueryError as error:
            self._figures, self._basis = Figures(datetime.now(), failure=str(error)), None
        except Exception as error:
            log_fault(error)
            self._figures, self._basis = Figures(datetime.now(), failure=FAULT), None


def work_out(snapshot: Snapshot) -> Figures:
    """The figures of a study, on one core, so that the others stay free for callers."""
    at = datetime.now()
    load_models()
    from survquery.report import study_images
    from survquery.study.evaluation import evaluate

    found = evaluate(snapshot, n_jobs=1)
    cautions = found.reasons + found.notes
    return Figures(at, found.advice.sentences, found.summary, found.rows(), cautions, study_images(found))
