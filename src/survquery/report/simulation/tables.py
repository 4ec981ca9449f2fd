"""The report's tables."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from survquery.report.page import Cell, Table
from survquery.report.simulation.findings import ARM, Findings, exhaustion, strategy_name
from survquery.report.simulation.words import times
from survquery.simulation.comparison import BENCHMARK, RankTest

_NONE = "\N{EN DASH}"


def datasets_table(findings: Findings) -> Table:
    """Each cohort's size, and how a training fold is divided."""
    rows = [
        [
            row.dataset,
            f"{row.subjects:,}",
            f"{row.predictors:,}",
            Cell(f"{row.events:,}", f"({row.events / row.subjects:.0%})"),
            *(f"{size:,.0f}" for size in (row.start_size, findings.pools[row.dataset], row.batch_size)),
        ]
        for row in findings.results.datasets.itertuples()
    ]
    return Table(
        ["Dataset", "Subjects", "Predictors", "Events", "Starting set", "Starting pool", "Batch"], rows
    )


def scores_table(findings: Findings) -> Table:
    """The mean C-index and its spread over runs, with each dataset's best arm marked."""
    best = findings.milestones["mean_c_index"].groupby(level="dataset").max()

    def cell(row: pd.Series) -> Cell:
        dataset, _, strategy = row.name
        spread = "" if np.isnan(row["sd_c_index"]) else f"± {row['sd_c_index']:.3f}"
        leads = strategy != BENCHMARK and len(findings.arms) > 1 and row["mean_c_index"] == best[dataset]
        return Cell(_number(row["mean_c_index"], ".3f"), spread, leads)

    table = _by_strategy(findings, findings.summary, cell)
    if len(findings.datasets) == 1:
        return table
    means = pd.concat({"Mean": findings.summary.groupby(level=ARM, sort=False).mean()}, names=["dataset"])
    totals = _by_strategy(findings, means, lambda row: Cell(_number(row["mean_c_index"], ".3f")))
    return replace(table, totals=totals.rows)


def milestone_table(findings: Findings, milestone: str) -> Table:
    """The queries that each arm needs for the milestone ``half`` or ``near``."""

    def cell(row: pd.Series) -> Cell:
        if np.isinf(row[milestone]):
            return Cell("", f"over {row['queries']:,.0f}")
        return Cell(_number(row[milestone], ",.0f"))

    return _by_strategy(findings, findings.milestones, cell)


def exhaustion_table(findings: Findings) -> Table:
    """The queries that an exhausted subject took, and the share of such subjects."""
    values = exhaustion(findings.results.queries)
    return _by_strategy(
        findings, values, lambda row: Cell(_number(row["queries"], ".1f"), f"({row['share']:.0%})")
    )


def savings_table(findings: Findings) -> Table:
    """Each saving, with the control of ``random`` against itself."""
    names = findings.names
    lines = [(names[arm], names[other], saving) for (arm, other), saving in findings.savings.items()]
    lines += [(names[arm], "itself (control)", saving) for arm, saving in findings.controls.items()]
    if len(findings.datasets) == 1:
        return Table(
            ["Strategy", "Over", "Saving"], [[a, b, _saving(s.min())] for a, b, s in lines], labels=2
        )
    rows = [
        [arm, other, _saving(saving.median()), _saving(saving.min()), _saving(saving.max())]
        for arm, other, saving in lines
    ]
    return Table(["Strategy", "Over", "Median", "Worst", "Best"], rows, labels=2)


def ranks_table(findings: Findings, test: RankTest) -> Table:
    """Mean ranks, and Nemenyi's p-value against ``random`` under the same model."""
    assert test.pairwise is not None
    rows = []
    for arm, rank in test.ranks.items():
        baseline = findings.baseline(arm)
        p_value = test.pairwise.at[arm, baseline] if baseline else np.nan
        rows.append(
            [findings.names[arm], f"{rank:.2f}", "< 0.001" if p_value < 0.001 else _number(p_value, ".3f")]
        )
    return Table(["Method", "Mean rank", "p against random"], rows)


def _by_strategy(findings: Findings, values: pd.DataFrame, cell: Callable[[pd.Series], Cell]) -> Table:
    """A row for each dataset and model, and a column for each strategy, the benchmark last."""
    cells = {key: cell(row) for key, row in values.iterrows()}
    strategies = sorted(values.index.unique("strategy"), key=lambda name: name == BENCHMARK)
    labels = 2 if len(findings.models) > 1 else 1
    rows = [
        [*(dataset, model)[:labels], *(cells.get((dataset, model, name), _NONE) for name in strategies)]
        for dataset in values.index.unique("dataset")
        for model in findings.models
    ]
    titles = map(strategy_name, strategies)
    return Table([*("Dataset", "Model")[:labels], *titles], rows, labels)


def _number(value: float, form: str) -> str:
    return _NONE if np.isnan(value) else format(value, form)


def _saving(value: float) -> str:
    return _NONE if np.isnan(value) else times(value)
