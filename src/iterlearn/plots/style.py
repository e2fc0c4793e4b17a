"""What every picture shares: colours, literal text, captions and saving."""

import io
import re
import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from iterlearn.base import files
from iterlearn.plots import fonts

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
OTHER, INK, FAINT = "#9A9A9A", "#222222", "#C8C8C8"
SCALE = "viridis"


class Look(TypedDict):
    linestyle: tuple[int, tuple[float, float]]
    linewidth: float
    alpha: float


DASHED = Look(linestyle=(0, (3, 2)), linewidth=1.1, alpha=1)
DOTTED = Look(linestyle=(0, (1, 2)), linewidth=1.1, alpha=0.55)


class _Figure(Figure):
    """Unknown to pyplot, so it opens no window and leaks nothing, but a notebook shows it."""

    def savefig(self, *arguments: Any, **keys: Any) -> None:
        with mpl.rc_context({"pdf.fonttype": 42, "svg.fonttype": "none"}):  # text stays text
            super().savefig(*arguments, **keys)

    def _repr_png_(self) -> bytes:
        return rendered(self, "png", dpi=100)


def figure(width: float = 7, height: float = 4.4) -> Figure:
    return _Figure(figsize=(width, height), layout="constrained")


def stacked(count: int, width: float, height: float) -> list[Axes]:
    """Panels one above the other, on one axis of generations."""
    return list(figure(width, height).subplots(count, sharex=True, squeeze=False)[:, 0])


def axes(ax: Axes | None, width: float = 7, height: float = 4.4) -> tuple[Figure, Axes]:
    ax = ax or figure(width, height).subplots()
    ax.spines[["top", "right"]].set_visible(False)
    return figure_of(ax), ax


def by_generation(ax: Axes) -> None:
    ax.set_xlabel("generation")
    ax.xaxis.set_major_locator(
        MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
    )


def mark_changes(ax: Axes, generations: Sequence[int], colour: str = OTHER) -> str:
    """A line at the first generation of each change. Returns a sentence for the caption."""
    for generation in generations:
        ax.axvline(generation, color=colour, linewidth=0.8, zorder=1.5, label="change")
    return " Upright lines mark changes." if generations else ""


def label_y(ax: Axes, text: str) -> None:
    ax.set_ylabel(wrapped(text, 32))


def colour(index: int, cycle: bool = False) -> str:
    index = index % len(PALETTE) if cycle else index
    return PALETTE[index] if 0 <= index < len(PALETTE) else OTHER


def ramp(count: int, end: float = 1.0) -> list[str]:
    return [to_hex(c) for c in mpl.colormaps[SCALE](np.linspace(0, end, count))]


def literal(text: object, most: int = 40) -> str:
    """Users' text as Matplotlib will show it unchanged: never as mathematics."""
    line = re.sub(r"[\x00-\x1f\x7f]", " ", str(text))
    return (line if len(line) <= most else line[: most - 1] + "…").replace("$", r"\$")


def wrapped(text: str, columns: int) -> str:
    return textwrap.fill(literal(text, 3 * columns), columns)


def title(ax: Axes, text: str) -> None:
    ax.set_title(
        textwrap.fill(literal(text, 160), _columns(ax, 1.1)), loc="left", fontsize=_size(1.1)
    )


def heading(whole: Figure, text: str) -> None:
    """A title over several panels that stand side by side."""
    lines = textwrap.fill(literal(text, 160), int(whole.get_figwidth() * 110 / _size(1.1)))
    whole.suptitle(lines, x=0.01, ha="left", fontsize=_size(1.1))


def caption(ax: Axes, text: str) -> None:
    """Below the axis's label, however far down its ticks have pushed that."""
    under = ax.xaxis.label if ax.axison and ax.get_xlabel() else ax
    lines, place = textwrap.fill(text, _columns(ax, 0.8)), ("axes fraction", under)
    note = ax.annotate(lines, (0, 0), (0, -4), place, "offset points", va="top", gid="caption")
    note.set(fontsize=_size(0.8), color="#555555")


def _size(scale: float) -> float:
    """In points, by Matplotlib's own `font.size`."""
    return scale * float(mpl.rcParams["font.size"])


def _inches(ax: Axes) -> float:
    return ax.get_position().width * figure_of(ax).get_figwidth()


def _columns(ax: Axes, scale: float) -> int:
    return max(int(_inches(ax) * 120 / _size(scale)), 24)


def figure_of(ax: Axes) -> Figure:
    whole = ax.get_figure(root=True)
    assert whole is not None
    return whole


def finished(panels: Sequence[Axes], caption: bool = True, legend: bool = True) -> Figure:
    """Takes away what is not wanted, and finds fonts for the text that is left."""
    for ax in panels:
        for note in [text for text in ax.texts if text.get_gid() == "caption" and not caption]:
            note.remove()
        if (box := ax.get_legend()) and not legend:
            box.remove()
    fonts.cover(figure_of(panels[0]))
    return figure_of(panels[0])


def legend(
    ax: Axes, handles: Sequence[Any], labels: Sequence[object], name: str | None = None
) -> None:
    # A narrow panel of somebody's own figure has no room beside it.
    beside = isinstance(figure_of(ax), _Figure) or _inches(ax) > 3.5
    box = ax.legend(
        handles,
        ["-"] * len(handles),
        title=name and "\n".join(literal(line, 32) for line in name.split("\n")),
        loc="upper left" if beside else "best",
        bbox_to_anchor=(1.01, 1) if beside else None,
        frameon=False,
        fontsize=_size(0.9),
        title_fontsize=_size(0.9),
        alignment="left",
    )
    # Set afterwards, since Matplotlib may drop a label that starts with an underscore.
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(literal(label, 28))


def rendered(picture: Figure, format: str, dpi: int = 200) -> bytes:
    data = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `fonts.cover` has given a notice
        picture.savefig(data, format=format, dpi=dpi)
    return data.getvalue()


def save(picture: Figure, path: Path) -> Path:
    files.write(path, rendered(picture, path.suffix[1:].lower()))
    return path
