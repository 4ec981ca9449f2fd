"""A quick, seeded version of benchmarks/honest_studies.py. Its limits allow for the few studies."""

import importlib
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    return importlib.import_module("honest_studies")


def over_shapes(bench, measure, plan, n, **changes):
    return pd.concat(
        [bench.repeat(measure, replace(shape, **changes), plan, n) for shape in bench.SHAPES]
    ).mean()


def test_figures_are_unbiased_where_pooling_the_arms_is_not(bench):
    found = over_shapes(bench, bench.measure_estimates, bench.Plan(), 40)
    assert abs(found["bias"]) < 0.01 < 0.1 < found["naive_bias"]
    assert abs(found["risk_bias"]) < 0.03
    assert min(found["covered"], found["c_covered"]) > 0.9


def test_inspections_with_other_events_are_unbiased(bench):
    found = over_shapes(bench, bench.measure_estimates, bench.INSPECTIONS, 10, competing=True)
    assert max(abs(found["bias"]), abs(found["risk_bias"])) < 0.03
    assert found["covered"] >= 0.9


def test_bounds_cover_where_the_interval_does_not(bench):
    found = over_shapes(bench, bench.measure_bounds, bench.HARD_TO_REACH, 10)
    assert found["covered"] < 0.7 < 0.95 < found["bounded"]


def test_stopping_saves_much_and_loses_little(bench):
    found = over_shapes(bench, bench.measure_stopping, bench.GENEROUS, 6)
    assert found["saved"] > 0.2
    assert found["lost"] < 0.01


def test_bounds_cover_among_inspections_too(bench):
    plan = replace(bench.HARD_TO_REACH, inspections=True, notices=0)
    assert over_shapes(bench, bench.measure_bounds, plan, 10)["bounded"] > 0.95
