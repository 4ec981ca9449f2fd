"""Self-contained HTML pages. A template extends ``page.html`` and uses the macros of ``parts.html``."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from survquery import __version__

_TEMPLATES = Environment(
    loader=PackageLoader("survquery.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


@dataclass(frozen=True)
class Cell:
    """A table's cell with a lighter ``aside``, such as a spread, and perhaps marked as the best."""

    text: str
    aside: str = ""
    best: bool = False


@dataclass(frozen=True)
class Table:
    """Text in rows. The first ``labels`` columns name a row, and ``totals`` go under a rule."""

    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    labels: int = 1
    totals: Sequence[Sequence[str | Cell]] = ()


def render_page(template: str, **values: Any) -> str:
    """Fill a template from ``templates/``. Every value is escaped."""
    return _TEMPLATES.get_template(template).render(version=__version__, **values)
