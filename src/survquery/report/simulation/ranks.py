"""The critical-difference diagram of Demšar (2006)."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from survquery._types import FloatArray
from survquery.errors import InputError
from survquery.report.simulation.findings import arm_names
from survquery.report.style import COLOURS, GREY, INK, literal, prepare_axes
from survquery.simulation import Results
from survquery.simulation.comparison import rank_test

_BAR_SPACING = 0.4


def plot_critical_difference(results: Results, *, alpha: float = 0.05, ax: Axes | None = None) -> Axes:
    """Draw each method's mean rank over the datasets, joining those that Nemenyi's test can't tell apart.

    Parameters
    ----------
    results : Results
        From :func:`survquery.simulate`, on at least three datasets.
    alpha : float
        The level of the tests. If Friedman's finds no difference at it, one bar joins all the methods.
    ax : Axes, optional
        Where to draw. The default is a new pyplot figure.
    """
    test = rank_test(results.curves, alpha)
    if test.p_value is None or test.critical_difference is None:
        raise InputError(test.sentence)
    ax = prepare_axes(ax, grid=None)
    names, ranks, k = arm_names(results.curves), test.ranks.to_numpy(), len(test.ranks)
    groups = _tied_groups(ranks, test.critical_difference if test.p_value < alpha else np.inf)
    for row, group in enumerate(groups, start=1):
        ax.plot(
            group, [row * _BAR_SPACING] * 2, color=COLOURS[0], linewidth=3.5, solid_capstyle="round", zorder=3
        )

    first_name = len(groups) * _BAR_SPACING + 0.7
    left, right = 1 - 0.03 * k, k + 0.03 * k
    for place, (arm, rank) in enumerate(test.ranks.items()):
        on_left = place < k / 2
        depth, end = first_name + min(place, k - 1 - place), left if on_left else right
        ax.plot([rank, rank, end], [0, depth, depth], color=INK, linewidth=0.8)
        name = literal(names[arm], 40).replace(" (", "\n(")
        side: dict[str, Any] = {
            "ha": "right" if on_left else "left",
            "va": "center",
            "textcoords": "offset points",
        }
        ax.annotate(
            f"{name}  {rank:.2f}", (end, depth), (-4 if on_left else 4, 0), annotation_clip=False, **side
        )

    bottom = first_name + (k + 1) // 2
    ruler = [1, 1 + min(test.critical_difference, k - 1)]
    ax.plot(ruler, [bottom] * 2, color=GREY, linewidth=1, marker="|")
    ax.text(1, bottom + 0.3, f"Critical difference {test.critical_difference:.2f}", va="top", color=GREY)
    ax.set(xlim=(left, right), ylim=(bottom + 0.9, 0), yticks=[])
    ax.set_xlabel(f"Mean rank over {test.n_datasets} datasets (1 is best)")
    ax.xaxis.set(major_locator=MaxNLocator(integer=True), label_position="top", ticks_position="top")
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set(visible=True, bounds=(1, k))
    return ax


def _tied_groups(ranks: FloatArray, critical: float) -> list[tuple[float, float]]:
    """The ends of each longest stretch of two or more sorted ranks that lie within ``critical``."""
    ends = np.searchsorted(ranks, ranks + critical, side="right") - 1
    longer = np.diff(ends, prepend=-1) > 0
    return [(ranks[i], ranks[end]) for i, end in enumerate(ends) if longer[i] and end > i]
