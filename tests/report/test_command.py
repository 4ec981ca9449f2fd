import subprocess
import sys
from pathlib import Path

from survquery import simulate
from survquery.datasets import make_synthetic
from survquery.report import write_report


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_another_process_rebuilds_the_same_bytes_without_pyplot(tmp_path):
    cohort = make_synthetic(120, random_state=0)
    results = simulate(
        cohort, models="forest", strategies=["random", "variance"], rounds=2, folds=2, out=tmp_path
    )
    write_report(results, tmp_path)
    expected = contents(tmp_path)
    for path in [tmp_path / "report.html", *(tmp_path / "figures").iterdir()]:
        path.unlink()

    code = "import sys; from survquery.cli import main; main(standalone_mode=False); "
    code += "sys.exit('matplotlib.pyplot' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, "report", tmp_path], capture_output=True, check=True)
    assert b"C-index" in done.stdout
    assert contents(tmp_path) == expected


def test_a_folder_without_results_is_refused_and_left_alone(run):
    Path("empty").mkdir()
    result = run("report", "empty")
    assert result.exit_code == 1
    assert "empty" in result.stderr
    assert not list(Path("empty").iterdir())
