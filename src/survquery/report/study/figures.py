"""The figures of a live study."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter
from numpy.typing import ArrayLike

from survquery._types import FloatArray
from survquery.metrics.estimates import Estimate, Sample, estimate_incidence, incidence_curve
from survquery.report.images import Image, render_image
from survquery.report.style import COLOURS, DASHES, GREY, MARKERS, literal, prepare_axes
from survquery.study.evaluation import Evaluation

_SIZE = (4.6, 3.3)  # inches


def study_images(evaluation: Evaluation) -> dict[str, Image]:
    """The ``learning``, ``survival`` and ``calibration`` figures, as far as the answers support them."""
    figures: dict[str, tuple[bool, Callable[[Evaluation, Axes], None], str]] = {
        "learning": (
            sum(point.c_index.known for point in evaluation.advice.curve) > 1,
            _draw_learning,
            "The model's concordance on the validation arm against the queries spent, with its 95% interval.",
        ),
        "survival": (
            any(state.incidence.known for state in evaluation.survival),
            _draw_survival,
            "The cohort's curve over time, from the validation arm, with its 95% interval.",
        ),
        "calibration": (
            sum(group.observed.known for group in evaluation.calibration.groups) > 1,
            _draw_calibration,
            "Observed against predicted risk in groups of the validation arm, with 95% intervals.",
        ),
    }
    return {
        name: render_image(partial(_on_axes, draw, evaluation), _SIZE, description, formats=["svg"])
        for name, (possible, draw, description) in figures.items()
        if possible
    }


def _on_axes(draw: Callable[[Evaluation, Axes], None], evaluation: Evaluation, figure: Figure) -> None:
    draw(evaluation, prepare_axes(figure.subplots()))


def _draw_learning(evaluation: Evaluation, ax: Axes) -> None:
    points = [point for point in evaluation.advice.curve if point.c_index.known]
    queries, spent = np.array([(point.queries, point.spent) for point in points]).T
    middle, low, high = _numbers([point.c_index for point in points])
    ax.fill_between(queries, low, high, color=COLOURS[0], alpha=0.15, linewidth=0)
    ax.plot(queries, middle, color=COLOURS[0], marker=MARKERS[0], markersize=4)
    ax.set(xlabel="Queries spent", ylabel=evaluation.advice.measure, ylim=(min(0.5, low.min()), None))
    ax.set_xlim(left=0)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    if evaluation.in_money:
        money = ax.secondary_xaxis("top")
        ticks = [tick for tick in ax.get_xticks() if 0 <= tick <= queries[-1]]
        amounts = np.interp(ticks, np.append(0, queries), np.append(0, spent))
        money.set_xticks(ticks, [f"{amount:,.0f}" for amount in amounts])
        money.set_xlabel("Money spent")
        money.spines["top"].set_color(GREY)


def _draw_survival(evaluation: Evaluation, ax: Axes) -> None:
    sample, states = evaluation.judge.arm.sample, [s for s in evaluation.survival if s.incidence.known]
    reported = [state.time for state in states]
    times = np.union1d(np.linspace(0, max(reported), 400), reported)
    if evaluation.judge.arm.competing:
        kinds = {
            "The event": (sample, [state.incidence for state in states]),
            "Other events": (sample.swapped(), [state.other_incidence or Estimate() for state in states]),
        }
        for k, (label, (kind, figures)) in enumerate(kinds.items()):
            ax.plot(times, incidence_curve(kind, times), color=COLOURS[k], linestyle=DASHES[k], label=label)
            _band(ax, kind, times[-1], k)
            _error_bars(ax, np.array(reported) + k * times[-1] / 80, figures, k)
        ax.legend(frameon=False, loc="upper left")
        ax.set_ylim(bottom=0)
        ax.set_ylabel("Cumulative incidence")
    else:
        ax.plot(times, 1 - incidence_curve(sample, times), color=COLOURS[0])
        _band(ax, sample, times[-1], 0, survival=True)
        _error_bars(ax, reported, [state.survival for state in states], 0)
        ax.set(ylabel="Survival", ylim=(0, 1.01))
    ax.set_xlabel(literal(f"Time since entry ({evaluation.unit})" if evaluation.unit else "Time since entry"))
    ax.set_xlim(left=0)
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def _draw_calibration(evaluation: Evaluation, ax: Axes) -> None:
    groups = [group for group in evaluation.calibration.groups if group.observed.known]
    predicted, observed = [group.predicted for group in groups], [group.observed for group in groups]
    top = min(1.08 * max(*predicted, *_numbers(observed)[2]), 1.01)
    ax.plot([0, top], [0, top], color=GREY, linestyle=DASHES[1], linewidth=1, label="Perfect calibration")
    _error_bars(ax, predicted, observed, 0)
    ax.set(xlabel="Predicted risk", ylabel="Observed risk", xlim=(0, top), ylim=(0, top))
    ax.legend(frameon=False, loc="lower right")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))


def incidence_band(sample: Sample, end: float) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Times up to ``end``, and the ends of the pointwise intervals there."""
    times = np.linspace(0, end, 60)
    if sample.vague.any():  # Each interval then costs a search, so there are fewer.
        times = np.union1d(
            np.quantile(sample.upper.clip(max=end), np.linspace(0, 1, 12), method="lower"), [0, end]
        )
    _, low, high = _numbers([estimate_incidence(sample, time) for time in times])
    if not sample.vague.any():
        return times, low, high
    # Between two checks the curve may rise at any point, so there the band is a box.
    checks = np.unique(sample.upper)
    gap = np.flatnonzero(np.searchsorted(checks, times[:-1], "right") == np.searchsorted(checks, times[1:]))
    after = np.repeat(gap + 1, 2)
    return (
        np.insert(times, after, np.column_stack([times[gap], times[gap + 1]]).ravel()),
        np.insert(low, after, low[after - 1]),
        np.insert(high, after, high[after]),
    )


def _band(ax: Axes, sample: Sample, end: float, series: int, *, survival: bool = False) -> None:
    times, low, high = incidence_band(sample, end)
    low, high = (1 - high, 1 - low) if survival else (low, high)
    ax.fill_between(times, low, high, color=COLOURS[series], alpha=0.15, linewidth=0)


def _error_bars(ax: Axes, places: ArrayLike, figures: Sequence[Estimate], series: int) -> None:
    middle, low, high = _numbers(figures)
    look: dict[str, Any] = {
        "color": COLOURS[series],
        "marker": MARKERS[series],
        "markersize": 4,
        "linestyle": "none",
    }
    ax.errorbar(places, middle, yerr=[middle - low, high - middle], capsize=3, elinewidth=1, **look)


def _numbers(figures: Sequence[Estimate]) -> FloatArray:
    """The estimates, the lower ends and the upper ends, with NaN for None."""
    return np.array([(figure.estimate, figure.low, figure.high) for figure in figures], dtype=float).T
