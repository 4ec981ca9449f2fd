import sqlite3

import numpy as np
import pandas as pd
import pytest

from survquery.errors import InputError
from survquery.study import RefusedError, StaleError
from tests.study.helpers import ask, cohort, day, fill, label, rows, start


@pytest.mark.parametrize(
    ("typed", "time", "earliest", "code", "exhausted"),
    [
        ({"outcome": "event", "when": "2020-03-01"}, 60, np.nan, 1, 1),
        ({"outcome": " Event Free", "when": "1 March 2020"}, 60, np.nan, 0, 0),
        ({"outcome": "other_event", "when": "2020-03-01"}, 60, np.nan, 2, 1),
        ({"outcome": "event-by", "when": "2020-03-01"}, 60, 10, 1, 1),
        ({"outcome": "event-by", "when": "2020-03-01", "earliest": "2020-02-01"}, 60, 31, 1, 1),
        ({"outcome": "event", "when": "2020-03"}, 90, 59, 1, 1),
        ({"outcome": "event", "when": "2020"}, 100, 10, 1, 1),
        ({"outcome": "other-event", "when": "March 2020"}, 90, 59, 2, 1),
        ({"outcome": "lost"}, 10, np.nan, 0, 1),
        ({"outcome": "lost", "when": "2020-03-01"}, 60, np.nan, 0, 1),
        ({"outcome": "do-not-contact"}, 10, np.nan, 0, 1),
        ({"outcome": "not-reached", "when": "2020-03-01"}, 10, np.nan, 0, 0),
    ],
)
def test_each_kind_of_answer_after_ten_days_event_free(tmp_path, typed, time, earliest, code, exhausted):
    study = start(tmp_path, dated=True)
    study.answer(code=ask(study, "s0", as_of=day(10)), outcome="event-free", when=day(10))
    study.answer(code=ask(study, "s0", as_of=day(100)), as_of=day(100), **typed)
    found = rows(study).loc["s0", ["time", "earliest", "event_code", "exhausted", "event"]].tolist()
    assert found == pytest.approx([time, earliest, code, exhausted, int(code == 1)], nan_ok=True)
    assert study.status()["lost"] == (typed["outcome"] == "lost")


@pytest.mark.parametrize(
    ("typed", "field", "message"),
    [
        ({"outcome": "evnt", "when": "2020-03-01"}, "outcome", "Did you mean 'event'"),
        ({"outcome": "", "when": "2020-03-01"}, "outcome", "blank"),
        ({"outcome": ""}, "outcome", "blank"),
        ({"outcome": "event"}, "when", "needs a date"),
        ({"outcome": "event", "when": "soon"}, "when", "soon"),
        ({"outcome": "event", "when": "03/04/2020"}, "when", "date-order"),
        ({"outcome": "event", "when": "2019-12-31"}, "when", "before subject s0 entered"),
        ({"outcome": "event", "when": "2020-04-11"}, "when", "in the future"),
        ({"outcome": "event", "when": "2020-01-05"}, "when", r"event-free on 2020-01-11.*undo .*study.db 1`"),
        ({"outcome": "event-free", "when": "2020-01-05"}, "when", "event-free on 2020-01-11"),
        ({"outcome": "event-by", "when": "2020-01-11"}, "when", "undo"),
        ({"outcome": "event-free", "when": "2020-03"}, "when", "Give the day"),
        (
            {"outcome": "event-by", "when": "2020-02-01", "earliest": "2020-03-01"},
            "earliest",
            "can't lie after",
        ),
        ({"outcome": "event-free", "when": "2020-03-01", "earliest": "2020-02-01"}, "earliest", "bounds"),
        ({"outcome": "not-reached", "call_back": "later"}, "call_back", "later"),
    ],
)
def test_an_impossible_answer_is_refused_beside_its_field(tmp_path, typed, field, message):
    study = start(tmp_path, dated=True)
    study.answer(code=ask(study, "s0", as_of=day(10)), outcome="event-free", when=day(10))
    code, before = ask(study, "s0", as_of=day(100)), study.history()
    with pytest.raises(RefusedError, match=message) as refusal:
        study.answer(code=code, as_of=day(100), **typed)
    assert [problem.field for problem in refusal.value.problems] == [field]
    assert study.history() == before


def test_a_later_exact_answer_narrows_an_interval_and_one_outside_it_is_refused(tmp_path):
    study = start(tmp_path)
    code = ask(study, "s0")
    study.answer(code=code, outcome="event-by", when=50, earliest=20)
    for outcome, when in (("event", 51), ("event", 19), ("event-free", 50), ("other-event", 30)):
        with pytest.raises(RefusedError, match="event after 20 and by 50"):
            study.answer(id="s0", outcome=outcome, when=when, unasked=True)
    study.answer(code=code, outcome="event-by", when=40)
    assert rows(study).loc["s0", ["earliest", "time"]].tolist() == [20, 40]
    study.answer(id="s0", outcome="event", when=33, unasked=True)
    assert rows(study).loc["s0", ["time", "outcome"]].tolist() == [33, "event"]


def test_a_half_filled_resorted_list_with_extra_columns_is_recorded_once(tmp_path):
    study = start(tmp_path)
    filled = fill(study.next(6), "event-free", 9).assign(mine="x").sort_values("id")
    filled.iloc[3:, filled.columns.get_indexer(["outcome", "time"])] = ""
    data = filled[filled.columns[::-1]].to_csv(sep=";", index=False).upper().encode("utf-16")
    first, history = study.record(data), study.history()
    second = study.record(data)
    assert (len(first.recorded), first.blank, len(second.recorded), second.unchanged) == (3, 3, 0, 3)
    assert study.history() == history
    assert rows(study)["pending"].sum() == 3


def test_blanks_that_r_has_saved_as_na_stay_blank(tmp_path):
    study = start(tmp_path)
    filled = fill(study.next(2), "").replace("", "NA")
    filled.loc[0, ["outcome", "time"]] = "event", "4"
    receipt = study.record(filled.to_csv().encode())
    assert ([answer.text for answer in receipt.recorded], receipt.blank) == (["event at 4"], 1)


def test_a_study_with_dates_also_takes_days_since_entry(tmp_path):
    study = start(tmp_path, dated=True)
    receipt = study.record(study.next(1).frame().assign(outcome="event", time="31"))
    assert receipt.recorded[0].text == "event on 2020-02-01"


def test_the_code_decides_when_a_spreadsheet_has_eaten_the_zeros(tmp_path):
    study = start(tmp_path, cohort(3, id=["001017", "1017", "12345678901234567"]))
    answers = {"001017": ("event", 3), "1017": ("event-free", 8), "12345678901234567": ("event-free", 1)}
    filled = fill(study.next(3), answers.get)
    study.record(filled.replace({"id": {"001017": "1017", "12345678901234567": "1.23457E+16"}}))
    assert (label(study, "001017"), label(study, "1017")) == ((3, 1, 1), (8, 0, 0))


@pytest.mark.parametrize("ids", [["s0", "s1"], ["0017", "0018"]])
def test_rows_whose_columns_were_sorted_apart_are_refused(tmp_path, ids):
    study = start(tmp_path, cohort(2, id=ids))
    filled = fill(study.next(2), "event", 3)
    with pytest.raises(RefusedError, match="was issued for subject"):
        study.record(filled.assign(id=[id.lstrip("0") for id in filled["id"][::-1]]))


def test_a_list_of_another_study_is_refused(tmp_path):
    study, other = start(tmp_path), start(tmp_path, name="other.db")
    study.next(3)
    with pytest.raises(RefusedError, match="not a query code of this study"):
        study.record(fill(other.next(3), "event", 3))


def test_without_codes_ids_find_open_queries_only(tmp_path):
    study = start(tmp_path)
    ask(study, "s0")
    table = pd.DataFrame({"id": ["s0", "s1"], "outcome": "event-free", "time": 4})
    receipt = study.record(table, partial=True)
    assert [answer.id for answer in receipt.recorded] == ["s0"]
    assert "--unasked" in receipt.problems[0].message
    ask(study, "s0")
    assert study.record(table[:1]).unchanged == 1


def test_all_problems_are_listed_and_nothing_is_recorded_unless_partial(tmp_path):
    study = start(tmp_path, 40)
    filled = fill(study.next(30), "event", -1)
    filled.loc[0, "time"] = "5"
    with pytest.raises(RefusedError) as refusal:
        study.record(filled)
    assert [problem.row for problem in refusal.value.problems] == list(range(3, 32))
    preview = study.record(filled, dry_run=True)
    assert (len(preview.recorded), len(preview.problems), study.status()["events"]) == (1, 29, 0)
    assert len(study.record(filled, partial=True).refused) == 29
    assert study.status()["events"] == 1


def test_one_query_takes_one_answer(tmp_path):
    study = start(tmp_path)
    filled = fill(study.next(1), "event-free", 5)
    with pytest.raises(RefusedError, match="different answers in rows 2 and 3"):
        study.record(pd.concat([filled, filled.assign(time="6")]))
    assert len(study.record(pd.concat([filled, filled])).recorded) == 1
    with pytest.raises(RefusedError, match=r"already has the answer 'event-free at 5'.*--unasked"):
        study.record(filled.assign(outcome="event", time="9"))


def test_rows_of_one_file_that_contradict_each_other_are_refused(tmp_path):
    table = pd.DataFrame({"id": "s0", "outcome": ["event-free", "event"], "time": [9, 4]})
    with pytest.raises(RefusedError, match=r"row 3: .*another row of this file"):
        start(tmp_path).record(table, unasked=True)


@pytest.mark.parametrize("first", ["lost", "not-reached"])
def test_a_later_answer_to_the_same_query_reopens_a_subject_at_no_cost(tmp_path, first):
    study = start(tmp_path, validation_share=1)
    worklist = study.next(1)
    study.record(fill(worklist, first))
    study.record(fill(worklist, "event-free", 5))
    study.record(fill(worklist, first))
    assert label(study, worklist.ids[0]) == (5, 0, 0)
    assert study.budget().spent == 1


def test_a_note_is_never_lost(tmp_path):
    study = start(tmp_path)
    worklist = study.next(1)
    study.record(fill(worklist, "").assign(note="voicemail"))
    assert study.status()["pending"] == 1
    for note in ("voicemail", "voicemail", "moved house", "moved house"):
        study.record(fill(worklist, "event-free", 5).assign(note=note))
    answers = study.subject(worklist.ids[0]).answers
    assert [(answer.outcome, answer.note) for answer in answers] == [
        ("note", "voicemail"),
        ("event-free", "voicemail"),
        ("note", "moved house"),
    ]


def test_an_answer_to_a_cancelled_list_is_kept_and_charged(tmp_path):
    study = start(tmp_path, 1, budget=1, predictors=["age"])
    first = study.next(1)
    study.cancel(first.number)
    study.next(1)
    study.record(fill(first, "event", 5))
    assert label(study, "s0") == (5, 1, 1)
    assert study.budget()[:3] == (1, 1, 0)


def test_a_late_answer_that_passes_the_budget_says_so(tmp_path):
    study = start(tmp_path, budget=1)
    first = study.next(1)
    study.cancel(first.number)
    study.next(1)
    assert "1 over its budget" in study.record(fill(first, "not-reached")).notes[0]


def test_a_stale_form_is_refused_and_a_double_click_records_once(tmp_path):
    study = start(tmp_path)
    (item,) = study.next(1).items
    form = {"code": item.code, "version": item.version, "outcome": "not-reached"}
    assert len(study.answer(**form, by="ann").recorded) == 1
    assert study.answer(**form, by="ann").unchanged == 1
    with pytest.raises(StaleError, match="changed by ann"):
        study.answer(**form | {"outcome": "event", "when": "4"}, by="bo")
    with pytest.raises(StaleError):
        study.update_subject(item.id, {"phone": "1"}, version=item.version)
    with pytest.raises(StaleError):
        study.undo(1, version=item.version)
    subject = study.subject(item.id)
    assert ([(answer.by, answer.withdrawn) for answer in subject.answers], subject.changes) == (
        [("ann", False)],
        [],
    )


def test_a_file_without_codes_or_ids_is_refused(tmp_path):
    with pytest.raises(InputError, match="neither the column 'query' nor 'id'"):
        start(tmp_path).record(b"outcome,time\nevent,4\n")


def test_the_work_for_one_answer_does_not_grow_with_the_cohort(tmp_path, monkeypatch):
    steps, connect = [], sqlite3.connect

    def counting(*args, **options):
        db = connect(*args, **options)
        db.set_progress_handler(lambda: steps.append(1), 10)
        return db

    monkeypatch.setattr(sqlite3, "connect", counting)
    work = []
    for n in (50, 5000):
        study = start(tmp_path, cohort(n, time=1, event=0), name=f"{n}.db")
        first, second = study.next(2).items
        steps.clear()
        study.answer(code=first.code, outcome="event", when=4, version=first.version)
        study.undo(study.answer(id=second.id, outcome="event", when=4, unasked=True).recorded[0].answer)
        study.update_subject(first.id, {"phone": "1"})
        assert (len(study.worklist(1)), len(study.worklists(True)), study.budget().spent) == (2, 1, 1)
        assert study.subject(first.id).last_known == "event at 4"
        work.append(len(steps))
    assert work[1] < 1.2 * work[0]
