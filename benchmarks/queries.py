"""How many queries the defaults save, on cohorts that played no part in choosing them.

It follows the paper's protocol (200 rounds of 1%, 5 folds) under each oracle. Finished runs are kept in
the folder, so the same command carries on after a break, and then prints the tables.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from queries_cohorts import held_out
from scipy.stats import bootstrap
from timing import print_header, print_row

from survquery import simulate
from survquery.simulation.comparison import query_saving


def random_again(pool):
    """Other random draws than those of ``random``: any saving between the two is noise."""
    return pool.random.spawn(1)[0].random(len(pool))


ARMS = {
    "paper": ("forest", "variance+density"),
    "defaults": ("default", "default"),
    "random": ("default", "random"),
    "variance+density": ("default", "variance+density"),
    "longest-overdue": ("default", "longest-overdue"),
    "control": ("default", ("random-again", random_again)),
}
#: Under each oracle, the arms compared: (arm, baseline).
COMPARISONS = {
    "window": [
        ("defaults", "paper"),
        ("defaults", "random"),
        ("defaults", "variance+density"),
        ("control", "random"),
    ],
    "calendar": [
        ("defaults", "paper"),
        ("defaults", "random"),
        ("defaults", "variance+density"),
        ("defaults", "longest-overdue"),
    ],
    "fraction": [("defaults", "paper")],
    "inspection": [("defaults", "random")],
}
#: A round with intervals takes three fits, so that oracle gets fewer and larger rounds.
PROTOCOLS = {"inspection": {"rounds": 50, "batch_size": "4%"}}


def run(cohorts, oracle, arm, options):
    """One arm's curves, labelled ``(arm, arm)``. Every arm meets the same folds and answers."""
    results = simulate(
        cohorts,
        preset="paper",
        arms=[ARMS[arm]],
        oracle=oracle,
        repeats=options.repeats,
        out=options.out / oracle / arm,
        n_jobs=options.jobs,
        **PROTOCOLS.get(oracle, {}),
    )
    curves = results.curves[results.curves["strategy"] != "fully-labelled"]
    return curves.assign(model=arm, strategy=arm)


def compare(curves, arm, baseline):
    """For each cohort, the query saving and the gain in mean C-index."""
    means = curves.groupby(["model", "dataset"])["c_index"].mean()
    table = query_saving(curves, (arm, arm), (baseline, baseline)).set_index("dataset")
    return table.assign(gain=means[arm] - means[baseline])


def with_interval(values, statistic, style):
    """A statistic over cohorts, with its 95% bootstrap interval."""
    low, high = bootstrap([values], statistic, method="percentile", random_state=0).confidence_interval
    return f"{statistic(values):{style}} ({low:{style}} to {high:{style}})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--oracles", nargs="+", default=list(COMPARISONS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()

    cohorts, tables = held_out(), {}
    for oracle in options.oracles:
        arms = dict.fromkeys(np.ravel(COMPARISONS[oracle]).tolist())
        curves = pd.concat([run(cohorts, oracle, arm, options) for arm in arms])
        tables |= {(oracle, *pair): compare(curves, *pair) for pair in COMPARISONS[oracle]}

    print_header("Oracle", "Arm", "Against", "Median saving", "Worst", "Mean gain in C", "Worst", "Ahead on")
    for names, table in tables.items():
        saving, gain = table["saving"], table["gain"]
        cells = (
            with_interval(saving, np.median, ".1f"),
            f"{saving.min():.1f}",
            with_interval(gain, np.mean, "+.4f"),
        )
        print_row(*names, *cells, f"{gain.min():+.4f}", f"{(gain > 0).sum()} of {len(gain)}")
    print()
    shown = [names for names in tables if names[1:] in {("defaults", "paper"), ("defaults", "random")}]
    print_header("Cohort", *(f"{oracle}, against {baseline}" for oracle, _, baseline in shown))
    for cohort in cohorts:
        rows = (tables[names].loc[cohort.name] for names in shown)
        print_row(cohort.name, *(f"{row['saving']:.1f}x, {row['gain']:+.3f}" for row in rows))


if __name__ == "__main__":
    main()
