"""Plots which groups learn from which, as a box for each group with arrows between the boxes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, brief
from iterlearn.plots import style
from iterlearn.plots.flow_layout import (
    THINNEST,
    WIDTH,
    Box,
    arrows_between,
    boxes_for,
    clearest_place,
)
from iterlearn.plots.group_speech import Chart, speech_of
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.flows import flows_between
from iterlearn.results.groups import Groups, groups_of

_MOST_BOLD_ARROWS = 12  # past this many, only each group's main sources stand out
_MOST_STEPS = 200  # a box's chart is too small to show more generations


def flows(
    result: ResultData,
    by: str | None = None,
    generation: int | tuple[int, int] | None = None,
    replicate: int = 0,
    ax: Axes | None = None,
    *,
    caption: bool = True,
    legend: bool = True,
) -> Figure:
    """Plot which groups learn from which. Each arrow is as wide as the items that it stands for.

    Each group is a box that charts its grammars over the generations.

    Args:
        result: What `run` or `load` returned.
        by: "type", or an attribute of the seats, as for `Result.flows`.
        generation: One generation, or the first and last of several. By default, the whole run.
        replicate: The replicate to draw. Its lessons must have been recorded.
        ax: Where to draw. By default, a new figure.
        caption: Whether to write a caption under the plot.
        legend: Whether to show a legend.
    """
    reader = reader_of(result)
    groups = groups_of(reader, by, replicate).fewer()
    table = flows_between(reader, groups, replicate)
    seats = np.arange(groups.indices.shape[1])
    end = len(reader.columns("learners", replicate, [])) // len(seats) - 1
    first, last = _period(generation, end)
    count = len(groups.names)
    items = np.zeros((count, count))  # by the teachers' and then the learners' group
    table = table[table["generation"].between(first, last)]
    np.add.at(items, (table["teacher"], table["learner"]), table["items"])
    heard = items / np.maximum(items.sum(axis=0), 1)
    steps = np.linspace(first, last, min(last - first + 1, _MOST_STEPS)).round().astype(int)
    speech = speech_of(result, groups, replicate, steps)
    sizes = np.array([np.bincount(groups.of(t, seats), minlength=count) for t in (first, last)])

    boxes, height = boxes_for(count)
    is_own_figure = ax is None
    _, ax = style.axes(ax, WIDTH + 1.5, height + 1.1)
    ax.set(xlim=(-0.03, WIDTH + 0.03), ylim=(-0.03, height + 0.03), aspect="equal")
    ax.set_axis_off()
    # Text must stay inside the boxes, so it shrinks with a panel of the caller's figure.
    scale = 1 if is_own_figure else ax.get_window_extent().width / ax.figure.dpi / WIDTH
    headings = [_heading(groups, group) for group in range(count)]
    for group, box in enumerate(boxes):
        facts = [_size_in_words(*sizes[:, group])]
        if items[:, group].any():
            facts.append(f"{_percentage(heard[group, group])} of input from within")
        chart = _draw_box(ax, box, group, headings[group], facts, scale)
        speech.draw(ax, group, chart)
        _label_generations(ax, chart, first, last)
    note = _draw_arrows(ax, boxes, headings, items, heard, scale)
    period = (
        f"in generation {last:,}" if first == last else f"over generations {first:,} to {last:,}"
    )
    note += f" Each box charts {speech.description} {period} of one replicate."
    if last == end < result.info["points"][0]["generations"]:
        note += " This replicate stopped there, once all agreed."
    if legend:
        speech.add_legend(ax)
    style.title(ax, f"{result.title}: who learns from whom, by {groups.by}")
    style.caption(ax, note)
    return style.finished([ax], caption)


def _period(generation: int | tuple[int, int] | None, end: int) -> tuple[int, int]:
    """Check the argument `generation`, and return the first and the last that it means.

    Negative generations count back from `end`, the last one that was recorded.
    """
    if generation is None:
        return 0, end
    given = list(generation) if isinstance(generation, tuple | list) else [generation] * 2
    if len(given) == 2 and all(t in range(-end - 1, end + 1) for t in given):
        first, last = (int(t) % (end + 1) for t in given)
        if first <= last:
            return first, last
    problem = f"should be from 0 to {end}, or a pair (first, last), not {brief(generation)}."
    raise InputError(problem, "generation")


def _heading(groups: Groups, group: int) -> str:
    """Return a group's name, after the attribute's if it is only a number or a range."""
    name = groups.names[group]
    is_number = name.replace(" to ", "").strip("-.0123456789") == ""
    return f"{groups.by} {name}" if is_number and groups.by != "type" else name


def _size_in_words(first: int, last: int) -> str:
    size = f"{last:,}" if first == last else f"{first:,} → {last:,}"
    return f"{size} speaker{'s' * (size != '1')}"


def _percentage(share: float) -> str:
    """Write a share as a percentage, without rounding it to 0% or 100%."""
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.02 else f"{share:.0%}"


def _draw_box(ax: Axes, box: Box, group: int, name: str, facts: list[str], scale: float) -> Chart:
    """Draw a group's frame, with its name above and `facts` below. Return the room in between."""
    colour = style.group_colour(group)
    points = 12 if box.height > 2 else 9.5 if box.width > 2 else 7.5
    line = 1.45 * points / 72
    middle, top = box.left + box.width / 2, box.bottom + box.height
    corner, band = (box.left, box.bottom), 1.7 * line
    ax.add_patch(Rectangle(corner, box.width, box.height, fc="white", ec=colour, lw=1.5 * scale))
    ax.add_patch(Rectangle((box.left, top - band), box.width, band, color=colour, lw=0))
    is_light = np.dot(to_rgb(colour), [0.3, 0.6, 0.1]) > 0.55
    name = style.literal(name, int(box.width * 14))
    ax.text(
        middle,
        top - band / 2,
        name,
        size=scale * min(1.5 * points, 96 * box.width / max(len(name), 1)),
        color=style.INK if is_light else "white",
        weight="bold",
        ha="center",
        va="center_baseline",
    )
    lines = facts if box.width < 3 or box.height > 2 else [", ".join(facts)]
    size = scale * points
    ax.text(middle, box.bottom + 0.05, "\n".join(lines), size=size, ha="center", va="bottom")
    left, right = box.left + 0.5 * line, box.left + box.width - 2.9 * line
    return Chart(left, right, box.bottom + (len(lines) + 1.1) * line, top - band - 0.08, size)


def _label_generations(ax: Axes, chart: Chart, first: int, last: int) -> None:
    """Write the generations under a box's chart, as its x axis."""
    middle = (chart.left + chart.right) / 2
    labels = [(middle, f"generation {last:,}", "center")]
    if first < last:
        word = "generation" if chart.right - chart.left > 1.3 or last < 100 else "gen."
        labels = [(chart.left, f"{first:,}", "left"), (chart.right, f"{last:,}", "right")]
        labels.append((middle, word, "center"))
    for x, text, side in labels:
        size = 0.85 * chart.font_size
        ax.text(x, chart.bottom - 0.025, text, size=size, ha=side, va="top", color="#555555")


def _draw_arrows(
    ax: Axes, boxes: list[Box], names: list[str], items: Array, heard: Array, scale: float
) -> str:
    """Draw the flows between different groups, and return the caption's sentences about them.

    `items` is shaped (teachers, learners), and `heard` is the same as shares of each column.
    """
    if not items.any():
        return "Nobody was taught."
    between = items * (1 - np.eye(len(items)))
    if not between.any():
        return "No group heard any other."
    note = (
        "Arrows run from teachers to learners. A wider arrow stands for more items heard, and its "
        "label is its share of the learners' input."
    )
    is_bold = is_labelled = between > 0
    if is_bold.sum() > _MOST_BOLD_ARROWS:
        rank = np.argsort(np.argsort(-between, axis=0, kind="stable"), axis=0)
        is_bold, is_labelled = (rank < 2) & (between >= 0.7 * between.max(axis=0)), rank == 0
        note += " Each group's one or two main sources are bold, and the rest are pale."
        if (is_slight := (between > 0) & (between < 0.05 * between.max(axis=0))).any():
            between[is_slight] = 0
            note += " Those under a twentieth of its main source are left out."
    # Slight contact gets slim arrows, so that it does not look like heavy contact.
    widest = 0.12 + 0.5 * min(heard[between > 0].max(), 0.6) ** 0.5
    arrows = arrows_between(boxes, between, widest if len(boxes) == 2 else 0.5 * widest)
    for arrow in sorted(arrows, key=lambda arrow: (is_bold[arrow.pair], -arrow.width)):
        colour, name = style.group_colour(arrow.teacher), f"{arrow.teacher} to {arrow.learner}"
        alpha = 0.95 if is_bold[arrow.pair] else 0.13 if arrow.width > 3 * THINNEST else 0.22
        ax.add_patch(Polygon(arrow.outline(), color=colour, linewidth=0, alpha=alpha, gid=name))
    if any(arrow.width <= THINNEST for arrow in arrows):
        note += " Hairlines are too thin to be to scale."
    bold = [arrow for arrow in arrows if is_bold[arrow.pair]]
    places: list[Array] = []
    for arrow in (arrow for arrow in bold if is_labelled[arrow.pair]):
        text = _percentage(heard[arrow.pair])
        if len(boxes) == 2:  # there is room to say it in full, above or below the arrow
            text = f"{text} of the input\nof {style.literal(names[arrow.learner], 18)}"
            side = 1 if arrow.teacher else -1
            x, y = WIDTH / 2, arrow.tip[1] + side * (0.85 * arrow.width + 0.27)
            ax.text(x, y, text, size=13 * scale, ha="center", va="center")
            continue
        places.append(clearest_place(arrow, bold, places))
        colour = style.group_colour(arrow.teacher)
        frame = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": colour}
        x, y = places[-1]
        ax.text(x, y, text, size=9 * scale, ha="center", va="center_baseline", bbox=frame)
    return note
