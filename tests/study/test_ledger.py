"""When an answer counts: unasked news, starting follow-up and complete sources."""

import numpy as np
import pandas as pd
import pytest

from survquery.errors import InputError
from survquery.study import RefusedError
from tests.study.helpers import ask, cohort, day, fill, label, rows, start

both_arms = pytest.mark.parametrize("share", [0, 1], ids=["active", "validation"])


def notify(study, id="s0", outcome="event", when=3):
    return study.answer(id=id, outcome=outcome, when=when, unasked=True).recorded[0].answer


@both_arms
def test_a_notice_is_held_and_never_printed_and_counts_with_the_answers_of_its_list(tmp_path, share):
    study = start(tmp_path, 4, validation_share=share)
    notify(study)
    assert rows(study).loc["s0", ["event", "asked", "held_outcome", "held_time"]].tolist() == [
        0,
        0,
        "event",
        3,
    ]
    worklist = study.next(9)
    assert (sorted(worklist.ids), study.budget().reserved) == (["s1", "s2", "s3"], 3)
    assert label(study, "s0") == (0, 0, 0)
    assert not rows(study).loc["s0", "pending"]
    study.record(fill(worklist, "event-free", 9))
    assert rows(study).loc["s0", ["time", "event", "source", "held_outcome"]].tolist() == [
        3,
        1,
        "drawn-notice",
        "",
    ]
    snapshot = study.snapshot()
    assert (snapshot.labels_after(0).event.sum(), snapshot.labels_after(1).event.sum()) == (0, 1)


@both_arms
def test_a_notice_gets_no_more_attempts_than_the_living(tmp_path, share):
    study = start(tmp_path, 3, validation_share=share)
    notify(study)
    for _ in range(3):
        study.record(fill(study.next(9), "not-reached"))
    assert study.next(9).number is None
    assert (study.status()["given_up"], study.status()["events"]) == (3, 0)


def test_a_notice_is_lost_as_often_as_the_living_are(tmp_path):
    study = start(tmp_path, 3, validation_share=1)
    notify(study)
    study.record(fill(study.next(9), "lost"))
    assert study.next(9).number is None
    assert study.snapshot().lost.all()
    assert label(study, "s0") == (0, 0, 1)


def test_a_drawn_notice_follows_a_cancellation_and_an_undo(tmp_path):
    study = start(tmp_path, 2, validation_share=1)
    notify(study)
    study.cancel(study.next(9).number)
    assert study.snapshot().eligible.all()
    receipt = study.record(fill(study.next(9), "event-free", 9))
    assert label(study, "s0") == (3, 1, 1)
    study.undo(receipt.recorded[0].answer)
    assert label(study, "s0") == (0, 0, 0)


def test_a_withdrawn_notice_leaves_no_trace_in_the_draw(tmp_path):
    study = start(tmp_path, 2, validation_share=1)
    notice = notify(study)
    study.record(fill(study.next(9), "event", 9))
    study.undo(notice)
    assert study.next(9).ids == ["s0"]


def test_a_notice_takes_its_subject_off_an_open_list_but_a_real_answer_still_decides(tmp_path):
    study = start(tmp_path, 3, validation_share=1)
    worklist = study.next(3)
    notify(study, "s0"), notify(study, "s1")
    assert study.worklist(1).ids == ["s2"]
    study.record(fill(worklist, {"s0": ("", ""), "s1": ("event-free", 2), "s2": ("event-free", 9)}.get))
    assert (label(study, "s0"), label(study, "s1")) == ((3, 1, 1), (2, 0, 0))


def test_a_notice_with_nobody_left_to_call_counts_when_drawn(tmp_path):
    study = start(tmp_path, 2)
    notify(study, "s0"), notify(study, "s1")
    assert not study.next(5).items
    assert (study.status()["events"], study.budget().spent) == (2, 0)


@both_arms
def test_notices_change_nobody_elses_place_in_the_draw(tmp_path, share):
    plain, noticed = (start(tmp_path, 40, name=name, validation_share=share) for name in ("a.db", "b.db"))
    listed = plain.next(10).ids
    notify(noticed, listed[0]), notify(noticed, listed[1], "event-free")
    assert set(listed[1:]) < set(noticed.next(10).ids)


@pytest.mark.parametrize(("share", "counted"), [(0, (4, 1, 1)), (1, (0, 0, 0))])
def test_an_included_subject_of_the_arm_is_held_like_a_notice(tmp_path, share, counted):
    study = start(tmp_path, validation_share=share, min_gap=0)
    study.answer(code=ask(study, "s0"), outcome="event", when=4)
    assert label(study, "s0") == counted
    assert np.isinf(study.snapshot().standing.last_attempt[0]) == bool(share)
    study.record(fill(study.next(20), "event-free", 9))
    assert label(study, "s0") == (4, 1, 1)


@pytest.mark.parametrize(("share", "listed"), [(0, ["s0"]), (1, [])])
def test_an_unasked_sign_of_life_reopens_the_lost_outside_the_arm(tmp_path, share, listed):
    study = start(tmp_path, 2, validation_share=share)
    study.record(fill(study.next(2), "lost"))
    notify(study, "s0", "event-free"), notify(study, "s1", "event")
    assert study.next(2).ids == listed
    assert study.status()["events"] == 0


def stale_cohort():
    return cohort(4, died=["2020-03-01", "", "", ""], seen=["", "2020-09-01", "2020-02-01", ""])


def test_starting_follow_up_is_held_by_default_and_sets_neither_labels_nor_order(tmp_path):
    study = start(
        tmp_path, stale_cohort(), dated=True, event_date="died", last_contact="seen", validation_share=1
    )
    snapshot = study.snapshot("2020-09-02")
    assert not snapshot.labels.answered.any()
    assert np.isinf(snapshot.standing.last_attempt).all()
    assert snapshot.eligible.all()
    assert {item.id: item.last_known for item in study.next(9).items} == {
        "s1": "event-free on 2020-09-01",
        "s2": "event-free on 2020-02-01",
        "s3": "entered on 2020-01-01",
    }


@pytest.mark.parametrize("later", [False, True])
def test_starting_follow_up_that_was_checked_alike_counts_and_sets_the_order(tmp_path, later):
    options = {"event_date": "died", "last_contact": "seen", "validation_share": 1}
    study = start(
        tmp_path, stale_cohort(), dated=True, follow_up="held" if later else "checked-alike", **options
    )
    if later:
        study.update(follow_up="checked-alike")
    assert rows(study)[["time", "event", "answered"]].values.tolist() == [
        [60, 1, 1],
        [244, 0, 1],
        [31, 0, 1],
        [0, 0, 0],
    ]
    assert [study.next(1).ids for _ in range(4)] == [["s3"], ["s2"], ["s1"], []]


def test_deaths_alone_cannot_be_declared_checked_alike(tmp_path):
    study = start(tmp_path, stale_cohort(), dated=True, event_date="died")
    with pytest.raises(InputError, match="only for subjects with an event"):
        study.update(follow_up="checked-alike")


def test_a_complete_source_counts_at_once_and_so_does_its_silence(tmp_path):
    entered = ["2020-01-01"] * 5 + ["2020-09-01"]
    study = start(tmp_path, cohort(6, entered=entered), dated=True, validation_share=0.5)
    notify(study, "s2", when=day(20))
    study.answer(id="s3", outcome="do-not-contact", unasked=True)
    ask(study, "s0")
    deaths = pd.DataFrame({"id": ["s0", "s1"], "date": [day(50), day(150)]})
    receipt = study.record(deaths, outcome="event", complete_to=day(100))
    assert rows(study)[["time", "event"]].values.tolist() == [
        [50, 1],
        [100, 0],
        [20, 1],
        [100, 0],
        [100, 0],
        [0, 0],
    ]
    assert (receipt.implied, rows(study).loc["s1", "held_time"], study.status()["pending"]) == (3, 150, 0)
    history = study.history()
    study.record(deaths, outcome="event", complete_to=day(100))
    assert study.history() == history
    study.undo(action=history[-1]["action"])
    assert study.status()["answered"] == 0


def test_a_complete_source_is_all_or_nothing(tmp_path):
    study, deaths = start(tmp_path), pd.DataFrame({"id": ["s0", "x"], "outcome": "event", "time": 3})
    with pytest.raises(RefusedError, match="no subject 'x'"):
        study.record(deaths, complete_to=10)
    with pytest.raises(InputError, match="in part"):
        study.record(deaths, complete_to=10, partial=True)
    with pytest.raises(InputError, match="has no dates"):
        study.record(deaths, complete_to="2020-01-01")


def test_the_arms_event_rate_is_unbiased_by_notices_and_failed_calls(tmp_path):
    rng = np.random.default_rng(0)
    table = cohort(6000)
    dead = dict(zip(table["id"], np.arange(6000) % 5 < 2, strict=True))
    study = start(tmp_path, table, validation_share=1)
    notices = [id for id in dead if dead[id] and rng.random() < 0.7]
    study.record(pd.DataFrame({"id": notices, "time": 1}), outcome="event", unasked=True)

    def call(id):
        failure = rng.choice(["", "not-reached", "lost"], p=[0.6, 0.3, 0.1])
        return (failure, "") if failure else ("event", 1) if dead[id] else ("event-free", 2)

    study.record(fill(study.next(2500), call))
    labels = study.snapshot().labels
    # Counting each drawn notice would give 0.49, and leaving the notices out 0.17.
    assert labels.event[labels.answered].mean() == pytest.approx(0.4, abs=0.025)
