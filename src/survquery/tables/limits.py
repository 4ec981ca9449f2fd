"""The largest tables that are read."""

from survquery.errors import LimitError

MAX_BYTES = 2_000_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000


def check_size(name: str, *, n_bytes: int = 0, n_rows: int = 0, n_columns: int = 0, n_cells: int = 0) -> None:
    """Refuse a table that is known to be at least this large, if that is past a limit."""
    for size, limit, unit in (
        (n_bytes, MAX_BYTES, "bytes"),
        (n_rows, MAX_ROWS, "rows"),
        (n_columns, MAX_COLUMNS, "columns"),
        (max(n_cells, n_rows * n_columns), MAX_CELLS, "cells"),
    ):
        if size > limit:
            raise LimitError(
                f"{name} holds more than the limit of {limit:,} {unit}. "
                "Save a copy with only the rows and columns that you need."
            )
