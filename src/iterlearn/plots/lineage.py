"""Plots who taught whom over the generations, as a chain, a tree, ribbons or a grid."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from iterlearn.base.arrays import Array
from iterlearn.plots import style
from iterlearn.plots.recorded import (
    GENERATION,
    ITEMS,
    SEAT,
    TEACHER_GENERATION,
    TEACHER_SEAT,
    Colouring,
    RecordedReplicate,
    recorded_replicate,
)
from iterlearn.results.data import ResultData

_MOST_GENERATIONS = 400  # a chain or a tree is cut off after this many
_MOST_ARROWS = 700
_NO_NEWCOMERS = "Nobody was replaced, so nobody was taught."


def genealogy(
    result: ResultData,
    colour: str | None = None,
    replicate: int = 0,
    ax: Axes | None = None,
    *,
    caption: bool = True,
    legend: bool = True,
) -> Figure:
    """Plot who taught whom. Teachers stand to the left of their learners.

    Args:
        result: What `run` or `load` returned.
        colour: Colour by "grammar", "class", "type", "rate" where speakers have one, or the name
            of a trait.
        replicate: The replicate to draw. Its learners must have been recorded.
        ax: Where to draw. By default, a new figure.
        caption: Whether to write a caption under the plot.
        legend: Whether to show a legend.
    """
    recorded = recorded_replicate(result, replicate)
    colouring = recorded.colouring(colour or recorded.default_trait)
    rows = recorded.main_lessons
    one_seat = recorded.shape[1] == 1
    is_chain = one_seat and _all_from_previous_generation(rows)
    as_flows = suits_ribbons(recorded, colouring)
    _, ax = style.axes(ax, 8, 3.4 if is_chain else 5.4)
    if one_seat:
        draw = _draw_chain if is_chain else _draw_tree
    else:
        draw = _draw_flows if as_flows else _draw_layers
    note = draw(ax, recorded, colouring)
    if recorded.shape[0] == 1:
        note = "Nobody was taught."
        ax.set_xlim(-0.5, 0.5)
    elif one_seat and not recorded.has_newcomers:
        note = _NO_NEWCOMERS
    note = f"{note} {recorded.stop_note}".strip()
    if one_seat and recorded.shape[0] > _MOST_GENERATIONS + 1:
        last = recorded.shape[0] - 1
        note += f" The first {_MOST_GENERATIONS} of {last:,} generations are shown."
    if recorded.point["many_teachers"] and len(rows) and not as_flows:
        note += " Of each learner's many teachers, the one heard most is drawn."
    if not (is_chain or recorded.stop_note):
        note += " This is one replicate."
    if legend:
        colouring.add_legend(ax)
    style.by_generation(ax)
    style.title(ax, f"{recorded.title}: {subject(recorded)}")
    style.caption(ax, note)
    return style.finished([ax], caption)


def subject(recorded: RecordedReplicate) -> str:
    """Say what the genealogy shows, which is no teaching if the founders kept their seats."""
    founders_stay = recorded.shape[0] > 1 and not recorded.has_newcomers
    return "the speakers over time" if founders_stay else "who taught whom"


def _all_from_previous_generation(rows: Array) -> bool:
    """Return whether, in these rows of lessons, every teacher is one generation older."""
    return bool((rows[:, TEACHER_GENERATION] == rows[:, GENERATION] - 1).all())


def suits_ribbons(recorded: RecordedReplicate, colouring: Colouring) -> bool:
    """Return whether the replicate can be drawn as stacked bars that are joined by ribbons.

    That needs pooled seats, few generations and named colours. Each generation must also replace
    the previous one completely, and learn only from it.
    """
    generations, seats = recorded.shape
    return (
        _seats_are_pooled(recorded)
        and generations <= 61
        and colouring.span is None
        and len(recorded.main_lessons) == (generations - 1) * seats
        and _all_from_previous_generation(recorded.lessons)
    )


def _seats_are_pooled(recorded: RecordedReplicate) -> bool:
    """Return whether there are too many seats to draw a row for each.

    The limit is lower on a complete network, where all seats have the same neighbours.
    """
    return recorded.shape[1] > (40 if recorded.point["complete"] else 300)


def _draw_dots(
    ax: Axes, x: Array, y: Array, colour_indices: Array, colouring: Colouring, size: float
) -> None:
    """Draw a dot for each learner, with an area of `size` square points.

    `x`, `y` and the indices into the colouring's palette are all shaped (learners,).
    """
    colours = np.array(colouring.palette)[colour_indices]
    ax.scatter(
        x, y, size, colours, edgecolors="white", linewidths=0.5 if size > 25 else 0, zorder=3
    )


def _draw_links(ax: Axes, ends: Array, size: float, colours: str | Array) -> None:
    """Draw lines from teachers to learners, with arrowheads if there is room for them.

    `ends` is shaped (lines, 4), with the teacher's x and y and then the learner's. `size` is the
    area of the dots that the arrows stop short of. `colours` is one colour, or one for each line.
    """
    if len(ends) > 250 or size < 20:
        lines = list(ends.reshape(-1, 2, 2))
        ax.add_collection(LineCollection(lines, colors=colours, linewidths=0.7, zorder=2))
        return
    gap = np.sqrt(size) / 2 + 0.5
    for (x, y, to_x, to_y), colour in zip(ends, np.broadcast_to(colours, len(ends)), strict=True):
        arrow = {"arrowstyle": "-|>", "color": colour, "shrinkA": gap, "shrinkB": gap, "lw": 0.8}
        ax.annotate("", (to_x, to_y), (x, y), arrowprops=arrow | {"mutation_scale": 7}, zorder=2)


def _draw_chain(ax: Axes, recorded: RecordedReplicate, colouring: Colouring) -> str:
    """Draw one seat in which each learner teaches the next, and return the caption.

    The x axis is the generation, and the y axis is the grammar or whatever else gives the colour.
    """
    colour_indices = colouring.indices[: _MOST_GENERATIONS + 1, 0]
    x = np.arange(len(colour_indices))
    y = colour_indices.astype(float)
    if colouring.span is None:
        ax.set_yticks(
            range(len(colouring.names)), [style.literal(name, 14) for name in colouring.names]
        )
        ax.set_ylim(len(colouring.names) - 0.5, -0.5)
    elif colouring.values is not None:
        y = colouring.values[: len(x), 0]
    size = float(np.clip(2400 / len(x), 8, 70))
    _draw_dots(ax, x, y, colour_indices, colouring, size)
    # In a long chain the dots would cover the arrowheads.
    links = np.column_stack([x[:-1], y[:-1], x[1:], y[1:]])
    _draw_links(ax, links, size if len(x) <= 61 else 0, "#666666")
    if colouring.span is not None and recorded.has("weights"):
        ax.update_datalim([(0, 0)])  # or a weight that barely moves would seem to swing
    ax.set_ylabel(style.literal(colouring.name))
    return "One chain. Each learner teaches the next."


def _draw_tree(ax: Axes, recorded: RecordedReplicate, colouring: Colouring) -> str:
    """Draw one seat whose teachers may come from any earlier generation, and return the caption.

    Each learner is identified by its generation, and branches off from its teacher.
    """
    rows = recorded.main_lessons[recorded.main_lessons[:, GENERATION] <= _MOST_GENERATIONS]
    pupils: dict[int, list[int]] = {0: []}
    for t, teacher in rows[:, [GENERATION, TEACHER_GENERATION]].tolist():
        pupils[t] = []
        pupils[teacher].append(t)
    # A teacher's last pupil carries on its row, and each earlier one opens a row of its own.
    y_of = {0: 0}
    rows_opened = 0
    to_visit = [0]
    while to_visit:
        learner = to_visit.pop()
        if learner not in y_of:
            rows_opened += 1
            y_of[learner] = rows_opened
        if pupils[learner]:
            y_of[pupils[learner][-1]] = y_of[learner]
        to_visit += pupils[learner]
    colour_indices = colouring.indices[:, 0]
    palette = np.array(colouring.palette)
    paths = [
        [(source, y_of[source]), (t, y_of[source]), (t, y_of[t])]
        for t, source in rows[:, [GENERATION, TEACHER_GENERATION]].tolist()
    ]
    ax.add_collection(
        LineCollection(
            paths,
            colors=palette[colour_indices[rows[:, TEACHER_GENERATION]]],
            linewidths=0.8,
            alpha=0.6,
        )
    )
    x = np.array(list(y_of))
    _draw_dots(
        ax,
        x,
        np.array(list(y_of.values())),
        colour_indices[x],
        colouring,
        float(np.clip(3600 / len(x), 9, 60)),
    )
    ax.invert_yaxis()
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)
    return "Each hop runs right from a teacher, in its colour, and then down to its learner."


def _draw_flows(ax: Axes, recorded: RecordedReplicate, colouring: Colouring) -> str:
    """Draw each generation as a stacked bar of its colours, and return the caption.

    Ribbons join the bars. Each shows the items that teachers of one colour said to learners of
    one colour.
    """
    generations, seats = recorded.shape
    rows, colours = recorded.lessons, len(colouring.palette)
    teacher_colour = colouring.indices[rows[:, TEACHER_GENERATION], rows[:, TEACHER_SEAT]]
    learner_colour = colouring.indices[rows[:, GENERATION], rows[:, SEAT]]
    items = np.zeros((generations, colours, colours))  # by teacher's and then learner's colour
    np.add.at(items, (rows[:, GENERATION], teacher_colour, learner_colour), rows[:, ITEMS])
    shares = np.array([np.bincount(row, minlength=colours) for row in colouring.indices]) / seats
    bottoms = shares.cumsum(axis=1) - shares
    half_bar = 0.13
    for index, colour in enumerate(colouring.palette):
        ax.bar(range(generations), shares[:, index], 2 * half_bar, bottoms[:, index], color=colour)
    along = np.linspace(0, 1, 20)
    bend = along**2 * (3 - 2 * along)  # an S-shaped curve from 0 to 1
    for t in range(1, generations):
        # At both ends, a colour's part of the bar is divided among its ribbons by their items.
        said = np.maximum(items[t].sum(axis=1, keepdims=True), 1)
        heard = np.maximum(items[t].sum(axis=0), 1)
        left_widths = items[t] / said * shares[t - 1, :, None]
        right_widths = items[t] / heard * shares[t]
        left_tops = bottoms[t - 1, :, None] + left_widths.cumsum(axis=1)
        right_tops = bottoms[t] + right_widths.cumsum(axis=0)
        x = t - 1 + half_bar + along * (1 - 2 * half_bar)
        for pair in map(tuple, np.argwhere(items[t])):
            top = left_tops[pair] * (1 - bend) + right_tops[pair] * bend
            width = left_widths[pair] * (1 - bend) + right_widths[pair] * bend
            ax.fill_between(x, top - width, top, color=colouring.palette[pair[0]], alpha=0.4, lw=0)
    ax.set(ylabel=f"share of the {seats:,} learners", ylim=(0, 1), xlim=(-0.4, generations - 0.6))
    return (
        f"Each bar is a generation, pooled by {colouring.name}. Ribbons are the items that its "
        "learners heard, in the colour of their teachers."
    )


def _draw_layers(ax: Axes, recorded: RecordedReplicate, colouring: Colouring) -> str:
    """Draw a column of learners for each generation, and return the caption.

    A small grid has a dot for each learner, and a large one is an image. If there are too many
    lessons to draw, the lines trace only a few of the last learners back to the founders.
    """
    generations, seats = recorded.shape
    rows = recorded.main_lessons
    pooled = _seats_are_pooled(recorded)
    # `order[t, y]` is the seat that is drawn at height y, and `y_of[t, seat]` is the inverse.
    order = np.tile(np.arange(seats), (generations, 1))
    if pooled:
        order = np.argsort(colouring.indices, axis=1, kind="stable")
    colour_indices = np.take_along_axis(colouring.indices, order, 1)
    y_of = order.argsort(axis=1)
    size = 0.7 * min(330 / generations, 260 / seats, 9) ** 2
    is_small = seats <= 40 and generations <= 60
    if is_small:
        x, y = np.indices(colour_indices.shape)
        _draw_dots(ax, x.ravel(), y.ravel(), colour_indices.ravel(), colouring, size)
        ax.set_yticks(
            range(seats), [style.literal(name, 14) for name in recorded.labels], fontsize="x-small"
        )
    else:
        colours = ListedColormap(colouring.palette)
        extent = (-0.5, generations - 0.5, seats - 0.5, -0.5)
        ax.imshow(
            colour_indices.T[:: math.ceil(seats / 2000)],
            colours,
            interpolation="nearest",
            extent=extent,
            vmin=-0.5,
            vmax=colours.N - 0.5,
            aspect="auto",
            alpha=0.8,
        )
        if not pooled:
            labelled_seats = range(0, seats, math.ceil(seats / 20))
            ax.set_yticks(
                labelled_seats,
                [style.literal(recorded.labels[i], 14) for i in labelled_seats],
                fontsize="x-small",
            )
    ax.set_ylim((-0.5, seats - 0.5) if pooled else (seats - 0.5, -0.5))
    ax.set_ylabel("learners" if pooled else "seat")
    note = f"Each column is a generation{f', sorted by {colouring.name}' if pooled else ''}."
    if not len(rows):
        return f"{note} {'Lessons were not recorded.' if recorded.has_newcomers else _NO_NEWCOMERS}"
    draws_every_lesson = is_small and len(rows) <= _MOST_ARROWS
    if draws_every_lesson:
        note += " Lines run from teacher to learner."
    else:
        count = 6 if not pooled else 3 if generations <= 60 else 1
        evenly_spaced = ((np.arange(count) + 0.5) * seats / count).astype(int)
        traced_seats = np.unique(order[-1, evenly_spaced])
        rows = _ancestors_lessons(recorded, traced_seats)
        note += (
            f" The lines trace {len(traced_seats)} of the last learners back through the teachers."
        )
    teachers = (rows[:, TEACHER_GENERATION], rows[:, TEACHER_SEAT])
    pupils = (rows[:, GENERATION], rows[:, SEAT])
    lines = np.column_stack([teachers[0], y_of[teachers], pupils[0], y_of[pupils]]).astype(float)
    line_colours = (
        np.array(colouring.palette)[colouring.indices[teachers]]
        if draws_every_lesson
        else "#1A1A1A"
    )
    _draw_links(ax, lines, size if is_small else 0, line_colours)
    if not is_small and generations <= 150:
        ax.plot(
            lines[:, ::2].ravel(),
            lines[:, 1::2].ravel(),
            "o",
            markersize=3,
            color="white",
            mec="#1A1A1A",
            mew=0.6,
        )
    return note


def _ancestors_lessons(recorded: RecordedReplicate, seats: Array) -> Array:
    """Return the rows of `recorded.lessons` that link the last holders of `seats` to founders.

    Each step back follows the teacher that the learner heard most.
    """
    born = recorded.grid("born")
    row_indices = []
    for seat in seats.tolist():
        t = int(born[-1, seat])
        while t > 0:
            row = recorded.starts[t * recorded.shape[1] + seat]
            row_indices.append(row)
            t, seat = recorded.lessons[row, [TEACHER_GENERATION, TEACHER_SEAT]].tolist()
    return np.asarray(recorded.lessons[np.unique(np.array(row_indices, dtype=int))])
