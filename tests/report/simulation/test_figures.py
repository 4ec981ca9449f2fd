from dataclasses import replace

import numpy as np
import pytest
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from survquery import report
from survquery.errors import InputError
from tests.report.made_up import made_up_results

SPEEDS = {("m", "random"): 0.02, ("m", "variance"): 0.1, ("m", "uncertainty"): 0.05}


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture(scope="module")
def results():
    return made_up_results(SPEEDS, rounds=20, noise=0)


def test_curves_show_fold_means_against_queries_with_a_band_and_the_benchmark(results, ax):
    assert report.plot_learning_curves(results, ax=ax) is ax
    lines = {line.get_label(): line for line in ax.lines}
    assert lines["variance"].get_xdata() == pytest.approx(10 * np.arange(21))
    assert lines["variance"].get_ydata() == pytest.approx(0.8 - 0.2 * 0.9 ** np.arange(21))
    assert lines.pop("fully labelled").get_ydata() == pytest.approx([0.8, 0.8])
    assert ax.collections[0].get_paths()[0].vertices[:, 1].min() == pytest.approx(0.6 - 0.01 * 0.5**0.5)
    assert len({line.get_marker() for line in lines.values()}) == 3


def test_curves_can_show_cost_and_the_brier_score(results, ax):
    with pytest.raises(InputError, match="no Brier scores"):
        report.plot_learning_curves(results, measure="integrated_brier_score", ax=ax)
    brier = np.where(results.rounds["round_number"] % 10, np.nan, 0.25)
    scored = replace(results, rounds=results.rounds.assign(integrated_brier_score=brier))
    report.plot_learning_curves(scored, against="cost", measure="integrated_brier_score", ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[0, 0.25], [250, 0.25], [500, 0.25]]


def test_histograms_keep_empty_bars_and_label_the_tallest(results, ax):
    report.plot_queries_per_subject(results, ax=ax)
    tops, _, floor = ax.patches[0].get_data()
    assert (floor - tops) / (floor - tops).sum() == pytest.approx([0.5, 0.25, 0.125, 0, 0, 0, 0, 0, 0.125])
    assert [text.get_text() for text in ax.texts] == ["50%"] * 3


def test_without_axes_a_pyplot_figure_is_opened(results):
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    ax = report.plot_share_exhausted(results)
    assert isinstance(ax, Axes)
    assert [bar.get_width() for bar in ax.patches] == [0.25] * 3
    pyplot.close(ax.figure)


def test_the_diagram_joins_ranks_within_the_critical_difference(results, ax):
    with pytest.raises(InputError, match="too few datasets"):
        report.plot_critical_difference(results, ax=ax)
    # Ranks are 1, 2, 3 and 4 on all 5 datasets, and the critical difference is 2.569 * sqrt(20 / 30).
    report.plot_critical_difference(made_up_results(SPEEDS, list("abcde"), rounds=5, noise=0), ax=ax)
    assert [tuple(line.get_xdata()) for line in ax.lines if line.get_linewidth() > 3] == [(1, 3), (2, 4)]
    assert [text.get_text() for text in ax.texts][1::3] == ["variance  2.00", "Critical difference 2.10"]


def test_one_of_several_datasets_must_be_named(ax):
    results = made_up_results(SPEEDS, ["ward", "clinic"], rounds=2)
    with pytest.raises(InputError, match="Name one of them: ward, clinic"):
        report.plot_learning_curves(results, ax=ax)
    with pytest.raises(InputError, match="Did you mean 'ward'"):
        report.plot_share_exhausted(results, "wards", ax=ax)
