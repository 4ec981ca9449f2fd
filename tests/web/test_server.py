import json
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from survquery.web import server

_SAVE_AND_LIST_MODULES = """
import json, sys
from survquery import Study
from tests.web.pages import Caller
caller = Caller(Study(sys.argv[1]))
page = caller.press(caller.open(), "Save", outcome="event", when="4")
print(json.dumps([page.text, list(sys.modules)]))
"""


@pytest.fixture
def taken_port():
    with socket.create_server(("127.0.0.1", 0)) as other:
        yield other.getsockname()[1]


def test_a_port_in_use_is_named(run, study, taken_port):
    result = run("serve", study.path, "--port", taken_port)
    assert (result.exit_code, result.stdout) == (1, "")
    assert f"Port {taken_port} is in use" in result.stderr


def test_the_usual_port_gives_way_and_only_loopback_is_bound(taken_port, monkeypatch):
    monkeypatch.setattr(server, "USUAL_PORT", taken_port)
    with server._listen(None) as listener:
        host, port = listener.getsockname()
    assert host == "127.0.0.1"
    assert port != taken_port


def test_a_missing_study_is_named(run):
    assert "There is no study at none.db" in run("serve", "none.db").stderr


def test_without_the_extra_the_command_says_how_to_get_it(run, study, monkeypatch):
    monkeypatch.delitem(sys.modules, "survquery.web")
    monkeypatch.setitem(sys.modules, "flask", None)
    assert "needs the 'web' extra" in run("serve", study.path).stderr


@pytest.mark.parametrize("words", [("--port", 0), ("--serve", "--out", "here")])
def test_the_demo_refuses_options_that_would_do_nothing(run, words):
    assert run("demo", *words).exit_code == 2


def test_the_demo_prints_its_address_on_one_line(serve):
    address = urlsplit(serve("demo", "--serve"))
    assert (address.scheme, address.hostname) == ("http", "127.0.0.1")
    assert len(address.query) > 40
    socket.create_connection((address.hostname, address.port)).close()


def test_opening_a_list_and_saving_load_no_model(study, request):
    command = [sys.executable, "-c", _SAVE_AND_LIST_MODULES, study.path]
    text, modules = json.loads(subprocess.check_output(command, cwd=request.config.rootpath))
    assert "Saved for" in text
    assert not {"survquery.learner", "sklearn", "numba", "matplotlib"} & set(modules)
