"""The paper's study once more, for ``uncertainty+density`` with the sign that the authors' code gives it.

survquery simulate paper --preset paper --out results
python benchmarks/replication_sign.py results
"""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.preprocessing import minmax_scale

from survquery import simulate
from survquery.datasets import PAPER_DATASETS
from survquery.simulation import Results
from survquery.simulation.comparison import summarise
from survquery.strategies.isolation import abnormality
from survquery.strategies.paper import uncertainty


def farthest_with_density(pool):
    return minmax_scale(-uncertainty(pool)) + minmax_scale(abnormality(pool))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    ours = Results.load(parser.parse_args().results).curves
    arms = [("forest", farthest_with_density)]
    theirs = simulate(list(PAPER_DATASETS), preset="paper", arms=arms, benchmark=False, n_jobs=-1).curves
    curves = pd.concat([ours[ours["strategy"] != "uncertainty+density"], theirs])
    means = summarise(curves).pivot(index="dataset", columns="strategy", values="mean_c_index")
    ranks = means.rank(axis=1, ascending=False)
    print(means.T.assign(mean=means.mean(), mean_rank=ranks.mean()).round(4).to_string())


if __name__ == "__main__":
    main()
