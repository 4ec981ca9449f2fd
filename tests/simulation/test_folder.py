import json

import pytest
from pandas.testing import assert_frame_equal

from survquery import RandomSurvivalForest, make_outcome, simulate
from survquery.datasets import Dataset
from survquery.errors import InputError
from survquery.simulation import Results, WindowOracle
from tests.simulation.cohorts import QUICK, X, contents, y


def quick(out, data=X, outcome=y, **settings):
    return simulate(data, outcome, out=out, **QUICK | settings)


def interrupt(out, after):
    def progress(now):
        if now.finished == after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        quick(out, progress=progress)


@pytest.mark.parametrize("name", ["NA", "2020", 'a, "b"/é'])
def test_saved_results_load_as_they_were(tmp_path, name):
    made = quick(tmp_path, Dataset(name, X, y), None, brier_every=2)
    loaded = Results.load(tmp_path)
    for table in ("curves", "rounds", "queries", "datasets", "summary"):
        assert_frame_equal(getattr(loaded, table), getattr(made, table), check_exact=True)
    assert (loaded.settings, loaded.versions) == (made.settings, made.versions)


def test_a_resumed_simulation_plays_only_the_rest_and_ends_with_the_same_files(tmp_path):
    quick(tmp_path / "unbroken")
    out = tmp_path / "broken"
    interrupt(out, after=3)
    with pytest.raises(InputError, match="not finished"):
        Results.load(out)
    next((out / "runs").iterdir()).write_text('{"rounds": ')
    (out / "runs" / ".0123.89abcdef.part.json").touch()
    (out / ".curves.89abcdef.part.csv").touch()
    assert len(quick(out).seconds) == 4
    assert contents(out) == contents(tmp_path / "unbroken")
    assert quick(out).seconds.empty


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed 0 there, 1 here"),
        ({"batch_size": "10%"}, "batch size"),
        ({"strategies": "random"}, "arms"),
        ({"oracle": WindowOracle(failure_share=0.1)}, "oracle settings"),
        ({"models": {"small": RandomSurvivalForest(n_estimators=6)}}, "your own model"),
        ({"data": X.assign(x1=X["x1"].where(X.index > 0))}, "data of cohort have changed"),
        ({"outcome": make_outcome(y["time"] + 1, y["event"])}, "data of cohort have changed"),
        ({"cost": X["x1"].abs()}, "data of cohort have changed"),
    ],
)
def test_other_settings_or_data_are_refused(tmp_path, change, message):
    interrupt(tmp_path, after=1)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=message):
        quick(tmp_path, **change)
    assert contents(tmp_path) == before


def test_runs_of_another_version_are_not_mixed_in(tmp_path):
    interrupt(tmp_path, after=1)
    manifest = json.loads((tmp_path / "settings.json").read_text())
    manifest["versions"]["survquery"] = "0.0.1"
    (tmp_path / "settings.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=r"survquery 0\.0\.1"):
        quick(tmp_path)


@pytest.mark.parametrize("name", ["curves.csv", "report.html", "settings.json", "figures/mine.png", "runs"])
def test_foreign_files_are_never_overwritten(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("[1]")
    with pytest.raises(InputError, match="not from this simulation"):
        quick(tmp_path)
    assert contents(tmp_path) == {name: b"[1]"}


def test_unrelated_files_may_share_the_folder(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    quick(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_simulation_that_fails_at_once_does_not_claim_the_folder(tmp_path):
    with pytest.raises(InputError, match="a score for each"):
        quick(tmp_path, strategies=lambda pool: [1.0])
    assert len(quick(tmp_path).summary) == 3


def test_a_folder_taken_meanwhile_is_left_alone(tmp_path):
    def rival(now):
        quick(tmp_path, seed=1)

    with pytest.raises(InputError, match="seed 1 there"):
        quick(tmp_path, progress=rival)
    assert Results.load(tmp_path).settings["seed"] == 1
