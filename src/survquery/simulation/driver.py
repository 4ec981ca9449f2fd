"""``simulate``: plan the runs, play those that are not saved yet, and join their results."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

from survquery import tables
from survquery.errors import InputError
from survquery.simulation.cohorts import KnownCohort, gather
from survquery.simulation.execution import playing
from survquery.simulation.fingerprint import data_checksum
from survquery.simulation.folder import Folder
from survquery.simulation.oracles import Oracle
from survquery.simulation.plan import Part, Protocol, choose_arms, find_preset
from survquery.simulation.results import FORMAT, Key, Results, seconds_table
from survquery.simulation.run import Run

logger = logging.getLogger(__name__)
_PACKAGES = ("survquery", "numba", "numpy", "pandas", "scikit-learn", "scipy")


@dataclass(frozen=True)
class Progress:
    """How many ``runs`` there are, how many are ``finished``, and the ``share`` of the work that is done."""

    finished: int
    runs: int
    share: float


def simulate(
    data: Any,
    y: Any = None,
    *,
    preset: str | None = None,
    strategies: Any = None,
    models: Any = None,
    arms: Any = None,
    oracle: str | Oracle | None = None,
    rounds: int | None = None,
    batch_size: float | str | None = None,
    start_size: float | str | None = None,
    folds: int | None = None,
    repeats: int = 1,
    seed: int = 0,
    benchmark: bool = True,
    brier_every: int | None = None,
    columns: "tables.Columns | None" = None,
    cost: Any = None,
    entry: Any = None,
    out: str | PathLike[str] | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Results:
    """Replay active learning on cohorts whose outcomes are known.

    In each fold, the outcomes of all but a starting set are hidden. Each round, a strategy picks a batch,
    the oracle answers, and the refitted model is scored on the test fold.

    Parameters
    ----------
    data : str, path, Dataset, a list of those, or array-like of shape (n, n_features)
        Names of datasets (``"paper"`` is the paper's eight), files, or the predictors that go with ``y``.
    y : structured array of shape (n,), optional
        From :func:`survquery.make_outcome`. It may hold other events, but no intervals.
    preset : {"paper"}, optional
        Gives every setting that is left at None. ``"paper"`` is its forest and five strategies under the
        ``fraction`` oracle, for 200 rounds of 1%. Without one, the default model and strategy meet the
        paper's best and random follow-up under the ``window`` oracle, for 100 rounds of 2%.
    strategies, models : name, function or estimator; or a list or ``{label: ...}`` dict of them
        Every model runs with every strategy.
    arms : list of (model, strategy), optional
        Only these pairs, in place of ``models`` and ``strategies``. Either may be a ``(label, ...)`` tuple.
    oracle : {"window", "calendar", "inspection", "full", "fraction"} or Oracle, optional
    rounds : int, optional
        Once the pool is empty, the last score carries forward.
    batch_size, start_size : int, float or str, optional
        A count, or a share such as ``"1%"``: of the starting pool, and of the training fold (5%).
    folds, repeats : int
        Folds are stratified by event (5), and drawn anew in each repeat.
    seed : int
        Decides the folds, starting labels and oracle draws, whatever the models and strategies.
    benchmark : bool
        Also fit each model to the fully labelled training fold, as the strategy ``fully-labelled``.
    brier_every : int, optional
        Also compute the integrated Brier score in every so many rounds, and in the last.
    columns : survquery.tables.Columns, optional
        What the columns of files are.
    cost, entry : str or array-like of shape (n,), optional
        The cost of a query to each subject, and when it enters the study, in the unit of the follow-up
        times. A column that is named here is no predictor.
    out : path, optional
        A folder that receives each run as it ends, and then the tables. The same call carries on from it.
    n_jobs : int, optional
        Worker processes, as in scikit-learn. The results don't depend on it.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then play the runs.
    progress : callable, optional
        Called with a :class:`Progress` at the start and after each run.

    Returns
    -------
    Results
    """
    usual = find_preset(preset)
    pairs = choose_arms(usual, models, strategies, arms)
    protocol = usual.protocol(
        oracle=oracle,
        rounds=rounds,
        batch_size=batch_size,
        start_size=start_size,
        folds=folds,
        repeats=repeats,
        seed=seed,
        brier_every=brier_every,
    )
    cohorts = gather(data, y, columns=columns, cost=cost, entry=entry)
    return simulate_cohorts(
        cohorts,
        pairs,
        protocol,
        benchmark=benchmark,
        out=out,
        n_jobs=n_jobs,
        scheduler=scheduler,
        progress=progress,
    )


def simulate_cohorts(
    cohorts: list[KnownCohort],
    arms: list[tuple[Part, Part]],
    protocol: Protocol,
    *,
    benchmark: bool = True,
    out: str | PathLike[str] | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Results:
    """:func:`simulate`, once its arguments are parsed."""
    if n_jobs == 0:
        raise InputError("The number of jobs is 0. Give 1 or more, or -1 for every core.")
    protocol.check(cohorts, len(arms))
    manifest = {
        "format": FORMAT,
        "settings": protocol.to_json(arms, benchmark=benchmark),
        "datasets": [_describe(cohort, protocol) for cohort in cohorts],
        "versions": {name: version(name) for name in _PACKAGES},
    }
    folder = None if out is None else Folder(Path(out), manifest)
    if folder and folder.is_finished:
        logger.info("The simulation in %s is already finished.", folder.path)
        return Results.load(folder.path)

    runs = _plan(cohorts, arms, protocol, benchmark)
    records = folder.saved_runs(runs) if folder else {}
    total, done = sum(run.work for run in runs.values()), sum(runs[key].work for key in records)
    report = progress or (lambda _: None)
    seconds: dict[Key, float] = {}
    report(Progress(len(records), len(runs), done / total))
    with playing([run for key, run in runs.items() if key not in records], n_jobs, scheduler) as played:
        for key, record, wall_time in played:
            records[key], seconds[key] = record, wall_time
            if folder:
                folder.save_run(key, record)
            done += runs[key].work
            report(Progress(len(records), len(runs), done / total))

    results = Results.assemble(folder.manifest if folder else manifest, {key: records[key] for key in runs})
    if folder:
        folder.save_tables(results)
    return replace(results, seconds=seconds_table({key: seconds[key] for key in runs if key in seconds}))


def _plan(
    cohorts: list[KnownCohort], arms: list[tuple[Part, Part]], protocol: Protocol, benchmark: bool
) -> dict[Key, Run]:
    """Every run, in the order of the results."""
    models = {model.label: model for model, _ in arms if benchmark}
    every_arm: list[tuple[Part, Part | None]] = [*arms, *((model, None) for model in models.values())]
    places = product(cohorts, every_arm, range(protocol.repeats), range(protocol.folds))
    runs = (Run(cohort, protocol, arm[0], arm[1], repeat, fold) for cohort, arm, repeat, fold in places)
    return {run.key: run for run in runs}


def _describe(cohort: KnownCohort, protocol: Protocol) -> dict[str, Any]:
    subjects, predictors = cohort.X.shape
    start_size, batch_size = protocol.sizes(protocol.smallest_training_fold(subjects))
    return {
        "dataset": cohort.name,
        "subjects": subjects,
        "predictors": predictors,
        "events": cohort.n_events,
        "other_events": cohort.n_other_events,
        "has_costs": cohort.cost is not None,
        "start_size": start_size,
        "batch_size": batch_size,
        "checksum": data_checksum(cohort.X, cohort.y, cohort.cost, cohort.entry),
    }
