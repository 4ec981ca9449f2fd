"""Time each feature, and its peak memory, on cohorts of growing size or of awkward shapes.

    python benchmarks/scale.py --subjects 1000 100000 1000000
    python benchmarks/scale.py --subjects 100000 --shapes all --only files forest

Each measurement runs in a process of its own, so this needs ``fork``. Kernels are loaded beforehand, except
in commands, whose start-up counts. A floor is the least work that the job could need.
"""

import argparse
import logging
import multiprocessing
import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from shapes import SHAPES, generate
from timing import print_header, print_row, timed

from survquery import ActiveLearner, BlendedSurvivalModel, RandomSurvivalForest, metrics, simulate, tables
from survquery.strategies import STRATEGIES

ANSWERS = 20_000


def isolated(steps):
    """Run a generator of ``(name, job)`` in a child process. Gives each job's seconds and peak gigabytes."""

    def work(pipe):
        found = {}
        for name, job in steps():
            seconds, peak = timed(job)
            own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            found[name] = seconds, peak.gigabytes if isinstance(peak, Command) else own
        pipe.send(found)

    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=work, args=(sender,))
    child.start()
    sender.close()
    found = receiver.recv()
    child.join()
    return found


class Command:
    """Runs Python with some words, and notes its peak memory."""

    LAUNCH = (
        "import os,subprocess as s,sys; _,code,use=os.wait4(s.Popen(sys.argv[1:],stdout=s.DEVNULL).pid,0); "
    )
    REPORT = "print(use.ru_maxrss); sys.exit(code>0)"

    def __init__(self, *words):
        # A small launcher stands between, since a child's peak starts at its parent's size.
        launcher = [sys.executable, "-S", "-c", self.LAUNCH + self.REPORT]
        done = subprocess.run([*launcher, sys.executable, *map(str, words)], capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stderr)
        self.gigabytes = int(done.stdout) / 1e6


def command(*words):
    return partial(Command, "-m", "survquery", *words)


def files(X, y, folder):
    yield "floor: pandas.read_csv", partial(pd.read_csv, folder / "outcomes.csv")
    yield "read_cohort", partial(tables.read_cohort, folder / "outcomes.csv")
    yield "floor: DataFrame.to_csv", partial(X.to_csv, folder / "theirs.csv", index=False)
    yield "write_table", partial(tables.write_table, X, folder / "ours.csv")


def model(name, estimator, X, y, folder):
    yield f"{name}: fit", partial(estimator.fit, X, y)
    yield f"{name}: risk", partial(estimator.predict, X)
    times = np.quantile(y["time"], np.linspace(0.1, 0.9, 5))
    yield (
        f"{name}: survival at 5 times",
        partial(estimator.predict_survival_function, X, times, y["time"] / 2),
    )


def measures(X, y, folder):
    risk, times = X["x0"].fillna(0).to_numpy(), np.quantile(y["time"], np.linspace(0.1, 0.9, 5))
    yield "floor: two sorts", lambda: (np.argsort(y["time"], kind="stable"), np.argsort(risk))
    yield "Harrell's C", partial(metrics.concordance_index, y, risk)
    yield "Uno's C", partial(metrics.uno_concordance_index, y, y, risk)
    yield "Brier score at 5 times", partial(metrics.brier_score, y, y, np.full((len(y), 5), 0.5), times)


def strategy(name, X, y, folder):
    learner, rows = ActiveLearner(X, name, random_state=0, n_jobs=-1), np.arange(min(len(y) // 5, ANSWERS))
    learner.tell(rows, y["time"][rows], y["event"][rows], y["event"][rows])
    yield f"ask: {name}", partial(learner.ask, 50, until=y["time"].max())


def simulation(X, y, folder):
    yield "simulate: 2 folds, 2 rounds", partial(simulate, X, y, rounds=2, folds=2, benchmark=False, n_jobs=1)


def study(X, y, folder):
    path, calls = folder / "study.db", folder / "calls.csv"
    yield "floor: import the libraries", partial(Command, "-c", "import numba, pandas, sklearn.base")
    yield "init", command("init", path, folder / "cohort.csv", "--id", "id", "--seed", 0)
    yield "next: no answers yet", command("next", path, "-n", min(len(y) // 5, ANSWERS), "--out", calls)
    listed = pd.read_csv(calls)
    known = y[listed["id"]]
    listed.assign(outcome=np.where(known["event"], "event", "event-free"), time=known["time"]).to_csv(
        calls, index=False
    )
    yield "record", command("record", path, calls)
    yield "next", command("next", path, "-n", 50)
    for name in ("status", "history", "export", "predict", "evaluate", "report"):
        yield name, command(name, path)
    yield "backup", command("backup", path, folder / "copy.db")
    yield "erase", command("erase", path, 0, "--yes")


GROUPS = {
    "files": [files],
    "forest": [partial(model, "forest", RandomSurvivalForest(n_jobs=-1, random_state=0))],
    "default": [partial(model, "default model", BlendedSurvivalModel(n_jobs=-1, random_state=0))],
    "metrics": [measures],
    "strategies": [partial(strategy, name) for name in STRATEGIES],
    "simulate": [simulation],
    "study": [study],
}


def measure(shape, n, groups, run=isolated):
    X, y = generate(shape, n)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "study" in groups:
            X.to_csv(folder / "cohort.csv", index_label="id")
        if "files" in groups:
            X.assign(time=y["time"], event=1 * y["event"]).to_csv(folder / "outcomes.csv", index=False)
        parts = (run(partial(steps, X, y, folder)) for group in groups for steps in GROUPS[group])
        return {name: result for part in parts for name, result in part.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, nargs="+", default=[1000, 100_000, 1_000_000])
    parser.add_argument("--shapes", nargs="+", choices=[*SHAPES, "all"], default=["plain"])
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    options = parser.parse_args()
    logging.disable(logging.WARNING)

    in_python = [group for group in options.only if group != "study"]
    measure("plain", 300, in_python, run=lambda steps: {name: job() for name, job in steps()})
    cases = [
        (shape, n)
        for shape in (SHAPES if "all" in options.shapes else options.shapes)
        for n in options.subjects
    ]
    columns = [measure(*case, options.only) for case in cases]
    print_header("Seconds (peak GB)", *(f"{n:,}, {shape}" for shape, n in cases))
    for name in columns[0]:
        print_row(name, *("{:.3g} ({:.1f})".format(*column[name]) for column in columns))


if __name__ == "__main__":
    main()
