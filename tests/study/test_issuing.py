import io
import threading

import numpy as np
import openpyxl
import pytest

from survquery.errors import InputError
from survquery.learner import ActiveLearner
from survquery.strategies import STRATEGIES
from tests.study.helpers import ask, cohort, day, fill, rows, start


def test_identical_candidates_give_distinct_subjects_with_ties_broken_by_the_seed(tmp_path):
    table = cohort(8, age=50)
    lists = [
        start(tmp_path, table, name=f"{i}.db", seed=seed, predictors=["age"], strategy="default").next(5).ids
        for i, seed in enumerate([1, 1, 2])
    ]
    assert len(set(lists[0])) == 5
    assert lists[0] == lists[1] != lists[2]


def test_the_highest_score_is_listed_by_its_id_and_only_it_is_updated(tmp_path, monkeypatch):
    monkeypatch.setitem(STRATEGIES, "last-row", lambda pool: pool.rows.astype(float))
    table = cohort(3, id=["30", "10", "20"], time=[5, None, None], event=[1, None, None])
    study = start(tmp_path, table, strategy="last-row", follow_up="held", predictors=["age"])
    worklist = study.next(1)
    assert worklist.ids == ["20"]
    study.record(fill(worklist, "event-free", 7))
    assert rows(study)["time"].to_dict() == {"30": 0, "10": 0, "20": 7}


def test_three_eligible_subjects_give_three_then_an_empty_list_with_the_reason(tmp_path):
    study = start(tmp_path, 3, budget=100)
    first, second = study.next(5), study.next(5)
    assert (len(first), len(second), second.number) == (3, 0, None)
    assert "3 on an open worklist" in second.note
    assert study.budget()[:4] == (100, 0, 3, 97)


def test_open_lists_count_against_the_budget_until_they_are_cancelled(tmp_path):
    study = start(tmp_path, budget=5)
    first = study.next(4)
    study.record(fill(first, "not-reached")[:1])
    short = study.next(4)
    assert len(short) == 1
    assert "budget" in short.note
    assert study.cancel(first.number) == 3
    assert study.budget()[:4] == (5, 1, 1, 3)
    assert not study.worklist(first.number, open_only=True).items


def test_a_budget_in_money(tmp_path):
    assert len(start(tmp_path, budget=0.3, cost=0.1).next(9)) == 3
    table = cohort(fee=np.arange(12) % 3 + 10)
    study = start(tmp_path, table, name="fees.db", budget=50, cost_column="fee")
    spent = table.set_index("id")["fee"][study.next(9).ids].sum()
    assert 38 < spent <= 50
    assert study.budget().reserved == spent
    assert "fee" not in study.snapshot().X


def test_a_subject_rests_after_an_answer(tmp_path):
    study = start(tmp_path, 1, dated=True, predictors=["age"])
    study.record(fill(study.next(1, as_of=day(100)), "event-free", day(100)))
    assert "too recently" in study.next(1, as_of=day(129)).note
    assert study.next(1, as_of=day(130)).ids == ["s0"]


def test_without_dates_a_subject_sits_out_one_list_unless_nobody_else_is_left(tmp_path):
    study = start(tmp_path, 4)
    first = study.next(2)
    study.record(fill(first, "event-free", 5))
    second = study.next(4)
    assert set(second.ids) == {"s0", "s1", "s2", "s3"} - set(first.ids)
    study.record(fill(second, "event-free", 5))
    assert set(study.next(4).ids) == set(first.ids)
    assert set(study.next(4).ids) == set(second.ids)


def test_a_subject_who_is_not_reached_is_retried_later_and_not_for_ever(tmp_path):
    study = start(tmp_path, 1, dated=True, predictors=["age"])
    tried = []
    for today in (100, 106, 107, 114, 121, 500):
        worklist = study.next(1, as_of=day(today))
        study.record(fill(worklist, "not-reached"))
        tried += [today] * len(worklist)
    assert tried == [100, 107, 114]
    assert (study.budget().spent, study.status()["given_up"], study.status()["answered"]) == (3, 1, 0)


def test_a_call_back_is_listed_when_it_is_due_with_its_note(tmp_path):
    study = start(tmp_path, 30, dated=True)
    code = ask(study, "s7", as_of=day(100))
    study.answer(code=code, outcome="not-reached", note="on holiday", call_back=day(140), as_of=day(100))
    early = study.next(30, as_of=day(139))
    assert "s7" not in early.ids
    study.cancel(early.number)
    (row,) = study.next(1, as_of=day(140)).frame().to_dict("records")
    assert (row["id"], row["earlier_notes"]) == (
        "s7",
        "2020-04-10: not-reached, call back on 2020-05-20, on holiday",
    )


@pytest.mark.parametrize("limit", [{"end": day(200)}, {"max_follow_up": 200}])
def test_the_end_of_follow_up_closes_subjects_and_censors_later_events(tmp_path, limit):
    study = start(tmp_path, 3, dated=True, **limit)
    answers = {"s0": ("event", day(250)), "s1": ("event-free", day(300)), "s2": ("event-free", day(150))}
    study.record(fill(study.next(3, as_of=day(300)), answers.get))
    assert rows(study)[["time", "event", "exhausted"]].values.tolist() == [
        [200, 0, 1],
        [200, 0, 1],
        [150, 0, 0],
    ]
    assert study.next(3, as_of=day(400)).ids == ["s2"]


def test_survivors_are_not_cut_short_while_an_interval_spans_the_end(tmp_path):
    study = start(tmp_path, 2, max_follow_up=200)
    study.record(fill(study.next(2), {"s0": ("event-by", 300), "s1": ("event-free", 300)}.get))
    assert rows(study)[["time", "event", "exhausted"]].values.tolist() == [[300, 1, 1], [300, 0, 1]]


def test_nobody_is_listed_before_entry(tmp_path):
    study = start(tmp_path, cohort(2, entered=["2020-01-01", "2020-06-01"]), dated=True)
    assert study.next(2, as_of="2020-05-01").ids == ["s0"]


def test_included_subjects_come_on_top_but_never_one_who_refused(tmp_path):
    study = start(tmp_path, budget=6)
    study.answer(code=ask(study, "s0"), outcome="do-not-contact")
    worklist = study.next(2, include=["s0", "s5"])
    assert len(worklist) == 3
    assert "s5" in worklist.ids
    assert "s0" not in worklist.ids
    with pytest.raises(InputError, match="cost more than the 2 left"):
        study.next(0, include=sorted({f"s{i}" for i in range(1, 12)} - set(worklist.ids)))
    with pytest.raises(InputError, match="no subject 'nobody'"):
        study.next(1, include=["nobody"])


def test_a_list_does_not_show_who_is_in_the_arm(tmp_path):
    study = start(tmp_path, 200, validation_share=0.5)
    worklist = study.next(100, split=["ann", "bo"])
    in_arm = (rows(study)["arm"][worklist.ids] == "validation").to_numpy()
    assert in_arm.sum() == 50
    assert 15 < in_arm[:50].sum() < 35
    assert 15 < in_arm[[item.caller == "ann" for item in worklist.items]].sum() < 35
    assert len(worklist.frame().drop(columns=["query", "id", "phone"]).drop_duplicates()) == 1
    assert "validation" not in repr([worklist.items, [study.subject(id) for id in worklist.ids[:9]]])


def test_a_workbook_has_a_drop_down_and_keeps_text_as_text(tmp_path):
    study = start(tmp_path, cohort(2, id=["001017", "1017"], phone=["=1+1", "+32 16"]))
    sheet = openpyxl.load_workbook(io.BytesIO(study.next(2).to_bytes())).worksheets[0]
    cells = [cell for row in sheet["B2:C3"] for cell in row]
    assert {cell.value for cell in cells} == {"001017", "1017", "=1+1", "+32 16"}
    assert {cell.data_type for cell in cells} == {"s"}
    assert "event-by" in sheet.data_validations.dataValidation[0].formula1


def test_a_study_picks_as_the_learner_does_from_the_active_arm_alone(tmp_path):
    table = cohort(150)
    death = dict(
        zip(table["id"], np.random.default_rng(0).exponential(np.exp(12 - table["age"] / 10)), strict=True)
    )
    study = start(tmp_path, table, dated=True, strategy="default", validation_share=0.2, seed=7)
    snapshot = study.snapshot()
    learner = ActiveLearner(snapshot.X, random_state=7)
    position = {id: row for row, id in enumerate(snapshot.ids)}
    for today in (300, 400, 500):
        eligible = study.snapshot(day(today)).eligible & ~snapshot.arm
        worklist = study.next(30, as_of=day(today))
        picked = [position[id] for id in worklist.ids if not snapshot.arm[position[id]]]
        assert set(picked) == set(learner.pick(24, eligible=eligible, until=today).rows)

        def oracle(id, today=today):
            return ("event", day(death[id])) if death[id] < today else ("event-free", day(today))

        study.record(fill(worklist, oracle))
        time = np.array([min(int(death[id]), today) for id in snapshot.ids[picked]])
        learner.tell(picked, time, time < today, time < today)
    assert "random" not in worklist.note


def test_answers_are_saved_during_the_fit_and_the_list_takes_them_into_account(tmp_path, monkeypatch):
    fitting, saved = threading.Event(), threading.Event()

    def slow(pool):
        fitting.set()
        assert saved.wait(120)
        return -pool.rows.astype(float)

    monkeypatch.setitem(STRATEGIES, "slow", slow)
    study, lists = start(tmp_path, strategy="slow", budget=3), []
    drawing = threading.Thread(target=lambda: lists.append(study.next(3)))
    drawing.start()
    assert fitting.wait(120)
    study.answer(id="s0", outcome="do-not-contact", unasked=True)
    ask(study, "s1")
    saved.set()
    drawing.join()
    assert set(lists[0].ids) == {"s2", "s3"}
