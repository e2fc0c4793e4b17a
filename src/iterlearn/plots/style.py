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
    whole: Any = ax.get_figure()
    return whole.figure, ax


def by_generation(ax: Axes) -> None:
    ax.set_xlabel("generation")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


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
    ax.set_title(textwrap.fill(literal(text, 160), _columns(ax, 10)), loc="left", fontsize=11)


def heading(whole: Figure, text: str) -> None:
    """A title over several panels that stand side by side."""
    lines = textwrap.fill(literal(text, 160), int(10 * whole.get_figwidth()))
    whole.suptitle(lines, x=0.01, ha="left", fontsize=11)


def caption(ax: Axes, text: str, below: float = 34) -> None:
    ax.annotate(
        textwrap.fill(text, _columns(ax, 13)),
        (0, 0),
        (0, -below),
        "axes fraction",
        "offset points",
        va="top",
        fontsize=8,
        color="#555555",
    )


def _columns(ax: Axes, per_inch: float) -> int:
    whole: Any = ax.get_figure()
    return max(int(ax.get_position().width * whole.figure.get_figwidth() * per_inch * 1.15), 30)


def legend(
    ax: Axes, handles: Sequence[Any], labels: Sequence[object], name: str | None = None
) -> None:
    box = ax.legend(
        handles,
        ["-"] * len(handles),
        title=name and "\n".join(literal(line, 32) for line in name.split("\n")),
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        frameon=False,
        fontsize=9,
        title_fontsize=9,
        alignment="left",
    )
    # Set afterwards, since Matplotlib may drop a label that starts with an underscore.
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(literal(label, 28))


def rendered(picture: Figure, format: str, dpi: int = 200) -> bytes:
    data = io.BytesIO()
    with warnings.catch_warnings(), mpl.rc_context({"pdf.fonttype": 42}):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        picture.savefig(data, format=format, dpi=dpi)
    return data.getvalue()


def save(picture: Figure, path: Path) -> Path:
    files.write(path, rendered(picture, path.suffix[1:].lower()))
    return path
