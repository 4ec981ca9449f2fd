import pytest

from survquery.errors import InputError
from survquery.tables import delimited, read_table
from tests.tables.files import cells

NUMBERS = ["id,age,sex,weight", *(f"{n},{40 + n},{n % 2},7{n}.5" for n in range(9))]


def read(lines):
    return read_table("\n".join(lines).encode())


@pytest.mark.parametrize("large_bytes", [0, 10**6])
@pytest.mark.parametrize("row", ["20,1,80.5", "20,6"])
def test_a_lone_short_row_among_numbers_is_refused(row, large_bytes, monkeypatch):
    monkeypatch.setattr(delimited, "LARGE_BYTES", large_bytes)
    with pytest.raises(InputError, match="row 5: there are 4 headings but only"):
        read([*NUMBERS[:4], row, *NUMBERS[4:]])


def test_a_cell_that_suits_the_next_column_is_refused_among_other_short_rows():
    with pytest.raises(InputError, match="row 5: there are 3 headings but only 2 cells"):
        read(["id,age,town", "1,50,Ghent", "2,60", "3,70", "4,Leeds"])


def test_blank_last_cells_may_be_left_out():
    trimmed = [line.rsplit(",", 1)[0] if n % 2 else line for n, line in enumerate(NUMBERS)]
    assert cells(read(trimmed))[1:3] == [["0", "40", "0", ""], ["1", "41", "1", "71.5"]]
    noted = [f"{line},called" for line in NUMBERS]
    assert cells(read([*noted, "20,60,1,80.5"]))[-1] == ["20", "60", "1", "80.5", ""]


def test_short_totals_and_notes_are_still_skipped():
    assert len(read([*NUMBERS, "Total,396", "Exported by the registry"])) == 9
