"""The figures of one dataset: its learning curves, and where the queries went."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from survquery.errors import InputError, unknown_name
from survquery.report.simulation.findings import ARM, arm_names, exhaustion
from survquery.report.style import COLOURS, DASHES, GREY, INK, MARKERS, literal, prepare_axes
from survquery.simulation import Results
from survquery.simulation.comparison import BASELINE, BENCHMARK, Arm, list_arms, mean_curves

_SPENDING = {"queries": "Queries spent", "cost": "Cost of the queries"}
_MEASURES = {"c_index": "C-index", "integrated_brier_score": "Integrated Brier score (lower is better)"}
_MARKERS_A_CURVE = 6
#: The last bar gathers the subjects who were asked this often or more.
_MOST_QUERIES = 20


def plot_learning_curves(
    results: Results,
    dataset: str | None = None,
    *,
    against: str = "queries",
    measure: str = "c_index",
    ax: Axes | None = None,
) -> Axes:
    """Draw each arm's mean C-index against the queries spent, and each model's benchmark.

    The band is one standard error of the mean over runs, either way.

    Parameters
    ----------
    results : Results
        From :func:`survquery.simulate`.
    dataset : str, optional
        It may be left out if the results have only one.
    against : {"queries", "cost"}
        What the horizontal axis counts.
    measure : {"c_index", "integrated_brier_score"}
        What the vertical axis shows. The Brier score is there only if the simulation was asked for it.
    ax : Axes, optional
        Where to draw. The default is a new pyplot figure.
    """
    dataset, curves = _measured(results, dataset, against, measure)
    ax = prepare_axes(ax)
    names, looks = arm_names(results.curves), _looks(results.curves)
    arms = mean_curves(curves).groupby(ARM, sort=False)
    lines = []
    for number, (arm, curve) in enumerate(arms):
        queries, middle, error = (
            curve.dropna(subset="c_index")[["queries", "c_index", "standard_error"]].to_numpy().T
        )
        band = {"color": looks[arm]["color"], "alpha": min(0.15, 0.55 / len(arms)), "linewidth": 0}
        ax.fill_between(queries, middle - error, middle + error, **band)
        # Staggered, so that one curve's markers don't hide another's.
        step = max(len(np.unique(queries)) // _MARKERS_A_CURVE, 1)
        marks: dict[str, Any] = {
            "markevery": (step * number // len(arms), step),
            "markersize": 6,
            "markeredgewidth": 0.5,
            "markeredgecolor": "white",
        }
        lines += ax.plot(queries, middle, linewidth=1.2, label=literal(names[arm]), **marks, **looks[arm])
    for arm, level in curves[curves["strategy"] == BENCHMARK].groupby(ARM, sort=False)["c_index"]:
        lines.append(ax.axhline(level.mean(), linewidth=1.1, label=literal(names[arm]), **looks[arm]))
        # A level line gets no margin by itself, and would pass for the frame.
        ax.update_datalim([(0, level.mean())])
    ax.autoscale(axis="y")
    ax.set(xlabel=_SPENDING[against], ylabel=_MEASURES[measure])
    ax.margins(x=0.01)
    ax.set_xlim(left=0)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    ax.set_title(literal(dataset), loc="left", fontweight="bold")
    _legend(ax, lines, results.curves)
    return ax


def plot_queries_per_subject(results: Results, dataset: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw a histogram for each arm of how often the subjects of the starting pool were asked.

    The histograms share one scale, and each one's tallest bar is labelled with its share of the pool.
    ``results``, ``dataset`` and ``ax`` are as in :func:`plot_learning_curves`.
    """
    dataset, queries = _rows_of(results.queries, dataset)
    ax = prepare_axes(ax, grid=None)
    arms, looks = list_arms(queries), _looks(results.curves)
    asked = queries[queries["subjects"] > 0]
    capped = asked.assign(n_queries=asked["n_queries"].clip(upper=_MOST_QUERIES))
    counts = capped.pivot_table("subjects", ARM, "n_queries", aggfunc="sum", fill_value=0)
    counts = counts.reindex(columns=range(capped["n_queries"].max() + 1), fill_value=0)
    shares = counts.div(counts.sum(axis="columns"), axis="index")
    edges = np.arange(shares.shape[1] + 1) - 0.5
    for row, arm in enumerate(arms):
        share, floor = shares.loc[arm].to_numpy(), row + 0.35
        tops = floor - 0.65 * share / shares.max(axis=None)
        ax.stairs(tops, edges, baseline=floor, fill=True, color=looks[arm]["color"], linewidth=0)
        ax.axhline(floor, color=GREY, linewidth=0.4)
        peak = share.argmax()
        ax.text(edges[peak], tops[peak], f"{share[peak]:.0%}", fontsize="small", va="bottom")
    ax.vlines(edges, -0.5, len(arms) - 0.5, color="white", linewidth=1, zorder=1.5)
    ax.set_xlim(-0.5, max(edges[-1], 3.5) + 0.5)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    gathered = asked["n_queries"].max() > _MOST_QUERIES
    ax.xaxis.set_major_formatter(lambda x, _: f"{x:.0f}{'+' if gathered and x == _MOST_QUERIES else ''}")
    ax.set_xlabel("Queries per subject")
    return _name_rows(ax, results, dataset, arms)


def plot_share_exhausted(results: Results, dataset: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the share of the starting pool whose final outcome each arm had revealed by the end.

    ``results``, ``dataset`` and ``ax`` are as in :func:`plot_learning_curves`.
    """
    dataset, queries = _rows_of(results.queries, dataset)
    ax = prepare_axes(ax, grid=None)
    arms, looks, shares = list_arms(queries), _looks(results.curves), exhaustion(queries)["share"]
    widths = [shares[dataset, *arm] for arm in arms]
    ax.barh(range(len(arms)), widths, height=0.5, color=[looks[arm]["color"] for arm in arms])
    for row, width in enumerate(widths):
        ax.text(width, row, f" {width:.0%}", fontsize="small", va="center")
    ax.set(xlim=(0, 1), xticks=[0, 0.5, 1], xlabel="Exhausted")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return _name_rows(ax, results, dataset, arms)


def _measured(results: Results, dataset: str | None, against: str, measure: str) -> tuple[str, pd.DataFrame]:
    """One dataset's curves, with the chosen columns in the place of ``queries`` and ``c_index``."""
    for kind, name, known in (("axis", against, _SPENDING), ("measure", measure, _MEASURES)):
        if name not in known:
            raise unknown_name(kind, name, known)
    dataset, curves = _rows_of(results.curves, dataset)
    if (against, measure) != ("queries", "c_index"):
        curves = curves.merge(results.rounds, on=["dataset", *ARM, "repeat", "fold", "round_number"])
        if measure != "c_index" and curves[measure].isna().all():
            raise InputError("These results have no Brier scores. Simulate again with brier_every=10, say.")
    return dataset, curves.assign(queries=curves[against], c_index=curves[measure])


def _name_rows(ax: Axes, results: Results, dataset: str, arms: list[Arm]) -> Axes:
    names = arm_names(results.curves)
    ax.set_yticks(range(len(arms)), [literal(names[arm], 40).replace(" (", "\n(") for arm in arms])
    ax.set_ylim(len(arms) - 0.5, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.set_title(literal(dataset, 32), loc="left", fontweight="bold")
    return ax


def _legend(ax: Axes, lines: list[Any], curves: pd.DataFrame) -> None:
    """Below the axes, where it hides no curve. With two models, each gets a column."""
    models = {literal(name): arm[0] for arm, name in arm_names(curves).items()}
    order = list(curves["model"].unique())
    lines = sorted(lines, key=lambda line: order.index(models[line.get_label()]))
    labels = [line.get_label() for line in lines]
    ax.legend(
        lines,
        labels,
        loc="upper center",
        bbox_to_anchor=(0.46, 0),
        borderaxespad=4.5,
        ncols=legend_columns(labels),
        frameon=False,
        fontsize="small",
        handlelength=2.8,
        columnspacing=1.2,
    )


def legend_columns(labels: list[str]) -> int:
    """As many columns, up to three, as fit under a figure five inches wide."""
    longest = max(map(len, labels))
    return 3 if longest <= 20 else 2 if longest <= 36 else 1


def _looks(curves: pd.DataFrame) -> dict[Arm, dict[str, Any]]:
    """A colour and marker for each strategy and a dash for each model, the same in every figure."""
    models = list(curves["model"].unique())
    strategies = [name for name in curves["strategy"].unique() if name not in (BASELINE, BENCHMARK)]
    looks = {}
    for model, strategy in list_arms(curves, benchmark=True):
        look: dict[str, Any] = {"linestyle": DASHES[models.index(model) % len(DASHES)]}
        if strategy == BENCHMARK:
            look |= {"color": INK} if len(models) > 1 else {"color": INK, "linestyle": DASHES[1]}
        elif strategy == BASELINE:
            look |= {"color": GREY, "marker": MARKERS[0]}
        else:
            number = strategies.index(strategy)
            look |= {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[(number + 1) % len(MARKERS)]}
        looks[model, strategy] = look
    return looks


def _rows_of(table: pd.DataFrame, dataset: str | None) -> tuple[str, pd.DataFrame]:
    names = list(table["dataset"].unique())
    if dataset is None:
        if len(names) > 1:
            raise InputError(f"The results have several datasets. Name one of them: {', '.join(names)}.")
        dataset = names[0]
    if dataset not in names:
        raise unknown_name("dataset", dataset, names)
    return dataset, table[table["dataset"] == dataset]
