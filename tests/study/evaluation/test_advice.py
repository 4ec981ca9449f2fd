import numpy as np
import pytest

from survquery.study.evaluation.gain import project
from tests.study.evaluation.studies import World, check_all


def test_a_level_curve_means_stop_unless_the_horizon_is_still_to_come(tmp_path):
    world = World(tmp_path / "study.db", 3000, budget=2200, validation_share=0.2).work(2000, 1)
    advice = world.evaluate(365).advice
    assert advice.verdict == "stop"
    assert advice.gain < 0.005
    assert "The 200 queries that the budget still buys" in advice.sentence
    assert world.evaluate(1825).advice.verdict == "go on"


def test_a_study_with_most_of_its_events_ahead_goes_on(tmp_path):
    advice = World(tmp_path / "study.db", 3000, budget=3000).work(130, 1).evaluate().advice
    assert advice.verdict == "go on"
    assert advice.gain > 0.005


def test_queries_that_go_to_the_arm_add_nothing_to_the_model(tmp_path):
    world = World(tmp_path / "study.db", 3000, budget=1000).work(300, 1)
    gains = {}
    for effort in (None, 0.1, 0.9, 1):
        world.study.update(validation_effort=effort)
        gains[effort] = world.evaluate().advice.gain
    assert gains[0.9] < gains[None] < gains[0.1]
    assert gains[1] == gains[None]


def test_a_young_cohort_waits_unless_the_end_is_near(tmp_path):
    world = World(tmp_path / "study.db", 300, ages=(20, 60))
    assert world.evaluate().advice.verdict == "wait"
    assert "On 2025-04-01" in world.evaluate().advice.sentence
    world.study.update(end="2025-01-20")
    assert world.evaluate().advice.verdict == "go on"


def test_the_pace_keeps_enough_to_follow_the_arm(tmp_path):
    advice = World(tmp_path / "study.db", 500, budget=5000, cost=10, end="2025-10-28").evaluate(365).advice
    assert (
        advice.reserve
        == "Keep about 2,000 of the budget to follow 200 subjects of the validation arm to 365 days."
    )
    assert "spend about 300 of the budget a month" in advice.pace


def test_free_queries_need_no_pace_and_no_reserve(tmp_path):
    advice = World(tmp_path / "study.db", 100, cost=0, end="2025-10-28").evaluate(365).advice
    assert advice.sentences[1:] == [
        "It costs nothing to follow 40 subjects of the validation arm to 365 days."
    ]


def test_a_spent_budget_means_stop(tmp_path):
    advice = World(tmp_path / "study.db", 100, budget=20).work(20, 1).evaluate().advice
    assert (advice.verdict, advice.sentence) == ("stop", "Stop: the budget is used up.")


def test_each_doubling_adds_less_than_the_last():
    assert project(0.01, 100, 0) == 0
    assert project(0.01, 100, 100) == pytest.approx(0.01 / 2**0.5)


def test_a_study_in_durations_goes_on_until_it_reaches_the_time_asked_for(tmp_path):
    study = check_all(tmp_path / "study.db", np.arange(1.0, 601), 400)
    assert study.evaluate([400]).advice.verdict == "stop"
    advice = study.evaluate([400, 500]).advice
    assert advice.verdict == "go on"
    assert advice.sentence.startswith("Go on. Follow-up has yet to reach time 500.")


def test_the_reserve_allows_no_more_attempts_than_the_study_does(tmp_path):
    advice = World(tmp_path / "study.db", 100).work(100, 1, missed=1).evaluate(365).advice
    assert advice.reserve.startswith("Keep about 80 queries to follow 40 subjects")


def test_with_an_end_date_the_arm_is_followed_past_the_default_horizon(tmp_path):
    found = World(tmp_path / "study.db", 200, end="2027-01-01").work(200, 1).evaluate()
    survivors = found.arm.subjects - found.arm.events
    assert f"follow {survivors} subjects of the validation arm once more" in found.advice.reserve
