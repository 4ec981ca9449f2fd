import numpy as np
import pandas as pd
import pytest

from survquery.errors import InputError
from survquery.study import Study
from tests.study.helpers import cohort, rows, start


def test_predictors_come_back_as_they_were_and_other_columns_never_reach_the_model(tmp_path):
    table = cohort(
        30, age=[np.nan, *np.linspace(20, 80, 29) ** 1.1], site=[None, *["a", "b"] * 14, "c"], time=4
    )
    X = start(tmp_path, table, dated=True).snapshot().X
    assert list(X) == ["age", "site"]
    np.testing.assert_array_equal(X["age"], table["age"])
    assert X["site"].astype(object).fillna("").tolist() == table["site"].fillna("").tolist()


def test_columns_named_time_and_event_are_follow_up(tmp_path):
    table = cohort(4, time=[3, 5, 7, None], event=[1, 0, 0, None], exhausted=[1, 1, 0, 0])
    study = start(tmp_path, table, follow_up="checked-alike")
    assert rows(study)["outcome"].tolist() == ["event", "lost", "event-free", ""]
    assert sorted(study.next(4).ids) == ["s2", "s3"]


def test_a_cohort_may_hold_intervals_and_other_events(tmp_path):
    table = cohort(
        4, years=[3, 5, 7, 9], status=["relapse", "Relapse", "died", "well"], after=[1, None, None, None]
    )
    options = {"time": "years", "event": "status", "event_values": "relapse", "other_event_values": "died"}
    study = start(tmp_path, table, earliest="after", follow_up="checked-alike", **options)
    assert rows(study)["outcome"].tolist() == ["event-by", "event", "other-event", "event-free"]
    assert rows(study).loc["s0", ["earliest", "time"]].tolist() == [1, 3]


def test_dates_of_follow_up(tmp_path):
    table = cohort(
        4,
        relapse=["2020-02", "2020-03-01", "", ""],
        died=["", "2020-06-01", "2020-06-01", ""],
        seen=["2020-12-01", "", "", "2020-01-31"],
    )
    options = {"event_date": "relapse", "other_event_date": "died", "last_contact": "seen"}
    found = rows(start(tmp_path, table, dated=True, follow_up="checked-alike", **options))
    assert found[["time", "event_code"]].values.tolist() == [[59, 1], [60, 1], [152, 2], [30, 0]]
    assert found["earliest"].fillna(-1).tolist() == [30, -1, -1, -1]


def test_a_registrys_last_contact_is_the_day_of_death(tmp_path):
    table = cohort(2, vital=[0, 1], seen=["2020-01-11", "2020-01-21"])
    options = {"event": "vital", "event_values": 0, "last_contact": "seen", "follow_up": "checked-alike"}
    assert rows(start(tmp_path, table, dated=True, **options))[["time", "event"]].values.tolist() == [
        [10, 1],
        [20, 0],
    ]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"id": ["a", "a"]}, {}, "'a' is on several rows"),
        ({"entered": ["2020-01-01", ""]}, {"dated": True}, "row 3"),
        ({"entered": ["03/04/2020", "05/06/2020"]}, {"dated": True}, "date-order"),
        ({"time": [1, 2], "event": [1, 2]}, {}, "--event-value"),
        ({"time": [None, 2], "event": [1, 0]}, {}, "row 2: there is an event"),
        ({"time": [1, 2], "event": [1, None]}, {}, "row 3: there is a time"),
        ({"time": [1, 99999], "event": [1, 0]}, {"dated": True}, "after today"),
        ({"died": ["2019-01-01", ""]}, {"dated": True, "event_date": "died"}, "before the subject's entry"),
        ({"died": ["2020-05-01", ""]}, {"event_date": "died"}, "--entry"),
        (
            {"died": ["2020-05-01", ""]},
            {"dated": True, "event_date": "died", "follow_up": "checked-alike"},
            "not checked",
        ),
        ({}, {"end": "2024-01-01"}, "--entry"),
        ({}, {"budget": -1}, "--budget"),
        ({}, {"validation_share": 20}, "between 0 and 1"),
        ({}, {"strategy": "randon"}, "Did you mean 'random'"),
        ({}, {"predictors": ["phone"]}, "contact column"),
    ],
)
def test_a_cohort_that_cannot_be_used_leaves_no_file(tmp_path, columns, options, message):
    with pytest.raises(InputError, match=message):
        start(tmp_path, cohort(2, **columns), **options)
    assert not list(tmp_path.iterdir())


def test_added_subjects_get_their_share_of_the_arm_and_may_bring_new_levels(tmp_path):
    study = start(tmp_path, cohort(10, time=2, event=0), validation_share=0.2)
    more = cohort(20, id=[f"t{i}" for i in range(20)], site=["NORTH", "east"] * 10)
    assert study.add(more, dry_run=True) == 20
    assert study.status()["subjects"] == 10
    study.add(more)
    snapshot = study.snapshot()
    assert (snapshot.arm[:10].sum(), snapshot.arm[10:].sum()) == (2, 4)
    assert snapshot.X["site"][10:12].tolist() == ["north", "east"]
    with pytest.raises(InputError, match="row 3: subject s1 is already in the study"):
        study.add(cohort(2, id=["new", "s1"]))
    assert study.status()["subjects"] == 30


def test_added_follow_up_is_held_unless_the_user_says_otherwise(tmp_path):
    study = start(tmp_path, cohort(4, time=2, event=0), follow_up="checked-alike")
    study.add(cohort(1, id=["a"], time=3, event=1))
    study.add(cohort(1, id=["b"], time=3, event=1), follow_up="checked-alike")
    assert rows(study)["event"][["a", "b"]].tolist() == [0, 1]


def test_columns_may_have_the_names_that_lists_and_exports_use(tmp_path):
    table = pd.DataFrame({"query": ["a", "b"], "note": ["x", "y"], "arm": ["drug", "placebo"]})
    study = Study.create(
        tmp_path / "s.db", table, id="query", contact="note", predictors="arm", validation_share=0
    )
    frame = study.next(2).frame()
    assert list(frame)[:3] == ["query", "id", "contact_note"]
    study.record(frame.assign(outcome="event", time="1"))
    assert study.export()[["id", "arm", "arm_predictor"]].values.tolist()[0] == ["a", "active", "drug"]
