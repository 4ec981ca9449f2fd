"""One column of a file, held compactly."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from survquery._types import BoolArray, FloatArray, IntArray

TextArray: TypeAlias = NDArray[np.object_]
#: ``codes, texts``: the texts are distinct, and ``texts[codes]`` is the column.
Coded: TypeAlias = tuple[IntArray, TextArray]


def encode(texts: ArrayLike) -> Coded:
    """Number the distinct texts in order of appearance."""
    codes, distinct = pd.factorize(np.asarray(texts, dtype=object))
    return codes.astype(np.int32), distinct


class Cells:
    """A column's text, which ``load`` fetches when it is first needed.

    Attributes
    ----------
    numbers : ndarray or None
        The values of a large file's plain numbers. Their text would take ten times the memory.
    mark : str
        The decimal mark of those numbers in the file.
    stored : bool
        Whether the source held true fractions, whose text has a point in any country.
    """

    def __init__(
        self,
        load: Callable[[], Coded],
        numbers: FloatArray | None = None,
        *,
        mark: str = ".",
        stored: bool = False,
    ) -> None:
        self._load = load
        self.numbers = numbers
        self.mark = mark
        self.stored = stored

    @classmethod
    def of(cls, coded: Coded, *, stored: bool = False) -> "Cells":
        return cls(lambda: coded, stored=stored)

    @cached_property
    def coded(self) -> Coded:
        return self._load()

    @property
    def text(self) -> TextArray:
        codes, texts = self.coded
        return texts[codes]

    def at(self, positions: IntArray) -> Coded:
        """Some rows, with only the texts that they use."""
        codes, texts = self.coded
        picked, used = pd.factorize(codes[positions])
        return picked.astype(np.int32), texts[used]

    def blank(self, positions: IntArray) -> BoolArray:
        if self.numbers is not None:
            return np.isnan(self.numbers[positions])
        codes, texts = self.coded
        return texts[codes[positions]] == ""

    def shown(self, position: int) -> str:
        """One cell, without loading the text of a column of numbers."""
        if self.numbers is None:
            codes, texts = self.coded
            return texts[codes[position]]
        number = self.numbers[position]
        return "" if np.isnan(number) else f"{number:.15g}".replace(".", self.mark)
