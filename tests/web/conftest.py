import subprocess
import sys

import pytest

from tests.study.helpers import start
from tests.web.pages import Caller


@pytest.fixture
def study(tmp_path):
    """A study in days, with an open list of five."""
    study = start(tmp_path, unit="days")
    study.next(5)
    return study


@pytest.fixture
def ids(study):
    return study.worklist(1).ids


@pytest.fixture
def caller(study):
    return Caller(study)


@pytest.fixture
def serve():
    """Start a command that serves a page on a free port, and give the address that it prints."""
    processes = []

    def start_server(*words):
        command = [sys.executable, "-m", "survquery", *map(str, words), "--port", "0"]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return processes[-1].stdout.readline().strip()

    yield start_server
    for process in processes:
        process.terminate()
    for process in processes:
        out, err = process.communicate()
        # Nothing but the greeting is ever logged, so no ID or contact detail is.
        assert (out, err.partition("Ctrl-C stops the page.\n")[1:]) == ("", ("Ctrl-C stops the page.\n", ""))
