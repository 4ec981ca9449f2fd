import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from survquery.metrics.estimates import Sample, estimate_incidence
from survquery.report import render_study_report
from survquery.report.study.figures import incidence_band
from survquery.study.evaluation.subgroups import count_asked
from tests.study.evaluation.studies import World


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "study.db"
    return World(path, budget=9000, cost=10).work(300, 2, missed=0.1)


@pytest.fixture(scope="module")
def page(world):
    return render_study_report(world.study.snapshot(), [365], name="<i>Heart</i>")


def test_it_has_the_figures_of_evaluate_and_every_section(world, page):
    for row in world.evaluate(365).rows():
        assert row.value.partition(" (")[0] in page
    assert page.count('<img src="data:image/svg+xml') == 3
    assert len(re.findall("<h2>", page)) == 6
    assert "by the Kaplan-Meier estimator" in page
    predictors = page.partition("Predictors that matter most")[2]
    assert predictors.index("frailty") < predictors.index("noise")


def test_it_names_nobody_and_users_text_stays_text(page):
    text = re.sub(r"base64,[^\"]+", "", page)
    assert not re.search(r"ID\d{5}|0555|Lone Croft|<b>|<i>|https?:", text)
    assert "&lt;b&gt;south" in text


def test_a_neglected_group_is_named(world):
    snapshot = world.study.snapshot()
    snapshot.X["ward"] = pd.Categorical((snapshot.attempts == 0).astype(int)).rename_categories(["a", "b"])
    asked, never = count_asked(snapshot)["ward"]
    assert (asked.asked, asked.queries, asked.neglected) == (asked.subjects, 600, False)
    assert (never.asked, never.neglected) == (0, True)


def test_other_events_and_wide_intervals_are_drawn_and_explained(tmp_path):
    world = World(tmp_path / "study.db", 500, other_rate=1e-3).work(200, 2, width=400)
    page = render_study_report(world.study.snapshot())
    assert "Cumulative incidence was estimated" in page
    assert "only pairs of subjects whose order is certain" in page


def test_the_command_replaces_a_report_and_nothing_else(run):
    World("new.db", 50, validation_share=0)
    assert run("report", "new.db").exit_code == run("report", "new.db").exit_code == 0
    assert "no population estimates" in Path("new-report.html").read_text(encoding="utf-8")
    before = Path("new.db").read_bytes()
    assert "left alone" in run("report", "new.db", "--out", "new.db").stderr
    assert Path("new.db").read_bytes() == before
    assert "for a study" in run("report", ".", "--at", 3).stderr


def test_a_command_in_a_sentence_is_set_as_code(tmp_path):
    world = World(tmp_path / "study.db", 100).work(50, 1, lag=100)
    assert "Give as <code>event-free</code> the" in render_study_report(world.study.snapshot())


def test_the_band_admits_any_curve_between_two_inspections():
    failed = np.arange(100) < 60
    sample = Sample(np.where(failed, 0, 500.0), np.full(100, 500.0), failed, np.zeros(100, dtype=bool))
    times, low, high = incidence_band(sample, 500)
    assert np.interp(250, times, low) == 0
    assert np.interp(250, times, high) == estimate_incidence(sample, 500).high


@pytest.mark.parametrize(
    ("options", "lists", "active"),
    [({}, 1, True), ({}, 0, False), ({"strategy": "random"}, 1, False), ({"validation_share": 1}, 1, False)],
)
def test_the_methods_claim_active_learning_only_where_it_happened(tmp_path, options, lists, active):
    world = World(tmp_path / "study.db", 40, **options).work(10, lists)
    assert ("by active learning" in render_study_report(world.study.snapshot())) == active
