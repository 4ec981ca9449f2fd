import io
import subprocess
import sys
import zipfile
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

from survquery.errors import InputError, LimitError
from survquery.tables import Columns, delimited, limits, parse_numbers, read_cohort, read_table
from tests.tables.files import cells, workbook

CLEAN = "id,town,age\n007,Liège,61\n7,Málaga,\n12,Köln,45\n"
CELLS = [["id", "town", "age"], ["007", "Liège", "61"], ["7", "Málaga", ""], ["12", "Köln", "45"]]
SAVED_AS = {
    "plain": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace(",", " , "),
    "sep line": "sep=;\r\n" + CLEAN.replace(",", ";"),
    "title": 'Cohort\n"Exported\non",2024\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n  \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("\n", ",,\n").replace("age,,", "age"),
    "short row": CLEAN.replace("Málaga,", "Málaga"),
    "total and note": CLEAN + "Total,,106\n\nExported by the registry\n",
    "units": CLEAN.replace("age\n", "age\n,,(years)\n"),
    "rule": CLEAN.replace("age\n", "age\n---,---,---\n"),
    "joined": CLEAN.replace("12,", "id,town,age\n12,"),
    "forced text": CLEAN.replace("007", '="007"'),
    "copied column": "".join(f"{line},{line.split(',')[0]}\n" for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("named", [["ID "], []])
@pytest.mark.parametrize("kind", SAVED_AS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(kind, named):
    assert cells(read_table(SAVED_AS[kind].encode(), columns=named)) == CELLS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    assert cells(read_table(CLEAN.encode(encoding))) == CELLS


@given(st.text("aé€±µÃ°²ß中ж😀", min_size=1, max_size=6))
def test_utf_8_is_never_taken_for_another_encoding(text):
    assert read_table(f"id,x\n1,{text}\n".encode()).text("x").tolist() == [text]


def test_rows_are_numbered_as_in_a_spreadsheet():
    table = read_table(b'sep=,\nTitle\n\nid,note\n1,"two\nlines"\n\n2,b\n', columns=["id"], name="a.csv")
    assert table.rows.tolist() == [4, 6]
    assert table.take([1]).at(0) == "a.csv, row 6"


def test_named_columns_settle_the_separator():
    table = read_table(b"name, first, last;id\na, b, c;1\n", columns=["id"])
    assert table.text("id").tolist() == ["1"]


@pytest.mark.parametrize("last", ["13,,", "A13,,", "13,Total hip,"])
def test_a_sparse_last_subject_is_no_footnote(last):
    assert len(read_table((CLEAN + last).encode())) == 4


def test_row_names_from_r_do_not_shift_the_columns():
    table = read_table(b'"a"\t"b"\n"1"\t5\t6\n"2"\t7\t8\n', columns=["a"])
    assert table.text("a").tolist() == ["5", "7"]


def test_names_match_loosely_but_an_exact_one_wins():
    table = read_table(b"Record ID,age,Age\n1,2,3\n")
    assert [table.find(name) for name in ("record_id", "Age", "age")] == ["Record ID", "Age", "age"]


def test_where_takes_either_value_of_one_column_and_both_of_two():
    table = read_table(b"id,visit,arm\n1,Base,1\n2,base ,2\n3,end,1.0\n4,mid,1\n")
    assert table.where([("visit", "base"), ("visit", "END"), ("arm", 1)]).text("id").tolist() == ["1", "3"]
    with pytest.raises(InputError, match=r"no row has 'bas'.*'Base'"):
        table.where({"visit": "bas"})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"\n,,\n", "is empty"),
        (b"idd,age\n1,2\n", "no column named 'id'. Did you mean 'idd'"),
        (b"id,id\n1,2\n", "2 columns named 'id'"),
        (b"id,name,age\n1,Ann,3\n2,Lee, Bo,4\n", "row 3: there are more cells"),
        (b"id,time,note\n1,2,\n2,1,5,\n", "row 3: there are more cells"),
        (b"id,age\n1,2,5\n2,3,5\n", "row 2: there are more cells"),
        (b'id,a,b\n1,x,1\n2,"x,1\n3,y,2\n', "row 3: a quotation mark"),
        (b'id,a,b\n1,"x,1\n2,x,1\n3,"y,2\n', "row 2: a quotation mark"),
        (b"id,a\n1,2\x003\n", "line 2: there is a NUL"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"old \.xls"),
        (b"PK\x03\x04 cut short", "damaged workbook"),
    ],
)
def test_bad_files_are_refused_with_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        read_table(data, columns=["id"])


def test_the_content_tells_the_format(tmp_path):
    (tmp_path / "a.xlsx").write_text(CLEAN, encoding="utf-8")
    (tmp_path / "b.csv").write_bytes(workbook(data=CELLS))
    assert cells(read_table(tmp_path / "a.xlsx")) == cells(read_table(tmp_path / "b.csv")) == CELLS
    with pytest.raises(InputError, match="can't be read"):
        read_table(tmp_path / "absent.csv")


def test_workbook_cells_read_as_they_show():
    row = [1017, 5.0, True, date(2024, 3, 1), date(2024, 3, 1), datetime(2024, 3, 4, 9, 30), "#DIV/0!"]
    data = workbook(data=[["Title"], [], list("abcdefg"), row], formats={"A4": "000000", "E4": "mmm-yy"})
    table = read_table(data, columns=["a"])
    assert cells(table)[1] == [
        "001017",
        "5",
        "TRUE",
        "2024-03-01",
        "2024-03",
        "2024-03-04 09:30:00",
        "#DIV/0!",
    ]
    assert table.rows.tolist() == [4]
    assert np.isnan(parse_numbers(table, "g").values[0])


def test_the_named_columns_pick_the_sheet():
    assert cells(read_table(workbook(key=[["a", "b"], [1, 2]], data=CELLS), columns=["id"])) == CELLS
    twins = workbook(old=CELLS[:2], new=CELLS)
    with pytest.raises(InputError, match=r"old, new\. Name one with --sheet"):
        read_table(twins, columns=["id"])
    assert cells(read_table(twins, columns=["id"], sheet="NEW")) == CELLS


def repacked(data, change):
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name.endswith("sheet1.xml") else old.read(name))
    return stream.getvalue()


def test_a_formula_gives_its_saved_result_and_is_never_taken_for_a_blank():
    data = workbook(data=[["id", "twice"], [3, "=A2*2"]])
    with pytest.raises(InputError, match="row 2: column 'twice' holds a formula"):
        read_table(data).text("twice")
    saved = repacked(
        data, lambda xml: xml.replace(b"</f><v />", b"</f><v>6</v>").replace(b"<v></v>", b"<v>6</v>")
    )
    assert read_table(saved).text("twice").tolist() == ["6"]


def test_a_zip_bomb_is_refused_unopened():
    with pytest.raises(LimitError, match="unpacks"):
        read_table(repacked(workbook(data=CELLS), lambda xml: xml + b" " * 21_000_000))


def test_a_format_on_a_far_empty_cell_is_no_part_of_the_table():
    book, stream = load_workbook(io.BytesIO(workbook(data=CELLS))), io.BytesIO()
    book.active["XFD100000"].number_format = "0.00"
    book.save(stream)
    assert cells(read_table(stream.getvalue())) == CELLS


def test_other_zip_files_are_refused_with_what_to_do():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("content.xml", "")
    with pytest.raises(InputError, match=r"\.ods.*save the table as \.xlsx"):
        read_table(stream.getvalue())


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_COLUMNS", "MAX_CELLS"])
@pytest.mark.parametrize("data", [CLEAN.encode(), workbook(data=CELLS)], ids=["csv", "xlsx"])
def test_limits(monkeypatch, limit, data):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(LimitError, match="limit of 2"):
        read_table(data)


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), ("\t", ".")])
def test_the_path_for_large_files_gives_the_same_cohort(monkeypatch, separator, mark):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"time": random.exponential(size=300), "event": random.integers(2, size=300)})
    frame = frame.assign(a=random.normal(size=300).round(2), b=random.integers(50, size=300).astype(object))
    frame = frame.assign(site=random.integers(3, size=300), c=random.choice(["x", "y"], 300))
    frame.loc[200, "a"], frame.loc[250, "b"] = np.nan, "UNK"
    data = frame.to_csv(index=False, sep=separator, decimal=mark).encode()
    columns = Columns(missing="UNK", categorical="site")
    as_text = read_cohort(data, columns)
    monkeypatch.setattr(delimited, "LARGE_BYTES", 0)
    table = read_table(data)
    assert table.plain_numbers("a") is not None
    assert cells(table) == [line.split(separator) for line in data.decode().splitlines()]
    pd.testing.assert_frame_equal(read_cohort(data, columns).X, as_text.X)
    np.testing.assert_array_equal(as_text.y["time"], frame["time"])
    with pytest.raises(InputError, match="row 252: column 'b' holds 'UNK'"):
        read_cohort(data)


def test_tables_loads_no_modelling_library():
    code = (
        "import sys; from survquery.tables import *; sys.exit(bool({'numba', 'sklearn'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
