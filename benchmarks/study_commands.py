"""Time a live study's commands, and `next` against a bare fit and scoring of the same data.

    python benchmarks/study_commands.py [--subjects 100000] [--answers 20000] [--repeats 3]

Commands run as processes of their own, start-up included. Each figure is the best of the repeats.
"""

import argparse
import logging
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import milliseconds, print_header, print_row, timed

from survquery import Study

BARE = """
import pickle, sys
from survquery import ActiveLearner
X, rows, time, event, eligible, until = pickle.load(open(sys.argv[1], "rb"))
learner = ActiveLearner(X, random_state=0, n_jobs=-1)
learner.tell(rows, time, event, event)
learner.ask(40, eligible=eligible, until=until)
"""
ENTRY, TODAY = np.datetime64("2020-01-01"), np.datetime64("2024-01-01")


def run(*words):
    return timed(subprocess.run, [sys.executable, *map(str, words)], check=True, capture_output=True)[0]


def command(*words):
    return run("-m", "survquery", *words)


def write_cohort(path, n, n_predictors):
    """A cohort file, and each subject's date of event."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, n_predictors)).round(3)
    entry = ENTRY + rng.integers(0, 700, n)
    table = pd.DataFrame(X).add_prefix("x")
    table.assign(id=np.arange(n), entered=entry, phone=rng.integers(10**8, 10**9, n)).to_csv(
        path, index=False
    )
    return entry + np.minimum(rng.exponential(2000 * np.exp(-X[:, :3].sum(axis=1) / 2)), 10**4).astype(int)


def answered(frame, event_dates):
    dates = event_dates[frame["id"].astype(int)]
    return frame.assign(outcome=np.where(dates < TODAY, "event", "event-free"), date=np.minimum(dates, TODAY))


def save_bare_inputs(study, path):
    snapshot = study.snapshot()
    labels, active = snapshot.labels, ~snapshot.arm
    rows = np.flatnonzero(labels.answered & active)
    inputs = (
        snapshot.X,
        rows,
        labels.time[rows],
        labels.event[rows],
        snapshot.eligible & active,
        snapshot.until,
    )
    path.write_bytes(pickle.dumps(inputs))


def measure(folder, options):
    path, cohort = folder / "study.db", folder / "cohort.csv"
    event_dates = write_cohort(cohort, options.subjects, options.predictors)
    columns = "--id", "id", "--entry", "entered", "--contact", "phone"
    seconds = {"init": [command("init", path, cohort, *columns, "--seed", 0)]}
    study = Study(path)
    answered(study.next(options.answers).frame(), event_dates).to_csv(folder / "all.csv", index=False)
    seconds[f"record, {options.answers:,} answers"] = [command("record", path, folder / "all.csv")]
    save_bare_inputs(study, folder / "bare.pickle")
    for repeat in range(options.repeats):
        file = folder / f"list{repeat}.csv"
        times = {"bare fit and scoring": run("-c", BARE, folder / "bare.pickle")}
        times["next -n 50"] = command("next", path, "-n", 50, "--out", file)
        frame = answered(pd.read_csv(file), event_dates)
        frame[1:].to_csv(file, index=False)
        times["record, 49 answers"] = command("record", path, file)
        times["status"] = command("status", path)
        times["Study.answer"] = timed(study.answer, code=frame["query"][0], outcome="not-reached")[0]
        times["Study.worklist"] = timed(study.worklist, repeat + 2)[0]
        for name, time in times.items():
            seconds.setdefault(name, []).append(time)
    seconds["export"] = [command("export", path, "--out", folder / "export.csv")]
    seconds["erase"] = [command("erase", path, 0, "--yes")]
    return {name: min(times) for name, times in seconds.items()}, path.stat().st_size


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("subjects", 100_000), ("answers", 20_000), ("predictors", 20), ("repeats", 3)):
        parser.add_argument(f"--{name}", type=int, default=default)
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        best, size = measure(Path(folder), parser.parse_args())
    print_header("Step", "Milliseconds")
    for name, seconds in best.items():
        print_row(name, milliseconds(seconds))
    ratio = best["next -n 50"] / best["bare fit and scoring"]
    print(f"\nnext takes {ratio:.2f} times the bare fit and scoring. The study file has {size / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
