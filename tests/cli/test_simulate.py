import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.simulation.cohorts import contents, write_cohort, y

SHORT = ["--rounds", 2, "--folds", 2, "--jobs", 1]


@pytest.fixture
def no_report(monkeypatch):
    """Drawing the figures takes longer than these simulations."""
    monkeypatch.setattr("survquery.report.write_report", lambda results, folder: folder / "report.html")


def test_the_papers_loop_on_a_users_file(run):
    write_cohort(time=np.nan, event=np.nan, days=y["time"], status=y["event"] + 1)
    columns = ["--time", "days", "--event", "status", "--event-value", 2]
    result = run("simulate", "cohort.csv", *columns, "--preset", "paper", "--out", "a/results", *SHORT)
    assert result.exit_code == 0, result.output
    assert f"{y['event'].sum()} events" in result.stderr
    assert "12 of 12 runs finished" in result.stderr
    header = Path("a/results/curves.csv").read_bytes().partition(b"\n")[0]
    assert header == b"dataset,model,strategy,repeat,fold,round_number,queries,c_index"
    summary = pd.read_csv("a/results/summary.csv")
    for row, line in zip(summary.itertuples(), result.stdout.splitlines()[1:7], strict=True):
        assert line.split()[:4] == ["cohort", "forest", row.strategy, f"{row.mean_c_index:.3f}"]
    assert "<html" in Path("a/results/report.html").read_text(encoding="utf-8")


@pytest.mark.usefixtures("no_report")
def test_an_oracle_with_failures_costs_and_dates_of_entry(run):
    write_cohort(fee=3, enrolled=pd.date_range("2020-01-01", periods=len(y), freq="6h").date)
    oracle = ["--oracle", "calendar", "--failure-share", "20%", "--step", 7, "--entry", "enrolled"]
    result = run("simulate", "cohort.csv", *oracle, "--cost", "fee", "--batch-size", 5, "--out", "r", *SHORT)
    assert result.exit_code == 0, result.output
    saved = json.loads(Path("r/settings.json").read_text())
    assert saved["settings"]["oracle_settings"] == {"failure_share": 0.2, "step": 7}
    assert saved["datasets"][0]["predictors"] == 10
    assert pd.read_csv("r/rounds.csv")["cost"].max() == 30


@pytest.mark.parametrize(
    ("columns", "words", "message"),
    [
        ({"time": -y["time"]}, [], "row 2"),
        ({"time": np.where(np.arange(len(y)) == 4, np.nan, y["time"])}, [], "row 6"),
        ({"event": y["event"] + 1}, [], "--event-value"),
        ({"event": np.arange(len(y)) < 4}, [], "4 events are too few for 5 folds"),
        ({}, ["--time", "days"], "days"),
        ({}, ["--strategy", "best"], "no strategy named 'best'"),
        ({}, ["--preset", "paper", "--span", 3], "fraction oracle has no span"),
        ({}, ["--failure-share", "some"], "no share"),
        ({}, ["absent.csv"], "absent.csv"),
        ({}, ["--out", "cohort.csv"], "is a file"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(run, columns, words, message):
    result = run("simulate", write_cohort(**columns), "--out", "results", *words)
    assert result.exit_code != 0
    assert message in result.stderr
    assert [path.name for path in Path().iterdir()] == ["cohort.csv"]


def test_column_options_are_not_ignored_for_a_named_dataset(run):
    result = run("simulate", "synthetic-1", "--predictor", "x1", "--out", "results")
    assert "no file was given" in result.stderr


@pytest.mark.skipif(os.name != "posix", reason="signals a process group")
@pytest.mark.usefixtures("no_report")
def test_after_ctrl_c_and_a_kill_the_same_command_ends_as_an_unbroken_one(run):
    words = ["simulate", write_cohort(), "--model", "forest", "--strategy", "random", "--rounds", "8"]
    words += ["--repeats", "10"]

    def stop(jobs, send):
        """Start the command, and stop it once it has saved a further run."""
        saved = set(Path("broken").glob("runs/[!.]*"))
        command = [sys.executable, "-m", "survquery", *words, "--out", "broken", "--jobs", jobs]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
            while process.poll() is None and set(Path("broken").glob("runs/[!.]*")) == saved:
                time.sleep(0.005)
            send(process.pid)
            # This returns only when the workers, which share the pipe, have ended too.
            return process.communicate()[1], process.returncode

    messages, code = stop("2", lambda pid: os.killpg(pid, signal.SIGINT))
    assert code == 130
    assert messages.endswith("run the same command again to carry on.\n")
    assert "Traceback" not in messages
    assert stop("1", lambda pid: os.kill(pid, signal.SIGKILL))[1] == -signal.SIGKILL
    assert not Path("broken/curves.csv").exists()

    assert "Carrying on" in run(*words, "--out", "broken", "--jobs", 1).stderr
    run(*words, "--out", "unbroken", "--jobs", 1)
    assert contents("broken") == contents("unbroken")
