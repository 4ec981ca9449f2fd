"""Each new answer against the history of its subject."""

from collections import defaultdict
from sqlite3 import Connection
from typing import Any

import numpy as np

from survquery._types import IntArray
from survquery.outcome import Conflict, Labels
from survquery.study.answers import (
    Answers,
    Kind,
    Source,
    as_labels,
    describe,
    describe_label,
    has_happened,
    layers,
    new_answers,
    read_answers,
)
from survquery.study.database import IN_LIST, as_list, scalar
from survquery.study.ledger import Ledger
from survquery.study.sheet import Sheet

_CONTENT = ("kind", "time", "earliest", "call_back")


class Checker:
    """Sets aside the rows of a sheet that are already recorded, and refuses those that contradict."""

    def __init__(self, db: Connection, ledger: Ledger, sheet: Sheet, study_name: str) -> None:
        self.db, self.ledger, self.sheet, self.study_name = db, ledger, sheet, study_name
        self.rows = ledger.find(sheet.answers["subject"])
        sql = f"SELECT q.*, day FROM query q JOIN worklist w ON w.number = worklist WHERE q.number {IN_LIST}"
        self.queries = {
            row["number"]: row for row in db.execute(sql, (as_list(np.unique(sheet.answers["query"])),))
        }

    def check(self) -> None:
        """Leave only new and sound rows live."""
        self._cut_running_spans()
        self._skip_repeats()
        asked = self.sheet.live & (self.sheet.answers["source"] == Source.ASKED)
        for position in np.flatnonzero(asked).tolist():
            self._check_query(position)
        self._check_labels()
        self._remark_on_restored()
        self._remark_on_call_dates()
        self._remark_on_call_backs()

    def _skip_repeats(self) -> None:
        sheet, ledger = self.sheet, self.ledger
        seen, counted = _said(ledger.answers), _said(ledger.answers[np.isfinite(ledger.counts_from)])
        sql = f"SELECT subject, query, note FROM answer WHERE subject {IN_LIST} AND withdrawn IS NULL"
        noted = {
            ((subject, key), note)
            for subject, query, note in self.db.execute(f"{sql} AND note <> ''", (as_list(ledger.numbers),))
            for key in (query, 0)
        }
        positions = np.flatnonzero(sheet.live).tolist()
        for position, (key, content) in zip(positions, _contents(sheet.answers[positions]), strict=True):
            note = sheet.notes[position]
            # Without a code, the same dated answer is taken for the same file again, not for a new query's.
            uncoded = not sheet.codes[position] and content[1] >= 0
            # A complete source is news even where it repeats a held notice.
            before = counted if sheet.answers["source"][position] == Source.COMPLETE else seen
            if (key, content) in before or (uncoded and ((key[0], 0), content) in before):
                if note and (key, note) not in noted:
                    self._keep_only_note(position)
                else:
                    sheet.live[position] = False
                    sheet.unchanged += 1
            elif content[0] == Kind.NOTE and (key, note) in noted:
                sheet.live[position] = False
                sheet.unchanged += 1
            before.add((key, content))
            noted.add((key, note))

    def _cut_running_spans(self) -> None:
        """A month that had not ended was cut at the day of recording, and is cut there again."""
        sheet, answers = self.sheet, self.sheet.answers
        positions = np.flatnonzero(sheet.live & sheet.spans & (answers["source"] != Source.COMPLETE))
        positions = positions[self.ledger.known.happened[self.rows[positions]]]
        recorded = self.ledger.answers[np.isin(self.ledger.rows, self.rows[positions])]
        sql = "SELECT day FROM action WHERE number = ?"
        ends = (self.ledger.entry[self.ledger.find(recorded["subject"])] + recorded["time"]).tolist()
        cut = [
            end == scalar(self.db, sql, action)
            for end, action in zip(ends, recorded["action"].tolist(), strict=True)
        ]
        recorded = recorded[np.array(cut, dtype=bool)]
        for position in positions[np.isin(answers["subject"][positions], recorded["subject"])].tolist():
            answer = answers[position]
            same = (recorded["subject"] == answer["subject"]) & (recorded["query"] == answer["query"])
            same &= (recorded["kind"] == answer["kind"]) & (recorded["time"] < answer["time"])
            same &= np.nan_to_num(recorded["earliest"]) == np.nan_to_num(answer["earliest"])
            if same.any():
                answer["time"] = recorded["time"][same][-1]

    def _remark_on_restored(self) -> None:
        sql = f"SELECT 1 FROM answer WHERE subject {IN_LIST} AND withdrawn IS NOT NULL LIMIT 1"
        if not scalar(self.db, sql, as_list(self.ledger.numbers)):
            return
        withdrawn = _said(read_answers(self.db, self.ledger.numbers, withdrawn=True))
        again = np.array([said in withdrawn for said in _contents(self.sheet.answers)], dtype=bool)
        self.sheet.remark(
            again & self.sheet.live & (self.sheet.answers["kind"] != Kind.NOTE),
            "this restores an answer that had been withdrawn. If it is wrong, undo it and mend the file.",
        )

    def _remark_on_call_dates(self) -> None:
        """Callers tend to date every row with the day of the call."""
        sheet, answers = self.sheet, self.sheet.answers
        asked = np.flatnonzero(sheet.live & (answers["query"] > 0))
        drawn = np.array([self.queries[number]["day"] for number in answers["query"][asked].tolist()])
        since = asked[self.ledger.entry[self.rows[asked]] + answers["time"][asked] >= drawn]
        sheet.remark(
            since[answers["kind"][since] == Kind.EVENT],
            "the event is dated since the list was drawn. If that is only when the caller heard of it, undo "
            "the answer and use event-by.",
        )
        sheet.remark(
            since[answers["kind"][since] == Kind.LOST],
            "'lost' has a date since the list was drawn, and counts as event-free until then. If that is "
            "only the day of the attempt, undo the answer and leave the date blank.",
        )

    def _remark_on_call_backs(self) -> None:
        """A promise to call again must not pass for kept when no list will honour it."""
        sheet, answers = self.sheet, self.sheet.answers
        promised = sheet.live & ~np.isnan(answers["call_back"])
        goes_on = np.isin(answers["kind"], (Kind.EVENT_FREE, Kind.NOT_REACHED))
        sheet.remark(
            promised & ~goes_on,
            "this outcome ends follow-up, so no list will bring the subject up on the call-back date.",
        )
        asked = np.flatnonzero(promised & goes_on & (answers["query"] > 0))
        drawn = np.array([self.queries[number]["day"] for number in answers["query"][asked].tolist()])
        sheet.remark(
            asked[answers["call_back"][asked] < drawn],
            "the call-back date is before the list was drawn, so the subject is due at once. If that is a "
            "slip, undo the answer.",
        )

    def _keep_only_note(self, position: int) -> None:
        blank = new_answers(1, Source.ASKED)[0]
        for name in _CONTENT:
            self.sheet.answers[name][position] = blank[name]

    def _check_query(self, position: int) -> None:
        """An answer that was asked for needs a query that has not had its answer."""
        sheet, answer = self.sheet, self.sheet.answers[position]
        query, id = self.queries.get(answer["query"]), sheet.ids[position]
        if query is not None and answer["kind"] == Kind.NOTE:
            return
        awaited = query is not None and query["answer"] is None and query["result"] != "cancelled"
        if query is None or not (awaited or sheet.codes[position] or self._narrows(position)):
            problem = f"subject {id} is on no open worklist. Record news nobody asked for with --unasked."
            sheet.refuse_row(position, "subject", problem)
            return
        if query["extra"] and self.ledger.arm[self.rows[position]]:
            answer["source"] = Source.EXTRA
        if query["answer"] is None:
            return
        earlier = self.ledger.answers[np.searchsorted(self.ledger.answers["number"], query["answer"])]
        # A wider interval would change no label, so it must not pass for a correction.
        if self._narrows(position) and not (sheet.codes[position] and _contains(answer, earlier)):
            return
        same = all(np.array_equal(earlier[name], answer[name], equal_nan=True) for name in _CONTENT[:3])
        if not (
            same or earlier["kind"] in (Kind.NOT_REACHED, Kind.LOST) or answer["kind"] == Kind.DO_NOT_CONTACT
        ):
            sheet.refuse_row(
                position,
                "outcome",
                f"this query of subject {id} already has the answer {self._describe(earlier, position)}, "
                f"and the row says {self._describe(answer, position)}. {self._advice(earlier['number'])} "
                "If this is later news, record it with --unasked.",
            )

    def _narrows(self, position: int) -> bool:
        """Whether the row is about an event that counts already, which it can only narrow or contradict."""
        return bool(
            has_happened(self.sheet.answers[position]) & self.ledger.labels.happened[self.rows[position]]
        )

    def _check_labels(self) -> None:
        sheet, known = self.sheet, self.ledger.known.copy()
        self._refuse_double_answers()
        timed = np.flatnonzero(sheet.live & ~np.isnan(sheet.answers["time"]))
        for layer in layers(self.rows[timed]):
            positions = timed[layer]
            rows, answers = self.rows[positions], sheet.answers[positions]
            before, told = known[rows], as_labels(answers)
            conflicts = before.conflicts(told)
            # Found working and found broken at one and the same time leaves no room for the event.
            no_room = (answers["kind"] == Kind.EVENT_BY) & np.isnan(answers["earliest"]) & (told.time > 0)
            conflicts[
                no_room & (told.time == before.event_free_until) & (before.time > 0) & ~_exact(before)
            ] = Conflict.BEFORE_FOLLOW_UP
            for i in np.flatnonzero(conflicts):
                self._refuse_conflict(positions[i], Conflict(conflicts[i]), before[i : i + 1])
            sound = sheet.live[positions]
            known[rows[sound]] = before[sound].merged(told[sound])

    def _refuse_double_answers(self) -> None:
        sheet = self.sheet
        by_query: dict[int, list[int]] = defaultdict(list)
        answering = sheet.live & (sheet.answers["query"] > 0) & (sheet.answers["kind"] != Kind.NOTE)
        for position in np.flatnonzero(answering).tolist():
            by_query[sheet.answers["query"][position]].append(position)
        for positions in by_query.values():
            for position in positions if len(positions) > 1 else ():
                rows = " and ".join(map(str, sheet.table.rows[positions][:5]))
                problem = (
                    f"subject {sheet.ids[position]} has different answers in rows {rows}. Keep one of them."
                )
                sheet.refuse_row(position, "outcome", problem)

    def _refuse_conflict(self, position: int, conflict: Conflict, before: Labels) -> None:
        answer, row = self.sheet.answers[position], self.rows[position]
        stated = f"subject {self.sheet.ids[position]} has {self._describe(answer, position)} here, but"
        known = describe_label(before, 0, self.ledger.entry[row])
        if conflict == Conflict.OLD_NEWS:
            # Older news is true enough, unless the caller was asked for what came after it.
            query = self.queries.get(answer["query"])
            if answer["kind"] != Kind.EVENT_FREE or query is None or answer["time"] >= (query["known"] or 0):
                return
        earlier = self._find_contradicted(position, conflict)
        if earlier is None:
            advice = "That comes from another row of this file. Mend one of the two."
        else:
            known, advice = self._describe(earlier, position), self._advice(earlier["number"])
        self.sheet.refuse_row(position, "when", f"{stated} {known} is already known. {advice}")

    def _find_contradicted(self, position: int, conflict: Conflict) -> Any:
        """The latest recorded answer that a row contradicts, or None if it contradicts another row."""
        own: IntArray = np.flatnonzero(
            (self.ledger.rows == self.rows[position]) & ~np.isnan(self.ledger.answers["time"])
        )
        earlier = self.ledger.answers[own]
        labels, told = as_labels(earlier), as_labels(self.sheet.answers[np.full(len(own), position)])
        conflicts = labels.conflicts(told)
        against = conflicts > (Conflict.NONE if conflict == Conflict.OLD_NEWS else Conflict.OLD_NEWS)
        if not against.any() and conflict == Conflict.BEFORE_FOLLOW_UP:
            against = labels.event_free_until == told.time
        return earlier[against][-1] if against.any() else None

    def _describe(self, answer: Any, position: int) -> str:
        entry = self.ledger.entry[self.rows[position]]
        return repr(describe(Kind(answer["kind"]).word, answer["time"], answer["earliest"], entry))

    def _advice(self, number: int) -> str:
        return (
            f"If the earlier answer is wrong, withdraw it with `survquery undo {self.study_name} {number}`."
        )


def _contains(answer: Any, earlier: Any) -> bool:
    """Whether an event's interval holds all the times that an earlier answer allows."""
    both = np.array([answer, earlier])
    labels = as_labels(both)
    start = labels.event_free_until
    return bool(labels.happened.all() and start[0] <= start[1] and labels.time[0] >= labels.time[1])


def _exact(labels: Labels) -> Any:
    return labels.happened & np.isnan(labels.earliest)


def _said(answers: Answers) -> set[Any]:
    """What has been said in answer to each query, and of each subject (as query 0)."""
    return {(key, content) for answer, content in _contents(answers) for key in (answer, (answer[0], 0))}


def _contents(answers: Answers) -> Any:
    """Each answer's subject and query, and what it says, as keys. NaN becomes a value that equals itself."""
    content = (np.nan_to_num(answers[name], nan=-np.inf).tolist() for name in _CONTENT)
    return zip(answers[["subject", "query"]].tolist(), zip(*content, strict=True), strict=True)
