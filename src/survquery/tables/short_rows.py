"""Tell a row that lacks only its last, blank cells from one that has lost a cell and shifted."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from survquery._types import IntArray
from survquery.tables.cells import Cells

_N_JUDGED = 200


def first_shifted(cells: Sequence[Cells], positions: IntArray, short: Mapping[int, int]) -> int | None:
    """The first of these rows that may have shifted. ``short`` has the short rows' lengths, by position.

    Some programs and typists leave out blank cells at the end of a row. So where short rows are common,
    one is doubted only if its cells suit later columns better. An exception is doubted if they suit as well.
    """
    is_short = np.isin(positions, list(short))
    suspects, whole = positions[is_short], positions[~is_short]
    if not len(suspects) or not len(whole):
        return None
    rare = len(suspects) <= min(max(2, len(whole) / 100), len(whole) / 3)
    kinds = [{"", *(_kind(column.shown(position)) for position in whole[:_N_JUDGED])} for column in cells]
    for position in suspects[:_N_JUDGED].tolist():
        row = [_kind(column.shown(position)) for column in cells[: short[position]]]
        gain = _gain_from_shifting(row, kinds)
        if row[-1] and (gain > 0 or (rare and gain == 0)):
            return position
    return None


def _gain_from_shifting(row: list[str], kinds: list[set[str]]) -> int:
    """How many more cells suit their column with the gap inside the row, at best, than at its end."""
    gains = [
        (kind in later) - (kind in own)
        for kind, own, later in zip(row, kinds, kinds[-len(row) :], strict=False)
    ]
    return int(np.cumsum(gains[::-1]).max())


def _kind(text: str) -> str:
    if re.fullmatch(r"-?[\d.,]+", text):
        return "number"
    return text and ("with digits" if re.search(r"\d", text) else "words")
