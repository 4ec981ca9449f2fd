"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from docs.generate_reference import pages
from survquery import load_dataset
from survquery.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language="python"):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), names)


def commands(page):
    lines = (shlex.split(line, comments=True) for line in "".join(examples(page, "sh")).splitlines())
    return [words[1:] for words in lines if words[:1] == ["survquery"]]


def write_cohorts():
    X, y = load_dataset("synthetic-1")
    X.assign(days=y["time"], status=1 + y["event"]).to_csv("cohort.csv", index=False)
    people = X[:100].assign(
        enrolled_on="2020-01-01", name="Subject " + X.index[:100].astype(str), phone="555"
    )
    people.to_excel("cohort.xlsx", index_label="record_id")


def test_the_manuals_commands_run(run):
    """The walk through a study has a test of its own. Servers, clusters and downloads are only parsed."""
    write_cohorts()
    shown = [words for page in PAGES if page.name != "running-a-study.md" for words in commands(page)]
    for number, (name, *words) in enumerate(shown):
        if {"demo", "serve", "--scheduler", "paper", "survset"} & {name, *words}:
            main.get_command(None, name).make_context(name, words, **main.context_settings)
            continue
        if name == "simulate":  # The later of two options counts.
            out = f"results-{number}" if Path("results").exists() else "results"
            words += ["--rounds", 2, "--folds", 2, "--repeats", 1, "--jobs", 1, "--out", out]
        if name == "record":
            calls = pd.read_excel(words[1], dtype=str)
            outcome = np.where(calls.index % 2, "event", "event-free")
            calls.assign(outcome=outcome, date="2023-06-30").to_excel(words[1], index=False)
        result = run(name, *words)
        assert result.exit_code == 0, (name, words, result.output)
    assert len(shown) > 15


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_ci_calls_the_readmes_test_command():
    (command,) = [line for line in PAGES[0].read_text(encoding="utf-8").splitlines() if "bin/pytest" in line]
    assert command in (ROOT / ".ci" / "run").read_text(encoding="utf-8")


def test_the_generated_references_are_current():
    stale = [path.name for path, text in pages().items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "Run: python docs/generate_reference.py"
