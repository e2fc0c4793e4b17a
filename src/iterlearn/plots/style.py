"""What every picture shares: colours, literal text, captions and saving."""

import io
import re
import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict, cast

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex, to_rgb
from matplotlib.container import Container
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from iterlearn.base import files
from iterlearn.plots import fonts

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
# Those are for grammars. Groups of speakers, such as types and communities, get these instead.
GROUP_PALETTE = (
    "#332288", "#CC6677", "#999933", "#661100", "#AA4499", "#117733", "#88CCAA", "#DDCC77",
)  # fmt: skip
OTHER = "#9A9A9A"  # this grey marks whatever has no colour in the palette
INK = "#222222"  # text and theory are drawn in this
# These muted colours are for measures that belong to neither a grammar nor a group.
NEUTRALS = (INK, "#9C7040", "#55788C", "#8C8C8C", "#75587F", "#5C7548", "#A06464", "#B8A88A")
FAINT = "#C8C8C8"  # background lines, such as a network's ties, are drawn in this
SCALE = "viridis"  # continuous values use this colour map

LegendHandle: TypeAlias = Artist | Container


class LineStyle(TypedDict):
    """Keyword arguments of `Axes.plot` that set how a line of theory looks."""

    linestyle: Literal["-"] | tuple[int, tuple[float, float]]
    linewidth: float
    dash_capstyle: Literal["butt", "round"]


DASHED = LineStyle(linestyle=(0, (4, 2)), linewidth=1.3, dash_capstyle="butt")
DOTTED = LineStyle(linestyle=(0, (0.01, 2)), linewidth=2, dash_capstyle="round")


class _Figure(Figure):
    """A figure that notebooks can display, and whose text stays editable in PDF and SVG.

    It is not registered with pyplot, so it opens no window and is freed like any other object.
    """

    def savefig(self, *arguments: Any, **keys: Any) -> None:
        with mpl.rc_context({"pdf.fonttype": 42, "svg.fonttype": "none"}):
            super().savefig(*arguments, **keys)

    def _repr_png_(self) -> bytes:
        return rendered(self, "png", dpi=100)


def figure(width: float = 7, height: float = 4.4) -> Figure:
    """Make an empty figure of this size in inches."""
    return _Figure(figsize=(width, height), layout="constrained")


def stacked(count: int, width: float, height: float) -> list[Axes]:
    """Make a figure of `count` panels, one above the other, that share their x axis."""
    return list(figure(width, height).subplots(count, sharex=True, squeeze=False)[:, 0])


def axes(ax: Axes | None, width: float = 7, height: float = 4.4) -> tuple[Figure, Axes]:
    """Return the figure and the axes to draw on, with the top and right borders hidden.

    If `ax` is None, a new figure of this size in inches is made.
    """
    ax = ax or figure(width, height).subplots()
    ax.spines[["top", "right"]].set_visible(False)
    return figure_of(ax), ax


def by_generation(ax: Axes) -> None:
    """Label the x axis "generation", and put its ticks at whole numbers."""
    ax.set_xlabel("generation")
    ax.xaxis.set_major_locator(
        MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
    )


def mark_changes(ax: Axes, generations: Sequence[int], colour: str = OTHER) -> str:
    """Draw a vertical line at each generation in which the scenario changes.

    Return a sentence to append to the caption, or "" if there are no changes.
    """
    for generation in generations:
        ax.axvline(generation, color=colour, linewidth=0.8, zorder=1.5, label="change")
    return " Upright lines mark changes." if generations else ""


def label_y(ax: Axes, text: str) -> None:
    """Label the y axis with text that is escaped and wrapped to fit."""
    ax.set_ylabel(wrapped(text, 32))


def colour(index: int, cycle: bool = False) -> str:
    """Return the palette's colour at `index`. Outside the palette it is grey, unless `cycle`."""
    index = index % len(PALETTE) if cycle else index
    return PALETTE[index] if 0 <= index < len(PALETTE) else OTHER


def group_colour(index: int) -> str:
    """Return the colour of a type or a community, which no grammar has. Past the eighth, grey."""
    return GROUP_PALETTE[index] if 0 <= index < len(GROUP_PALETTE) else OTHER


def darker(colour: str) -> str:
    """Return a darker shade of a colour, in which theory shows on top of a line of that colour."""
    red, green, blue = (0.68 * part for part in to_rgb(colour))
    return to_hex((red, green, blue))


def ramp(count: int, end: float = 1.0) -> list[str]:
    """Return `count` evenly spaced colours of the colour map, from 0 to the fraction `end`."""
    return [to_hex(c) for c in mpl.colormaps[SCALE](np.linspace(0, end, count))]


def literal(text: object, most: int = 40) -> str:
    """Make a user's text safe for a label, and shorten it to `most` characters.

    Dollar signs are escaped so that Matplotlib does not read them as mathematics, and control
    characters become spaces.
    """
    line = re.sub(r"[\x00-\x1f\x7f]", " ", str(text))
    return (line if len(line) <= most else line[: most - 1] + "…").replace("$", r"\$")


def wrapped(text: str, columns: int) -> str:
    """Escape a user's text, and wrap it into about three lines at most, each `columns` wide."""
    return textwrap.fill(literal(text, 3 * columns), columns)


def title(ax: Axes, text: str) -> None:
    """Put a left-aligned title over one panel, escaped and wrapped to its width."""
    ax.set_title(
        textwrap.fill(literal(text, 160), _characters_per_line(ax, 1.1)),
        loc="left",
        fontsize=_font_size(1.1),
    )


def heading(root: Figure, text: str) -> None:
    """Put a left-aligned title over a whole figure of several panels."""
    lines = textwrap.fill(literal(text, 160), int(root.get_figwidth() * 110 / _font_size(1.1)))
    root.suptitle(lines, x=0.01, ha="left", fontsize=_font_size(1.1))


def caption(ax: Axes, text: str, columns: int = 1) -> None:
    """Write a small grey caption under a panel, below its x label if it has one.

    The caption may run on under further panels to the right, and so be `columns` panels wide.
    """
    anchor = ax.xaxis.label if ax.axison and ax.get_xlabel() else ax
    lines = textwrap.fill(text, columns * _characters_per_line(ax, 0.8), break_long_words=False)
    coordinates = ("axes fraction", anchor)
    note = ax.annotate(
        lines, (0, 0), (0, -4), coordinates, "offset points", va="top", gid="caption"
    )
    note.set(fontsize=_font_size(0.8), color="#555555")
    if columns > 1:
        # The layout would widen the first panel to fit the caption, so it sees only its height.
        note.set_in_layout(False)
        spacer = "\n".join("|" * len(lines.splitlines()))
        ax.annotate(
            spacer, (0, 0), (0, -4), coordinates, "offset points", va="top", gid="caption"
        ).set(fontsize=_font_size(0.8), alpha=0)


def _font_size(scale: float) -> float:
    """Return a font size in points that is `scale` times Matplotlib's `font.size` setting."""
    return scale * float(mpl.rcParams["font.size"])


def _width_in_inches(ax: Axes) -> float:
    return ax.get_position().width * figure_of(ax).get_figwidth()


def _characters_per_line(ax: Axes, scale: float) -> int:
    """Estimate how many characters fit across a panel, at `scale` times the usual font size."""
    return max(int(_width_in_inches(ax) * 120 / _font_size(scale)), 24)


def figure_of(ax: Axes) -> Figure:
    """Return the top-level figure that holds `ax`, even if `ax` is in a subfigure."""
    return cast(Figure, ax.get_figure(root=True))


def finished(panels: Sequence[Axes], caption: bool = True, legend: bool = True) -> Figure:
    """Apply the last steps of every plot, and return the figure that holds the `panels`.

    It removes the captions or the legends if they are turned off, and finds fonts for any
    characters that the usual font lacks.
    """
    for ax in panels:
        for note in [text for text in ax.texts if text.get_gid() == "caption" and not caption]:
            note.remove()
        if (box := ax.get_legend()) and not legend:
            box.remove()
    fonts.add_fallback_fonts(figure_of(panels[0]))
    return figure_of(panels[0])


def legend(
    ax: Axes, handles: Sequence[LegendHandle], labels: Sequence[object], name: str | None = None
) -> None:
    """Add a legend titled `name`, to the right of the panel if there is room.

    The `labels` may be users' text, and are shown literally.
    """
    # A narrow panel of the caller's figure has no room beside it.
    beside = isinstance(figure_of(ax), _Figure) or _width_in_inches(ax) > 3.5
    box = ax.legend(
        handles,
        ["-"] * len(handles),
        title=name and "\n".join(literal(line, 32) for line in name.split("\n")),
        loc="upper left" if beside else "best",
        bbox_to_anchor=(1.01, 1) if beside else None,
        frameon=False,
        fontsize=_font_size(0.9),
        title_fontsize=_font_size(0.9),
        alignment="left",
    )
    # The labels are set afterwards, since Matplotlib may drop one that starts with an underscore.
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(literal(label, 28))


def rendered(picture: Figure, format: str, dpi: int = 200) -> bytes:
    """Return the bytes of an image file of the figure, in a `format` such as "png"."""
    data = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `finished` has given a notice
        if format == "png":  # `savefig` gives the same pixels, but draws everything twice
            own_dpi, picture.dpi = picture.dpi, dpi
            FigureCanvasAgg(picture).print_png(data)  # type: ignore[no-untyped-call]
            picture.dpi = own_dpi
        else:
            picture.savefig(data, format=format, dpi=dpi)
    return data.getvalue()


def save(picture: Figure, path: Path) -> Path:
    """Write the figure to `path`, in the format that its extension names, and return the path."""
    files.write(path, rendered(picture, path.suffix[1:].lower()))
    return path
