import threading

import numba
import pytest
from numba.core import event

from survquery._threads import map_threads


def test_ctrl_c_stops_a_compilation_in_another_thread():
    double, started = numba.njit(lambda value: 2 * value), threading.Event()
    listeners = event._registered["numba:run_pass"]
    before = len(listeners)

    def work(task):
        if task == 0:
            started.wait()
            raise KeyboardInterrupt
        started.set()
        for _ in range(1000):  # Until the main thread has seen the interrupt.
            if len(listeners) > before:
                break
            threading.Event().wait(0.01)
        double(1)

    with pytest.raises(KeyboardInterrupt):
        map_threads(work, [0, 1], 2)
    assert not double.signatures
    assert map_threads(double, [1, 2], 2) == [2, 4]
