"""The look that every figure shares."""

from typing import Any

from matplotlib.axes import Axes

#: After Okabe and Ito, who chose them to stay apart for colour-blind readers. Their yellow is too pale
#: for a line on white, so an indigo stands in for it.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#332288", "#E69F00", "#CC79A7", "#56B4E9")
INK = "#222222"
GREY = "#6B6B6B"
#: Colour never carries a meaning alone: each series also has one of these.
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<", ">")
DASHES: tuple[Any, ...] = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)))

#: Settings for saved figures, on top of Matplotlib's defaults.
RC: dict[str, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "svg.fonttype": "none",  # Text stays text, which an editor can change and a browser shows in any script.
    "svg.hashsalt": "survquery",  # Without it, the IDs in an SVG are random.
}


def prepare_axes(ax: Axes | None, *, grid: Any = "y") -> Axes:
    """Give ``ax`` a light frame and grid. Without one, open a pyplot figure, as a notebook expects."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(color=GREY)
    ax.set_axisbelow(True)
    if grid:
        ax.grid(axis=grid, color="#E6E6E6", linewidth=0.7)
    return ax


def literal(text: object, limit: int = 48) -> str:
    """A user's text as Matplotlib must be given it: no formulas, no control characters, and short enough."""
    line = "".join(character if character.isprintable() else " " for character in str(text))
    if len(line) > limit:
        line = f"{line[: limit // 2]}…{line[1 - limit // 2 :]}"
    return line.replace("$", r"\$")
