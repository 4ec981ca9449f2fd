from dataclasses import replace

import numpy as np

from survquery.report import answer
from tests.report.made_up import made_up_results

FAST, RANDOM, OTHER = ("m", "variance"), ("m", "random"), ("m", "uncertainty")


def said(*args, **options):
    return " ".join(answer(made_up_results(*args, **options)))


def with_curves(results, change):
    return replace(results, curves=change(results.curves))


def test_it_opens_with_how_many_queries_and_which_strategy():
    # 0.2 * 0.9 ** r falls to 0.01 at r = 28.4, and 0.2 * 0.94 ** r at 48.4.
    first, second, third = answer(made_up_results({FAST: 0.1, RANDOM: 0.06}, noise=0))
    assert first.startswith("With variance, about 290 queries bring the C-index from 0.600 to within 0.01")
    assert first.endswith("Asking at random gets there after about 490 queries.")
    assert "variance beats random" in second
    assert "query saving is 1.7" in second
    assert "pool of 400" in third


def test_a_lead_within_noise_is_not_called_a_win():
    text = said({FAST: 0.101, RANDOM: 0.1}, noise=0.01)
    assert "within noise" in text
    assert "variance beats" not in text
    assert "saving" not in text
    assert "The lead over" in said({FAST: 0.2, OTHER: 0.199, RANDOM: 0.03})


def test_smoothing_never_promises_a_level_before_the_curve_has_it():
    def jump(curves):
        values = np.where(curves["round_number"] < 3, 0.75, 0.95)
        return curves.assign(c_index=np.where(curves["strategy"] == "fully-labelled", 0.8, values))

    assert "about 30 queries" in answer(with_curves(made_up_results({FAST: 0.1}), jump))[0]


def test_random_may_win():
    assert "no strategy beats asking at random" in said({FAST: 0.03, RANDOM: 0.1})


def test_a_target_that_is_not_reached_gives_no_number_for_it():
    text = said({FAST: 0.02, RANDOM: 0.01}, noise=0)
    assert text.startswith("It takes more than the 600 queries simulated")
    assert "halfway after about 350 queries" in text
    assert "more queries than were simulated" in said({FAST: 0.02}, ["a", "b"])


def test_a_start_at_the_benchmark_needs_no_queries():
    results = with_curves(
        made_up_results({FAST: 0.1, RANDOM: 0.1}), lambda curves: curves.assign(c_index=0.7)
    )
    assert answer(results)[0].startswith("Queries add little here")


def test_several_datasets_and_models():
    text = said({FAST: 0.1, RANDOM: 0.02, ("deep", "random"): 0.01}, ["a", "b"], noise=0)
    assert text.startswith("With variance and the m model")
    assert "on 2 of 2 datasets, after about 290 queries" in text
    assert "The m model beats the deep model" in text


def test_strategies_are_compared_even_if_the_best_model_ran_only_one():
    assert "With the m model, variance beats random" in said({("deep", "own"): 0.3, FAST: 0.1, RANDOM: 0.02})


def test_only_the_fraction_oracle_is_said_to_leak():
    assert "leaks" in said({FAST: 0.1}, oracle="fraction")
    assert "leaks" not in said({FAST: 0.1}, oracle="window")


def test_undefined_folds_are_owned_up_to():
    results = made_up_results({FAST: 0.1, RANDOM: 0.06})
    some = with_curves(
        results, lambda curves: curves.assign(c_index=curves["c_index"].where(curves["fold"] > 0))
    )
    assert "left out of the means" in answer(some)[-1]
    [sentence] = answer(with_curves(results, lambda curves: curves.assign(c_index=np.nan)))
    assert "undefined in every test fold" in sentence


def test_a_curve_that_ends_at_the_benchmark_is_not_said_to_fall_short():
    # 0.2 * 0.9 ** 29 is just under 0.01, and the average of the last five rounds is not.
    text = said({FAST: 0.1}, rounds=29, noise=0)
    assert "from 0.600 to 0.791, against the 0.800" in text
    assert "takes more" not in text


def test_it_says_what_a_query_is_and_what_the_starting_set_knows():
    assert "outcomes are known. Each query reveals a further 30 units" in said({FAST: 0.1})
    for oracle in ("calendar", "inspection"):
        text = said({FAST: 0.1}, oracle=oracle)
        assert "outcomes are known" not in text
        assert "this pace of follow-up only" in text
    settings = {"oracle": "full", "oracle_settings": {"failure_share": 0.2}}
    assert "the 20% that fail" in answer(replace(made_up_results({FAST: 0.1}), settings=settings))[-1]


def test_costs_are_set_beside_the_queries():
    results = made_up_results({FAST: 0.1, RANDOM: 0.06})
    cheap = results.rounds["cost"].mask(results.rounds["strategy"] == "variance", lambda cost: cost / 10)
    results = replace(
        results, rounds=results.rounds.assign(cost=cheap), datasets=results.datasets.assign(has_costs=True)
    )
    assert "the cost is 150 with variance and 1,500 with random" in " ".join(answer(results))


def test_cohorts_that_can_set_no_budget_are_named():
    results = made_up_results({FAST: 0.1})
    assert "In cohort" not in " ".join(answer(results))
    for level, doubt in ((0.52, "below 0.55"), (0.99, "known at entry")):
        assert doubt in answer(replace(results, curves=results.curves.assign(c_index=level)))[-1]
    assert "largely chance" in answer(replace(results, datasets=results.datasets.assign(events=7)))[-1]
