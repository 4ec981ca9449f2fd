"""Time the exact forest beside scikit-survival's: fit, saved size, and one round of variance+density."""

import argparse
import pickle

import numpy as np
from forest_cohorts import split
from sklearn.ensemble import IsolationForest
from sksurv import ensemble
from timing import milliseconds, print_header, print_row, timed

from survquery import ActiveLearner, RandomSurvivalForest, metrics

SHARED = {"n_estimators": 100, "max_depth": 10, "min_samples_split": 6, "min_samples_leaf": 3}


class ByteCounter:
    """A file that only counts, since one of the pickles takes gigabytes."""

    size = 0

    def write(self, data):
        self.size += memoryview(data).nbytes


def measure(forest, data):
    """Seconds to fit, megabytes when pickled, and the test C-index."""
    X, X_test, y, y_test = data
    seconds, _ = timed(forest.fit, X, y)
    counter = ByteCounter()
    pickle.dump(forest, counter, protocol=5)
    return seconds, counter.size / 1e6, metrics.concordance_index(y_test, forest.predict(X_test))


def our_round(X, y, labelled, batch_size, n_jobs):
    learner = ActiveLearner(X, "variance+density", "forest", random_state=0, n_jobs=n_jobs)
    learner.tell(labelled, y["time"][labelled], y["event"][labelled], y["event"][labelled])
    return learner.ask(batch_size)


def their_round(X, y, labelled, batch_size, n_jobs):
    """The same round on scikit-survival and scikit-learn, with each step vectorised."""
    forest = ensemble.RandomSurvivalForest(**SHARED, n_jobs=n_jobs, random_state=0).fit(
        X[labelled], y[labelled]
    )
    pool = np.setdiff1d(np.arange(len(y)), labelled[y["event"][labelled]])
    survived = np.where(np.isin(pool, labelled), y["time"][pool], -1)
    training_risk, ranks = np.sort(forest.predict(X[labelled])), []
    n_past = np.searchsorted(forest.unique_times_, survived, side="right")
    later = (np.arange(len(forest.unique_times_)) >= n_past[:, None]) & forest.is_event_time_
    for tree in forest.estimators_:
        hazard = tree.predict_cumulative_hazard_function(X[pool], return_array=True)
        at_start = np.where(n_past > 0, hazard[np.arange(len(pool)), n_past - 1], 0)
        risk = hazard.sum(axis=1, where=later) - at_start * later.sum(axis=1)
        ranks.append(np.searchsorted(training_risk, risk, side="right"))
    abnormality = -IsolationForest(random_state=0).fit(X[labelled]).score_samples(X[pool])
    scores = sum((part - part.min()) / np.ptp(part) for part in (np.std(ranks, axis=0), abnormality))
    return pool[np.argsort(-scores)[:batch_size]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()

    X, _, y, _ = split("grace", 0)
    for play in (our_round, their_round):
        play(X, y, np.arange(100), 5, options.threads)

    print_header(
        "Cohort", "Fit, ms: survquery / scikit-survival", "Gain", "Saved, MB", "Gain", "Test C-index"
    )
    for name in ("Framingham", "NHANES"):
        runs = []
        for seed in range(options.seeds):
            data, shared = split(name, seed), {**SHARED, "n_jobs": options.threads, "random_state": seed}
            ours = measure(RandomSurvivalForest(criterion="logrank", **shared), data)
            runs.append([ours, measure(ensemble.RandomSurvivalForest(**shared), data)])
        seconds, size, c_index = np.mean(runs, axis=0).T
        print_row(
            name,
            *(" / ".join(map(milliseconds, seconds)), f"{seconds[1] / seconds[0]:.0f}x"),
            *(f"{size[0]:.1f} / {size[1]:,.0f}", f"{size[1] / size[0]:.0f}x"),
            f"{c_index[0]:.4f} / {c_index[1]:.4f}",
        )

    X, _, y, _ = split("Framingham", 0)
    task = (X, y, np.arange(0, len(y), 2), len(y) // 100, options.threads)
    ours, theirs = np.median(
        [[timed(play, *task)[0] for play in (our_round, their_round)] for _ in range(3)], axis=0
    )
    print(
        f"\nOne round on half-labelled Framingham: {milliseconds(ours)} ms against {milliseconds(theirs)} ms,"
    )
    print(f"a gain of {theirs / ours:.0f}x.")


if __name__ == "__main__":
    main()
