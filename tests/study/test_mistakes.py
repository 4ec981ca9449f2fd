"""The slips of callers and managers, and what each must come to."""

import pandas as pd
import pytest

from survquery.errors import InputError
from survquery.study import RefusedError, Study
from tests.study.helpers import ask, cohort, day, fill, label, rows, start


def table(**columns):
    return pd.DataFrame(columns)


def test_answers_beside_other_subjects_contact_details_are_refused(tmp_path):
    study = start(tmp_path)
    frame = fill(study.next(4), "event-free", 10)
    frame["phone"] = frame["phone"].to_numpy()[[1, 0, 2, 3]]
    frame.loc[1, ["outcome", "time"]] = ""
    with pytest.raises(RefusedError, match="another on this list") as refused:
        study.record(frame)
    assert [problem.row for problem in refused.value.problems] == [2]
    assert rows(study)["answered"].sum() == 0


def test_a_number_that_was_typed_over_is_pointed_out_and_one_that_excel_changed_is_not(tmp_path):
    study = start(tmp_path, cohort(4, phone=[f"+31 6 1234 567{i}" for i in range(4)]))
    frame = fill(study.next(4), "event-free", 10)
    frame["phone"] = [frame["phone"][0].replace(" ", "")[1:], "3,16123E+10", "020 555 0199", ""]
    receipt = study.record(frame)
    assert len(receipt.recorded) == 4
    assert [note.split(" differs")[0] for note in receipt.notes] == ["Row 4: 'phone'"]


def test_without_codes_an_id_that_may_have_lost_its_zeros_reaches_nobody(tmp_path):
    study = start(tmp_path, cohort(2, id=["001017", "1017"]))
    study.next(2)
    with pytest.raises(RefusedError, match="or 001017 without its zeros"):
        study.record(table(id=["1017", "1017"], outcome=["event", ""], time=["5", ""]))
    study.record(table(id=["1017", "001017"], outcome=["event", ""], time=["5", ""]))
    assert (label(study, "1017"), label(study, "001017")) == ((5, 1, 1), (0, 0, 0))


def test_a_single_notice_whose_id_may_have_lost_its_zeros_says_so(tmp_path):
    study = start(tmp_path, cohort(2, id=["001017", "1017"]))
    receipt = study.record(table(id=["1017"], outcome="event", time=5), unasked=True)
    assert "zeros of 001017" in receipt.notes[0]


@pytest.mark.parametrize("first", ["event", "event-by"])
def test_an_edit_that_widens_an_event_is_refused_instead_of_ignored(tmp_path, first):
    study = start(tmp_path)
    code = ask(study, "s0")
    study.answer(code=code, outcome=first, when=10)
    with pytest.raises(RefusedError, match="survquery undo"):
        study.answer(code=code, outcome="event-by", when=20)
    study.undo(1)
    study.answer(code=code, outcome="event-by", when=20)
    assert label(study, "s0") == (20, 1, 1)


@pytest.mark.parametrize("unasked", [False, True])
@pytest.mark.parametrize("outcome", ["event", "event-by", "other-event"])
@pytest.mark.parametrize("later", [45, 400])
def test_a_month_that_is_still_running_is_the_same_answer_later(tmp_path, unasked, outcome, later):
    study = start(tmp_path, dated=True)
    frame = fill(study.next(1, as_of=day(35)), outcome, "February 2020")
    study.record(frame, unasked=unasked, as_of=day(40))
    again = study.record(frame, unasked=unasked, as_of=day(later))
    assert (again.recorded, again.unchanged) == ([], 1)


def test_an_old_file_says_that_it_restores_a_withdrawn_answer(tmp_path):
    study = start(tmp_path)
    frame = fill(study.next(2), "event", 10)
    assert study.record(frame).notes == []
    study.undo(2)
    assert study.record(frame).notes[0].startswith("Row 3: this restores")


@pytest.mark.parametrize(
    ("outcome", "when", "doubted"),
    [("event", 101, 1), ("lost", 100, 1), ("event", 99, 0), ("event-by", 101, 0)],
)
def test_what_looks_like_the_day_of_the_call_is_pointed_out(tmp_path, outcome, when, doubted):
    study = start(tmp_path, dated=True)
    receipt = study.record(fill(study.next(1, as_of=day(100)), outcome, day(when)))
    assert len(receipt.notes) == doubted


def test_a_notice_names_whom_the_callers_must_not_ring(tmp_path):
    study = start(tmp_path)
    ask(study, "s1")
    receipt = study.record(table(id=["s1", "s2"], outcome="event", time=5), unasked=True)
    assert [note.split(":")[0] for note in receipt.notes] == ["Tell the callers not to contact s1"]


def test_a_list_that_was_recorded_as_unasked_counts_when_recorded_again(tmp_path):
    study = start(tmp_path)
    frame = fill(study.next(2), "event-free", 10)
    assert "without --unasked" in study.record(frame, unasked=True).notes[0]
    study.record(frame)
    assert rows(study)["answered"].sum() == 2


def test_a_refusal_after_an_answer_leaves_the_query_reached(tmp_path):
    study = start(tmp_path)
    code = ask(study, "s0")
    study.answer(code=code, outcome="event-free", when=10)
    study.answer(code=code, outcome="do-not-contact")
    assert [entry["result"] for entry in study.history("s0") if entry["type"] == "query"] == ["reached"]
    assert label(study, "s0") == (10, 0, 1)


def test_a_complete_source_does_not_vouch_for_those_it_could_not_trace(tmp_path):
    study = start(tmp_path, 5)
    source = table(
        id=["s0", "s1", "s2", "s3"],
        outcome=["lost", "not-reached", "event", "event"],
        time=["30", "", "40", "150"],
    )
    receipt = study.record(source, complete_to=100)
    assert study.record(source, complete_to=100).recorded == []
    assert [label(study, f"s{i}") for i in range(5)] == [
        (30, 0, 1),
        (0, 0, 0),
        (40, 1, 1),
        (100, 0, 0),
        (100, 0, 0),
    ]
    assert receipt.implied == 1
    assert receipt.notes[0].startswith("Row 5: this lies after")


def test_a_worklist_is_no_complete_source(tmp_path):
    study = start(tmp_path)
    with pytest.raises(InputError, match="is a worklist"):
        study.record(fill(study.next(2), "event", 10), complete_to=100)
    assert rows(study)["answered"].sum() == 0


def test_queries_may_be_free(tmp_path):
    assert len(start(tmp_path, budget=0, cost=0).next(5)) == 5
    study = start(tmp_path, cohort(4, fee=[0, 5, 0, 5]), name="fees.db", budget=0, cost_column="fee")
    assert sorted(study.next(4).ids) == ["s0", "s2"]
    assert str(study.budget().left) == "0.0"


@pytest.mark.parametrize("seed", range(4))
def test_a_subject_whom_the_budget_cannot_pay_holds_up_nobody_outside_the_arm(tmp_path, seed):
    options = {"budget": 10, "cost_column": "fee", "validation_share": 0.5, "seed": seed}
    study = start(tmp_path, cohort(12, fee=[100, 1] * 6), **options)
    cheap = rows(study).iloc[1::2].query("arm == 'active'").index
    assert set(cheap) <= set(study.next(12).ids)


def test_subjects_who_are_not_included_are_named_but_not_stored(tmp_path):
    study = start(tmp_path, cohort(2, id=["kept", "gone-4711"]))
    ask(study, "gone-4711")
    assert "(gone-4711)" in study.next(1, include=["gone-4711"]).note
    study.erase("gone-4711")
    assert b"gone-4711" not in study.path.read_bytes()


def test_add_knows_a_subject_whose_id_has_lost_its_zeros(tmp_path):
    first = cohort(2, id=["007", "008"])
    study = start(tmp_path, first)
    with pytest.raises(InputError, match="as 007 with the same details"):
        study.add(first.assign(id=["7", "9"]))
    assert study.add(first.assign(id=["7", "9"], age=[1, 2])) == 2


def test_add_names_new_levels_and_entries_in_the_future(tmp_path, caplog):
    study = start(tmp_path, dated=True)
    with caplog.at_level("INFO", "survquery"):
        study.add(cohort(2, id=["a", "b"], site=["nort", "south"], entered=[day(1), day(9)]), as_of=day(5))
    assert "New in 'site': nort." in caplog.text
    assert "entry dates of b: they lie after today" in caplog.text


def test_follow_up_that_was_not_named_is_pointed_out():
    assert "If status holds" in Study.read_cohort(cohort(status=["dead", "alive"] * 6), id="id").describe()


def test_an_export_starts_a_study_without_its_bookkeeping(tmp_path):
    study = start(tmp_path, validation_share=0.3)
    study.record(fill(study.next(6), lambda id: ("event" if id < "s4" else "event-free", 10)))
    assert list(Study.read_cohort(study.export(), id="id").predictors.X) == ["age", "site"]
    study.record(fill(study.next(1), "other-event", 20))
    with pytest.raises(InputError, match="--other-event-value 2"):
        Study.read_cohort(study.export(), id="id")
    named = {"event": "event_code", "event_values": "1", "other_event_values": "2"}
    assert (
        Study.create(
            tmp_path / "next.db", study.export(), id="id", follow_up="checked-alike", **named
        ).status()["other_events"]
        == 1
    )


def test_a_half_filled_file_of_details_clears_none(tmp_path):
    study = start(tmp_path)
    assert study.update_subjects(table(id=["s0", "s1"], phone=["", "555-9"], age=["70", ""])) == 2
    assert study.subject("s0").contact == {"phone": "555-0000"}
    assert rows(study)["age"].tolist()[:2] == [70, cohort()["age"][1]]
    study.update_subject("s0", {"phone": ""})
    assert study.subject("s0").contact == {"phone": ""}


@pytest.mark.parametrize("limit", [{"end": day(-30)}, {"max_follow_up": 0}])
def test_follow_up_cannot_end_before_it_begins(tmp_path, limit):
    with pytest.raises(InputError, match="nobody could be followed"):
        start(tmp_path, dated=True, **limit)
    with pytest.raises(InputError, match="nobody could be followed"):
        start(tmp_path, dated=True).update(**limit)


def test_a_list_in_durations_shows_its_unit(tmp_path):
    study = start(tmp_path, cohort(2, time=[5, 5], event=[0, 0]), unit="months")
    assert study.next(1).frame()["last_known"].tolist() == ["event-free at 5 months"]


def test_undo_takes_no_id_for_a_number_and_says_whose_answer_went(tmp_path, run):
    study = start(tmp_path, cohort(2, id=["001", "002"]))
    study.answer(code=ask(study, "002"), outcome="event", when=7)
    assert "--id 001" in run("undo", "study.db", "001").stderr
    assert label(study, "002") == (7, 1, 1)
    assert "'event at 7', of subject 002" in run("undo", "study.db", "1").stderr


def test_refused_notices_are_to_be_recorded_with_the_same_options(tmp_path, run):
    start(tmp_path)
    (tmp_path / "deaths.csv").write_text("id,time\ns0,5\ns1,soon\n")
    result = run("record", "study.db", "deaths.csv", "--unasked", "--outcome", "event", "--partial")
    assert "record that file with --unasked --outcome event." in result.stderr


def test_a_list_still_comes_back_after_its_subjects_details_were_updated(tmp_path):
    study = start(tmp_path, 2)
    frame = fill(study.next(2), "event-free", 10)
    study.update_subjects(table(id=["s0", "s1"], phone=["555-0001", "555-0000"]))
    receipt = study.record(frame)
    assert (len(receipt.recorded), receipt.notes) == (2, [])


def test_a_refused_row_means_the_same_in_a_file_of_its_own(tmp_path, run):
    study = start(tmp_path)
    (tmp_path / "news.csv").write_text("id;outcome;time\ns0;event;7,5\ns1;evnt;3\nS2;event;1.200\n")
    run("record", "study.db", "news.csv", "--unasked", "--partial")
    refused = tmp_path / "news-refused.csv"
    refused.write_text(refused.read_text().replace("S2,", "s2,").replace(",evnt,", ",event,"))
    run("record", "study.db", refused, "--unasked")
    assert rows(study)["held_time"].tolist()[:3] == [7.5, 3, 1200]


def test_a_list_of_deaths_without_outcomes_is_told_the_option(tmp_path):
    with pytest.raises(InputError, match="--outcome event"):
        start(tmp_path).record(table(id=["s0"], time=[5]), unasked=True)
