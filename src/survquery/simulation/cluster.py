"""A joblib back end that sends runs to a Dask cluster.

joblib's own Dask back end keeps the work on this machine when the cluster has one thread, and never
reports a task that the scheduler gives up on.
"""

import logging
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from importlib.metadata import version
from itertools import count
from typing import Any

from joblib import ParallelBackendBase, parallel_config

from survquery.errors import InputError, MissingExtraError, SurvqueryError

try:
    from distributed import Client, KilledWorker
except ImportError as error:
    raise MissingExtraError("Running on a cluster", "cluster") from error

logger = logging.getLogger(__name__)
_VERSION = version("survquery")
_CONNECT_SECONDS = 10
# Enough runs wait at the scheduler to keep workers busy that join later.
_MIN_IN_FLIGHT = 16


class _Backend(ParallelBackendBase):
    """Each task carries its data, so the scheduler can give it to another worker if one dies."""

    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__(nesting_level=0)
        self._client = client
        self._order = count()

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Any:
        future = self._client.submit(_call, func, _VERSION, pure=False, priority=-next(self._order))
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> Any:
        return future.result()


def _call(task: Callable[[], Any], sent_by: str) -> Any:
    if sent_by != _VERSION:
        raise SurvqueryError(
            f"A worker has survquery {_VERSION}, and this machine {sent_by}. Install the same on both."
        )
    return task()


@contextmanager
def _quietly() -> Iterator[None]:
    """Dask logs a traceback when it loses its scheduler, which the error of `on_cluster` explains."""
    dask = logging.getLogger("distributed.client")
    was_disabled, dask.disabled = dask.disabled, True
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            yield
    finally:
        dask.disabled = was_disabled


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Make joblib use the cluster whose scheduler listens at ``address``."""
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}). Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from None
    try:
        with _quietly(), closing(client):
            threads = sum(client.nthreads().values())
            if not threads:
                logger.info("The cluster has no worker yet. Start one with `dask worker %s`.", address)
            with parallel_config(_Backend(client), n_jobs=max(threads, _MIN_IN_FLIGHT)):
                yield
    except (KilledWorker, CancelledError, ModuleNotFoundError) as error:
        raise SurvqueryError(
            f"The cluster at {address} could not finish a run ({error}). Check that it is up, and that its "
            "workers have survquery and enough memory. With the same --out, finished runs are kept."
        ) from error
