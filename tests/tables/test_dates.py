from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from survquery.errors import InputError
from survquery.tables import parse_date, parse_dates, read_table, settle_date_order
from tests.tables.files import column, workbook

SPELLINGS = (
    "2024-03-25|2024/3/25|2024.03.25|20240325|25/03/2024|3/25/24|25.3.2024|25-Mar-24|25mar2024|45376|45376.75"
    "|25MAR2024:00:00:00|March 25th, 2024|Monday, 25 March 2024|25 maart 2024|25. März 2024|2024年3月25日"
    "|2024-03-25T23:30:00+02:00|3/25/2024 9:05 PM|2024-03-25 10:00:00.123"
)


@pytest.mark.parametrize("text", SPELLINGS.split("|"))
def test_spellings(text):
    assert parse_date(text) == date(2024, 3, 25)


@given(st.dates(date(1900, 1, 1), date(2100, 1, 1)), st.sampled_from(["%d/%m/%Y", "%m-%d-%Y", "%b %d %Y"]))
def test_a_day_comes_back_under_its_order(day, style):
    assert parse_date(day.strftime(style), order="dmy" if style[1] == "d" else "mdy") == day


@given(st.text("0123456789/-. :TmarZ²", max_size=20))
def test_any_text_is_a_day_or_a_problem(text):
    dates = parse_dates(column(text), "x", required=True)
    assert bool(dates.problems) == (dates.first.tolist() == [None])


@pytest.mark.parametrize("text", ["31/02/2024", "365", "March 24", "24-Mar", "soon", "2024-13-01", "1/2/202"])
def test_what_is_no_date(text):
    with pytest.raises(InputError, match=r"--as-of is .* not a date"):
        parse_date(text, what="--as-of")


def test_the_column_settles_the_order():
    assert parse_dates(column("03/04/2024", "25/04/2024"), "x").first[0].item() == date(2024, 4, 3)
    assert parse_dates(column("03/04/2024", "04/25/2024"), "x").first[0].item() == date(2024, 3, 4)
    assert settle_date_order(read_table(b"a,b\n03/04/2024,25/04/2024\n"), ["a", "b"]) == "dmy"


@pytest.mark.parametrize("others", [["05/05/2024"], ["25/04/2024", "04/25/2024"]])
def test_an_unsettled_order_is_asked_for(others):
    (problem,) = parse_dates(column("03/04/2024", *others), "x").problems
    assert problem.position == 0
    assert "--date-order" in problem.message


def test_a_date_against_the_declared_order_is_a_problem():
    assert "day first" in parse_dates(column("04/25/2024"), "x", order="dmy").problems[0].message
    assert parse_date("24-03-04", order="ymd") == date(2024, 3, 4)


@pytest.mark.parametrize("text", ["2024-02", "02/2024", "February 2024", "Feb-24", "2024"])
def test_a_month_or_year_is_a_span(text):
    dates = parse_dates(column(text), "x", spans=True)
    span = ("2024-01-01", "2024-12-31") if text == "2024" else ("2024-02-01", "2024-02-29")
    assert (str(dates.first[0]), str(dates.last[0])) == span
    assert "a day is needed" in parse_dates(column(text), "x").problems[0].message


def test_a_column_that_excel_half_converted_is_caught():
    days = [date(2024, 3, 4), date(2024, 5, 6), date(2024, 7, 8), "25/04/2024", "13/01/2024", "30/06/2024"]
    problems = parse_dates(read_table(workbook(data=[["x"], *([day] for day in days)])), "x").problems
    assert [problem.position for problem in problems] == [0, 1, 2]
