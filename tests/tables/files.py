"""Small files for the tests to read."""

import io

from openpyxl import Workbook

from survquery.tables import read_table


def column(*cells, name="x", separator=",", **options):
    """A table with these cells in one column, beside a key that keeps blank ones from being empty rows."""
    lines = [f"key{separator}{name}", *(f'k{n}{separator}"{cell}"' for n, cell in enumerate(cells))]
    return read_table("\n".join(lines).encode(), name="f.csv", **options)


def workbook(*, formats=None, **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell, number_format in (formats or {}).items():
            sheet[cell].number_format = number_format
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def cells(table):
    return [table.columns, *table.frame().to_numpy().tolist()]
