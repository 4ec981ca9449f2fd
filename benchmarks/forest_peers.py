"""Time the forest beside rftvc and comprisk: same data, trees, depth, leaf size and threads.

The peers need Python 3.12 or later: pip install ".[datasets]" rftvc comprisk
"""

import argparse
from functools import partial

import comprisk
import numpy as np
import rftvc
from forest_cohorts import COHORTS, split
from shapes import SHAPES
from timing import milliseconds, print_header, print_row, timed

from survquery import RandomSurvivalForest, metrics


def fit_survquery(X, y, **shared):
    return RandomSurvivalForest(**shared).fit(X, y)


def fit_rftvc(X, y, **shared):
    forest = rftvc.SurvivalForestTV(ntime=50, min_ids_leaf=3, min_events_leaf=1, **shared)
    return forest.fit(X, rftvc.make_survival_y(y["time"], y["event"]))


def fit_comprisk(X, y, max_depth, **shared):
    forest = comprisk.CompetingRiskForest(max_depth=max_depth or 1000, **shared)
    return forest.fit(X, y["time"], y["event"].astype(int))


FORESTS = {"survquery": fit_survquery, "rftvc": fit_rftvc, "comprisk": fit_comprisk}


def measure(fit, data, **shared):
    """Seconds to fit, seconds to predict the test rows, and their C-index."""
    X, X_test, y, y_test = data
    fit_seconds, forest = timed(fit, X, y, **shared)
    # comprisk builds its leaves' tables on the first call; the faster second call is the one that counts.
    predict_seconds, risk = min((timed(forest.predict, X_test) for _ in range(2)), key=lambda run: run[0])
    return fit_seconds, predict_seconds, metrics.concordance_index(y_test, risk)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", nargs="+", default=[*COHORTS, *SHAPES])
    parser.add_argument(
        "--seeds", type=int, default=9, help="splits of a cohort; a third as many if it is large"
    )
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--leaf", type=int, default=3, help="rows in a leaf, for survquery alone")
    options = parser.parse_args()
    ours = FORESTS["survquery"] = partial(fit_survquery, min_samples_leaf=options.leaf)

    for fit in FORESTS.values():
        measure(fit, split("grace", 0), n_estimators=10, max_depth=10, n_jobs=options.threads)
    names = " / ".join(FORESTS)
    print_header("Cohort", "Depth", f"Fit, ms: {names}", "Gain", "Predict, ms", "Gain", "Test C-index")
    for name in options.cohorts:
        n, n_columns = split(name, 0)[0].shape
        seeds = range(-(-options.seeds // 3) if n >= 20_000 else options.seeds)
        splits = [{fit: split(name, seed, fit is ours) for fit in FORESTS.values()} for seed in seeds]
        for depth in (10, None):
            shared = {"n_estimators": 100, "max_depth": depth, "n_jobs": options.threads}
            runs = np.array(
                [
                    [measure(fit, data, random_state=seed, **shared) for fit, data in by_forest.items()]
                    for seed, by_forest in enumerate(splits)
                ]
            )
            cells = []
            for seconds in np.median(runs[:, :, :2], axis=0).T:
                cells += [" / ".join(map(milliseconds, seconds)), f"{seconds[1:].min() / seconds[0]:.1f}x"]
            accuracy = " / ".join(f"{c_index:.4f}" for c_index in runs[:, :, 2].mean(axis=0))
            print_row(f"{name}, {n:,} x {n_columns}", depth or "full", *cells, accuracy)


if __name__ == "__main__":
    main()
