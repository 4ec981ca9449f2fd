"""What a study's history adds up to: the labels that count, and each subject's place in the draw."""

from functools import cached_property
from sqlite3 import Connection

import numpy as np

from survquery._types import BoolArray, FloatArray, IntArray
from survquery.outcome import Labels
from survquery.study.answers import (
    Kind,
    Source,
    code_of,
    has_happened,
    is_held,
    layers,
    merge_answers,
    read_answers,
)
from survquery.study.database import IN_LIST, as_list, plain_rows
from survquery.study.drawing import Result, Standing, find_eligible
from survquery.study.settings import Settings

_SUBJECT = np.dtype([("number", "i8"), ("entry", "f8"), ("arm", "?"), ("cost", "f8")])
_QUERY = np.dtype(
    [
        (name, "i8")
        for name in ("number", "row", "worklist", "action", "changed", "notice", "answer", "result")
    ]
    + [("day", "f8"), ("cost", "f8"), ("time", "f8"), ("silent", "?"), ("extra", "?"), ("event_free", "?")]
)
_QUERIES = f"""
    SELECT q.number, q.subject, worklist, w.action, changed, coalesce(notice, 0), coalesce(answer, 0),
        {code_of("result", Result)}, day, cost, time, code IS NULL, extra, outcome IS 'event-free'
    FROM query q JOIN worklist w ON w.number = worklist LEFT JOIN answer a ON a.number = answer
    WHERE result <> 'cancelled' AND q.subject {{}} ORDER BY q.number"""


class Ledger:
    """The history of all subjects, or of some, read at one moment. Everything else is derived from it.

    Attributes
    ----------
    settings : Settings
    today : int
        A day, counted from 1970-01-01.
    numbers, entry, arm, cost : ndarray of shape (n,)
        Each subject's key in the file, entry day (NaN without dates), arm, and the cost of a query.
    answers, rows : ndarray
        The answers that stand, oldest first, and the position of each one's subject.
    queries : structured ndarray
        The draws that were not cancelled, oldest first. ``row`` is the subject's position; ``time`` and
        ``event_free`` describe the answer.
    """

    def __init__(self, db: Connection, today: int, subjects: IntArray | None = None) -> None:
        self.settings = Settings.read(db)
        self.today = today
        some, which = ("NOT NULL", []) if subjects is None else (IN_LIST, [as_list(subjects)])
        sql = f"SELECT number, entry, arm, cost FROM subject WHERE number {some} ORDER BY number"
        table = np.fromiter(plain_rows(db, sql, *which), dtype=_SUBJECT)
        self.numbers, self.entry, self.arm = (table[name].copy() for name in ("number", "entry", "arm"))
        usual_cost = 1.0 if self.settings.cost is None else self.settings.cost
        self.cost = np.where(np.isnan(table["cost"]), usual_cost, table["cost"])
        self.answers = read_answers(db, subjects)
        self.rows = self.find(self.answers["subject"])
        self.queries = np.fromiter(plain_rows(db, _QUERIES.format(some), *which), dtype=_QUERY)
        self.queries["row"] = self.find(self.queries["row"])
        self._draws = [action for (action,) in db.execute("SELECT action FROM worklist ORDER BY 1")]

    def __len__(self) -> int:
        return len(self.numbers)

    def find(self, numbers: IntArray) -> IntArray:
        """The positions of subjects, from their keys."""
        return np.searchsorted(self.numbers, numbers)

    @cached_property
    def limit(self) -> FloatArray:
        """The time at which each subject's follow-up ends; infinite if it never does."""
        end, longest = self.settings.end, self.settings.max_follow_up
        limit = np.full(len(self), np.inf if longest is None else float(longest))
        return limit if end is None else np.clip(end - self.entry, 0, limit)

    @cached_property
    def until(self) -> FloatArray:
        """The latest time that a query could reveal today."""
        return np.maximum(np.fmin(self.today - self.entry, self.limit), 0)

    @cached_property
    def counts_from(self) -> FloatArray:
        """The worklist from which each answer counts: 0 from the start, infinity while it is held."""
        answers, queries = self.answers, self.queries
        first = np.searchsorted(self._draws, answers["action"]).astype(float)
        asked = (answers["query"] > 0) & (answers["kind"] != Kind.NOTE)
        first[asked] = queries["worklist"][np.searchsorted(queries["number"], answers["query"][asked])]
        held = is_held(answers)
        first[held] = np.inf

        drawn = queries[self.by_rule & (queries["result"] == Result.REACHED) & (queries["answer"] == 0)]
        notice, worklist = np.zeros((2, len(self)))
        notice[drawn["row"]], worklist[drawn["row"]] = drawn["notice"], drawn["worklist"]
        released = held & (answers["number"] <= notice[self.rows])
        first[released] = worklist[self.rows[released]]

        # Once an event counts, whatever else is known can only narrow its time.
        event_from = np.full(len(self), np.inf)
        happened = has_happened(answers)
        np.minimum.at(event_from, self.rows[happened], first[happened])
        return np.where(held, np.minimum(first, event_from[self.rows]), first)

    @cached_property
    def known(self) -> Labels:
        """All that is known, held notices included. No fit or estimate may rest on it."""
        return merge_answers(len(self), self.rows, self.answers)

    @cached_property
    def labels(self) -> Labels:
        """The labels that count, in both arms."""
        labels = self.labels_after(len(self._draws))
        labels.exhausted[self.lost] = True
        return labels

    def labels_after(self, worklist: int) -> Labels:
        """The labels that count from the start and from the worklists up to a number."""
        counted = self.counts_from <= worklist
        labels = merge_answers(len(self), self.rows[counted], self.answers[counted])
        labels.exhausted[(labels.time >= self.limit) | self._given_up(counted)] = True
        # Cutting the survivors short but not an interval that spans the limit would overstate the risk.
        if not ((labels.earliest < self.limit) & (labels.time > self.limit)).any():
            past = labels.time > self.limit
            labels.time[past], labels.earliest[past] = self.limit[past], np.nan
            labels.event[past] = labels.other_event[past] = False
        return labels

    @cached_property
    def lost(self) -> BoolArray:
        """Lost or not to be contacted, with no event that counts."""
        counted = np.isfinite(self.counts_from)
        dropped = self._attempts.closed & self._closed_by_any_answer
        return (self._given_up(counted) | dropped) & ~self._any(counted & has_happened(self.answers))

    @cached_property
    def refused(self) -> BoolArray:
        """Asked not to be contacted."""
        return self._any(self.answers["kind"] == Kind.DO_NOT_CONTACT)

    @cached_property
    def standing(self) -> Standing:
        """Each subject's place in the draw."""
        standing = Standing(**{name: values.copy() for name, values in vars(self._attempts).items()})
        answers, queries = self.answers, self.queries
        standing.closed[:] = self.labels.exhausted
        standing.held[:] = self._closed_by_any_answer & ~standing.closed
        standing.pending[queries["row"][queries["result"] == Result.OPEN]] = True
        last_known = np.where(self.labels.answered, self.entry + self.labels.time, np.nan)
        standing.last_day[:] = np.fmax(standing.last_day, last_known)
        np.maximum.at(standing.last_day, queries["row"], queries["day"])

        found_again = self._last(self._is_sign_of_life & ~self.arm[self.rows])
        standing.failures[
            (found_again > self._last(answers["kind"] == Kind.NOT_REACHED)) & ~standing.held
        ] = 0
        last_draw = np.zeros(len(self), dtype=np.int64)
        last_draw[queries["row"]] = queries["action"]
        spoken = (answers["kind"] != Kind.NOTE) & (answers["source"] != Source.COMPLETE)
        # A notice leaves an agreed date alone, like the rest of the draw.
        spoken &= (answers["query"] > 0) | ~np.isnan(answers["call_back"])
        spoken &= answers["action"] > last_draw[self.rows]
        standing.call_back[self.rows[spoken]] = answers["call_back"][spoken]

        if not self.settings.dated and len(self._draws):
            recent = queries["row"][queries["changed"] > self._draws[-1]]
            no_gap, no_retry = self.settings.min_gap is None, self.settings.retry_after is None
            standing.fresh[recent] = np.where(standing.failures[recent] > 0, no_retry, no_gap)
        return standing

    @cached_property
    def eligible(self) -> BoolArray:
        """Who may be drawn today, silently or not."""
        return find_eligible(self.standing, self.labels.time, self.until, self.today, **self.settings.rests)

    @cached_property
    def listed(self) -> BoolArray:
        """Who is on an open worklist."""
        queries = self.queries
        waiting = (queries["result"] == Result.OPEN) & (queries["notice"] == 0)
        return np.bincount(queries["row"][waiting], minlength=len(self)) > 0

    @cached_property
    def not_reached(self) -> BoolArray:
        """The last attempt failed, and the subject is not closed."""
        return (self.standing.failures > 0) & ~self.labels.exhausted

    @cached_property
    def attempts(self) -> IntArray:
        """How many printed queries of each subject have finished."""
        made = (self.queries["result"] != Result.OPEN) & ~self.queries["silent"]
        return np.bincount(self.queries["row"][made], minlength=len(self))

    @cached_property
    def by_rule(self) -> BoolArray:
        """Which queries the draw takes note of: all but the validation arm's extra ones."""
        return ~(self.queries["extra"] & self.arm[self.queries["row"]])

    @cached_property
    def _attempts(self) -> Standing:
        """The standing that follows from the attempts alone."""
        standing = Standing.new(self.arm)
        start = (self.answers["source"] == Source.START) & ~np.isnan(self.answers["time"])
        rows = self.rows[start]
        standing.last_attempt[rows] = np.fmin(self.entry[rows] + self.answers["time"][start] - self.today, 0)
        finished = self.queries[self.by_rule & (self.queries["result"] != Result.OPEN)]
        for layer in layers(finished["row"]):
            standing.attempted(*(finished[name][layer] for name in ("row", "result", "worklist", "day")))
        return standing

    @cached_property
    def _is_sign_of_life(self) -> BoolArray:
        """Which answers show that a subject can be followed. A registry shows no such thing."""
        return (self.answers["kind"] == Kind.EVENT_FREE) & (self.answers["source"] != Source.COMPLETE)

    @cached_property
    def _closed_by_any_answer(self) -> BoolArray:
        return self.known.happened | self._given_up(np.ones(len(self.answers), dtype=bool))

    def _given_up(self, among: BoolArray) -> BoolArray:
        """Who is lost or not to be contacted, by the answers ``among``.

        Only the living turn up again unasked, so in the validation arm that reopens nobody.
        """
        kind = self.answers["kind"]
        reopened = self._last(self._is_sign_of_life & (among | ~self.arm[self.rows]))
        lost = self._last(among & (kind == Kind.LOST)) > reopened
        return lost | self._any(among & (kind == Kind.DO_NOT_CONTACT))

    def _last(self, among: BoolArray) -> IntArray:
        """The number of each subject's last answer ``among``, or 0."""
        last = np.zeros(len(self), dtype=np.int64)
        np.maximum.at(last, self.rows[among], self.answers["number"][among])
        return last

    def _any(self, among: BoolArray) -> BoolArray:
        return np.bincount(self.rows[among], minlength=len(self)) > 0
