import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.study.helpers import cohort


@pytest.fixture
def ok(run):
    """Run a command line that must succeed, beside a cohort file."""
    cohort(20, id=[f"{i:03d}" for i in range(20)]).to_csv("c.csv", index=False)

    def run_line(line):
        result = run(*line.split())
        assert result.exit_code == 0, result.output
        return result

    return run_line


def table(result):
    return pd.read_csv(io.StringIO(result.stdout), dtype=str, keep_default_na=False)


def status(ok):
    return json.loads(ok("status s.db --json").stdout)


def test_the_plainest_study(ok):
    assert "phone" in ok("init s.db c.csv --id id").stderr.partition("Left out")[2]
    worklist = table(ok("next s.db -n 5"))
    assert len(worklist) == 5
    assert table(ok("export s.db"))["pending"].tolist().count("1") == 5
    worklist.assign(outcome="event-free", time="12.5").to_csv("w.csv", index=False)
    assert "Recorded 5 answers (5 event-free)" in ok("record s.db w.csv").stderr
    exported = table(ok("export s.db")).set_index("id")
    assert list(exported)[:4] == ["time", "event", "exhausted", "pending"]
    assert (len(exported), set(exported["time"][worklist["id"]])) == (20, {"12.5"})


def test_a_study_in_workbooks(ok):
    subjects = cohort(60, id=[f"{i:05d}" for i in range(60)], name=[f"Zoë {i}" for i in range(60)])
    subjects.rename(columns={"id": "record_id", "entered": "enrolled_on"}).to_excel(
        "cohort.xlsx", index=False
    )
    ok(
        "init study.db cohort.xlsx --id record_id --entry enrolled_on --contact name --contact phone "
        "--budget 2000"
    )
    ok("next study.db -n 50 --out week1.xlsx")
    worklist = pd.read_excel("week1.xlsx")
    assert worklist["name"].str.startswith("Zoë").all()
    worklist.assign(outcome="event", date=pd.Timestamp("2020-02-01")).to_excel("week1.xlsx", index=False)
    ok("record study.db week1.xlsx")
    exported = table(ok("export study.db"))
    assert exported.query("event == '1'")["time"].tolist() == ["31.0"] * 50
    assert not {"name", "phone"} & set(exported)


def test_a_dry_run_shows_and_changes_nothing(ok, run):
    assert "Using 2 predictors: age, site" in ok("init s.db c.csv --id id --dry-run").stdout
    assert not Path("s.db").exists()
    ok("init s.db c.csv --id id")
    table(ok("next s.db -n 2")).assign(outcome="event", time=["4", "x"]).to_csv("w.csv", index=False)
    before = Path("s.db").read_bytes()
    result = run("record", "s.db", "w.csv", "--dry-run")
    assert result.exit_code == 1
    assert "event at 4" in result.stdout
    assert "w.csv, row 3" in result.stderr
    assert Path("s.db").read_bytes() == before


def test_partial_writes_the_refused_rows_to_a_file_that_can_be_recorded(ok, run):
    ok("init s.db c.csv --id id")
    table(ok("next s.db -n 3")).assign(outcome=["event", "dead", "lost"], time="4").to_csv(
        "w.csv", index=False
    )
    assert "Nothing was recorded" in run("record", "s.db", "w.csv").stderr
    ok("record s.db w.csv --partial")
    refused = pd.read_csv("w-refused.csv", dtype=str)
    assert refused["problem"].str.contains("'dead' is not an outcome").tolist() == [True]
    refused.assign(outcome="event").to_csv("w-refused.csv", index=False)
    assert "w-refused-2.csv" in ok("record s.db w.csv --partial").stderr
    ok("record s.db w-refused.csv")
    assert (status(ok)["events"], status(ok)["pending"]) == (2, 0)


def test_no_file_of_the_users_is_overwritten_and_a_bad_name_costs_nothing(ok, run):
    ok("init s.db c.csv --id id")
    ok("next s.db -n 2 --out w-bo.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    lines = [f"next s.db --out {out}" for out in ("w-bo.csv", "w.csv --split ann,bo", "no/w.csv", "w.pdf")]
    lines += [
        f"{command} --out {out}"
        for command in ("export s.db", "predict s.db", "reprint s.db 1", "backup s.db")
        for out in ("w-bo.csv", "c.csv", "s.db")
    ]
    assert [run(*line.split()).exit_code for line in lines] == [1] * len(lines)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    for out in ("e.csv", "e.csv", "e.xlsx", "e.xlsx"):
        ok(f"export s.db --out {out}")


@pytest.mark.parametrize("wanted", ["007\n008\n", "ID,why\n007,audit\n008,audit\n"])
def test_split_include_reprint_and_cancel(ok, wanted):
    ok("init s.db c.csv --id id --budget 9")
    Path("must.csv").write_text(wanted)
    ok("next s.db -n 3 --split ann,bo --include must.csv --out w.csv")
    ann, bo = (pd.read_csv(f"w-{name}.csv", dtype=str) for name in ("ann", "bo"))
    assert abs(len(ann) - len(bo)) <= 1
    assert {"007", "008"} <= {*ann["id"], *bo["id"]}
    assert table(ok("reprint s.db 1 --caller bo"))["query"].tolist() == bo["query"].tolist()
    assert "still open" in ok("status s.db").stdout
    assert "9 left of 9" in ok("cancel s.db 1").stderr


def test_known_follow_up_is_held_unless_the_user_says_how_it_was_gathered(ok):
    cohort(20, time=range(1, 21), event=[0, 1] * 10).to_csv("c.csv", index=False)
    assert "--follow-up checked-alike" in ok("init s.db c.csv --id id").stderr
    assert (status(ok)["events"], status(ok)["held"]) == (0, 20)
    ok("update s.db --follow-up checked-alike")
    assert (status(ok)["events"], status(ok)["held"]) == (10, 0)


def test_notices_corrections_and_the_history(ok, run):
    ok("init s.db c.csv --id id --contact phone --budget 5")
    Path("n.csv").write_text("id,outcome,time,note\n003,event,4,from \x1b[2J the paper\n")
    assert "--unasked" in run("record", "s.db", "n.csv").stderr
    assert "held" in ok("record s.db n.csv --unasked --by ann").stderr
    ok("undo s.db 1 --reason namesake")
    ok("update s.db --id 003 --set phone=a=b")
    ok("update s.db --clear budget")
    history = ok("history s.db").stdout
    assert all(
        part in history for part in ("by ann", "withdrawn: namesake", "to 'a=b'", "from '5' to 'none'")
    )
    assert "\x1b" not in history
    kinds = [entry["type"] for entry in json.loads(ok("history s.db 003 --json").stdout)]
    assert kinds == ["answer", "withdrawal", "change"]
    cohort(2).to_csv("more.csv", index=False)
    ok("add s.db more.csv")
    ok("backup s.db copy.db")
    ok("erase s.db 003")
    assert (status(ok)["subjects"], json.loads(ok("status copy.db --json").stdout)["subjects"]) == (21, 22)


def test_the_history_can_be_redirected_to_a_windows_code_page(ok):
    ok("init s.db c.csv --id id --by Łucja-Zoë")
    command = [sys.executable, "-m", "survquery", "history", "s.db"]
    history = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert r"by \u0141ucja-Zoë" in history.decode("cp1252")


def test_status_and_record_load_no_model(ok):
    ok("init s.db c.csv --id id")
    table(ok("next s.db -n 5")).assign(outcome="event", time="1").to_csv("w.csv", index=False)
    script = """
import sys
from survquery.cli import main
main(["status", "s.db"], standalone_mode=False)
assert "pandas" not in sys.modules
main(["record", "s.db", "w.csv"], standalone_mode=False)
assert not {"numba", "sklearn", "scipy", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert status(ok)["events"] == 5


def test_running_out_of_memory_is_a_message(run, monkeypatch):
    def fail(*arguments, **options):
        raise MemoryError

    monkeypatch.setattr("survquery.tables.reading._read_bytes", fail)
    Path("cohort.csv").write_text("id,age\n1,60\n")
    result = run("init", "study.db", "cohort.csv", "--id", "id")
    assert result.exit_code == 1
    assert "not enough memory" in result.output
    assert not Path("study.db").exists()


def test_a_list_that_is_too_long_is_refused_and_costs_nothing(ok, run, monkeypatch):
    ok("init s.db c.csv --id id")
    monkeypatch.setattr("survquery.study.issuing.MAX_LISTED", 19)
    assert "at most 19 subjects" in run("next", "s.db", "-n", 1000).output
    assert status(ok)["queries"] == 0


def test_ctrl_c_says_what_it_leaves(ok, run, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    ok("init s.db c.csv --id id")
    monkeypatch.setattr("survquery.study.issuing._store_queries", interrupt)
    result = run("next", "s.db")
    assert (result.exit_code, "whole or not at all" in result.output) == (130, True)
    assert status(ok)["worklists"] == []
