"""Random sequences of commands, against a plain model of the rules."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from survquery.study import RefusedError
from tests.study.helpers import cohort, day, rows, start

ENDINGS = ("event", "other-event")


@dataclass(eq=False)
class Answer:
    number: int
    outcome: str
    time: int | None


@dataclass(eq=False)
class Query:
    code: str
    worklist: int
    day: int
    answer: Answer | None = None
    without_answer: str = "open"

    @property
    def state(self):
        return self.answer.outcome if self.answer else self.without_answer


@dataclass(eq=False)
class Subject:
    queries: list = field(default_factory=list)
    notice: Answer | None = None

    @property
    def live(self):
        return [query for query in self.queries if query.state != "cancelled"]

    @property
    def answers(self):
        return [query.answer for query in self.queries if query.answer]

    @property
    def time(self):
        return max((answer.time for answer in self.answers if answer.time is not None), default=None)

    @property
    def outcomes(self):
        return [answer.outcome for answer in self.answers if answer.outcome != "not-reached"]

    @property
    def closed(self):
        return any(outcome != "event-free" for outcome in self.outcomes)

    def eligible(self, today):
        states = [query.state for query in self.live]
        if self.closed or self.notice or "open" in states or states[-3:] == ["not-reached"] * 3:
            return False
        rest = 7 if states[-1:] == ["not-reached"] else 30
        return not states or max(self.live[-1].day, self.time or 0) + rest <= today


class Rules(RuleBasedStateMachine):
    @initialize(share=st.sampled_from([0, 0.5, 1]), seed=st.integers(0, 99))
    def init(self, share, seed):
        self.folder = tempfile.TemporaryDirectory()
        self.today, self.budget, self.spent_on_erased, self.added = 50, 10, 0, 0
        self.study = start(
            Path(self.folder.name), 4, dated=True, budget=10, validation_share=share, seed=seed
        )
        self.subjects = {f"s{i}": Subject() for i in range(4)}
        self.next(0, 3)

    def teardown(self):
        if hasattr(self, "folder"):
            self.folder.cleanup()

    def queries(self, *states):
        return [
            (id, query)
            for id, subject in self.subjects.items()
            for query in subject.live
            if not states or query.state in states
        ]

    @rule(wait=st.sampled_from([0, 7, 30]), n=st.integers(1, 4))
    def next(self, wait, n):
        self.today += wait
        eligible = {id for id, subject in self.subjects.items() if subject.eligible(self.today)}
        left = self.budget - len(self.queries()) - self.spent_on_erased
        worklist = self.study.next(n, as_of=day(self.today))
        assert set(worklist.ids) <= eligible
        assert len(set(worklist.ids)) == len(worklist) == min(n, len(eligible), left)
        for item in worklist.items:
            self.subjects[item.id].queries.append(Query(item.code, worklist.number, self.today))

    @precondition(lambda self: self.queries("open"))
    @rule(
        data=st.data(),
        outcome=st.sampled_from(
            ["event-free", "event-free", "not-reached", "not-reached", "lost", "do-not-contact", *ENDINGS]
        ),
        ago=st.sampled_from([0, 0, 5, 45, -1, 9999]),
    )
    def answer(self, data, outcome, ago):
        id, query = data.draw(st.sampled_from(self.queries("open")))
        time = self.today - ago if outcome in ("event-free", *ENDINGS) else None
        form = {
            "code": query.code,
            "outcome": outcome,
            "when": "" if time is None else day(time),
            "as_of": day(self.today),
        }
        if time is not None and not (self.subjects[id].time or 0) <= time <= self.today:
            with pytest.raises(RefusedError):
                self.study.answer(**form)
            return
        query.answer = Answer(self.study.answer(**form).recorded[0].answer, outcome, time)
        assert self.study.answer(**form).unchanged == 1

    @rule(data=st.data())
    def notify(self, data):
        id, subject = data.draw(st.sampled_from(list(self.subjects.items())))
        if not (subject.closed or subject.notice or any(query.state == "open" for query in subject.live)):
            receipt = self.study.answer(id=id, outcome="event", when=day(self.today), unasked=True)
            subject.notice = Answer(receipt.recorded[0].answer, "event", self.today)

    @rule(data=st.data())
    def undo(self, data):
        subject = data.draw(st.sampled_from(list(self.subjects.values())))
        if subject.notice:
            self.study.undo(subject.notice.number)
            subject.notice = None
        elif subject.answers:
            query = data.draw(st.sampled_from([query for query in subject.queries if query.answer]))
            self.study.undo(query.answer.number)
            query.answer, query.without_answer = None, "open" if query is subject.live[-1] else "not-reached"

    @precondition(lambda self: self.queries("open"))
    @rule(data=st.data())
    def cancel(self, data):
        number = data.draw(st.sampled_from(self.queries("open")))[1].worklist
        open_queries = [query for _, query in self.queries("open") if query.worklist == number]
        assert self.study.cancel(number) == len(open_queries)
        for query in open_queries:
            query.without_answer = "cancelled"

    @rule(data=st.data(), more=st.integers(0, 3))
    def replace_a_subject(self, data, more):
        self.added += 1
        self.budget += more
        self.study.update(budget=self.budget)
        self.study.add(cohort(1, id=[f"new{self.added}"]))
        self.subjects[f"new{self.added}"] = Subject()
        id = data.draw(st.sampled_from(list(self.subjects)))
        self.study.erase(id)
        self.spent_on_erased += sum(query.state != "open" for query in self.subjects.pop(id).live)

    @invariant()
    def agrees(self):
        exported, budget = rows(self.study), self.study.budget()
        assert list(exported.index) == list(self.subjects)
        assert budget.reserved == len(self.queries("open"))
        assert budget.spent + budget.reserved == len(self.queries()) + self.spent_on_erased <= self.budget
        for (id, row), subject in zip(exported.iterrows(), self.subjects.values(), strict=True):
            assert row["pending"] == any(query.state == "open" for query in subject.live)
            draws = subject.notice and [
                entry for entry in self.study.history(id) if entry.get("printed") is False
            ]
            results = {entry["result"] for entry in draws or ()}
            if "reached" in results:
                expected = subject.notice.time, 1, 1
            else:
                code = sum(1 + ENDINGS.index(outcome) for outcome in subject.outcomes if outcome in ENDINGS)
                expected = subject.time or 0, code, subject.closed or "dropped" in results
            assert (row["time"], row["event_code"], row["exhausted"]) == expected


TestRules = Rules.TestCase
TestRules.settings = settings(max_examples=10, stateful_step_count=30)
