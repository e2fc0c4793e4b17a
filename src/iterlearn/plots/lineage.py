"""Who taught whom over the generations: a line, a tree of hops, or layers."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from iterlearn.base.arrays import Array
from iterlearn.plots import style
from iterlearn.plots.recorded import Colouring, RecordedReplicate, recorded_replicate
from iterlearn.results.data import ResultData

_MOST_IN_A_LINE = 400
_MOST_ARROWS = 700


def genealogy(
    result: ResultData,
    colour: str | None = None,
    replicate: int = 0,
    ax: Axes | None = None,
    *,
    caption: bool = True,
    legend: bool = True,
) -> Figure:
    """Who taught whom. Teachers stand to the left of their learners.

    Args:
        result: What `run` or `load` returned.
        colour: By "grammar", "class", "type", or "rate" where speakers have one.
        replicate: One whose learners were recorded.
        ax: Where to draw. By default, a new figure.
        caption: Whether to explain it underneath.
        legend: Whether to name its colours and lines.
    """
    recorded = recorded_replicate(result, replicate)
    colouring, single = recorded.colouring(colour), recorded.shape[1] == 1
    rows = recorded.main_lessons
    chain = single and bool((rows[:, 2] == rows[:, 0] - 1).all())
    _, ax = style.axes(ax, 8, 3.4 if chain else 5.4)
    flows = _pooled(recorded) and recorded.shape[0] <= 61
    flows &= colouring.span is None and len(rows) == (recorded.shape[0] - 1) * recorded.shape[1]
    flows &= bool((recorded.lessons[:, 2] == recorded.lessons[:, 0] - 1).all())
    draw = _line if chain else _tree if single else _flows if flows else _layers
    note = draw(ax, recorded, colouring)
    if recorded.shape[0] == 1:
        note = "Nobody was taught."
        ax.set_xlim(-0.5, 0.5)
    note = f"{note} {recorded.stop_note}".strip()
    if single and recorded.shape[0] > _MOST_IN_A_LINE + 1:
        note += f" The first {_MOST_IN_A_LINE} of {recorded.shape[0] - 1:,} generations are shown."
    if recorded.point["many_teachers"] and len(rows) and not flows:
        note += " Of each learner's many teachers, the one heard most is drawn."
    if legend:
        colouring.explain(ax)
    style.by_generation(ax)
    style.title(ax, f"{recorded.title}: who taught whom")
    style.caption(ax, note)
    return style.finished([ax], caption)


def _pooled(recorded: RecordedReplicate) -> bool:
    """Whether seats are too many, or too alike, to be followed one by one."""
    return recorded.shape[1] > (40 if recorded.point["complete"] else 300)


def _dots(ax: Axes, x: Array, y: Array, shades: Array, colouring: Colouring, size: float) -> None:
    colours = np.array(colouring.palette)[shades]
    ax.scatter(
        x, y, size, colours, edgecolors="white", linewidths=0.5 if size > 25 else 0, zorder=3
    )


def _links(ax: Axes, ends: Array, size: float, colours: Any) -> None:
    """From each row's first point to its second, with heads while there is room for them."""
    if len(ends) > 250 or size < 20:
        lines: Any = ends.reshape(-1, 2, 2)
        ax.add_collection(LineCollection(lines, colors=colours, linewidths=0.7, zorder=2))
        return
    gap = np.sqrt(size) / 2 + 0.5
    for (x, y, to_x, to_y), shade in zip(ends, np.broadcast_to(colours, len(ends)), strict=True):
        arrow = {"arrowstyle": "-|>", "color": shade, "shrinkA": gap, "shrinkB": gap, "lw": 0.8}
        ax.annotate("", (to_x, to_y), (x, y), arrowprops=arrow | {"mutation_scale": 7}, zorder=2)


def _line(ax: Axes, recorded: RecordedReplicate, colouring: Colouring) -> str:
    shades = colouring.shade[: _MOST_IN_A_LINE + 1, 0]
    x, y = np.arange(len(shades)), shades.astype(float)
    if colouring.span is None:
        ax.set_yticks(range(len(colouring.names)), [style.literal(n, 14) for n in colouring.names])
        ax.set_ylim(len(colouring.names) - 0.5, -0.5)
    elif colouring.values is not None:
        y = colouring.values[: len(x), 0]
    size = float(np.clip(2400 / len(x), 8, 70))
    _dots(ax, x, y, shades, colouring, size)
    _links(ax, np.column_stack([x[:-1], y[:-1], x[1:], y[1:]]), size, "#666666")
    ax.set_ylabel(style.literal(colouring.name))
    return "One chain. Each learner teaches the next."


def _tree(ax: Axes, recorded: RecordedReplicate, colouring: Colouring) -> str:
    rows = recorded.main_lessons[recorded.main_lessons[:, 0] <= _MOST_IN_A_LINE]
    pupils: dict[int, list[int]] = {0: []}
    for t, teacher in rows[:, [0, 2]].tolist():
        pupils[t] = []
        pupils[teacher].append(t)
    # A teacher's last pupil carries on its row, and each earlier one opens a row of its own.
    row, opened, waiting = {0: 0}, 0, [0]
    while waiting:
        learner = waiting.pop()
        if learner not in row:
            row[learner] = opened = opened + 1
        if pupils[learner]:
            row[pupils[learner][-1]] = row[learner]
        waiting += pupils[learner]
    shades, palette = colouring.shade[:, 0], np.array(colouring.palette)
    paths = [[(a, row[a]), (t, row[a]), (t, row[t])] for t, a in rows[:, [0, 2]].tolist()]
    ax.add_collection(
        LineCollection(paths, colors=palette[shades[rows[:, 2]]], linewidths=0.8, alpha=0.6)
    )
    x = np.array(list(row))
    _dots(
        ax,
        x,
        np.array(list(row.values())),
        shades[x],
        colouring,
        float(np.clip(3600 / len(x), 9, 60)),
    )
    ax.invert_yaxis()
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)
    return "Each hop runs right from a teacher, in its colour, and then down to its learner."


def _flows(ax: Axes, recorded: RecordedReplicate, colouring: Colouring) -> str:
    """Each generation as one bar, with ribbons for what its teachers of each colour said."""
    rows, count, seats = recorded.lessons, len(colouring.palette), recorded.shape[1]
    flows = np.zeros((recorded.shape[0], count, count))
    ends = colouring.shade[rows[:, 2], rows[:, 3]], colouring.shade[rows[:, 0], rows[:, 1]]
    np.add.at(flows, (rows[:, 0], *ends), rows[:, 4])
    shares = np.array([np.bincount(row, minlength=count) for row in colouring.shade]) / seats
    floors, half = shares.cumsum(axis=1) - shares, 0.13
    for shade, colour in enumerate(colouring.palette):
        ax.bar(range(len(shares)), shares[:, shade], 2 * half, floors[:, shade], color=colour)
    along = np.linspace(0, 1, 20)
    bend = along**2 * (3 - 2 * along)
    for t in range(1, len(shares)):
        leaving = (
            flows[t] / np.maximum(flows[t].sum(axis=1, keepdims=True), 1) * shares[t - 1, :, None]
        )
        arriving = flows[t] / np.maximum(flows[t].sum(axis=0), 1) * shares[t]
        tops = floors[t - 1, :, None] + leaving.cumsum(axis=1), floors[t] + arriving.cumsum(axis=0)
        for pair in map(tuple, np.argwhere(flows[t])):
            top = tops[0][pair] * (1 - bend) + tops[1][pair] * bend
            width = leaving[pair] * (1 - bend) + arriving[pair] * bend
            x = t - 1 + half + along * (1 - 2 * half)
            ax.fill_between(x, top - width, top, color=colouring.palette[pair[0]], alpha=0.4, lw=0)
    ax.set(ylabel=f"share of the {seats:,} learners", ylim=(0, 1), xlim=(-0.4, len(shares) - 0.6))
    return (
        f"Each bar is a generation, pooled by {colouring.name}. Ribbons are the items that its "
        "learners heard, in the colour of their teachers."
    )


def _layers(ax: Axes, recorded: RecordedReplicate, colouring: Colouring) -> str:
    (generations, seats), rows, pooled = recorded.shape, recorded.main_lessons, _pooled(recorded)
    order = np.tile(np.arange(seats), (generations, 1))
    if pooled:
        order = np.argsort(colouring.shade, axis=1, kind="stable")
    shades, place = np.take_along_axis(colouring.shade, order, 1), order.argsort(axis=1)
    size = 0.7 * min(330 / generations, 260 / seats, 9) ** 2
    if small := seats <= 40 and generations <= 60:
        x, y = np.indices(shades.shape)
        _dots(ax, x.ravel(), y.ravel(), shades.ravel(), colouring, size)
        ax.set_yticks(
            range(seats), [style.literal(name, 14) for name in recorded.labels], fontsize="x-small"
        )
    else:
        colours = ListedColormap(colouring.palette)
        look: Any = {"vmin": -0.5, "vmax": colours.N - 0.5, "aspect": "auto", "alpha": 0.8}
        extent = (-0.5, generations - 0.5, seats - 0.5, -0.5)
        ax.imshow(
            shades.T[:: -(-seats // 2000)], colours, interpolation="nearest", extent=extent, **look
        )
        if not pooled:
            named = range(0, seats, -(-seats // 20))
            ax.set_yticks(
                named, [style.literal(recorded.labels[i], 14) for i in named], fontsize="x-small"
            )
    ax.set_ylim((-0.5, seats - 0.5) if pooled else (seats - 0.5, -0.5))
    ax.set_ylabel("learners" if pooled else "seat")
    note = f"Each column is a generation{f', sorted by {colouring.name}' if pooled else ''}."
    if not len(rows):
        return f"{note} Lessons were not recorded."
    if every := small and len(rows) <= _MOST_ARROWS:
        note += " Lines run from teacher to learner."
    else:
        count = 6 if not pooled else 3 if generations <= 60 else 1
        ends = np.unique(order[-1, ((np.arange(count) + 0.5) * seats / count).astype(int)])
        rows = _ancestors(recorded, ends)
        note += f" The lines trace {len(ends)} of the last learners back through the teachers."
    teachers, pupils = (rows[:, 2], rows[:, 3]), (rows[:, 0], rows[:, 1])
    lines = np.column_stack([teachers[0], place[teachers], pupils[0], place[pupils]]).astype(float)
    shade = np.array(colouring.palette)[colouring.shade[teachers]] if every else "#1A1A1A"
    _links(ax, lines, size if small else 0, shade)
    if not small and generations <= 150:
        dots: Any = {"markersize": 3, "color": "white", "mec": "#1A1A1A", "mew": 0.6}
        ax.plot(lines[:, ::2].ravel(), lines[:, 1::2].ravel(), "o", **dots)
    return note


def _ancestors(recorded: RecordedReplicate, seats: Array) -> Array:
    born, found = recorded.grid("born"), []
    for seat in seats.tolist():
        t = int(born[-1, seat])
        while t:
            found.append(row := recorded.starts[t * recorded.shape[1] + seat])
            t, seat = recorded.lessons[row, 2:4].tolist()
    return np.asarray(recorded.lessons[np.unique(np.array(found, dtype=int))])
