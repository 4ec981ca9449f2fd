import os
import socket
from contextlib import suppress
from uuid import uuid4

import pytest
from distributed import LocalCluster

from survquery import simulate
from survquery.errors import InputError
from survquery.simulation import FullOracle, cluster
from tests.simulation.cohorts import QUICK, X, contents, y


@pytest.fixture(scope="module")
def address():
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as local:
        yield local.scheduler_address


def test_results_equal_the_local_ones_though_a_worker_dies_midway(address, tmp_path):
    killed, home = tmp_path / "killed", os.getpid()

    class Fatal(FullOracle):
        """Ends one worker in the middle of a run, once five runs have come that far."""

        def until(self, state):
            if state.round_number == 3 and os.getpid() != home:
                (tmp_path / f"{uuid4()}.tick").touch()
                if len(list(tmp_path.glob("*.tick"))) >= 5:
                    with suppress(FileExistsError):
                        killed.touch(exist_ok=False)
                        os._exit(1)
            return super().until(state)

    settings = QUICK | {"oracle": Fatal(), "repeats": 3}
    simulate(X, y, out=tmp_path / "cluster", scheduler=address, **settings)
    simulate(X, y, out=tmp_path / "local", **settings)
    assert killed.exists()
    assert contents(tmp_path / "cluster") == contents(tmp_path / "local")


def test_an_error_on_a_worker_comes_home(address):
    with pytest.raises(InputError, match="a score for each"):
        simulate(X, y, scheduler=address, **QUICK | {"strategies": lambda pool: [1.0]})


def test_a_scheduler_that_is_not_there(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            simulate(X, y, scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}", **QUICK)
