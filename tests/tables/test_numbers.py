import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from survquery.tables import parse_numbers, read_table
from tests.tables.files import column, workbook


@pytest.mark.parametrize(
    ("texts", "separator", "values"),
    [
        (["1,5", "2"], ";", [1.5, 2]),
        (["1.234,5", "1.234"], ";", [1234.5, 1234]),
        (["1,234.5", "1,234"], ",", [1234.5, 1234]),
        (["1,234", "0,125"], ",", [1.234, 0.125]),
        (["1.234", "2"], ",", [1.234, 2]),
        (["1,010", "455"], ",", [1010, 455]),
        (["455.0", "883.0", "120.0", "1.406", "n/a", "5 000"], "\t", [455, 883, 120, 1.406, np.nan, 5000]),
        (["1\N{NO-BREAK SPACE}234,5", "1'000", "1,00,000"], ";", [1234.5, 1000, 100000]),
        (["45%", "7.1 %", "0"], ",", [0.45, 0.071, 0]),
        (["$5", "7 €", "(3)", "4-", "\N{MINUS SIGN}2", "1E3", ".5"], ",", [5, 7, -3, -4, -2, 1000, 0.5]),
        (["", "NA", "#N/A", ".", "-", "3"], ",", [np.nan] * 5 + [3]),
    ],
)
def test_numbers_as_people_write_them(texts, separator, values):
    parsed = parse_numbers(column(*texts, separator=separator), "x")
    assert parsed.problems == []
    np.testing.assert_array_equal(parsed.values, values)


@given(st.lists(st.integers(-(10**9), 10**9), min_size=1), st.sampled_from([",.", ".,", " ,", "'."]))
def test_grouped_amounts_come_back(cents, marks):
    texts = [f"{cent / 100:,.2f}".translate(str.maketrans(",.", marks)) for cent in cents]
    assert parse_numbers(column(*texts), "x").values.tolist() == [cent / 100 for cent in cents]


@pytest.mark.parametrize(("text", "separator"), [("1,234", ","), ("1.234", ";"), ("1,234", ";")])
def test_a_doubtful_mark_is_asked_for(text, separator):
    (problem,) = parse_numbers(column(text, "2", separator=separator), "x").problems
    assert "--decimal" in problem.message
    values = [parse_numbers(column(text, separator=separator, decimal=mark), "x").values[0] for mark in ".,"]
    assert sorted(values) == [1.234, 1234]


def test_other_columns_settle_the_mark():
    assert parse_numbers(read_table(b"x;y\n1.234;2,5\n"), "x").values.tolist() == [1234]


def test_a_workbook_number_is_never_in_doubt_but_its_text_is():
    rows = [["number", "text"], [1.406, "1.406"], [353, "353"], [455, "455"], [883, "883"]]
    for decimal in (None, ","):
        table = read_table(workbook(data=rows), decimal=decimal)
        assert [parse_numbers(table, name).values[0] for name in rows[0]] == [1.406, 1406]


def test_declared_markers_match_as_text_and_as_numbers():
    parsed = parse_numbers(column("unk", "-999.000", "4"), "x", missing=["UNK", -999])
    assert parsed.problems == []
    np.testing.assert_array_equal(parsed.values, [np.nan, np.nan, 4])


def test_every_bad_cell_is_reported():
    bad = ["ten", "", "-1", "inf", "1e999", "1_0", "12 months", "<5", "1.2.3", "ten"]
    parsed = parse_numbers(column("1", *bad), "x", required=True, minimum=0)
    assert [problem.position for problem in parsed.problems] == list(range(1, 11))
    assert np.isnan(parsed.values[1:]).all()


def test_bare_numbers_among_percentages_are_problems():
    assert [problem.position for problem in parse_numbers(column("45%", "45"), "x").problems] == [1]
