import json

import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter

from survquery import Study
from survquery.errors import InputError
from survquery.study.evaluation import evaluate
from survquery.study.evaluation.arm import Arm
from survquery.study.evaluation.cautions import find_cautions
from tests.study.evaluation.studies import TODAY, World, check_all

EMPTY = {"estimate": None, "low": None, "high": None}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("evaluate") / "study.db").work(missed=0.2)


@pytest.fixture(scope="module")
def evaluation(world):
    return world.evaluate(365, 5000)


def test_survival_is_the_kaplan_meier_estimate_of_the_arm(world, evaluation):
    snapshot = world.study.snapshot()
    labels = snapshot.labels[snapshot.arm & snapshot.labels.answered]
    found = evaluation.survival[0].survival
    assert found.estimate == pytest.approx(KaplanMeierFitter().fit(labels.time, labels.event).predict(365))
    assert found.low < 1 - world.incidence(365) < found.high


def test_the_bounds_enclose_the_estimate_and_the_missed_are_counted(evaluation):
    state = evaluation.survival[0]
    assert (
        state.worst.low
        < state.worst.estimate
        < state.survival.estimate
        < state.best.estimate
        < state.best.high
    )
    assert f"{evaluation.arm.not_reached} were not reached" in evaluation.notes[0]


def test_the_judged_model_knows_nothing_of_the_arm(world, evaluation):
    snapshot = world.study.snapshot(str(world.day))
    snapshot.labels.time[snapshot.arm] = snapshot.labels.time[snapshot.arm] / 2
    other = evaluate(snapshot, [200]).judge
    assert (other.risk(other.model) == evaluation.judge.risk(evaluation.judge.model)).all()


def test_the_curve_ends_at_the_reported_concordance(evaluation):
    curve = evaluation.advice.curve
    assert [(point.worklist, point.queries) for point in curve] == [(1, 250), (2, 500), (3, 750)]
    assert curve[-1].c_index == evaluation.c_index
    assert 0.6 < evaluation.c_index.low < 0.74 < evaluation.c_index.high


def test_json_has_the_agreed_keys_and_null_past_the_follow_up(world, run):
    found = json.loads(run("evaluate", world.study.path, "--at", 365, "--at", 5000, "--json").stdout)
    assert list(found["c_index"]) == list(EMPTY)
    assert found["horizon"] == 365
    assert list(found["survival"][0]) == ["time", *EMPTY]
    assert found["survival"][1] == {"time": 5000} | EMPTY
    assert "past the follow-up" in found["notes"][0]
    assert json.loads(run("evaluate", world.study.path, "--at", 5000, "--json").stdout)["c_index"] == EMPTY


def test_the_text_has_a_default_horizon(world, run):
    text = run("evaluate", world.study.path, "--as-of", TODAY).stdout
    assert "Survival at " in text
    assert "not estimated" not in text


@pytest.mark.parametrize("time", [-1, np.nan, np.inf])
def test_an_impossible_time_is_refused(world, time):
    with pytest.raises(InputError, match="--at is"):
        world.evaluate(time)


@pytest.mark.parametrize(
    ("share", "size", "reason"),
    [(0, 200, "no random validation arm"), (0.4, 0, "too early"), (0.4, 30, "too few events")],
)
def test_without_grounds_there_is_a_sentence_and_no_figure(tmp_path, share, size, reason):
    world = World(tmp_path / "study.db", 300, ages=(60, 90), validation_share=share).work(size, int(size > 0))
    found = world.evaluate(50).to_dict()
    assert found["c_index"] == found["brier"] == EMPTY
    assert found["survival"] == [{"time": 50} | EMPTY]
    assert reason in found["notes"][0]
    assert found["advice"]["gain"] is None


def test_a_study_that_is_all_arm_has_survival_but_no_model_to_judge(tmp_path):
    found = World(tmp_path / "study.db", 200, validation_share=1).work(150, 1).evaluate(365)
    assert found.survival[0].survival.known
    assert "no model to judge" in found.c_index.reason


def test_unasked_deaths_change_no_figure(tmp_path):
    world = World(tmp_path / "study.db", 400).work(150, 1)
    before, snapshot = world.evaluate(365), world.study.snapshot()
    dead = np.flatnonzero(~snapshot.labels.answered & (world.time < 365))
    dates = world.entry[dead] + world.time[dead].astype(int)
    world.study.record(
        pd.DataFrame({"id": snapshot.ids[dead], "outcome": "event", "date": dates}), unasked=True
    )
    after = world.evaluate(365)
    assert after.rows() == before.rows()
    assert f"held for {snapshot.arm[dead].sum()} " in after.notes[-1]


def test_lagging_survivors_are_pointed_out(tmp_path, evaluation):
    lagging = World(tmp_path / "study.db", 200).work(100, 1, lag=120)
    assert "by 120 days" in find_cautions(Arm(lagging.study.snapshot()))[0]
    assert not any("lag" in note for note in evaluation.notes)


@pytest.mark.parametrize(("width", "judged"), [(20, True), (290, False)])
def test_intervals_and_other_events_have_their_own_estimator(tmp_path, width, judged):
    world = World(tmp_path / "study.db", other_rate=1e-3).work(800, 1, width=width)
    found = world.evaluate(300)
    state = found.survival[0]
    assert "Turnbull's estimator for competing events" in found.estimator
    assert state.incidence.low < world.incidence(300) < state.incidence.high
    assert (
        state.other_incidence.low < np.mean(~world.event & (world.time <= 300)) < state.other_incidence.high
    )
    assert found.c_index.known == found.brier.known == judged
    assert found.calibration.ratio.known
    assert found.advice.curve[0].c_index.known


def test_the_best_case_follows_a_lost_subject_up_to_today(tmp_path):
    """Of 30 subjects, 10 are lost on day 10, 5 have the event on day 50, and 15 are event-free on day 100."""
    cohort = pd.DataFrame({"id": range(30), "entry": "2025-01-01", "x": np.arange(30) % 3})
    study = Study.create(tmp_path / "study.db", cohort, id="id", entry="entry", validation_share=1)
    study.record(study.next(10, as_of="2025-01-11").frame().assign(outcome="lost"))
    answers = {
        "outcome": ["event"] * 5 + ["event-free"] * 15,
        "date": ["2025-02-20"] * 5 + ["2025-04-11"] * 15,
    }
    study.record(study.next(20, as_of="2025-04-11").frame().assign(**answers))
    state = study.evaluate([100], as_of="2025-04-11").survival[0]
    found = [figure.estimate for figure in (state.worst, state.survival, state.best)]
    assert found == pytest.approx([15 / 30, 15 / 20, 25 / 30])


def test_a_curve_that_events_have_thinned_out_is_still_reported(tmp_path):
    truth = np.arange(1.0, 101)
    study = check_all(tmp_path / "study.db", truth, 94)
    found, arm = study.evaluate([94, 95]), truth[study.snapshot().arm]
    assert 0 < (arm >= 94).sum() < 10
    assert found.survival[0].survival.estimate == pytest.approx(np.mean(arm > 94))
    assert found.horizon == 94
    assert "figures up to time 94." in found.survival[1].survival.reason


def test_one_round_of_inspections_gives_what_it_settles(tmp_path):
    truth, other = np.arange(1.0, 201), np.tile([np.inf, np.inf, np.inf, 10], 50)
    study = check_all(tmp_path / "study.db", truth, 150, outcome="event-by", other=other, unit="hours")
    found, arm = study.evaluate([75, 150]), study.snapshot().arm
    failed = (truth <= np.minimum(other, 150))[arm]
    spared = found.judge.model.predict_survival_function(study.snapshot().X[arm], [150])[:, 0]
    assert found.brier.estimate == pytest.approx(np.mean((1 - spared - failed) ** 2))
    assert not found.c_index.known
    assert "before or after 75 hours" in found.survival[0].incidence.reason
    replaced = np.mean((other < truth)[arm])
    assert found.survival[0].other_incidence.estimate == pytest.approx(replaced, abs=1e-3)
    assert not study.evaluate([75]).brier.known


def start_with_survivors_seen_at(seen, folder):
    rng, today = np.random.default_rng(0), np.datetime64("2025-01-01")
    age, death = rng.integers(400, 1500, 300), rng.integers(1, 3000, 300)
    checked = np.full(300, 365) if seen == "one year" else age
    dead, entry = death <= checked, today - age
    last = entry + np.where(dead, death, checked // 3 if seen == "old visit" else checked)
    cohort = pd.DataFrame(
        {"id": range(300), "x": rng.normal(size=300), "entry": entry, "event": dead, "last": last}
    )
    options = {"entry": "entry", "event": "event", "last_contact": "last", "follow_up": "checked-alike"}
    return Study.create(folder / "study.db", cohort, id="id", seed=0, **options)


def stale_start(study):
    return [note for note in find_cautions(Arm(study.snapshot())) if "given at the start" in note]


@pytest.mark.parametrize(("seen", "stale"), [("old visit", True), ("one day", False), ("one year", False)])
def test_stale_survivors_in_a_starting_file_are_pointed_out(tmp_path, seen, stale):
    assert len(stale_start(start_with_survivors_seen_at(seen, tmp_path))) == stale


def test_the_remedy_for_stale_survivors_works(tmp_path, run):
    study = start_with_survivors_seen_at("old visit", tmp_path)
    (note,) = stale_start(study)
    _, *words = note.split("`")[1].replace("STUDY", "study.db").split()
    assert run(*words).exit_code == 0
    snapshot = study.snapshot()
    survivors = snapshot.ids[snapshot.arm & ~snapshot.labels.event]
    worklist = study.next(len(survivors))
    assert set(worklist.ids) == set(survivors)
    study.record(worklist.frame().assign(outcome="event-free", date="2025-01-01"))
    assert not stale_start(study)


def test_a_command_in_the_text_is_not_broken_across_lines(tmp_path, run):
    world = World(tmp_path / "study.db", 3000, budget=2200, validation_share=0.2).work(2000, 1)
    text = run("evaluate", world.study.path, "--at", 365, "--as-of", TODAY).stdout
    assert "`survquery update STUDY --validation-effort 1`" in text
