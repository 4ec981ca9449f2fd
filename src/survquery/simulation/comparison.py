"""Compare models and strategies by their learning curves.

Every function takes ``curves``, a data frame with the columns of ``curves.csv``. An *arm* is a
``(model, strategy)`` pair, and a *run* is one arm on one fold of one repeat of one dataset.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import stats

from survquery.errors import InputError

Arm: TypeAlias = tuple[str, str]

BENCHMARK = "fully-labelled"
BASELINE = "random"
MAX_SAVING = 20.0
_TARGET_ROUNDS = 20
_WINDOW = 9
_MIN_RANKED = 3  # Friedman's statistic needs three methods, and its p-value means little on two datasets.
_ARM = ["dataset", "model", "strategy"]
_FOLD = ["repeat", "fold"]


def list_arms(curves: pd.DataFrame, *, benchmark: bool = False) -> list[Arm]:
    """The arms in order of first appearance, with or without each model's benchmark."""
    pairs = curves[["model", "strategy"]].drop_duplicates().itertuples(index=False, name=None)
    return [arm for arm in pairs if benchmark or arm[1] != BENCHMARK]


def summarise(curves: pd.DataFrame) -> pd.DataFrame:
    """One row for each dataset, model and strategy.

    Returns
    -------
    DataFrame
        A run's score is its mean C-index over the rounds, round 0 included. ``mean_c_index`` and
        ``sd_c_index`` are the mean and standard deviation of the ``runs`` scores that are defined.
        ``start_c_index``, ``final_c_index`` and ``queries`` are means over the runs.
    """
    arms = _runs(curves).groupby(level=_ARM, sort=False)
    return arms.agg(
        mean_c_index=("score", "mean"),
        sd_c_index=("score", "std"),
        runs=("score", "count"),
        start_c_index=("start", "mean"),
        final_c_index=("final", "mean"),
        queries=("queries", "mean"),
    ).reset_index()


def mean_curves(curves: pd.DataFrame) -> pd.DataFrame:
    """Each arm's ``queries`` and ``c_index`` by round: means over runs, with a ``standard_error``."""
    ordered = curves[curves["strategy"] != BENCHMARK].sort_values("round_number", kind="stable")
    rounds = ordered.groupby([*_ARM, "round_number"], sort=False)
    means = rounds.agg(
        queries=("queries", "mean"), c_index=("c_index", "mean"), standard_error=("c_index", "sem")
    ).reset_index()
    arm_number = means.groupby(_ARM, sort=False).ngroup()
    return means.iloc[np.argsort(arm_number, kind="stable")].reset_index(drop=True)


def queries_to_reach(curve: pd.DataFrame, target: float) -> float:
    """Queries spent when the centred 9-round moving average of one mean curve first reaches a C-index.

    The window is cut short at either end. The result is at least one batch, and infinite if the curve
    never gets there.
    """
    smooth = curve["c_index"].rolling(_WINDOW, center=True, min_periods=1).mean().to_numpy()
    # A flat curve must reach its own mean, whatever the rounding.
    reached = np.flatnonzero(smooth >= target - 1e-12)
    if not len(reached):
        return np.inf
    return float(curve["queries"].iloc[min(max(reached[0], 1), len(curve) - 1)])


def query_saving(curves: pd.DataFrame, arm: Arm, baseline: Arm) -> pd.DataFrame:
    """How many times fewer queries ``arm`` needs than ``baseline`` to reach the baseline's final accuracy.

    Returns
    -------
    DataFrame
        For each ``dataset`` with both arms: the ``target``, which is the baseline's mean C-index over its
        last 20 rounds; the ``queries`` and ``baseline_queries`` to reach it (see :func:`queries_to_reach`);
        and their ratio, the ``saving``, capped at 20. It is 0 for an arm that never gets there.
    """
    ours, theirs = (_curves_by_dataset(curves, each) for each in (arm, baseline))
    rows = []
    for dataset in [name for name in theirs if name in ours]:
        target = theirs[dataset]["c_index"].tail(_TARGET_ROUNDS).mean()
        rows.append((dataset, target, *(queries_to_reach(each[dataset], target) for each in (ours, theirs))))
    table = pd.DataFrame(rows, columns=["dataset", "target", "queries", "baseline_queries"])
    return table.assign(saving=(table["baseline_queries"] / table["queries"]).clip(upper=MAX_SAVING))


def query_savings(curves: pd.DataFrame, baseline: Arm | None = None) -> pd.DataFrame:
    """Each arm's ``median_saving`` and ``worst_saving`` over the datasets.

    Without a ``baseline``, each arm is compared with ``random`` under its own model, if that was run.
    """
    arms, rows = list_arms(curves), []
    for arm in arms:
        other = baseline or (arm[0], BASELINE)
        if arm != other and (baseline or other in arms):
            saving = query_saving(curves, arm, other)["saving"].dropna()
            rows.append((*arm, *other, saving.median(), saving.min(), len(saving)))
    names = ["model", "strategy", "baseline_model", "baseline_strategy"]
    return pd.DataFrame(rows, columns=[*names, "median_saving", "worst_saving", "datasets"])


def control_saving(curves: pd.DataFrame, arm: Arm) -> pd.DataFrame:
    """The :func:`query_saving` of an arm's later repeats over its earlier ones, which is due to chance alone.

    Two arms share their test folds and the halves don't, so each fold's curve is first shifted by how far
    its benchmark lies from the dataset's mean one. The halves still have fewer runs than an arm, and other
    starting sets, so this overstates the noise. With one repeat the result is empty.
    """
    rows = _select(curves, arm)
    later = rows["repeat"] > rows["repeat"].drop_duplicates().median()
    if not later.any():
        return query_saving(rows, arm, arm).iloc[:0]
    benchmark = curves[(curves["model"] == arm[0]) & (curves["strategy"] == BENCHMARK)]
    levels = benchmark.groupby(["dataset", *_FOLD])["c_index"].mean()
    luck = levels - levels.groupby(level="dataset").transform("mean")
    shift = rows.join(luck.rename("luck"), on=["dataset", *_FOLD])["luck"].fillna(0).to_numpy()
    halves = rows.assign(strategy=np.where(later, "later", "earlier"), c_index=rows["c_index"] - shift)
    return query_saving(halves, (arm[0], "later"), (arm[0], "earlier"))


@dataclass(frozen=True)
class Difference:
    """A gain in mean C-index, with its interval (NaN where there are too few runs for one)."""

    gain: float
    low: float
    high: float


def paired_difference(curves: pd.DataFrame, arm: Arm, baseline: Arm, *, alpha: float = 0.05) -> Difference:
    """The gain of ``arm`` over ``baseline`` on the same folds, averaged over these datasets.

    Folds share most of their training rows, so each dataset's variance has the correction of Nadeau and
    Bengio: ``1 / runs + 1 / (folds - 1)`` takes the place of ``1 / runs``.
    """
    ours, theirs = (_runs(_select(curves, each))["score"].droplevel(_ARM[1:]) for each in (arm, baseline))
    gains = ours.sub(theirs).dropna().groupby(level="dataset")
    overlap = 1 / max(curves["fold"].nunique() - 1, 1)
    variances = gains.var() * (1 / gains.count() + overlap)
    gain, total = float(gains.mean().mean()), variances.sum(skipna=False)
    if not total > 0:
        return Difference(gain, *[gain if total == 0 else np.nan] * 2)
    freedom = total**2 / (variances**2 / (gains.count() - 1)).sum()  # Welch and Satterthwaite
    margin = float(stats.t.isf(alpha / 2, freedom) * np.sqrt(total) / len(variances))
    return Difference(gain, gain - margin, gain + margin)


@dataclass(frozen=True)
class RankTest:
    """Friedman's test over datasets, and Nemenyi's for each pair of arms.

    ``ranks`` holds each arm's mean rank, where 1 is best, and ``pairwise`` Nemenyi's p-values. With too
    few datasets or arms the tests' fields are None, and ``sentence`` says why.
    """

    ranks: pd.Series
    n_datasets: int
    alpha: float
    sentence: str
    statistic: float | None = None
    p_value: float | None = None
    critical_difference: float | None = None
    pairwise: pd.DataFrame | None = None


def rank_test(curves: pd.DataFrame, alpha: float = 0.05) -> RankTest:
    """Rank the arms and benchmarks by mean C-index on each dataset that has them all, and test the ranks."""
    scores = summarise(curves).pivot(index="dataset", columns=_ARM[1:], values="mean_c_index").dropna()
    ranks = scores.rank(axis="columns", ascending=False).mean().sort_values(kind="stable")
    n, k = scores.shape
    for count, things in ((n, "datasets"), (k, "methods")):
        if count < _MIN_RANKED:
            few = f"There are too few {things} for a test of ranks, which takes at least {_MIN_RANKED}."
            return RankTest(ranks, n, alpha, few)

    all_tied = (scores.nunique(axis="columns") == 1).all()
    statistic, p_value = (0.0, 1.0) if all_tied else map(float, stats.friedmanchisquare(*scores.to_numpy().T))
    unit = np.sqrt(k * (k + 1) / (12 * n))
    critical = float(stats.studentized_range.isf(alpha, k, np.inf) * unit)
    gaps = np.abs(np.subtract.outer(ranks.to_numpy(), ranks.to_numpy()))
    pairwise = pd.DataFrame(stats.studentized_range.sf(gaps / unit, k, np.inf), ranks.index, ranks.index)
    shown = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
    if p_value < alpha:
        sentence = (
            f"Over {n} datasets the methods rank differently (Friedman, {shown}). Two of them differ at "
            f"the {alpha:g} level if their mean ranks are more than {critical:.2f} apart (Nemenyi)."
        )
    else:
        sentence = (
            f"Over {n} datasets the methods' ranks differ no more than chance allows (Friedman, {shown})."
        )
    return RankTest(ranks, n, alpha, sentence, statistic, p_value, critical, pairwise)


def _runs(curves: pd.DataFrame) -> pd.DataFrame:
    runs = curves.groupby([*_ARM, *_FOLD], sort=False)
    first, last = runs["round_number"].transform("min"), runs["round_number"].transform("max")
    ends = curves.assign(
        start=curves["c_index"].where(curves["round_number"] == first),
        final=curves["c_index"].where(curves["round_number"] == last),
    )
    return ends.groupby([*_ARM, *_FOLD], sort=False).agg(
        score=("c_index", "mean"),
        start=("start", "mean"),
        final=("final", "mean"),
        queries=("queries", "max"),
    )


def _select(curves: pd.DataFrame, arm: Arm) -> pd.DataFrame:
    rows = curves[(curves["model"] == arm[0]) & (curves["strategy"] == arm[1])]
    if rows.empty:
        known = ", ".join(map(str, list_arms(curves)))
        raise InputError(
            f"The results have no arm {arm!r}. Give one of these (model, strategy) pairs: {known}."
        )
    return rows


def _curves_by_dataset(curves: pd.DataFrame, arm: Arm) -> dict[Any, pd.DataFrame]:
    if arm[1] == BENCHMARK:
        raise InputError(f"{BENCHMARK!r} has no learning curve, so it has no query saving. Name a strategy.")
    return dict(list(mean_curves(_select(curves, arm)).groupby("dataset", sort=False)))
