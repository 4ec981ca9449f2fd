"""When two pieces of text mean the same, and how text is shown in messages."""

import re
import unicodedata
from collections.abc import Iterable

_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#n/b")
#: Missing in any column. "None", "unknown" and "-" are absent, since each can be a real category.
_USUAL_MISSING = frozenset(
    ("", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", ".", "?", *_SPREADSHEET_ERRORS)
)
_DASHES = frozenset(("-", "--", "\N{EN DASH}", "\N{EM DASH}"))
_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")

#: Stands for a formula that a program wrote and no spreadsheet has calculated yet.
UNSAVED_FORMULA = "#UNCALCULATED!"
#: Text that a spreadsheet would run as a formula, after any apostrophes that guard it.
FORMULA = re.compile(r"'*\s*[=+\-@]")


def normalise(text: object) -> str:
    """The key under which names and levels match: no letter case, and no stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().split())


def level_key(text: object) -> str:
    """As :func:`normalise`, and ``2.0`` is ``2``."""
    key = normalise(text)
    whole = _WHOLE.fullmatch(key)
    return whole[1] if whole else key


def name_key(name: str) -> str:
    """A looser key for headings, under which ``Record ID`` is ``record_id``."""
    return re.sub(r"[\s_.\-]", "", normalise(name)) or name


def words(name: str) -> str:
    """A heading as lower-case words: ``patientID_2`` gives ``patient id 2``."""
    return " ".join(_WORD.findall(name)).casefold()


def missing_keys(declared: Iterable[object], *, dashes: bool = True) -> frozenset[str]:
    """The level keys that stand for a missing value."""
    return _USUAL_MISSING.union(map(level_key, declared), _DASHES if dashes else ())


def quote(text: object) -> str:
    """A cell for a message: short, and with no control characters."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(items: Iterable[object], *, limit: int = 30) -> str:
    """The first few items with commas, on one printable line."""
    texts = [str(item) for item in items]
    shown = ", ".join(
        text if text.isprintable() and len(text) <= 200 else quote(text) for text in texts[:limit]
    )
    return shown if len(texts) <= limit else f"{shown} and {len(texts) - limit:,} more"


def counted(count: int, noun: str, plural: str = "") -> str:
    """``1 event``, or ``1,200 events``."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
