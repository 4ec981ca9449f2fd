"""Time each command on a tiny study beside importing its libraries, and the first runs that compile."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from shapes import generate
from timing import print_header, print_row, timed

#: Runs a command, and writes down the imports of other packages that survquery's own modules make.
WATCH = """
import atexit, builtins, pathlib, runpy
made, real = {}, builtins.__import__
def watch(name, globals=None, locals=None, fromlist=(), level=0):
    if (globals or {}).get("__name__", "").startswith("survquery") and not name.startswith("survquery"):
        made[f"from {name} import {', '.join(fromlist)}" if fromlist else f"import {name}"] = None
    return real(name, globals, locals, fromlist, level)
builtins.__import__ = watch
atexit.register(lambda: pathlib.Path("imports.txt").write_text(";".join(made)))
runpy.run_module("survquery", run_name="__main__")
"""
START = "init study.db cohort.csv --id id --time time --event event --follow-up checked-alike"
COMMANDS = [
    START.replace("study.db", "new.db"),
    "next study.db -n 10 --out new.csv",
    "record study.db filled.csv",
    *(f"{name} study.db" for name in ("status", "history", "export", "predict", "evaluate", "report")),
    "backup study.db copy.db",
    "erase study.db 0 --yes",
]


def python(template, *words, **variables):
    """Seconds that Python takes, in a fresh copy of a folder; and the imports that it wrote down."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(template, name, dirs_exist_ok=True))
        options = {"cwd": folder, "env": os.environ | variables, "capture_output": True, "check": True}
        seconds, _ = timed(subprocess.run, [sys.executable, *words], **options)
        return seconds, "".join(path.read_text() for path in folder.glob("imports.txt"))


def make_study(folder):
    X, y = generate("plain", 200)
    cohort = X.iloc[:, :5].assign(time=y["time"], event=1 * y["event"])
    cohort.to_csv(folder / "cohort.csv", index_label="id")
    for words in (START, "next study.db -n 10 --out list.csv"):
        subprocess.run(
            [sys.executable, "-m", "survquery", *words.split()], cwd=folder, capture_output=True, check=True
        )
    pd.read_csv(folder / "list.csv").assign(outcome="not-reached").to_csv(folder / "filled.csv", index=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_study(folder)
        print_header("Command", "Seconds", "Importing its libraries", "Ratio")
        for command in ("--help", *COMMANDS):
            imports = "pass" if command == "--help" else python(folder, "-c", WATCH, *command.split())[1]
            pair = (["-m", "survquery", *command.split()], ["-c", imports])
            runs = [[python(folder, *words)[0] for words in pair] for _ in range(options.repeats)]
            own, floor = map(statistics.median, zip(*runs, strict=True))
            print_row(f"`{command.split()[0]}`", f"{own:.2f}", f"{floor:.2f}", f"{own / floor:.2f}")
        print()
        print_header("Command", "First run, seconds", "Second run")
        for command in ("demo", COMMANDS[1], "report study.db"):
            with tempfile.TemporaryDirectory() as cache:
                words = ["-m", "survquery", *command.split()]
                runs = [python(folder, *words, NUMBA_CACHE_DIR=cache)[0] for _ in range(2)]
            print_row(f"`{command.split()[0]}`", *(f"{seconds:.1f}" for seconds in runs))


if __name__ == "__main__":
    main()
