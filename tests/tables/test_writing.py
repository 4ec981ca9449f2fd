import io
import os
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

from survquery.errors import InputError
from survquery.tables import Layout, atomic_path, read_table, table_bytes, write_atomically, write_table

TEXTS = [
    "001017",
    "=1+1",
    "+32 470",
    "-5",
    "@home",
    "'=x",
    '="7"',
    "<b>é</b>",
    "a\nb",
    "NA",
    "_x000D_",
    "a\x0bb",
]
MIXED = pd.DataFrame(
    {"id": ["007", "8"], "risk": [-0.25, np.nan], "event": [True, False], "day": [date(2024, 3, 1), None]}
)


@pytest.mark.parametrize("kind", ["csv", "tsv", "xlsx"])
def test_text_comes_back_unchanged(kind, tmp_path):
    write_table(pd.DataFrame({"=id": TEXTS, "n": 1}), tmp_path / f"a.{kind}")
    assert read_table(tmp_path / f"a.{kind}", columns=["=id"]).text("=id").tolist() == TEXTS


@given(st.lists(st.text("ab1 =+-@'\",;\t\n").map(str.strip), min_size=1, max_size=5))
def test_any_text_survives_csv(texts):
    data = table_bytes(pd.DataFrame({"n": range(len(texts)), "text": texts}))
    assert read_table(data, columns=["n", "text"]).text("text").tolist() == texts


def test_no_cell_is_a_formula():
    frame = pd.DataFrame({"=id": TEXTS})
    written = pd.read_csv(io.BytesIO(table_bytes(frame)), header=None, keep_default_na=False)[0]
    assert not written.str.startswith(("=", "+", "-", "@")).any()
    sheet = load_workbook(io.BytesIO(table_bytes(frame, "xlsx"))).active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}


def test_numbers_stay_numbers():
    assert table_bytes(MIXED) == b"id,risk,event,day\n007,-0.25,1,2024-03-01\n8,,0,\n"
    sheet = load_workbook(io.BytesIO(table_bytes(MIXED, "xlsx"))).active
    assert [cell.value for cell in sheet[2]] == ["007", -0.25, 1, datetime(2024, 3, 1)]


def test_layout():
    layout = Layout(
        choices={"event": ["a", "b"]},
        help={"id": "Keep it"},
        widths={"id": 30},
        dates=["day"],
        instructions=["Hi"],
    )
    data = table_bytes(MIXED, "xlsx", layout=layout)
    sheet = load_workbook(io.BytesIO(data)).active
    (choice,) = sheet.data_validations.dataValidation
    assert (choice.formula1, str(choice.sqref)) == ('"a,b"', "C2:C3")
    assert (sheet["A1"].comment.text, sheet.column_dimensions["A"].width) == ("Keep it", 30)
    assert (sheet.freeze_panes, sheet["D3"].number_format) == ("A2", "yyyy-mm-dd")
    assert read_table(data).text("id").tolist() == ["007", "8"]


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "a.csv"
    write_atomically(path, "old")

    def fail_midway():
        with atomic_path(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_midway()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_file_that_appears_meanwhile_is_not_overwritten(tmp_path):
    path = tmp_path / "a.csv"
    with pytest.raises(InputError, match="already exists"), atomic_path(path, overwrite=False):
        path.write_text("answers")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["answers"]


@pytest.mark.skipif(os.name != "posix", reason="Windows has no permission bits")
def test_a_private_file_stays_private_when_replaced(tmp_path):
    write_table(MIXED, tmp_path / "a.csv", private=True, overwrite=False)
    write_table(MIXED, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("name", "message"), [("a.xls", r"\.xlsx"), ("no/a.csv", "folder"), (".", "folder")])
def test_bad_destinations(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        write_table(MIXED, tmp_path / name)


def test_every_kind_of_column_is_spelt_as_pandas_spells_it():
    frame = pd.DataFrame(
        {
            "double": [0.1, np.nan, 1e22, 0.1],
            "single": np.array([0.1, 2, np.nan, 1e-7], dtype=np.float32),
            "whole": [1, 2**60, -3, 1],
            "gaps": pd.array([1, None, 3, 1], dtype="Int64"),
            "day": pd.to_datetime(["2024-01-31", None, "1999-12-01", "2024-01-31"]),
            "moment": pd.to_datetime(["2024-01-31 10:30", None, "1999-12-01 00:00", "2024-01-31 10:30"]),
            "level": pd.Categorical(["a,b", None, 'say "c"', "a,b"]),
            "text": ["two\nlines", "", None, "007"],
        }
    )
    assert table_bytes(frame).decode() == frame.to_csv(index=False, lineterminator="\n")


def test_no_cell_is_spelt_as_another_that_pandas_takes_for_equal():
    mixed = pd.Series([1.0, True, None], dtype=object)
    frame = pd.DataFrame({"text": ["a\0b", "a\0c", "a"], "mixed": mixed, "zero": [-0.0, 0.0, 0.0]})
    assert table_bytes(frame) == b"text,mixed,zero\nab,1.0,0.0\nac,1,0.0\na,,0.0\n"
