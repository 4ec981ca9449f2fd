"""The defaults beside the paper's best: the time of a round, and the Brier score on the very same labels."""

import numpy as np
from queries_cohorts import held_out
from sklearn.model_selection import StratifiedKFold
from timing import milliseconds, print_header, print_row, timed

from survquery import ActiveLearner
from survquery.simulation.scoring import Scorer

ARMS = [("default", "default"), ("variance+density", "forest")]
#: Mean queries a subject, each of which reveals a fifth of the longest follow-up.
STAGES = (0.1, 0.5, 1.0, 2.0)


def measure(X, y, train, test, seed):
    """Seconds for a round, and the integrated Brier score; shape (stages, arms, 2)."""
    random, span = np.random.default_rng(seed), y["time"].max() / 5
    learners = [ActiveLearner(X.iloc[train], *arm, random_state=seed, n_jobs=1) for arm in ARMS]
    scorers = [Scorer(learner.encode(X.iloc[test]), y[train], y[test]) for learner in learners]
    time, event = y["time"][train], y["event"][train]
    reach, results = np.where(random.random(len(train)) < 0.05, np.inf, 0.0), []
    for more in np.diff(STAGES, prepend=0):
        reach += span * random.poisson(more, len(train))
        rows, ended = np.flatnonzero(reach > 0), time <= reach
        results.append([])
        for learner, scorer in zip(learners, scorers, strict=True):
            learner.tell(rows, np.minimum(time, reach)[rows], (event & ended)[rows], ended[rows])
            seconds, _ = timed(learner.ask, len(train) // 100, until=reach + span)
            results[-1].append((seconds, scorer.brier(learner.model_)))
    return results


def main():
    print_header(
        "Cohort", "Round, ms: defaults / paper's best", "Ratio", "Brier score: default / paper's forest"
    )
    means = []
    for cohort in held_out():
        X, y = cohort
        folds = StratifiedKFold(5, shuffle=True, random_state=0).split(X, y["event"])
        runs = np.array([measure(X, y, *fold, seed) for seed, fold in enumerate(folds)])
        # The median over folds leaves out the round that loads the kernels.
        seconds, brier = np.median(runs[..., 0], axis=0).mean(axis=0), runs[..., 1].mean(axis=(0, 1))
        means.append([seconds[0] / seconds[1], *brier])
        times = " / ".join(map(milliseconds, seconds))
        print_row(cohort.name, times, f"{means[-1][0]:.2f}", f"{brier[0]:.4f} / {brier[1]:.4f}")
    print_row("mean", "", "{:.2f} | {:.4f} / {:.4f}".format(*np.mean(means, axis=0)))


if __name__ == "__main__":
    main()
