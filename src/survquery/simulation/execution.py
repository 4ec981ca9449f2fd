"""Play runs here, in worker processes or on a cluster, and hand each back as it ends."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeAlias

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.externals.loky import BrokenProcessPool

from survquery.errors import SurvqueryError
from survquery.simulation.results import Key, Record
from survquery.simulation.run import Run

Played: TypeAlias = Iterator[tuple[Key, Record, float]]


@contextmanager
def playing(runs: list[Run], n_jobs: int | None, scheduler: str | None) -> Iterator[Played]:
    """Start the runs, longest first, so that no worker is left alone at the end. Leaving stops them."""
    runs = sorted(runs, key=lambda run: -run.work)
    n_workers = min(effective_n_jobs(n_jobs), len(runs))
    if not runs or (scheduler is None and n_workers == 1):
        yield (run.play() for run in runs)
        return
    with ExitStack() as stack:
        if scheduler is None:
            watch = {"initializer": _end_with, "initargs": (os.getpid(),)}
            stack.enter_context(parallel_config("loky", n_jobs=n_workers, inner_max_num_threads=1, **watch))
        else:
            from survquery.simulation.cluster import on_cluster

            stack.enter_context(on_cluster(scheduler))
        with _ignoring_interrupts():
            played = Parallel(return_as="generator_unordered", batch_size=1)(delayed(r.play)() for r in runs)
        try:
            yield played
        except BrokenProcessPool as error:
            raise SurvqueryError(
                "A worker process ended unexpectedly, most often for lack of memory. Try fewer --jobs: "
                "with the same --out, finished runs are kept."
            ) from error
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of the runs that it cancels.
                played.close()


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """Workers started meanwhile inherit this, so that Ctrl-C reaches only their parent, which ends them."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _end_with(parent: int) -> None:
    """Make this worker exit if its parent is killed, instead of working on for nobody."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    # On Windows an orphan keeps its parent's ID, and a launcher may stand between the two.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
