"""Tables for people to read at a terminal."""

from typing import Any


def format_table(frame: Any) -> str:
    """Aligned columns that are never wrapped or cut: text to the left, numbers to the right."""
    columns = []
    for name, values in frame.items():
        cells = [name, *map(_cell, values.tolist())]
        width = max(map(len, cells))
        columns.append(
            [cell.rjust(width) if values.dtype.kind in "if" else cell.ljust(width) for cell in cells]
        )
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _cell(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.3f}".replace("nan", "-")
    return str(value)
