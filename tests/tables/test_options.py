import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from survquery.cli.columns import column_options
from survquery.tables import Columns


@click.command()
@column_options()
@click.option("--seed", default=3)
def command(columns, seed):
    return columns, seed


def test_the_flags_arrive_as_one_argument():
    words = (
        "--id a --event-value 1 --event-value 2 --where v=x=y --missing -999 --decimal comma --date-order DMY"
    )
    columns = Columns(
        id="a", event_values=[1, 2], where={"v": "x=y"}, missing=-999, decimal=",", date_order="dmy"
    )
    assert command.main(words.split(), standalone_mode=False) == (columns, 3)


@pytest.mark.parametrize(("words", "advice"), [("--where visit", "COLUMN=VALUE"), ("--decimal dot", "point")])
def test_bad_flags(words, advice):
    result = CliRunner().invoke(command, words)
    assert result.exit_code == 2
    assert advice in result.output


def test_the_options_load_no_numeric_library():
    code = "import sys, survquery.cli.columns; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
