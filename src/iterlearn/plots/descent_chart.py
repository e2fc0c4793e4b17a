"""Plots where one speaker's grammar came from, as a line of teachers back to a founder."""

from itertools import compress
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, brief
from iterlearn.plots import style
from iterlearn.plots.colouring import Colouring
from iterlearn.plots.descent import Descent, descent_of, grammar_codes, is_uniform, telling_seat
from iterlearn.plots.recorded import (
    GENERATION,
    TEACHER_SEAT,
    RecordedReplicate,
    recorded_replicate,
)
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.groups import Groups, groups_of, usual_grouping

_MOST_DETAILED = 61  # more ancestors leave no room for arrowheads, seats or other teachers
_MOST_OTHER_TEACHERS = 4  # for each learner
_MOST_RINGS = 40
_MOST_TURNS = 200  # a line that changes its row or grammar more often would be a blur
_LINE = "#555555"


class _Rows(NamedTuple):
    """The y axis. `heights` is each speaker's y, shaped (generations, seats).

    If the axis is divided into rows, `names` has a label for each, and otherwise it is empty.
    """

    heights: Array
    names: list[str]


def ancestry(
    result: ResultData,
    generation: int = -1,
    seat: object | None = None,
    by: str | None = None,
    colour: str | None = None,
    replicate: int = 0,
    ax: Axes | None = None,
    *,
    caption: bool = True,
    legend: bool = True,
) -> Figure:
    """Plot one speaker's teachers back to a founder, with a ring wherever the grammar changed.

    Of several teachers, the line follows the one heard most among those with the learner's grammar.

    Args:
        result: What `run` or `load` returned.
        generation: The speaker's generation. Negative ones count from the end.
        seat: The speaker's seat. By default, one that went over to the grammar that gained most.
        by: The groups that get a row each, as for `Result.flows`. If the run has no groups, the y
            axis shows the grammar.
        colour: What colours the speakers, as for `genealogy`.
        replicate: The replicate to draw. Its lessons must have been recorded.
        ax: Where to draw. By default, a new figure.
        caption: Whether to write a caption under the plot.
        legend: Whether to show a legend.
    """
    reader = reader_of(result)
    reader.check_recorded(replicate, lessons=True)
    recorded = recorded_replicate(result, replicate)
    if not isinstance(generation, int | np.integer):
        raise InputError(f"should be a whole number, not {brief(generation)}.", "generation")
    generation, index = recorded.locate(generation, seat)
    index = telling_seat(recorded, generation) if seat is None else index
    colouring = recorded.colouring(colour or recorded.default_trait)
    by = usual_grouping(reader) if by is None else by
    groups = None if by is None else groups_of(reader, by, replicate)
    whole_line = descent_of(recorded, generation, index)
    descent = _legible_part(whole_line, recorded, groups)

    is_one_row = not groups and is_uniform(descent, recorded, colouring.indices)
    _, ax = style.axes(ax, 10, 2.8 if is_one_row else 4.8)
    first = int(descent.generations[0])
    # The room for one generation, in points.
    room = 72 * ax.get_window_extent().width / ax.figure.dpi / (generation - first + 1)
    births = descent.generations[descent.is_birth]
    is_detailed = len(births) <= _MOST_DETAILED
    others = _other_teachers(descent) if is_detailed else descent.other_lessons[:0]
    teachers = recorded.heard_in(others), others[:, TEACHER_SEAT]
    shown = np.append(descent.generations, teachers[0]), np.append(descent.seats, teachers[1])
    rows = (
        _group_rows(ax, groups, recorded, shown) if groups else _colour_rows(ax, colouring, shown)
    )
    size = float(np.clip((0.6 * room) ** 2, 45 if is_detailed else 9, 170))
    _draw_line(ax, descent, rows, colouring, size, is_detailed)
    note = "Each dot is a teacher of the next."
    if descent is not whole_line:
        note += f" The whole line would be a blur, so all this is from generation {first:,} on."
    elif not births.any():
        note = "This speaker is a founder, and had no teacher."
    elif births[0]:
        note += f" The one born in generation {births[0]:,} heard nobody."
    if len(descent.other_lessons):
        _draw_other_teachers(ax, descent, others, teachers, rows, colouring, size)
        note += _note_on_many_teachers(recorded, descent, len(others))
    if not descent.is_birth.all():
        note += " A bar is the time for which a speaker stayed on."
    if recorded.shape[1] > 1 and is_detailed:
        _label_seats(ax, descent, rows, recorded.labels, size, room)
        note += " Each label is a seat, which is a place in the network."
    note += _mark_changes(ax, recorded, descent, rows, size)
    if generation == recorded.shape[0] - 1:
        note += f" {recorded.stop_note}"
    if legend:
        colouring.add_legend(ax)
    margin = max(0.6, 0.025 * (generation - first))
    ax.set_xlim(first - margin, generation + margin)
    style.by_generation(ax)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    speaker = f"generation {generation:,}"
    if recorded.shape[1] > 1:
        speaker = f"seat {recorded.labels[index]} in {speaker}"
    style.title(ax, f"{recorded.title}: the ancestry of {speaker}")
    style.caption(ax, note.strip())
    return style.finished([ax], caption)


def _legible_part(descent: Descent, recorded: RecordedReplicate, groups: Groups | None) -> Descent:
    """Return the whole line, or only its end if it changes grammar or group very often."""
    turns = np.zeros(len(descent.seats) - 1, dtype=bool)
    if (grammars := grammar_codes(recorded)) is not None:
        turns |= np.diff(descent.along(grammars)) != 0
    if groups:
        turns |= np.diff(groups.of(descent.generations, descent.seats)) != 0
    if turns.sum() <= _MOST_TURNS:
        return descent
    return descent.since(int(np.flatnonzero(turns)[-_MOST_RINGS]))


def _group_rows(
    ax: Axes, groups: Groups, recorded: RecordedReplicate, shown: tuple[Array, Array]
) -> _Rows:
    """Give each group a shaded row. Of many groups, only those of the `shown` speakers get one."""
    visited = np.unique(groups.of(*shown))
    kept = np.arange(len(groups.names)) if len(groups.names) <= 6 else visited
    names = [groups.names[group] for group in kept]
    for row, group in enumerate(kept.tolist()):
        ax.axhspan(row - 0.48, row + 0.48, color=style.group_colour(group), alpha=0.11, lw=0)
    _label_rows(ax, names, groups.by)
    return _Rows(np.broadcast_to(np.searchsorted(kept, groups.indices), recorded.shape), names)


def _colour_rows(ax: Axes, colouring: Colouring, shown: tuple[Array, Array]) -> _Rows:
    """Put what the colours stand for on the y axis, with a row for each that is `shown`."""
    if colouring.values is not None:
        style.label_y(ax, colouring.name)
        ax.margins(y=0.15)
        return _Rows(colouring.values, [])
    kept = np.unique(colouring.indices[shown])
    names = [colouring.names[index] for index in kept]
    _label_rows(ax, names, colouring.name)
    return _Rows(np.searchsorted(kept, colouring.indices), names)


def _label_rows(ax: Axes, names: list[str], title: str) -> None:
    """Name the rows from the top down, or every few of them if there are very many."""
    labelled = range(0, len(names), len(names) // 24 + 1)
    ax.set_yticks(labelled, [style.literal(names[row], 20) for row in labelled])
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    style.label_y(ax, title)


def _draw_line(
    ax: Axes, descent: Descent, rows: _Rows, colouring: Colouring, size: float, is_detailed: bool
) -> None:
    """Draw a dot of area `size` for each ancestor, a bar for its life, and a link to its pupil."""
    points = np.column_stack([descent.generations, descent.along(rows.heights)]).astype(float)
    colours = np.array(colouring.palette)[descent.along(colouring.indices)]
    links, is_lesson = np.stack([points[:-1], points[1:]], axis=1), descent.is_birth[1:]
    lives = list(links[~is_lesson])
    width = max(0.45 * size**0.5, 2)
    ax.add_collection(LineCollection(lives, colors=colours[:-1][~is_lesson], linewidths=width))
    if is_detailed:
        gap = size**0.5 / 2 + 0.5
        arrow = {"arrowstyle": "-|>", "color": _LINE, "shrinkB": gap, "mutation_scale": 8}
        for (start, end), from_dot in zip(
            links[is_lesson], descent.is_birth[:-1][is_lesson], strict=True
        ):
            ax.annotate("", end, start, arrowprops=arrow | {"shrinkA": gap * from_dot}, zorder=2)
    else:
        width = 0.9 if len(links) < 1000 else 0.3
        ax.add_collection(LineCollection(list(links[is_lesson]), colors=_LINE, linewidths=width))
    x, y = points[descent.is_birth].T
    ax.scatter(x, y, size, colours[descent.is_birth], linewidths=0, zorder=4, gid="ancestors")


def _other_teachers(descent: Descent) -> Array:
    """Return the rows of `descent.other_lessons` for the teachers that each learner heard most."""
    rows = descent.other_lessons
    return np.asarray(rows[_ranks(rows) < _MOST_OTHER_TEACHERS])


def _ranks(lessons: Array) -> Array:
    """Count each learner's rows from 0, in lessons that have one learner in each generation."""
    generations = lessons[:, GENERATION]
    return np.arange(len(lessons)) - np.searchsorted(generations, generations)


def _draw_other_teachers(
    ax: Axes,
    descent: Descent,
    lessons: Array,
    teachers: tuple[Array, Array],
    rows: _Rows,
    colouring: Colouring,
    size: float,
) -> None:
    """Draw a small dot for the teacher of each of these `lessons`, joined to its learner.

    `teachers` has the generations in which they were heard, and their seats.
    """
    x, y = teachers[0], rows.heights[teachers].astype(float)
    if rows.names:  # within a row they hang below the line, so that none hides another
        y += (0.17 + 0.08 * _ranks(lessons)) * min(len(rows.names) / 3, 1)
    learners = lessons[:, GENERATION]
    learner_y = descent.along(rows.heights)[np.searchsorted(descent.generations, learners)]
    links = np.column_stack([x, y, learners, learner_y]).reshape(-1, 2, 2)
    ax.add_collection(LineCollection(list(links), colors=style.FAINT, linewidths=0.6, zorder=1))
    colours = np.array(colouring.palette)[colouring.indices[teachers]]
    ax.scatter(x, y, max(size / 6, 9), colours, linewidths=0, zorder=3, gid="other teachers")


def _note_on_many_teachers(recorded: RecordedReplicate, descent: Descent, drawn: int) -> str:
    """Say which of a learner's teachers the line follows, and which of the others are drawn."""
    note = " The line follows the teacher heard most"
    note += (
        ", of those with the learner's grammar if any had it." if recorded.has("grammar") else "."
    )
    if not drawn:
        return f"{note} The others are not drawn."
    some = f"up to {_MOST_OTHER_TEACHERS} of " if drawn < len(descent.other_lessons) else ""
    return f"{note} Small dots are {some}the other teachers, who are not traced further."


def _label_seats(
    ax: Axes, descent: Descent, rows: _Rows, labels: list[str], size: float, room: float
) -> None:
    """Write each ancestor's seat over its dot, on end if need be, unless it would hide the next.

    `size` is the area of a dot, and `room` is the width of a generation, in points.
    """
    births = descent.is_birth
    x, y = descent.generations[births], descent.along(rows.heights)[births]
    texts = [style.literal(labels[seat], 12) for seat in descent.seats[births]]
    gaps = room * np.diff(x, append=np.inf)
    upright, is_clear = bool(6 * max(map(len, texts)) > gaps.min()), gaps >= 8
    for text, *place in compress(zip(texts, x, y, strict=True), is_clear):
        ax.annotate(
            text,
            tuple(place),
            (0, size**0.5 / 2 + 6),
            textcoords="offset points",
            ha="center",
            va="bottom",
            size="x-small" if upright or room < 22 else "small",
            rotation=90 * upright,
            bbox={"boxstyle": "round,pad=0.1", "facecolor": "white", "lw": 0, "alpha": 0.7},
        )


def _mark_changes(
    ax: Axes,
    recorded: RecordedReplicate,
    descent: Descent,
    rows: _Rows,
    size: float,
) -> str:
    """Ring the steps at which the grammar changed, label the last, and return a caption for them.

    A grammar that is a number changes at almost every step, so only its largest change is ringed.
    """
    if (grammars := grammar_codes(recorded)) is not None:
        changed = np.flatnonzero(np.diff(descent.along(grammars))) + 1
        learners = descent.generations * recorded.shape[1] + descent.seats
        states = recorded.learners["grammar"].iloc[learners].tolist()
        rings = f"the last {_MOST_RINGS} are" if len(changed) > _MOST_RINGS else "each is"
        note = f" The grammar changed {len(changed):,} times, and {rings} ringed."
        if len(changed) == 1:
            note = " The grammar changed once, at the ring."
    else:
        numbers = recorded.colouring(None)
        assert numbers.values is not None
        jumps = np.abs(np.diff(descent.along(numbers.values), prepend=np.nan))
        changed = np.flatnonzero(jumps > 0)
        changed = changed[np.argsort(jumps[changed])[-1:]]
        states = [f"{value:.3g}" for value in descent.along(numbers.values)]
        note = f" The ring marks the largest change of the {style.literal(numbers.name)}."
    if not len(changed):
        return " The grammar never changed along this line." if len(states) > 1 else ""
    changed = changed[-_MOST_RINGS:]
    x, y = descent.generations[changed], descent.along(rows.heights)[changed]
    area = (size**0.5 + 7) ** 2
    ax.scatter(x, y, area, "none", edgecolors=style.INK, linewidths=1.5, zorder=5, gid="changes")
    before, after = (style.literal(states[step], 16) for step in (changed[-1] - 1, changed[-1]))
    across = (x[-1] - descent.generations[0]) / np.ptp(descent.generations)
    ax.annotate(
        f"{before} → {after}",
        (x[-1], y[-1]),
        (0, -(area**0.5) / 2 - 14),
        textcoords="offset points",
        ha="right" if across > 0.92 else "left" if across < 0.08 else "center",
        va="top",
        bbox={"boxstyle": "round,pad=0.25", "facecolor": "white", "edgecolor": style.INK},
        arrowprops={"arrowstyle": "-", "color": style.INK, "shrinkA": 0, "shrinkB": area**0.5 / 2},
        zorder=6,
    )
    return note
