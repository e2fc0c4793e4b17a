"""Plots the network of seats in one generation, or over the generations as a GIF."""

import io
import os
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.quiver import Quiver
from PIL import Image

from iterlearn.agents.languages.capabilities import Discrete
from iterlearn.base import files
from iterlearn.base.arrays import Array
from iterlearn.models.spec import Spec
from iterlearn.plots import style
from iterlearn.plots.layout import Layout, lay_out
from iterlearn.plots.recorded import (
    GENERATION,
    SEAT,
    TEACHER_SEAT,
    Colouring,
    RecordedReplicate,
    recorded_replicate,
)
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
    """Plot the seats in one generation, with that generation's lessons.

    Args:
        result: What `run` or `load` returned.
        generation: Negative generations count from the end.
        colour: Colour by "grammar", "class", "type", "rate" where speakers have one, or the name
            of a trait.
        replicate: The replicate to draw. Its learners must have been recorded.
        ax: Where to draw. By default, a new figure.
        caption: Whether to write a caption under the plot.
        legend: Whether to show a legend.
    """
    recorded = recorded_replicate(result, replicate)
    t = recorded.locate(generation)[0]
    colouring = recorded.colouring(colour or recorded.default_trait)
    _, ax = style.axes(ax, 7.2, 6.8)
    layout = recorded.layout_at(t)
    _draw_seats(ax, layout, recorded.labels, colouring, t)
    note = _draw_lessons(ax, recorded, colouring, t)
    if legend:
        colouring.add_legend(ax)
    style.title(ax, recorded.title)
    ax.text(0, 1, f"generation {t}", va="top", fontsize="medium", transform=ax.transAxes)
    if t == recorded.shape[0] - 1:
        note = f"{note} {recorded.stop_note}".strip()
    style.caption(ax, f"{layout.caption} {note}")
    return style.finished([ax], caption)


def _draw_seats(ax: Axes, layout: Layout, labels: list[str], colouring: Colouring, t: int) -> None:
    """Draw a network's ties, and its seats in the colours that they have in generation `t`.

    If there are few seats, each gets its label.
    """
    ax.set(xlim=(-0.05, 1.05), ylim=(-0.05, 1.05), aspect="equal")
    ax.set_axis_off()
    two_way = layout.ties[~layout.one_way]
    widths = 0.4 + two_way[:, 4] * (2.5 if layout.clustered else 0.6)
    lines = list(two_way[:, :4].reshape(-1, 2, 2))
    ax.add_collection(LineCollection(lines, colors=style.FAINT, linewidths=widths, zorder=1))
    _draw_arrows(ax, layout.ties[layout.one_way, :4], layout.radius, style.FAINT, 0.0016)
    colours = np.array(colouring.palette)[colouring.indices[t, layout.shown]]
    diameter = 2 * layout.radius
    dots = EllipseCollection(
        diameter,
        diameter,
        0,
        units="xy",
        offsets=layout.xy,
        offset_transform=ax.transData,
        zorder=3,
    )
    dots.set(facecolor=colours, edgecolor="white", linewidth=0.6 if len(colours) <= 300 else 0)
    ax.add_collection(dots)
    if len(colours) <= 60:
        for (x, y), seat, colour in zip(layout.xy, layout.shown, colours, strict=True):
            name = style.literal(labels[seat], 14)
            inside = len(name) <= 3  # a longer label goes under the dot
            brightness = np.dot(to_rgb(colour), (0.3, 0.6, 0.1))
            ink = "white" if inside and brightness < 0.5 else style.INK
            y -= 0 if inside else 1.7 * layout.radius
            ax.text(x, y, name, ha="center", va="center", fontsize="x-small", color=ink, zorder=4)


def _draw_arrows(ax: Axes, ends: Array, gap: float, colour: str, width: float) -> Quiver | None:
    """Draw arrows that stop `gap` short of both ends, and return them, or None if none fits.

    `ends` is shaped (arrows, 4), with the x and y of the tail and then those of the head.
    """
    along = ends[:, 2:] - ends[:, :2]
    length = np.linalg.norm(along, axis=1, keepdims=True)
    if not (long_enough := length[:, 0] > 2.05 * gap).any():
        return None
    trim = along[long_enough] / length[long_enough] * gap
    start = ends[long_enough, :2] + trim
    step = along[long_enough] - 2 * trim
    return ax.quiver(
        *start.T,
        *step.T,
        angles="xy",
        scale_units="xy",
        scale=1,
        color=colour,
        zorder=2,
        width=width,
        headwidth=5.5,
        headlength=7,
        headaxislength=6,
    )


def pupils_with_arrows(recorded: RecordedReplicate, t: int) -> tuple[Array, str]:
    """Choose the seats whose lessons are drawn as arrows in generation `t`.

    Return their indices and the caption's text about the arrows. A large network gets no arrows,
    and a complete one of more than 40 seats gets them for 20 seats.
    """
    count = len(recorded.layout.shown)
    layout = recorded.layout
    if layout.clustered or count > 1000 or not len(recorded.lessons):
        return np.zeros(0, dtype=int), ""
    teacher = "the teacher heard most" if recorded.point["many_teachers"] else "the teacher"
    note = f"Dark arrows run from {teacher} to a new learner"
    tail_note = (
        "The small dot at an arrow's tail is that teacher, whose seat may have a new holder."
    )
    if recorded.is_complete(t) and count > 40:
        return np.linspace(0, count - 1, 20).astype(int), f"{note}, for 20 seats. {tail_note}"
    return layout.shown, f"{note}. {tail_note}"


def _draw_lessons(ax: Axes, recorded: RecordedReplicate, colouring: Colouring, t: int) -> str:
    """Draw an arrow to each new learner of generation `t` from the teacher that it heard most.

    Return the caption's text about the arrows.
    """
    pupils, note = pupils_with_arrows(recorded, t)
    if not len(pupils):
        return note
    rows = recorded.main_lessons
    rows = rows[(rows[:, GENERATION] == t) & np.isin(rows[:, SEAT], pupils)]
    xy, radius = recorded.layout.xy, recorded.layout.radius
    arrows = _draw_arrows(
        ax, np.hstack([xy[rows[:, TEACHER_SEAT]], xy[rows[:, SEAT]]]), radius, "#444444", 0.002
    )
    if arrows:
        arrows.set_zorder(3.5 if recorded.is_complete(t) else 2.5)
        # The teacher's seat has another holder by now, so a small dot shows it as it was.
        rows = rows[rows[:, TEACHER_SEAT] != rows[:, SEAT]]
        along = xy[rows[:, SEAT]] - xy[rows[:, TEACHER_SEAT]]
        lengths = np.linalg.norm(along, axis=1, keepdims=True)
        tails = xy[rows[:, TEACHER_SEAT]] + radius * along / lengths
        colour_indices = colouring.indices[recorded.heard_in(rows), rows[:, TEACHER_SEAT]]
        colours = np.array(colouring.palette)[colour_indices]
        teacher_dots = EllipseCollection(
            0.7 * radius, 0.7 * radius, 0, units="xy", offsets=tails, offset_transform=ax.transData
        )
        teacher_dots.set(facecolor=colours, edgecolor="#444444", linewidth=0.4, zorder=3.6)
        ax.add_collection(teacher_dots)
    return note


def animate(
    result: ResultData, path: str | os.PathLike[str], colour: str | None = None, replicate: int = 0
) -> None:
    """Write the picture of the network as a GIF of at most 60 evenly spaced generations.

    Args:
        result: What `run` or `load` returned.
        path: The file to write.
        colour: Colour by "grammar", "class", "type", "rate" where speakers have one, or the name
            of a trait.
        replicate: The replicate to draw. Its learners must have been recorded.
    """
    files.write(Path(path), animation(result, colour, replicate))


def animation(result: ResultData, colour: str | None = None, replicate: int = 0) -> bytes:
    """Return the bytes of the GIF that `animate` writes."""
    recorded = recorded_replicate(result, replicate)
    frames = []
    last = recorded.shape[0] - 1
    for t in np.unique(np.linspace(0, last, _MOST_FRAMES).round().astype(int)).tolist():
        picture = network(result, t, colour, replicate)
        frames.append(Image.open(io.BytesIO(style.rendered(picture, "png", dpi=90))).convert("RGB"))
    data = io.BytesIO()
    milliseconds = [250] * (len(frames) - 1) + [1500]
    frames[0].save(
        data, "GIF", save_all=True, append_images=frames[1:], duration=milliseconds, loop=0
    )
    return data.getvalue()


def founding(spec: Spec, title: str) -> Figure:
    """Plot a scenario's network without running it, coloured by the founders' grammars."""
    language, founding_network = spec.language.offers(Discrete), spec.at(0).network
    groups = np.zeros(spec.seats, dtype=int) if spec.founder_group is None else spec.founder_group
    legend_index_of_group: list[int] = []
    name_of_colour: dict[str, str] = {}
    for index, founders in enumerate(spec.founders):
        if not language:
            palette_index = index
            name = f"group {index + 1}"
        elif len(founders.belief.grammars) > 1:
            palette_index, name = -1, "drawn by share"
        else:
            grammar = int(founders.belief.grammars[0])
            all_fit_palette = language.size <= len(style.PALETTE)
            palette_index = grammar if all_fit_palette else spec.founding.tolist().index(grammar)
            name = language.name(grammar)
        name_of_colour.setdefault(colour := style.colour(palette_index), name)
        legend_index_of_group.append(list(name_of_colour).index(colour))
    colouring = Colouring(
        "founders",
        np.array(legend_index_of_group)[groups][None],
        list(name_of_colour),
        list(name_of_colour.values()),
    )
    layout = lay_out(spec.seats, founding_network.arcs)
    _, ax = style.axes(None, 7.2, 6.8)
    _draw_seats(ax, layout, founding_network.labels, colouring, 0)
    colouring.add_legend(ax)
    style.title(ax, title)
    style.caption(ax, layout.caption)
    return style.finished([ax])
