"""A live follow-up study: the one door to its file, for commands, pages and programs."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from survquery import tables
from survquery.errors import InputError
from survquery.study import corrections
from survquery.study.answers import Source, subjects_with
from survquery.study.audit import read_history
from survquery.study.clock import Day, to_day
from survquery.study.database import back_up, check_free, log_action, transaction
from survquery.study.enrolment import (
    Enrolment,
    Gathered,
    last_cohort_change,
    read_first_cohort,
    read_more_subjects,
)
from survquery.study.erasure import erase_people
from survquery.study.follow_up import FollowUpColumns
from survquery.study.ids import find_subject
from survquery.study.issuing import issue_worklist
from survquery.study.predictors import read_schema
from survquery.study.problems import RefusedError
from survquery.study.queries import cancel_queries
from survquery.study.recording import Receipt, record_sheet
from survquery.study.results import export_table, predict_table
from survquery.study.settings import Budget, Settings, check_learner, read_budget
from survquery.study.sheet import Sheet, open_sheet
from survquery.study.snapshot import Snapshot
from survquery.study.status import read_status
from survquery.study.subjects import SubjectView, check_version, find_version, read_subjects, read_version
from survquery.study.withdrawal import find_answers, withdraw_answers
from survquery.study.worklists import Worklist, WorklistSummary, read_worklist, summarise_worklists

if TYPE_CHECKING:
    import pandas as pd

    from survquery.study.evaluation import Evaluation


class Study:
    """A follow-up study, kept in one SQLite file.

    The object holds only the path. Each method is one transaction, so threads and processes may share a
    study. Methods that change it take ``by``, the name to log (default: the login name), and many take
    ``as_of``, the day to take for today. A table is a path, the bytes of a file, or a data frame.

    Parameters
    ----------
    path : path-like
        A file made by :meth:`create`.
    n_jobs : int, optional
        Threads for fitting models. The default is every core.
    """

    def __init__(self, path: str | PathLike[str], *, n_jobs: int | None = -1) -> None:
        self.path, self.n_jobs = Path(path), n_jobs
        with transaction(self.path):
            pass

    def __repr__(self) -> str:
        return f"Study({str(self.path)!r})"

    @classmethod
    def create(
        cls,
        path: str | PathLike[str],
        cohort: Any,
        *,
        follow_up: Gathered = "held",
        as_of: Day = None,
        by: str | None = None,
        **options: Any,
    ) -> Self:
        """Start a study in a new file that only its owner can read.

        Parameters
        ----------
        cohort : table
            One row a subject.
        follow_up : {"held", "checked-alike"} or callable
            How the cohort's known follow-up was gathered. Unless events and survivors were checked alike,
            it is held like a notice. A callable is asked only if there is such follow-up.
        **options
            As for :meth:`read_cohort`.
        """
        check_free(Path(path))
        enrolment = cls.read_cohort(cohort, as_of=as_of, **options)
        gathered = enrolment.announce(follow_up)
        with (
            tables.atomic_path(path, overwrite=False, private=True) as draft,
            transaction(draft, write=True, new=True) as db,
        ):
            enrolment.settings.write(db)
            enrolment.store(db, "init", gathered, to_day(as_of), by)
        return cls(path)

    @staticmethod
    def read_cohort(
        cohort: Any,
        *,
        id: str,
        entry: str | None = None,
        contact: str | Iterable[str] = (),
        end: Day = None,
        seed: int | None = None,
        as_of: Day = None,
        **options: Any,
    ) -> Enrolment:
        """Read a cohort as :meth:`create` would, and write nothing.

        Parameters
        ----------
        id, entry, contact
            The columns with IDs, with entry dates, and to show on worklists.
        end : date or str, optional
            The last day of the study.
        seed : int, optional
            By default, a random one that is kept in the study.
        **options
            The fields of :class:`Settings` (such as ``budget``), of :class:`survquery.tables.Columns` (such
            as ``time`` and ``event``) and of :class:`FollowUpColumns` (such as ``last_contact``).
        """
        columns = tables.Columns(id=id, **_take(options, tables.Columns))
        roles = FollowUpColumns(**_take(options, FollowUpColumns))
        check_learner(options)
        options.setdefault("unit", "days" if entry else "")
        settings = Settings(
            id_column=id,
            entry_column=entry,
            contact_columns=(contact,) if isinstance(contact, str) else tuple(contact),
            end=None if end is None else to_day(end, "--end", columns.date_order),
            seed=secrets.randbelow(2**31) if seed is None else seed,
            date_order=columns.date_order,
            **options,
        )
        return read_first_cohort(cohort, columns, roles, settings, to_day(as_of))

    def add(
        self,
        cohort: Any,
        *,
        follow_up: Gathered = "held",
        dry_run: bool = False,
        as_of: Day = None,
        by: str | None = None,
        **file_options: Any,
    ) -> int:
        """Enrol the subjects of a table with the first cohort's columns, and count them."""
        with transaction(self.path) as db:
            enrolment = read_more_subjects(db, cohort, to_day(as_of), **file_options)
            last_change = last_cohort_change(db)
        gathered = enrolment.announce(follow_up)
        if not dry_run:
            with transaction(self.path, write=True) as db:
                if last_cohort_change(db) != last_change:
                    enrolment = read_more_subjects(db, cohort, to_day(as_of), **file_options)
                enrolment.store(db, "add", gathered, to_day(as_of), by)
        return len(enrolment.ids)

    def next(
        self,
        n: int,
        *,
        include: Iterable[str] = (),
        split: Sequence[str] = (),
        as_of: Day = None,
        by: str | None = None,
    ) -> Worklist:
        """Draw a worklist of up to ``n`` subjects, and charge it to the budget.

        ``include`` adds the IDs of subjects who must be contacted anyway. ``split`` deals the list out to
        callers. If the list is short or empty, its ``note`` says why.
        """
        if n < 0:
            raise InputError(f"A worklist can't have {n} subjects. Ask for 1 or more.")
        return issue_worklist(
            self.path, n, include=list(include), split=split, today=to_day(as_of), by=by, n_jobs=self.n_jobs
        )

    def worklist(self, number: int, *, open_only: bool = False) -> Worklist:
        """A worklist as it stands now."""
        with transaction(self.path) as db:
            return read_worklist(db, number, open_only)

    def worklists(self, open_only: bool = False) -> list[WorklistSummary]:
        """The worklists' counts, oldest first."""
        with transaction(self.path) as db:
            return summarise_worklists(db, open_only)

    def cancel(self, number: int, *, by: str | None = None) -> int:
        """Cancel a worklist's open queries, which frees their subjects and their cost, and count them."""
        with transaction(self.path, write=True) as db:
            action = log_action(db, "cancel", by, to_day(None), worklist=number)
            cancelled = cancel_queries(db, action, "worklist = ?", number)
            if not cancelled:
                read_worklist(db, number, open_only=True)
                db.rollback()
            return cancelled

    def record(
        self,
        source: Any,
        *,
        unasked: bool = False,
        complete_to: Day | float = None,
        outcome: str | None = None,
        partial: bool = False,
        dry_run: bool = False,
        date_order: str | None = None,
        as_of: Day = None,
        by: str | None = None,
        **file_options: Any,
    ) -> Receipt:
        """Record a filled worklist, or news that nobody asked for.

        Parameters
        ----------
        unasked : bool
            The rows are notices. Each is held until the usual rule draws its subject.
        complete_to : date, str or float, optional
            The source lists every event in the cohort up to this date (without entry dates, this time).
            Its rows count at once, and everyone else is event-free until then.
        outcome : str, optional
            The outcome of the rows that give none.
        partial : bool
            Record the sound rows even if others are refused. By default, :class:`RefusedError` lists the
            problems and nothing is recorded.
        dry_run : bool
            Record nothing, and return the problems instead of raising them.
        **file_options
            ``name``, ``sheet`` and ``decimal``, as for :func:`survquery.tables.read_table`.
        """
        settings = self.settings
        if partial and complete_to is not None:
            raise InputError(
                "A complete source can't be recorded in part: a refused row would count as no event."
            )
        cutoff = None if complete_to is None else settings.read_moment(complete_to, "--complete-to")
        kind = Source.UNASKED if unasked or cutoff is not None else Source.ASKED
        sheet = Sheet(
            open_sheet(source, settings, outcome, **file_options), settings, kind, date_order, outcome
        )
        with transaction(self.path, write=True) as db:
            options: dict[str, Any] = {"complete_to": cutoff, "partial": partial, "dry_run": dry_run}
            return record_sheet(db, sheet, study_name=str(self.path), today=to_day(as_of), by=by, **options)

    def answer(
        self,
        *,
        code: str | None = None,
        id: str | None = None,
        outcome: str,
        when: object = "",
        earliest: object = "",
        note: str = "",
        call_back: object = "",
        unasked: bool = False,
        version: int | None = None,
        as_of: Day = None,
        by: str | None = None,
    ) -> Receipt:
        """Record one answer, as it was typed, for a query's ``code`` or a subject's ``id``.

        ``when`` is a date, or a time in a study without dates. :class:`RefusedError` has a problem for each
        field at fault. :class:`StaleError` says that the subject has changed since ``version``; sending the
        same answer twice is no such error, and changes nothing.
        """
        settings = self.settings
        cells = {
            "query": code,
            settings.list_id: id,
            "outcome": outcome,
            "date" if settings.dated else "time": when,
        }
        cells |= {"earliest": earliest, "note": note, "call_back": call_back}
        sheet = Sheet.of_one(cells, settings, Source.UNASKED if unasked else Source.ASKED)
        with transaction(self.path, write=True) as db:
            current = find_version(db, code, id)
            receipt = record_sheet(
                db, sheet, study_name=str(self.path), today=to_day(as_of), by=by, partial=True
            )
            if not receipt.unchanged and current is not None:
                check_version(db, current, version)
            if receipt.problems:
                raise RefusedError(
                    " ".join(problem.message for problem in receipt.problems), receipt.problems
                )
            return receipt

    def undo(
        self,
        *answers: int,
        action: int | None = None,
        reason: str = "",
        version: int | None = None,
        by: str | None = None,
    ) -> int:
        """Withdraw answers by number, or all those of one ``action``, and count them. They stay on record."""
        with transaction(self.path, write=True) as db:
            numbers = find_answers(db, answers, action)
            if version is not None:
                for subject in subjects_with(db, numbers[:1]):
                    check_version(db, read_version(db, subject), version)
            today = to_day(None)
            withdraw_answers(db, log_action(db, "undo", by, today), today, numbers, reason)
            return len(numbers)

    def update(self, *, follow_up: str | None = None, by: str | None = None, **changes: Any) -> Settings:
        """Change settings, such as ``budget``, and return them all.

        ``follow_up="checked-alike"`` lets the cohort files' held follow-up count.
        """
        if follow_up not in (None, "checked-alike"):
            raise InputError(
                "Follow-up that is held can be declared checked-alike, but not the other way round."
            )
        with transaction(self.path, write=True) as db:
            action = log_action(db, "update", by, to_day(None))
            if follow_up:
                corrections.count_starting_follow_up(db, action, to_day(None))
            return corrections.change_settings(db, action, changes)

    def update_subject(
        self,
        id: str,
        details: Mapping[str, object],
        *,
        date_order: str | None = None,
        version: int | None = None,
        by: str | None = None,
    ) -> int:
        """Change one subject's contact details, predictors, cost or entry date, and count the changes."""
        with transaction(self.path, write=True) as db:
            subject = find_subject(db, id)
            current = read_version(db, subject)
            changed = corrections.change_subject(
                db, log_action(db, "update", by, to_day(None)), subject, details, date_order
            )
            if changed:
                check_version(db, current, version)
            else:
                db.rollback()
            return changed

    def update_subjects(
        self, source: Any, *, date_order: str | None = None, by: str | None = None, **file_options: Any
    ) -> int:
        """Change the details that a table has filled in, by ID, and count the changes."""
        id_column = self.settings.id_column
        table = tables.read_table(source, columns=[id_column], **file_options)
        with transaction(self.path, write=True) as db:
            subjects = corrections.match_details(db, table, id_column)
            action = log_action(db, "update", by, to_day(None))
            changed = corrections.change_subjects(db, action, subjects, table, date_order, clear=False)
            if not changed:
                db.rollback()
            return changed

    def erase(self, *ids: str, by: str | None = None) -> None:
        """Remove people for good, so that none of their data remains in the file's bytes."""
        erase_people(self.path, ids, by)

    def backup(self, path: str | PathLike[str]) -> None:
        """Copy the study to a new file, as it is at one moment. Others may go on using it."""
        check_free(Path(path))
        with tables.atomic_path(path, overwrite=False, private=True) as draft:
            back_up(self.path, draft)

    @property
    def settings(self) -> Settings:
        """The settings in force."""
        with transaction(self.path) as db:
            return Settings.read(db)

    def budget(self) -> Budget:
        """What is spent, reserved for open queries, and left."""
        with transaction(self.path) as db:
            return read_budget(db, Settings.read(db))

    def status(self, as_of: Day = None) -> dict[str, Any]:
        """Counts of subjects and outcomes, the budget, the worklists and the settings, as plain values."""
        with transaction(self.path) as db:
            return read_status(db, to_day(as_of))

    def subject(self, id: str) -> SubjectView:
        """One subject's details and answers, as a caller may see them."""
        with transaction(self.path) as db:
            number = find_subject(db, id)
            return read_subjects(db, [number])[number]

    def subjects_of(self, *answers: int) -> list[SubjectView]:
        """The subjects who have the answers with these numbers."""
        with transaction(self.path) as db:
            return list(read_subjects(db, subjects_with(db, answers)).values())

    def history(self, id: str | None = None, worklist: int | None = None) -> list[dict[str, Any]]:
        """Every command, query, answer and correction, oldest first, with who, when and why."""
        with transaction(self.path) as db:
            if worklist is not None:
                read_worklist(db, worklist, open_only=True)
            return read_history(db, None if id is None else find_subject(db, id), worklist)

    def snapshot(self, as_of: Day = None) -> Snapshot:
        """The whole study in memory, as it is at one moment."""
        with transaction(self.path) as db:
            return Snapshot(db, to_day(as_of))

    def export(self, *, predictors: bool = True) -> "pd.DataFrame":
        """One row a subject, with the follow-up that counts, the arm, and the predictors."""
        return export_table(self.snapshot(), predictors)

    def predict(self, at: Sequence[float] = (), cohort: Any = None, **file_options: Any) -> "pd.DataFrame":
        """Risk at entry, and the chance of the event by each time in ``at``, counted from entry.

        Without a ``cohort``, it is for the study's subjects, whose chances allow for their follow-up.
        """
        with transaction(self.path) as db:
            snapshot, schema = Snapshot(db, to_day(None)), read_schema(db)
        return predict_table(snapshot, at, schema, cohort, self.n_jobs, **file_options)

    def evaluate(self, at: Sequence[float] = (), *, as_of: Day = None) -> "Evaluation":
        """The model's accuracy and the cohort's survival, from the validation arm alone."""
        from survquery.study.evaluation import evaluate

        return evaluate(self.snapshot(as_of), at, n_jobs=self.n_jobs)


def _take(options: dict[str, Any], kind: Any) -> dict[str, Any]:
    """Remove and return the options that are fields of a dataclass."""
    return {field.name: options.pop(field.name) for field in fields(kind) if field.name in options}
