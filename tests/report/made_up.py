"""Results with learning curves of a known shape, so that the report can be tested without simulating."""

from itertools import product

import numpy as np
import pandas as pd

from survquery.simulation import Results

START, FULL, BATCH, POOL = 0.6, 0.8, 10, 400
RUN = ["dataset", "model", "strategy", "repeat", "fold"]


def made_up_results(speeds, datasets=("cohort",), *, rounds=60, repeats=1, noise=0.002, oracle="window"):
    """Each arm in ``speeds`` closes that share of its remaining gap to the benchmark in a round."""
    rng = np.random.default_rng(0)
    numbers = np.arange(rounds + 1)
    curves, queries = [], []
    for dataset, repeat, fold in product(datasets, range(repeats), range(5)):
        level = 0.01 * (fold - 2)
        for arm, speed in speeds.items():
            run = (dataset, *arm, repeat, fold)
            values = level + FULL - (FULL - START) * (1 - speed) ** numbers
            values += (rng.normal(0, noise) + rng.normal(0, noise, rounds + 1)) * (numbers > 0)
            curves += [(*run, number, BATCH * number, value) for number, value in enumerate(values)]
            queries += [(*run, *row) for row in [(0, 200, 0), (1, 100, 20), (2, 50, 30), (8, 50, 50)]]
        for model in dict.fromkeys(model for model, _ in speeds):
            curves.append((dataset, model, "fully-labelled", repeat, fold, 0, 0, level + FULL))
    curves = pd.DataFrame(curves, columns=[*RUN, "round_number", "queries", "c_index"])
    sizes = {"subjects": 526, "predictors": 7, "events": 263, "other_events": 0, "has_costs": False}
    return Results(
        curves=curves,
        queries=pd.DataFrame(queries, columns=[*RUN, "n_queries", "subjects", "exhausted"]),
        rounds=curves[[*RUN, "round_number"]].assign(
            cost=curves["queries"] * 2.5, events=0, integrated_brier_score=np.nan
        ),
        datasets=pd.DataFrame(
            {"dataset": datasets, **sizes, "start_size": 21, "batch_size": BATCH, "checksum": "ab12" * 16}
        ),
        settings={"oracle": oracle, "oracle_settings": {"span": 30}, "rounds": rounds, "brier_every": None},
        versions={"numpy": "2.0.1"},
    )
