"""Turn a drawing into bytes that are the same every time, to save or to embed in a page."""

import re
import threading
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from io import BytesIO

from matplotlib import style
from matplotlib.figure import Figure

from survquery.report.style import RC

_PRINT_DPI = 300
# Matplotlib's settings belong to the process, and a server draws on several threads.
_DRAWING = threading.Lock()


@dataclass(frozen=True)
class Image:
    """A drawn figure: its bytes in each format, its size in inches, and words for those who can't see it."""

    files: dict[str, bytes]
    size: tuple[float, float]
    description: str

    @property
    def uri(self) -> str:
        """The SVG, for an ``<img>``. There it can run nothing, and its IDs clash with no other figure's."""
        return "data:image/svg+xml;base64," + b64encode(self.files["svg"]).decode()


def render_image(
    draw: Callable[[Figure], object],
    size: tuple[float, float],
    description: str,
    *,
    formats: Iterable[str] = ("svg", "png"),
) -> Image:
    """Call ``draw`` on a new figure of ``size`` inches, without pyplot and whatever the user's own style."""
    files = {}
    with _DRAWING, style.context(["default", RC]), warnings.catch_warnings():
        # A name in a script that Matplotlib's font lacks is still right in the SVG.
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        figure = Figure(figsize=size, layout="constrained")
        draw(figure)
        for kind in formats:
            buffer = BytesIO()
            figure.savefig(buffer, format=kind, dpi=_PRINT_DPI, metadata={"Date": None})
            files[kind] = buffer.getvalue()
            figure.set_layout_engine(None)  # Laying out takes as long as drawing, and once is enough.
    return Image(files, size, description)


def file_stems(names: Iterable[str]) -> dict[str, str]:
    """A part of a file name for each of a user's names, safe and distinct on every file system."""
    stems: dict[str, str] = {}
    for name in names:
        stem = base = re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-") or "unnamed"
        number = 1
        while stem in stems.values():
            number += 1
            stem = f"{base}-{number}"
        stems[name] = stem
    return stems
