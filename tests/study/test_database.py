"""The file: refusals, crashes, full disks and many users at once."""

import multiprocessing
import os
import shutil
import signal
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import PureWindowsPath
from urllib.parse import unquote, urlsplit

import pytest

from survquery.errors import InputError
from survquery.study import Study, StudyFileError, database
from tests.study.helpers import fill, rows, start

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and POSIX signals")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def in_child(function, *args):
    process = multiprocessing.get_context("fork").Process(target=function, args=args)
    process.start()
    return process


def exit_code(process):
    process.join()
    return process.exitcode


def on_connect(prepare):
    """In a child process, let ``prepare`` see each new connection."""
    connect = sqlite3.connect

    def prepared(*args, **options):
        db = connect(*args, **options)
        prepare(db)
        return db

    sqlite3.connect = prepared


def state(path):
    study = Study(path)
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert not db.execute("PRAGMA foreign_key_check").fetchall()
    return study.status(), [(entry["type"], entry.get("id")) for entry in study.history()]


@pytest.fixture(params=["record", "next"])
def change(request, tmp_path):
    """A way to try a change on a fresh copy of a study, and the states before and after it."""
    study = start(tmp_path, 200)
    filled = fill(study.next(60), "event-free", 5).assign(note="x" * 200)
    act = {"record": lambda study: study.record(filled), "next": lambda study: study.next(100)}[request.param]
    names = count()

    def attempt(sabotage):
        copy = shutil.copy(study.path, tmp_path / f"{next(names)}.db")

        def run():
            sabotage()
            try:
                act(Study(copy, n_jobs=1))
            except StudyFileError as error:
                os._exit(7 if "disk" in str(error) and "Nothing was changed" in str(error) else 1)

        return exit_code(in_child(run)), state(copy)

    before, (code, after) = state(study.path), attempt(lambda: None)
    assert (code, after != before) == (0, True)
    return attempt, before, after, study.path.stat().st_size


@needs_fork
def test_a_kill_at_any_point_leaves_all_of_the_change_or_none(change):
    attempt, before, after, _ = change
    for kills in count():
        steps = count()

        def tick(last=kills * 10, steps=steps):
            if next(steps) == last:
                os.kill(os.getpid(), signal.SIGKILL)

        def sabotage(tick=tick):
            # A tiny cache makes SQLite write to the file itself long before the commit.
            on_connect(lambda db: (db.execute("PRAGMA cache_size = 1"), db.set_progress_handler(tick, 100)))

        code, found = attempt(sabotage)
        if code == 0:
            break
        assert (code, found) == (-signal.SIGKILL, before)
    assert found == after
    assert kills >= 15


@needs_fork
@pytest.mark.parametrize("fatal", [False, True], ids=["error", "killed-while-committing"])
def test_a_write_that_fails_halfway_leaves_none_of_the_change(change, fatal):
    import resource

    attempt, before, _, size = change
    for limit in (1000, 20_000, size, size + 5000):

        def sabotage(limit=limit):
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL if fatal else signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

        assert attempt(sabotage) == (-signal.SIGXFSZ if fatal else 7, before)


@needs_fork
def test_a_full_disk_is_reported_and_changes_nothing(change):
    attempt, before, _, _ = change
    assert attempt(lambda: on_connect(lambda db: db.execute("PRAGMA max_page_count = 1"))) == (7, before)


@needs_fork
def test_eight_processes_lose_no_answer_list_nobody_twice_and_keep_to_the_budget(tmp_path):
    study = start(tmp_path, 300, budget=130, validation_share=0.2)
    study.cancel(study.next(1).number)

    def work(name):
        while worklist := study.next(7):
            study.record(fill(worklist, "event", 3), by=name)
            with (tmp_path / f"{name}.txt").open("a") as log:
                print(*worklist.ids, file=log)

    workers = [in_child(work, f"caller{i}") for i in range(8)]
    copies = [tmp_path / f"copy{i}.db" for i in range(3)]
    for copy in copies:
        study.backup(copy)
    assert [exit_code(worker) for worker in workers] == [0] * 8
    listed = [id for log in tmp_path.glob("*.txt") for id in log.read_text().split()]
    assert len(listed) == 130
    assert sorted(listed) == sorted(rows(study).query("event == 1").index)
    assert study.budget()[:4] == (130, 130, 0, 0)
    for copy in copies:
        status, _ = state(copy)
        assert status["events"] == status["budget"]["spent"]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_study_its_backups_and_its_lists_are_for_their_owner_only(tmp_path):
    study = start(tmp_path)
    study.backup(tmp_path / "copy.db")
    study.next(1).write(tmp_path / "list.csv")
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600] * 3


def test_no_study_is_overwritten(tmp_path):
    study = start(tmp_path)
    before = study.path.read_bytes()
    with pytest.raises(InputError, match="already exists"):
        start(tmp_path, 3)
    with pytest.raises(InputError, match="already exists"):
        study.backup(study.path)
    assert study.path.read_bytes() == before


def test_foreign_newer_damaged_and_absent_files_are_refused_and_left_alone(tmp_path):
    newer, damaged = start(tmp_path).path, start(tmp_path, name="damaged.db").path
    damaged.write_bytes(damaged.read_bytes()[:9000])
    (tmp_path / "text.db").write_text("id,age\n1,2\n" * 50)
    (tmp_path / "empty.db").touch()
    for path, sql in ((newer, "PRAGMA user_version = 2"), (tmp_path / "other.db", "CREATE TABLE t (x)")):
        with closing(sqlite3.connect(path)) as db:
            db.execute(sql)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    messages = dict.fromkeys(("text.db", "empty.db", "other.db"), "not a survquery study")
    for name, message in (
        messages | {"study.db": "newer version", "damaged.db": "damaged", "x.db": "no study"}
    ).items():
        with pytest.raises(StudyFileError, match=message):
            Study(tmp_path / name).status()
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_name_may_hold_characters_that_mean_something_in_an_address(tmp_path):
    assert start(tmp_path, name="50% é #1.db").status()["subjects"] == 12


def test_the_server_of_a_windows_share_is_part_of_the_path_since_sqlite_refuses_a_host():
    path = PureWindowsPath(r"\\files\home\study.db")
    address = urlsplit(database._address(path, "rw"))
    assert (address.netloc, unquote(address.path)) == ("", str(path))
