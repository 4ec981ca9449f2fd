import json
import subprocess
import sys

import pytest

from survquery.datasets import PAPER_DATASETS, expand_names, is_dataset, load_dataset
from survquery.errors import InputError, MissingExtraError

TIME_VARYING = {"aids", "csl", "epileptic", "FRTCS", "heart", "heartvalve", "oldmort", "Rossi"}


@pytest.fixture
def no_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "SurvSet.data", None)


@pytest.mark.parametrize(
    ("name", "rows", "percent"),
    [
        ("Framingham", 4699, 31),
        ("grace", 1000, 32),
        ("rott2", 2982, 43),
        ("UnempDur", 3241, 61),
        ("vlbw", 617, 17),
    ],
)
def test_the_papers_cohorts_have_their_known_sizes(name, rows, percent):
    dataset = load_dataset(name.upper())
    X, y = dataset
    assert (dataset.name, len(X), round(100 * y["event"].mean())) == (name, rows, percent)
    assert not {"pid", "time", "event"} & set(X)


def test_a_missing_category_is_missing_and_not_a_level():
    sex = load_dataset("vlbw").X["fac_sex"]
    assert list(sex.cat.categories) == ["female", "male"]
    assert sex.isna().any()


def test_a_cause_of_death_is_not_a_predictor():
    dataset = load_dataset("flchain")
    assert "fac_chapter" not in dataset.X
    assert "fac_chapter" in dataset.source
    assert load_dataset("Z243").X.shape[1] == 9  # Everybody has the event, so full columns give nothing away.


@pytest.mark.parametrize(
    ("name", "reason"),
    [("heart", "time-varying"), ("diabetes", "394 rows for 197 subjects"), ("follic", "coded 0/1/2")],
)
def test_other_layouts_are_refused_with_the_reason(name, reason):
    assert is_dataset(name)
    with pytest.raises(InputError, match=reason):
        load_dataset(name)


def test_the_command_lists_every_cohort_and_why_some_are_refused(run):
    rows = json.loads(run("datasets", "--json").stdout)
    assert {row["dataset"] for row in rows if row["problem"]} == TIME_VARYING | {
        "retinopathy",
        "diabetes",
        "follic",
    }
    assert tuple(row["dataset"] for row in rows if row["paper"]) == PAPER_DATASETS
    assert expand_names(["survset"]) == sorted(
        (row["dataset"] for row in rows if row["source"].startswith("SurvSet, from")), key=str.casefold
    )


def test_groups_expand_in_order_without_repeats():
    assert expand_names(["mine.csv", "paper", "grace"]) == ["mine.csv", *PAPER_DATASETS]
    assert not is_dataset("mine.csv")


def test_a_mistyped_name_gets_the_nearest_one():
    with pytest.raises(InputError, match="Did you mean 'Framingham'"):
        load_dataset("Framingam")
    with pytest.raises(InputError, match="several datasets"):
        load_dataset("paper")


def test_without_the_extra_the_way_to_install_it_is_given(no_extra, run):
    assert load_dataset("synthetic-2").X.shape == (1000, 10)
    with pytest.raises(MissingExtraError, match=r"pip install .*\[datasets\]"):
        load_dataset("grace")
    with pytest.raises(InputError, match=r"pip install .*\[datasets\]"):
        load_dataset("GBSG2")
    result = run("datasets")
    assert "NHANES 9,932 18 3,473 yes" in " ".join(result.stdout.split())
    assert "[datasets]" in result.stderr


def test_loading_imports_no_compiler():
    code = "import survquery, sys; survquery.load_dataset('grace'); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
