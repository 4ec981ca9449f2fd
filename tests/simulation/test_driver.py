import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sksurv.linear_model import CoxPHSurvivalAnalysis

from survquery import RandomSurvivalForest, make_outcome, simulate
from survquery.datasets import Dataset
from survquery.errors import InputError, LimitError
from survquery.simulation import Oracle
from survquery.simulation.plan import PRESETS, Size, choose_arms
from tests.simulation.cohorts import QUICK, SMALL, X, make_run, with_other_events, y


def quick(data=X, outcome=y, **settings):
    return simulate(data, outcome, **QUICK | settings)


def of(frame, strategy):
    return frame[frame["strategy"] == strategy].reset_index(drop=True)


def test_curves_have_a_row_a_round_and_the_benchmark_a_row_a_fold():
    results = quick(repeats=2, start_size=25)
    assert ",".join(results.curves) == "dataset,model,strategy,repeat,fold,round_number,queries,c_index"
    assert of(results.curves, "random")["queries"].tolist() == [0, 10, 20, 30, 40] * 4
    assert len(of(results.curves, "fully-labelled")) == 4
    assert results.summary["strategy"].tolist() == ["random", "variance", "fully-labelled"]
    starts = results.curves.query("round_number == 0")
    assert of(starts, "random")["c_index"].tolist() == of(starts, "variance")["c_index"].tolist()
    assert of(starts, "random")["c_index"].nunique() == 4
    asked = results.queries["n_queries"] * results.queries["subjects"]
    assert asked.sum() == 8 * 40


def test_the_benchmark_is_the_model_on_the_whole_training_fold():
    forest = RandomSurvivalForest(n_estimators=5, random_state=3)
    train, test = make_run(folds=2).split()
    found = of(quick(models=forest).curves, "fully-labelled")["c_index"][0]
    assert found == forest.fit(X.iloc[train], y[train]).score(X.iloc[test], y[test])


def test_once_the_pool_is_empty_the_score_is_the_benchmarks_and_carries_forward():
    curves = quick(oracle="full", batch_size="60%").curves.query("fold == 0")
    assert of(curves, "random")["queries"].tolist() == [0, 43, 71, 71, 71]
    assert set(of(curves, "random")["c_index"][2:]) == set(of(curves, "fully-labelled")["c_index"])


@pytest.mark.parametrize("oracle", ["fraction", "calendar"])
def test_an_arms_results_depend_on_the_seed_and_on_nothing_else_in_the_run(oracle):
    alone = quick(strategies="variance", oracle=oracle, benchmark=False).curves
    others = [Dataset("first", X[:90], y[:90]), Dataset("cohort", X, y)]
    among = quick(others, None, oracle=oracle, repeats=2).curves.query("dataset == 'cohort' and repeat == 0")
    assert_frame_equal(of(among, "variance"), alone)
    assert not quick(strategies="variance", oracle=oracle, benchmark=False, seed=1).curves.equals(alone)


def test_the_papers_preset():
    protocol = PRESETS["paper"].protocol()
    assert (protocol.rounds, protocol.folds, protocol.sizes(800)) == (200, 5, (40, 8))
    assert protocol.sizes(30) == (3, 1)
    plain = simulate(X, y, preset="paper", rounds=0).settings
    changed = simulate(X, y, preset="paper", rounds=0, models="default", strategies="default").settings
    assert (plain["oracle"], len(plain["arms"])) == ("fraction", 5)
    assert changed == plain | {"arms": [["default", "default"]]}


@pytest.mark.parametrize(
    ("preset", "models", "strategies", "expected"),
    [
        ("default", None, None, "default default, forest variance+density, default random"),
        ("default", "forest", None, "forest default, forest variance+density, forest random"),
        ("default", None, ["random", "random"], "default random"),
        ("paper", None, "default", "forest default"),
        ("paper", ["default", "forest"], "random", "default random, forest random"),
    ],
)
def test_the_preset_fills_in_the_arms(preset, models, strategies, expected):
    arms = choose_arms(PRESETS[preset], models, strategies, None)
    assert ", ".join(f"{model.label} {strategy.label}" for model, strategy in arms) == expected


@pytest.mark.parametrize(
    ("given", "count"), [(7, 7), ("7", 7), ("1%", 3), (0.01, 3), (" 0.1 %", 1), (900, 300)]
)
def test_a_size_is_a_count_or_a_share(given, count):
    assert Size.parse(given, "size").of(300) == count


def test_users_own_model_strategy_and_oracle():
    def oldest(pool):
        return pool.X["x1"].to_numpy()

    class TwoYears(Oracle):
        def until(self, state):
            return state.labels.time + 2

    arms = [(CoxPHSurvivalAnalysis(alpha=1), oldest), (("few", SMALL["small"]), "random")]
    results = simulate(X, y, arms=arms, oracle=TwoYears(), rounds=2, folds=2, start_size=30)
    assert results.settings["arms"] == [["CoxPHSurvivalAnalysis", "oldest"], ["few", "random"]]
    assert results.settings["oracle"] == "TwoYears"
    assert (results.summary["mean_c_index"] > 0.55).all()


def test_text_missing_values_arrays_and_names_are_taken():
    messy = X.assign(x1=X["x1"].mask(X["x2"] > 1), site=np.where(X["x3"] > 0, "north", None))
    assert quick(messy).curves["c_index"].notna().all()
    assert_frame_equal(quick(X.to_numpy()).curves, quick().curves)
    named = quick(["synthetic-1", Dataset("=a", X, y), Dataset("a", X, y)], None, rounds=0)
    assert named.datasets["dataset"].tolist() == ["synthetic-1", "a", "a (2)"]


def test_a_cost_column_is_no_predictor():
    results = quick(X.assign(fee=2.5), cost="fee")
    assert results.datasets["predictors"][0] == X.shape[1]
    assert (results.rounds["cost"] == 2.5 * results.curves["queries"]).all()


def test_the_brier_score_comes_every_so_many_rounds_and_in_the_last():
    results = quick(brier_every=3)
    scored = results.rounds.dropna()
    assert set(scored["round_number"]) == {0, 3, 4}
    assert scored["integrated_brier_score"].between(0.05, 0.5).all()
    assert_frame_equal(results.curves, quick().curves)


@pytest.mark.parametrize("oracle", ["window", "inspection"])
@pytest.mark.parametrize("outcome", [y, with_other_events()], ids=["one event", "competing"])
def test_inspections_and_competing_events_are_learned_from(oracle, outcome):
    results = quick(outcome=outcome, oracle=oracle, batch_size=30)
    assert (results.summary["final_c_index"] > 0.58).all()


def test_an_undefined_c_index_does_not_stop_a_simulation():
    results = quick(outcome=make_outcome(np.full(len(y), 5), np.ones(len(y))))
    assert results.curves["c_index"].isna().all()
    assert results.curves["queries"].max() == 40


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"strategies": "varience"}, "Did you mean 'variance'"),
        ({"strategies": []}, "at least one arm"),
        ({"strategies": {"fully-labelled": "random"}}, "is taken"),
        ({"strategies": [lambda pool: 0, lambda pool: 1]}, "give each its own"),
        ({"models": "cox"}, "no model named"),
        ({"preset": "papers"}, "no preset named"),
        ({"arms": [("forest", "random")]}, "not both"),
        ({"folds": 1}, "folds is 1"),
        ({"rounds": 2.5}, "whole number"),
        ({"seed": -1}, "seed is -1"),
        ({"n_jobs": 0}, "every core"),
        *[({"batch_size": size}, "a count such as") for size in (0, "0%", "101%", 2.5, "inf", "ten")],
        ({"start_size": "100%"}, "takes all"),
        ({"outcome": None}, "without y"),
        ({"outcome": y[:-1]}, "150 rows but y has 149"),
        ({"outcome": make_outcome(y["time"], np.arange(150) < 5)}, "5 events are too few for 2 folds"),
        ({"outcome": make_outcome(y["time"], np.ones(150), earliest=np.zeros(150))}, "exact outcomes"),
        ({"outcome": with_other_events(), "brier_every": 1}, "one kind of event"),
        ({"data": X.assign(seen=pd.Timestamp("2020-01-01"))}, "'seen'"),
        ({"data": "gracee", "outcome": None}, "Did you mean 'grace'"),
        ({"cost": "fee"}, "no column 'fee'"),
        ({"cost": np.full(150, -1)}, "0 or more"),
        ({"entry": np.zeros(150)}, "need a calendar"),
    ],
)
def test_bad_input_is_refused_before_any_work(settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        quick(out=tmp_path / "results", **settings)
    assert not (tmp_path / "results").exists()


def test_a_simulation_too_large_to_hold_is_refused():
    with pytest.raises(LimitError, match="fewer --rounds"):
        quick(rounds=10**9)
    with pytest.raises(LimitError, match="runs, and the limit"):
        quick(rounds=0, repeats=10**6)
