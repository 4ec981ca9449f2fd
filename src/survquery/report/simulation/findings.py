"""What a simulation found, worked out once for the words and the tables."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from survquery.simulation import Results, comparison
from survquery.simulation.comparison import BASELINE, BENCHMARK, Arm

#: A C-index this close to the benchmark's counts as reaching it.
NEAR = 0.01
ARM = ["model", "strategy"]


def strategy_name(strategy: str) -> str:
    """What to call a strategy, so that it is taken neither for a model nor for a plain word."""
    return {BENCHMARK: "fully labelled", "default": "default strategy"}.get(strategy, strategy)


def arm_names(curves: pd.DataFrame) -> dict[Arm, str]:
    """What to call each arm and benchmark: its strategy, with its model if there are several."""
    several = curves["model"].nunique() > 1
    names = {}
    for model, strategy in comparison.list_arms(curves, benchmark=True):
        name = strategy_name(strategy)
        names[model, strategy] = f"{name} ({model} model)" if several else name
    return names


def exhaustion(queries: pd.DataFrame) -> pd.DataFrame:
    """By dataset and arm, the ``share`` of the pool exhausted, and the mean ``queries`` those took."""
    spent = queries.assign(spent=queries["n_queries"] * queries["exhausted"])
    totals = spent.groupby(["dataset", *ARM], sort=False)[["spent", "exhausted", "subjects"]].sum()
    return pd.DataFrame(
        {"share": totals["exhausted"] / totals["subjects"], "queries": totals["spent"] / totals["exhausted"]}
    )


def _queries_needed(curve: pd.DataFrame, goal: float) -> float:
    """A centred average looks four rounds ahead, and a budget can't: the curve itself must have got there."""
    arrived = curve.loc[curve["c_index"] >= goal, "queries"].min()
    return float(np.fmax(comparison.queries_to_reach(curve, goal), arrived))


class Findings:
    """The comparisons that a report draws on."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.curves = results.curves
        self.summary = comparison.summarise(self.curves).set_index(["dataset", *ARM])
        self.arms = comparison.list_arms(self.curves)
        self.names = arm_names(self.curves)
        self.datasets: list[str] = list(self.curves["dataset"].unique())
        self.models: list[str] = list(self.curves["model"].unique())
        self.repeats: int = self.curves["repeat"].nunique()
        self.has_calendar: bool = results.settings.get("oracle") in ("calendar", "inspection")

    @cached_property
    def by_dataset(self) -> dict[str, Results]:
        """The results with one dataset's curves each, so that no figure has to search all of them."""
        parts = self.curves.groupby("dataset", sort=False)
        queries = self.results.queries.groupby("dataset", sort=False)
        return {
            name: replace(self.results, curves=rows, queries=queries.get_group(name)) for name, rows in parts
        }

    @cached_property
    def scores(self) -> dict[Arm, float]:
        """Each arm's C-index, averaged over rounds, runs and datasets, where it is defined."""
        means = self.summary["mean_c_index"].groupby(level=ARM).mean()
        return {arm: means[arm] for arm in self.arms if not np.isnan(means[arm])}

    @cached_property
    def pools(self) -> pd.Series:
        """By dataset, the mean number of subjects in the starting pool."""
        runs = self.results.queries.groupby(["dataset", *ARM, "repeat", "fold"], sort=False)
        return runs["subjects"].sum().groupby(level="dataset", sort=False).mean()

    def best(self, model: str | None = None) -> Arm | None:
        """The arm with the highest score, of one model or of all."""
        arms = [arm for arm in self.scores if model in (None, arm[0])]
        return max(arms, key=self.scores.__getitem__, default=None)

    def baseline(self, arm: Arm) -> Arm | None:
        """``random`` under the same model, if it was run and is another arm."""
        other = (arm[0], BASELINE)
        return other if other != arm and other in self.scores else None

    @cached_property
    def milestones(self) -> pd.DataFrame:
        """By dataset and arm, the queries that gain ``half`` of what full labels add, and that come ``near``.

        Both are 0 where the starting set is near already, and infinite where the curve never gets there.
        """
        table = self.summary.drop(index=BENCHMARK, level="strategy", errors="ignore").assign(
            benchmark=np.nan, half=np.nan, near=np.nan
        )
        for key, curve in comparison.mean_curves(self.curves).groupby(["dataset", *ARM], sort=False):
            full = self.summary["mean_c_index"].get((*key[:2], BENCHMARK), np.nan)
            start = curve["c_index"].iloc[0]
            if np.isnan(full) or curve["c_index"].isna().all():
                continue
            start = 0.5 if np.isnan(start) else start
            costs = [_queries_needed(curve, goal) for goal in ((start + full) / 2, full - NEAR)]
            table.loc[key, ["benchmark", "half", "near"]] = [
                full,
                *([0, 0] if start >= full - NEAR else costs),
            ]
        return table

    def milestones_of(self, arm: Arm) -> pd.DataFrame:
        """One arm's milestones, on the datasets where they are defined."""
        return self.milestones.xs(arm, level=ARM).dropna(subset="near")

    @cached_property
    def savings(self) -> dict[tuple[Arm, Arm], pd.Series]:
        """Savings by dataset: of each arm over ``random``, and of the best over other models' arms."""
        best = self.best()
        pairs = [(arm, self.baseline(arm)) for arm in self.scores]
        rivals = [arm for arm in self.scores if arm == self.best(arm[0]) or arm[1] == BASELINE]
        pairs += [(best, arm) for arm in rivals if best and arm[0] != best[0]]
        return {
            (arm, other): comparison.query_saving(self.curves, arm, other).set_index("dataset")["saving"]
            for arm, other in pairs
            if other
        }

    @cached_property
    def controls(self) -> dict[Arm, pd.Series]:
        """What ``random`` saves over itself by chance, under each model. It takes repeats."""
        return {
            arm: comparison.control_saving(self.curves, arm).set_index("dataset")["saving"]
            for arm in self.scores
            if arm[1] == BASELINE and self.repeats > 1
        }
