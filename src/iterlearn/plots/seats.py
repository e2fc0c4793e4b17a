"""Plots the network of seats: in one generation, at each setting of a sweep, or as a GIF."""

import io
import math
import os
import textwrap
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from PIL import Image

from iterlearn.agents.languages.capabilities import Discrete
from iterlearn.base import files
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.models.spec import Spec
from iterlearn.plots import marks, style
from iterlearn.plots.colouring import Colouring, on_one_scale
from iterlearn.plots.layout import Layout, lay_out
from iterlearn.plots.recorded import (
    GENERATION,
    SEAT,
    TEACHER_SEAT,
    RecordedReplicate,
    changes,
    recorded_points,
    recorded_replicate,
)
from iterlearn.plots.sizing import Sizing, sizings_of
from iterlearn.plots.words import measure_label
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.labels import setting_label

_MOST_FRAMES = 60
_MOST_PANELS = 9
_MOST_RINGS = 1000
_MOST_ARROWS_IF_COMPLETE = 40  # with more seats, the arrows fill the disc and show no pattern
_MOST_ARROWS_IN_COMMUNITIES = 150


def network(
    result: ResultData,
    generation: int = -1,
    colour: str | None = None,
    replicate: int = 0,
    ax: Axes | None = None,
    *,
    caption: bool = True,
    legend: bool = True,
    size: str | float = 1,
    ties: bool = True,
) -> Figure:
    """Plot the seats in one generation, with that generation's lessons.

    Seats with the attributes `x` and `y`, or `longitude` and `latitude`, are drawn there. A sweep
    gets a panel for each setting, up to nine.

    Args:
        result: What `run` or `load` returned.
        generation: Negative generations count from the end.
        colour: Colour by "grammar", "class", "type", "rate" where speakers have one, or the name
            of a trait or of an attribute of the seats.
        replicate: The replicate to draw. Its learners must have been recorded.
        ax: Where to draw. By default, a new figure.
        caption: Whether to write a caption under the plot.
        legend: Whether to show a legend.
        size: What a dot's area shows: "influence", or the name of a trait or of a numeric
            attribute. A number multiplies the width of every dot instead.
        ties: Whether to draw the grey ties. Without them, only the lessons' arrows are drawn.
    """
    if result.swept and ax is None:
        panels = _draw_settings(result, generation, colour, replicate, size, ties, caption, legend)
        return style.finished(panels)
    recorded = recorded_replicate(result, replicate)
    colouring = recorded.colouring(colour or recorded.default_trait)
    (sizing,) = sizings_of([result], replicate, size)
    t = recorded.locate(generation)[0]
    return style.finished([_draw_single(ax, recorded, t, colouring, sizing, ties, legend)], caption)


def _figure_size(layout: Layout) -> tuple[float, float]:
    """Return the width and height in inches of a figure that the layout fills, with its text."""
    low, high = marks.extent(layout)
    width, height = high - low
    inches = min(7.6 / width, 6.2 / height)
    return max(inches * width, 4.5) + 1.7, inches * height + 1.3


def _draw_single(
    ax: Axes | None,
    recorded: RecordedReplicate,
    t: int,
    colouring: Colouring,
    sizing: Sizing,
    ties: bool,
    legend: bool,
) -> Axes:
    """Draw generation `t` with its title, legend and caption, and return the panel."""
    has_room_for_key = ax is None
    _, ax = style.axes(ax, *_figure_size(recorded.layout))
    notes = _draw_generation(ax, recorded, t, colouring, sizing, ties)
    notes.append(
        _ring_founders(ax, recorded.layout, colouring, sizing.radii(t, recorded.layout.shown))
    )
    if legend and has_room_for_key:
        _add_key_to_marks(ax, recorded, t, ties, has_rings=bool(notes[-1]))
    if legend:
        colouring.add_legend(ax)
        sizing.add_key(ax)
    style.title(ax, recorded.title)
    ax.text(0, 1, f"generation {t}", va="top", color="#555555", transform=ax.transAxes)
    if t == recorded.shape[0] - 1:
        notes.append(recorded.stop_note)
    style.caption(ax, " ".join(filter(None, notes)))
    return ax


def _ring_founders(ax: Axes, layout: Layout, colouring: Colouring, radii: Array) -> str:
    """Ring the seats where the rarer of two colours began, and return a sentence about them.

    That shows how far it has spread, on a network that is too large for arrows.
    """
    if layout.has_room_for_lines or colouring.span is not None or not changes(colouring.indices):
        return ""
    colours, counts = np.unique(colouring.indices[0], return_counts=True)
    if len(colours) != 2 or counts.min() > min(counts.sum() / 4, _MOST_RINGS):
        return ""
    rarer = colours[counts.argmin()]
    ringed = colouring.indices[0, layout.shown] == rarer
    widths = 2 * radii[ringed]
    rings = EllipseCollection(
        widths, widths, 0, units="xy", offsets=layout.xy[ringed], offset_transform=ax.transData
    )
    rings.set(facecolor="none", edgecolor=style.INK, linewidth=0.6, zorder=6, gid="founders")
    ax.add_collection(rings, autolim=False)
    return f"Rings mark the seats that began as {style.literal(colouring.names[rarer])}."


def _add_key_to_marks(
    ax: Axes, recorded: RecordedReplicate, t: int, ties: bool, has_rings: bool
) -> None:
    """Say what the grey lines, arrows and rings are, for a reader who skips the caption."""
    layout, key = recorded.layout_at(t), {}
    if ties and len(layout.ties):
        between = "tie between\ncommunities\n(those within\nare not drawn)"
        key[between if layout.hides_inner_ties else "tie"] = Line2D([], [], color=style.FAINT)
    if _has_arrows(recorded, t) and t in recorded.lessons[:, GENERATION]:
        arrow = Line2D([], [], color=style.INK, marker=r"$\rightarrow$", ms=14, mew=0, ls="")
        which = " between\ncommunities" if _has_crowded_communities(layout) else ""
        key[f"lesson{which}, in\nthe colour of its\nteacher (from an\nearlier generation)"] = arrow
    if has_rings:
        ring = Line2D([], [], color=style.INK, marker="o", mfc="none", ls="")
        key["where the\nrarer colour\nbegan"] = ring
    if key:
        box = Legend(
            ax,
            list(key.values()),
            list(key),
            loc="lower left",
            frameon=False,
            fontsize="small",
            handlelength=1.4,
        )
        box.set_bbox_to_anchor((1.01, 0))
        ax.add_artist(box).set_clip_on(False)


def _draw_generation(
    ax: Axes, recorded: RecordedReplicate, t: int, colouring: Colouring, sizing: Sizing, ties: bool
) -> list[str]:
    """Draw the seats, ties and lessons of generation `t`, and return sentences for the caption."""
    layout = recorded.layout_at(t)
    radii = sizing.radii(t, layout.shown)
    marks.draw_frame(ax, layout)
    if ties:
        marks.draw_ties(ax, layout, radii)
    lessons_note = _draw_lessons(ax, recorded, t, colouring, radii)
    marks.draw_dots(ax, layout, radii, colouring.at(t, layout.shown), recorded.labels)
    layout_note = layout.caption if ties else layout.seats_caption
    return [layout_note, lessons_note, sizing.caption, colouring.caption]


def _has_arrows(recorded: RecordedReplicate, t: int) -> bool:
    """Return whether arrows for the lessons of generation `t` could be followed by eye."""
    is_crowd = recorded.is_complete(t) and recorded.shape[1] > _MOST_ARROWS_IF_COMPLETE
    return recorded.layout.has_room_for_lines and not is_crowd and len(recorded.lessons) > 0


def _has_crowded_communities(layout: Layout) -> bool:
    """Return whether the lessons within communities would hide the few that pass between them."""
    return layout.community is not None and len(layout.shown) > _MOST_ARROWS_IN_COMMUNITIES


def _teacher_in_words(recorded: RecordedReplicate) -> str:
    return "the teacher heard most" if recorded.point["many_teachers"] else "the teacher"


def pupils_with_arrows(recorded: RecordedReplicate, t: int) -> tuple[Array, str]:
    """Choose the seats whose lessons the page draws as arrows in generation `t`.

    Return their indices and the caption's text about the arrows. A large network gets none.
    """
    if not _has_arrows(recorded, t) or _has_crowded_communities(recorded.layout):
        return np.zeros(0, dtype=int), ""
    return recorded.layout.shown, (
        f"Dark arrows run from {_teacher_in_words(recorded)} to a new learner. The small dot at an "
        "arrow's tail is that teacher, whose seat may have a new holder."
    )


def _draw_lessons(
    ax: Axes, recorded: RecordedReplicate, t: int, colouring: Colouring, radii: Array
) -> str:
    """Draw an arrow to each new learner of generation `t` from the teacher that it heard most.

    Return the caption's text about the arrows.
    """
    if not _has_arrows(recorded, t):
        return ""
    # With so few seats all are shown, in order, so a seat's index is also that of its dot.
    layout, rows = recorded.layout, recorded.main_lessons
    rows = rows[rows[:, GENERATION] == t]
    if not len(rows):
        return ""
    teacher, learner = rows[:, TEACHER_SEAT], rows[:, SEAT]
    lengths = np.linalg.norm(layout.xy[teacher] - layout.xy[learner], axis=1)
    # There is no room for an arrow between dots that touch, or from a seat to itself.
    is_drawn = (lengths > radii[teacher] + radii[learner]) & (lengths <= layout.longest_tie)
    note = f"Arrows run from {_teacher_in_words(recorded)} to a new learner"
    note += ", in the colour that the teacher had."
    if layout.community is not None and _has_crowded_communities(layout):
        is_drawn &= layout.community[teacher] != layout.community[learner]
        note += f" Only those between communities are drawn: {is_drawn.sum()} of {len(rows)}."
    rows = rows[is_drawn]
    # The teacher's seat may have another holder by now.
    colours = colouring.at(recorded.heard_in(rows), rows[:, TEACHER_SEAT])
    marks.draw_lessons(ax, layout, radii, rows[:, [TEACHER_SEAT, SEAT]], colours)
    return note


def settings_to_draw(result: ResultData, replicate: int = 0) -> list[ResultData]:
    """Return the points of a sweep that get a panel: evenly spaced ones, of those recorded."""
    points = recorded_points(result, replicate)
    count = min(len(points), _MOST_PANELS)
    return [points[i] for i in np.linspace(0, len(points) - 1, count).round().astype(int)]


def _draw_settings(
    result: ResultData,
    generation: int,
    colour: str | None,
    replicate: int,
    size: str | float,
    ties: bool,
    caption: bool,
    legend: bool,
) -> list[Axes]:
    """Draw the network at each setting of a sweep, on one scale, and return the panels."""
    if not (points := settings_to_draw(result, replicate)):
        raise InputError(
            f"this sweep did not record replicate {replicate}. "
            f"Set replicates = {max(replicate, 0) + 1} under [record]."
        )
    replicates = [recorded_replicate(point, replicate) for point in points]
    colourings = on_one_scale([each.colouring(colour or each.default_trait) for each in replicates])
    # A layout may take seconds, and most sweeps need only one.
    for index, recorded in enumerate(replicates):
        recorded.layout = next(filter(recorded.has_network_of, replicates[: index + 1])).layout
    sizings = sizings_of(points, replicate, size)
    columns = 2 if len(points) == 4 else min(len(points), 3)
    panels = _make_panels(len(points), columns, [each.layout for each in replicates])
    notes: list[str] = []
    for ax, point, recorded, colouring, sizing in zip(
        panels, points, replicates, colourings, sizings, strict=True
    ):
        t = recorded.locate(generation)[0]
        notes += _draw_generation(ax, recorded, t, colouring, sizing, ties)
        ax.set_title(
            f"{_setting_in_words(point)}\n{_outcome_in_words(result, point)}", size="medium"
        )
    if legend:
        share_legend = all(each.legend == colourings[0].legend for each in colourings)
        for index in [columns - 1] if share_legend else range(len(panels)):
            colourings[index].add_legend(panels[index])
        bottom = panels[-1].get_ylim()[0]
        sizings[-1].add_key(panels[-1])
        for ax in panels[:-1]:  # the key must not make its own panel smaller than the others
            ax.set_ylim(bottom=ax.get_ylim()[0] + panels[-1].get_ylim()[0] - bottom)
    times = {recorded.locate(generation)[0] for recorded in replicates}
    when = f"generation {min(times)}" if len(times) == 1 else "a generation, counted from the end,"
    total = len(result.info["points"])
    first_notes = [
        f"{len(points)} of the {total} settings are shown." if len(points) < total else "",
        f"Each panel shows {when} of one replicate. The number over it is the mean of all the "
        "replicates.",
    ]
    # A sentence that is true of only some of the panels would mislead about the others.
    common = [note for note in dict.fromkeys(notes) if notes.count(note) == len(panels)]
    root = style.figure_of(panels[0])
    style.heading(root, result.title)
    if caption:
        text = " ".join(filter(None, [*first_notes, *common]))
        lines = textwrap.fill(text, int(14 * root.get_figwidth()))
        root.supxlabel(lines, x=0.01, ha="left", size="small", color="#555555")
    return panels


def _make_panels(count: int, columns: int, layouts: list[Layout]) -> list[Axes]:
    """Make a figure of `count` panels in rows of `columns`, each with room for the `layouts`."""
    rows = math.ceil(count / columns)
    shapes = [high - low for low, high in map(marks.extent, layouts)]
    height = 4.2 * min(max(height / width for width, height in shapes), 1.2) + 0.6
    root = style.figure(4.2 * columns + 1.2, height * rows + 1.2)
    return [root.add_subplot(rows, columns, index + 1) for index in range(count)]


def _setting_in_words(point: ResultData) -> str:
    """Return the swept keys of one point with their values, wrapped to fit over a panel."""
    settings = point.info["points"][0]["parameters"].items()
    labels = (setting_label(key, value, point.info["scenario"]) for key, value in settings)
    return style.wrapped("; ".join(labels), 44)


def _outcome_in_words(sweep: ResultData, point: ResultData) -> str:
    """Return the last mean at one point of the measure that differs most across the sweep."""
    reader = reader_of(sweep)
    measure = reader.choose_measure(None)
    means = point.summary.loc[point.summary["measure"] == measure, "mean"]
    label = style.literal(measure_label(sweep, measure))
    return f"{label} at the end: {means.iloc[-1]:.2g}" if len(means) else ""


def animate(
    result: ResultData,
    path: str | os.PathLike[str],
    colour: str | None = None,
    replicate: int = 0,
    *,
    size: str | float = 1,
    ties: bool = True,
) -> None:
    """Write the picture of the network as a GIF of at most 60 evenly spaced generations.

    Args:
        result: What `run` or `load` returned.
        path: The file to write.
        colour: What the colours show, as in `network`.
        replicate: The replicate to draw. Its learners must have been recorded.
        size: What the dots' areas show, as in `network`. All the frames share one scale.
        ties: Whether to draw the grey ties.
    """
    files.write(Path(path), animation(result, colour, replicate, size, ties))


def animation(
    result: ResultData,
    colour: str | None = None,
    replicate: int = 0,
    size: str | float = 1,
    ties: bool = True,
) -> bytes:
    """Return the bytes of the GIF that `animate` writes."""
    recorded = recorded_replicate(result, replicate)
    colouring = recorded.colouring(colour or recorded.default_trait)
    (sizing,) = sizings_of([result], replicate, size)
    frames = []
    last = recorded.shape[0] - 1
    for t in np.unique(np.linspace(0, last, _MOST_FRAMES).round().astype(int)).tolist():
        picture = style.finished([_draw_single(None, recorded, t, colouring, sizing, ties, True)])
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
            colour, name = style.group_colour(index), f"group {index + 1}"
        elif len(founders.belief.grammars) > 1:
            colour, name = style.OTHER, "drawn by share"
        else:
            grammar = int(founders.belief.grammars[0])
            all_fit_palette = language.size <= len(style.PALETTE)
            palette_index = grammar if all_fit_palette else spec.founding.tolist().index(grammar)
            colour, name = style.colour(palette_index), language.name(grammar)
        name_of_colour.setdefault(colour, name)
        legend_index_of_group.append(list(name_of_colour).index(colour))
    colouring = Colouring(
        "founders",
        np.array(legend_index_of_group)[groups][None],
        list(name_of_colour),
        list(name_of_colour.values()),
    )
    layout = lay_out(spec.seats, founding_network.arcs, founding_network.attributes)
    _, ax = style.axes(None, *_figure_size(layout))
    radii = np.full(len(layout.shown), layout.radius)
    marks.draw_frame(ax, layout)
    marks.draw_ties(ax, layout, radii)
    marks.draw_dots(ax, layout, radii, colouring.at(0, layout.shown), founding_network.labels)
    colouring.add_legend(ax)
    style.title(ax, title)
    style.caption(ax, layout.caption)
    return style.finished([ax])
