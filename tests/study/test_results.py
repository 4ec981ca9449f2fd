import io

import numpy as np
import pandas as pd
import pytest
from sksurv.util import Surv

from survquery import tables
from survquery.errors import InputError
from tests.study.helpers import ask, cohort, rows, start


def followed(n=300):
    table = cohort(n)
    time = np.random.default_rng(0).exponential(np.exp(10 - table["age"] / 10)).round() + 1
    return table.assign(time=np.minimum(time, 60), event=(time < 60).astype(int))


def test_an_export_has_every_subject_and_marks_the_listed_one_as_pending(tmp_path):
    study = start(tmp_path)
    (listed,) = study.next(1).ids
    assert rows(study)["pending"].to_dict() == {f"s{i}": int(f"s{i}" == listed) for i in range(12)}


def test_scikit_survival_reads_an_export_as_it_is(tmp_path):
    table = followed(40)
    study = start(tmp_path, table, follow_up="checked-alike", validation_share=0.25)
    exported = pd.read_csv(io.BytesIO(tables.table_bytes(study.export())))
    y = Surv.from_dataframe("event", "time", exported)
    assert (y["time"].tolist(), y["event"].tolist()) == (table["time"].tolist(), table["event"].tolist())
    assert exported["arm"].value_counts().to_dict() == {"active": 30, "validation": 10}
    assert (set(exported["source"]), set(exported["asked"])) == ({"start"}, {0})


def test_the_snapshot_says_who_was_missed_and_what_their_attempt_would_have_shown(tmp_path):
    study = start(tmp_path, 3, dated=True)
    for id, outcome in (("s0", "lost"), ("s1", "not-reached")):
        study.answer(code=ask(study, id, as_of="2020-01-31"), outcome=outcome)
    snapshot = study.snapshot()
    assert (snapshot.lost.tolist(), snapshot.not_reached.tolist()) == ([1, 0, 0], [0, 1, 0])
    assert snapshot.missed_until.tolist() == pytest.approx([30, 30, np.nan], nan_ok=True)


def test_predictions_for_the_cohort_are_given_what_is_known(tmp_path):
    table = followed()
    table.loc[:9, ["time", "event"]] = 20, 0
    study = start(tmp_path, table, follow_up="checked-alike", validation_share=0.2)
    own, new = study.predict([10, 40]), study.predict([10, 40], table.drop(columns=["time", "event"]))
    dead = table["event"] == 1
    assert own["event_by_40"][dead].tolist() == (table["time"][dead] <= 40).tolist()
    assert not own["event_by_10"][~dead].any()
    assert ((own["event_by_40"][:10] > 0) & (own["event_by_40"][:10] < new["event_by_40"][:10])).all()
    assert (new["event_by_10"] <= new["event_by_40"]).all()
    assert new["risk"].corr(table["age"], method="spearman") > 0.8
    assert new["id"].tolist() == table["id"].tolist()


def test_held_notices_change_no_prediction(tmp_path):
    study = start(tmp_path, followed(), follow_up="checked-alike")
    before = study.predict([40])
    alive = rows(study).query("event == 0").index
    study.record(pd.DataFrame({"id": alive, "time": 61}), outcome="event", unasked=True)
    pd.testing.assert_frame_equal(study.predict([40]), before)


def test_predict_says_why_held_events_are_not_enough(tmp_path):
    with pytest.raises(InputError, match="--follow-up checked-alike"):
        start(tmp_path, followed(30)).predict([10])
