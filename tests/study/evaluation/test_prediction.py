import numpy as np
import pytest

from survquery.errors import InputError, LimitError
from survquery.study.evaluation import predict_risk, prediction
from survquery.study.evaluation.arm import Arm
from tests.study.evaluation.studies import World, check_all


def test_the_level_of_risk_comes_from_the_arm_however_the_others_are_biased(tmp_path):
    snapshot = World(tmp_path / "study.db").work(900, 1).study.snapshot()
    snapshot.labels.answered[~snapshot.arm & ~snapshot.labels.event] = False
    found = predict_risk(snapshot, [365, 180, 9000])
    observed = [Arm(snapshot).survival_at(time).incidence.estimate for time in (365, 180)]
    assert found.recalibrated
    assert found.probability[:, :2].mean(axis=0) == pytest.approx(observed, abs=0.03)
    assert (found.probability[:, 0] >= found.probability[:, 1]).all()
    assert np.isnan(found.probability[:, 2]).all()


def test_it_says_which_risk_it_is_and_that_it_is_not_recalibrated(tmp_path):
    world = World(tmp_path / "study.db", 200, other_rate=1e-3, validation_share=0)
    with pytest.raises(InputError, match="No event"):
        predict_risk(world.study.snapshot())
    found = predict_risk(world.work(100, 1).study.snapshot())
    assert found.probability.shape == (200, 1)
    assert "cumulative incidence" in found.notes[0]
    assert "not recalibrated" in found.notes[1]


def test_no_chance_is_made_up_long_before_the_only_inspection(tmp_path):
    study = check_all(tmp_path / "study.db", np.arange(1.0, 101), 80, outcome="event-by", unit="years")
    found = predict_risk(study.snapshot(), [1, 80])
    assert np.isnan(found.probability[:, 0]).all()
    assert found.probability[:, 1].mean() == pytest.approx(0.8, abs=0.1)
    assert found.notes[2].startswith("The chances by 1 year are left empty")


def test_the_risk_of_a_survivor_is_that_of_a_new_subject_like_it(tmp_path):
    world = World(tmp_path / "study.db", 300).work(300, 1)
    own, new = world.study.predict([365]), world.study.predict([365], world.cohort)
    assert own["risk"].tolist() == new["risk"].tolist()
    assert (own.loc[own["outcome"] == "event-free", "event_by_365"] == 0).all()


def test_many_times_get_one_note_and_too_many_are_refused_before_any_fit(tmp_path, monkeypatch):
    study = World(tmp_path / "study.db", 300).work(300, 1).study
    notes = predict_risk(study.snapshot(), range(1, 1000)).notes
    assert sum("are rough" in note for note in notes) == 1
    monkeypatch.delattr(prediction, "Fits")
    with pytest.raises(LimitError, match="--at is given 1,001 times"):
        study.predict(range(1001))
    monkeypatch.setattr(prediction, "MAX_CHANCES", 1000)
    with pytest.raises(LimitError, match="no more than 3 times"):
        study.predict(range(4))
