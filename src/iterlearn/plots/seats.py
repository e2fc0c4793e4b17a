"""The network of seats in one generation, and over the generations as a GIF."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image

from iterlearn.agents.languages.capabilities import Discrete
from iterlearn.base import files
from iterlearn.base.arrays import Array
from iterlearn.models.spec import Spec
from iterlearn.plots import style
from iterlearn.plots.layout import Layout, lay_out
from iterlearn.plots.recorded import Colouring, RecordedReplicate, recorded_replicate
from iterlearn.results.data import ResultData

_MOST_FRAMES = 60


def network(
    result: ResultData,
    generation: int = -1,
    colour: str | None = None,
    replicate: int = 0,
    ax: Axes | None = None,
    *,
    caption: bool = True,
    legend: bool = True,
) -> Figure:
    """The seats in one generation, with that generation's lessons.

    Args:
        result: What `run` or `load` returned.
        generation: Negative ones count from the end.
        colour: By "grammar", "class", "type", or "rate" where speakers have one.
        replicate: One whose learners were recorded.
        ax: Where to draw. By default, a new figure.
        caption: Whether to explain it underneath.
        legend: Whether to name its colours and lines.
    """
    recorded = recorded_replicate(result, replicate)
    t, colouring = recorded.locate(generation)[0], recorded.colouring(colour)
    _, ax = style.axes(ax, 7.2, 6.8)
    layout = recorded.layout_at(t)
    draw_seats(ax, layout, recorded.labels, colouring, t)
    note = _draw_lessons(ax, recorded, colouring, t)
    if legend:
        colouring.explain(ax)
    style.title(ax, recorded.title)
    ax.text(0, 1, f"generation {t}", va="top", fontsize="medium", transform=ax.transAxes)
    if t == recorded.shape[0] - 1:
        note = f"{note} {recorded.stop_note}".strip()
    style.caption(ax, f"{layout.caption} {note}")
    return style.finished([ax], caption)


def draw_seats(ax: Axes, layout: Layout, labels: list[str], colouring: Colouring, t: int) -> None:
    ax.set(xlim=(-0.05, 1.05), ylim=(-0.05, 1.05), aspect="equal")
    ax.set_axis_off()
    both = layout.ties[~layout.one_way]
    widths = 0.4 + both[:, 4] * (2.5 if layout.clustered else 0.6)
    lines: Any = both[:, :4].reshape(-1, 2, 2)
    ax.add_collection(LineCollection(lines, colors=style.FAINT, linewidths=widths, zorder=1))
    arrows(ax, layout.ties[layout.one_way, :4], layout.radius, style.FAINT, 0.0016)
    colours, size = np.array(colouring.palette)[colouring.shade[t, layout.shown]], 2 * layout.radius
    dots = EllipseCollection(
        size, size, 0, units="xy", offsets=layout.xy, offset_transform=ax.transData, zorder=3
    )
    dots.set(facecolor=colours, edgecolor="white", linewidth=0.6 if len(colours) <= 300 else 0)
    ax.add_collection(dots)
    if len(colours) <= 60:
        for (x, y), seat, shade in zip(layout.xy, layout.shown, colours, strict=True):
            name = style.literal(labels[seat], 14)
            inside, dark = len(name) <= 3, np.dot(to_rgb(shade), (0.3, 0.6, 0.1)) < 0.5
            ink = "white" if inside and dark else style.INK
            y -= 0 if inside else 1.7 * layout.radius
            ax.text(x, y, name, ha="center", va="center", fontsize="x-small", color=ink, zorder=4)


def arrows(ax: Axes, ends: Array, gap: float, colour: Any, width: float) -> Any:
    """Arrows between rows of x, y, x, y that stop `gap` short of both ends."""
    along = ends[:, 2:] - ends[:, :2]
    length = np.linalg.norm(along, axis=1, keepdims=True)
    if not (long := length[:, 0] > 2.05 * gap).any():
        return None
    trim = along[long] / length[long] * gap
    start, step = ends[long, :2] + trim, along[long] - 2 * trim
    shape: Any = {"width": width, "headwidth": 5.5, "headlength": 7, "headaxislength": 6}
    return ax.quiver(
        *start.T, *step.T, angles="xy", scale_units="xy", scale=1, color=colour, zorder=2, **shape
    )


def pupils_with_arrows(recorded: RecordedReplicate, t: int) -> tuple[Array, str]:
    """The seats whose lessons are drawn, and a sentence that says which they are."""
    count, layout = len(recorded.layout.shown), recorded.layout
    if layout.clustered or count > 1000 or not len(recorded.lessons):
        return np.zeros(0, dtype=int), ""
    teacher = "the teacher heard most" if recorded.point["many_teachers"] else "the teacher"
    note = f"Dark arrows run from {teacher} to a new learner"
    tail = "The small dot at an arrow's tail is that teacher, whose seat may have a new holder."
    if recorded.is_complete(t) and count > 40:
        return np.linspace(0, count - 1, 20).astype(int), f"{note}, for 20 seats. {tail}"
    return layout.shown, f"{note}. {tail}"


def _draw_lessons(ax: Axes, recorded: RecordedReplicate, colouring: Colouring, t: int) -> str:
    pupils, note = pupils_with_arrows(recorded, t)
    if not len(pupils):
        return note
    rows = recorded.main_lessons
    rows, xy = rows[(rows[:, 0] == t) & np.isin(rows[:, 1], pupils)], recorded.layout.xy
    drawn = arrows(
        ax, np.hstack([xy[rows[:, 3]], xy[rows[:, 1]]]), recorded.layout.radius, "#444444", 0.002
    )
    if drawn:
        drawn.set_zorder(3.5 if recorded.is_complete(t) else 2.5)
        # The teacher's seat has another holder by now, so a small dot shows it as it was.
        rows, radius = rows[rows[:, 3] != rows[:, 1]], recorded.layout.radius
        along = xy[rows[:, 1]] - xy[rows[:, 3]]
        tails = xy[rows[:, 3]] + radius * along / np.linalg.norm(along, axis=1, keepdims=True)
        shades = np.array(colouring.palette)[colouring.shade[recorded.heard_in(rows), rows[:, 3]]]
        small = EllipseCollection(
            0.7 * radius, 0.7 * radius, 0, units="xy", offsets=tails, offset_transform=ax.transData
        )
        small.set(facecolor=shades, edgecolor="#444444", linewidth=0.4, zorder=3.6)
        ax.add_collection(small)
    return note


def animate(
    result: ResultData, path: str | os.PathLike[str], colour: str | None = None, replicate: int = 0
) -> None:
    """Write the spread as a GIF of at most 60 evenly spaced generations.

    Args:
        result: What `run` or `load` returned.
        path: Of the file.
        colour: By "grammar", "class", "type", or "rate" where speakers have one.
        replicate: One whose learners were recorded.
    """
    files.write(Path(path), animation(result, colour, replicate))


def animation(result: ResultData, colour: str | None = None, replicate: int = 0) -> bytes:
    recorded, frames = recorded_replicate(result, replicate), []
    last = recorded.shape[0] - 1
    for t in np.unique(np.linspace(0, last, _MOST_FRAMES).round().astype(int)).tolist():
        picture = network(result, t, colour, replicate)
        frames.append(Image.open(io.BytesIO(style.rendered(picture, "png", dpi=90))).convert("RGB"))
    data = io.BytesIO()
    pauses = [250] * (len(frames) - 1) + [1500]
    frames[0].save(data, "GIF", save_all=True, append_images=frames[1:], duration=pauses, loop=0)
    return data.getvalue()


def founding(spec: Spec, title: str) -> Figure:
    """A scenario's network before any run, coloured by what its founders speak."""
    language, wiring = spec.language.offers(Discrete), spec.at(0).network
    groups = np.zeros(spec.seats, dtype=int) if spec.founder_group is None else spec.founder_group
    shades: list[int] = []
    names: dict[str, str] = {}
    for index, founders in enumerate(spec.founders):
        if not language:
            shade, name = index, f"group {index + 1}"
        elif len(founders.belief.grammars) > 1:
            shade, name = -1, "drawn by share"
        else:
            grammar = int(founders.belief.grammars[0])
            few = language.size <= len(style.PALETTE)
            shade = grammar if few else spec.founding.tolist().index(grammar)
            name = language.name(grammar)
        names.setdefault(colour := style.colour(shade), name)
        shades.append(list(names).index(colour))
    colouring = Colouring(
        "founders", np.array(shades)[groups][None], list(names), list(names.values())
    )
    layout = lay_out(spec.seats, wiring.arcs)
    _, ax = style.axes(None, 7.2, 6.8)
    draw_seats(ax, layout, wiring.labels, colouring, 0)
    colouring.explain(ax)
    style.title(ax, title)
    style.caption(ax, layout.caption)
    return style.finished([ax])
