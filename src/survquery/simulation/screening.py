"""The paper's three criteria for a cohort on which active learning is worth trying."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from survquery import tables
from survquery.simulation.cohorts import gather
from survquery.simulation.comparison import BENCHMARK
from survquery.simulation.driver import Progress, simulate_cohorts
from survquery.simulation.plan import PRESETS, choose_arms

MIN_SUBJECTS = 500
MIN_START = 0.65
MIN_GAIN = 0.02


def screen(
    data: Any,
    y: Any = None,
    *,
    model: Any = "forest",
    repeats: int = 1,
    seed: int = 0,
    columns: "tables.Columns | None" = None,
    n_jobs: int | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> pd.DataFrame:
    """Say which cohorts are large enough, start well enough, and gain enough from full labels.

    The C-indices are those of round 0 and of the benchmark in ``simulate(preset="paper")`` with the same
    seed, averaged over folds and repeats. The arguments are those of :func:`simulate`.

    Returns
    -------
    DataFrame
        For each ``dataset``: its ``subjects`` and ``events``; ``start_c_index``, ``full_c_index`` and their
        difference, the ``gain``; whether it has ``enough_subjects`` (500), a ``good_start`` (0.65) and
        ``enough_gain`` (0.02); whether it ``passes`` all three; and the ``problem`` that kept it from
        being scored, or an empty string.
    """
    paper = PRESETS["paper"]
    arms = choose_arms(paper, [model], "random", None)
    protocol = paper.protocol(rounds=0, repeats=repeats, seed=seed)
    cohorts = gather(data, y, columns=columns)
    table = pd.DataFrame(
        [(each.name, len(each.y), each.n_events) for each in cohorts],
        columns=["dataset", "subjects", "events"],
    )
    problems = [protocol.problem(cohort) for cohort in cohorts]
    table[["start_c_index", "full_c_index"]] = float("nan")
    if usable := [cohort for cohort, problem in zip(cohorts, problems, strict=True) if not problem]:
        results = simulate_cohorts(usable, arms, protocol, n_jobs=n_jobs, progress=progress)
        scores = results.summary.pivot(index="dataset", columns="strategy", values="mean_c_index")
        table["start_c_index"] = table["dataset"].map(scores["random"])
        table["full_c_index"] = table["dataset"].map(scores[BENCHMARK])
    table["gain"] = table["full_c_index"] - table["start_c_index"]
    criteria = pd.DataFrame(
        {
            "enough_subjects": table["subjects"] >= MIN_SUBJECTS,
            "good_start": table["start_c_index"] >= MIN_START,
            "enough_gain": table["gain"] >= MIN_GAIN,
        }
    )
    return table.join(criteria).assign(passes=criteria.all(axis="columns"), problem=problems)
