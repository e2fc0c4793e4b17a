"""Draws the parts of a picture of a network: its frame, ties, dots, arrows and names.

Each collection has a `gid`, such as "seats" or "lessons", by which an editor of SVG can select it.
"""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.patches import Circle

from iterlearn.base.arrays import Array
from iterlearn.plots import style
from iterlearn.plots.layout import Community, Layout

_MOST_NAMED_SEATS = 60
_PALE = "#DADADA"  # many ties are drawn in this, so that together they are no darker than a few
# Lines pass under the dots. Arrowheads lie over them, so that no dot can hide one.
_DISCS, _TIES, _LESSONS, _DOTS, _TIE_HEADS, _LESSON_HEADS, _NAMES = range(7)


def extent(layout: Layout) -> tuple[Array, Array]:
    """Return the lower left and upper right corners of a frame that holds the layout."""
    points = [layout.xy]
    for community in layout.communities:
        _, x, y, radius = community
        name_top = y + _side_of_name(community) * (radius + 0.04)
        points.append(np.array([[x - radius, y - radius], [x + radius, y + radius], [x, name_top]]))
    low, high = np.vstack(points).min(axis=0), np.vstack(points).max(axis=0)
    margin = 0.04 if layout.communities else 0.07
    margins = np.maximum(margin, (np.array([0.7, 0.2]) - (high - low)) / 2)  # the text needs room
    return low - margins, high + margins


def _side_of_name(community: Community) -> int:
    """Return 1 if a community's name goes above it and −1 if below, away from the others."""
    return 1 if community.y > 0.49 else -1


def draw_frame(ax: Axes, layout: Layout) -> None:
    """Set the limits of the panel, name the disc of each community, and rule off a map."""
    low, high = extent(layout)
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal", anchor="N")
    ax.set_axis_off()
    if layout.foot_of_map is not None:
        ax.axhline(layout.foot_of_map, color=style.OTHER, linewidth=0.8, linestyle="--")
        ax.text(high[0], layout.foot_of_map - 0.01, "no place", ha="right", va="top", size="small")
    for community in layout.communities:
        name, x, y, radius = community
        ax.add_patch(Circle((x, y), radius, color="#F1F1F1", zorder=_DISCS))
        side = _side_of_name(community)
        ax.text(
            x,
            y + side * (radius + 0.008),
            style.literal(name, 24),
            ha="center",
            va="bottom" if side > 0 else "top",
            fontsize="large" if len(layout.communities) <= 6 else "x-small",
            zorder=_NAMES,
            gid="community",
        )


def draw_ties(ax: Axes, layout: Layout, radii: Array) -> None:
    """Draw the layout's ties in grey. `radii` are those of the shown seats' dots."""
    grey = _PALE if len(layout.ties) > 250 else style.FAINT
    two_way = layout.ties[~layout.one_way]
    widths = 0.4 + two_way[:, 4] * (2.5 if layout.clustered else 0.4)
    lines = list(two_way[:, :4].reshape(-1, 2, 2))
    ax.add_collection(
        LineCollection(lines, colors=grey, linewidths=widths, zorder=_TIES, gid="ties")
    )
    if layout.one_way.any():
        shafts, heads = _arrows(layout, radii, layout.tied_seats[layout.one_way], 0.6, 0)
        ax.add_collection(LineCollection(list(shafts), colors=grey, linewidths=0.5, zorder=_TIES))
        ax.add_collection(PolyCollection(list(heads), facecolors=grey, zorder=_TIE_HEADS))


def draw_lessons(ax: Axes, layout: Layout, radii: Array, seats: Array, colours: Array) -> None:
    """Draw an arrow of each of these `colours` from a teacher to a learner.

    `seats` is shaped (arrows, 2), with the teacher and the learner as indices into `layout.shown`.
    """
    # An arrow keeps to its right if another comes the opposite way.
    pairs = set(map(tuple, seats.tolist()))
    is_opposed = np.array([(learner, teacher) in pairs for teacher, learner in seats.tolist()])
    shafts, heads = _arrows(layout, radii, seats, 1, 0.45 * is_opposed.reshape(-1, 1))
    width = float(np.clip(70 * layout.radius, 0.7, 1.4))
    ax.add_collection(
        LineCollection(
            list(shafts), colors=colours, linewidths=width, zorder=_LESSONS, gid="lessons"
        )
    )
    tips = PolyCollection(list(heads), facecolors=colours, edgecolors="white", linewidths=0.3)
    tips.set(zorder=_LESSON_HEADS, gid="lesson heads")
    ax.add_collection(tips)


def _arrows(
    layout: Layout, radii: Array, seats: Array, head_size: float, aside: float | Array
) -> tuple[Array, Array]:
    """Return the shafts, shaped (arrows, 2, 2), and the heads, shaped (arrows, 3, 2), of arrows.

    Each runs between a row of `seats`, and its tip touches the rim of the second one's dot. It is
    moved to its right by the fraction `aside` of the smaller dot's radius.
    """
    tail, end = layout.xy[seats[:, 0]], layout.xy[seats[:, 1]]
    tail_radius, end_radius = radii[seats[:, :1]], radii[seats[:, 1:]]
    distance = np.maximum(np.linalg.norm(end - tail, axis=1, keepdims=True), 1e-12)
    forward = (end - tail) / distance
    right = forward[:, ::-1] * (1, -1)
    shift = aside * np.minimum(tail_radius, end_radius) * right
    tip = end - forward * end_radius + shift
    usual = head_size * np.clip(1.1 * layout.radius, 0.011, 0.024)
    length = np.clip(0.8 * (distance - tail_radius - end_radius), 0.4 * usual, usual)
    base = tip - forward * length
    wing = 0.4 * length * right
    return np.stack([tail + shift, base], axis=1), np.stack([tip, base + wing, base - wing], axis=1)


def draw_dots(ax: Axes, layout: Layout, radii: Array, colours: Array, labels: list[str]) -> None:
    """Draw the shown seats with these radii and colours. If they are few, each gets its label.

    Draw the arrows first, so that the labels can keep clear of their heads.
    """
    order = np.argsort(-radii, kind="stable")  # so that a large dot hides no small one
    diameters = 2 * radii[order]
    dots = EllipseCollection(
        diameters, diameters, 0, units="xy", offsets=layout.xy[order], offset_transform=ax.transData
    )
    dots.set(facecolor=colours[order], edgecolor="white", linewidth=0.4 if len(radii) <= 300 else 0)
    dots.set(zorder=_DOTS, gid="seats", clip_on=False)
    ax.add_collection(dots)
    if len(radii) <= _MOST_NAMED_SEATS:
        names = [style.literal(labels[seat], 14) for seat in layout.shown]
        _draw_names(ax, layout.xy, radii, colours, names)


def _draw_names(ax: Axes, xy: Array, radii: Array, colours: Array, names: list[str]) -> None:
    """Write each seat's name in its dot if it fits, and otherwise on the side with most room.

    A name that would run into another is left out.
    """
    # Everything that a name should avoid is a box: its centre, and half its width and height.
    obstacles = np.column_stack([xy, radii, radii])
    for heads in (each for each in ax.collections if each.get_gid() == "lesson heads"):
        corners = np.array([path.vertices for path in heads.get_paths()]).reshape(-1, 4, 2)
        centres = corners.mean(axis=1)
        obstacles = np.vstack([obstacles, np.hstack([centres, np.full(centres.shape, 0.01)])])
    written = np.zeros((0, 4))
    for centre, radius, colour, name in zip(xy, radii, colours, names, strict=True):
        half = np.array([0.0055 * max(len(name), 2), 0.009])
        is_inside = radius >= half[0]
        if not is_inside:
            sides = centre + np.array([(0, -1), (0, 1), (1, 0), (-1, 0)]) * (radius + half + 0.003)
            clashes = _overlaps(sides, half, written)
            best = np.argmin(_overlaps(sides, half, obstacles) + 100 * clashes)
            if clashes[best]:
                continue
            centre = sides[best]
            written = np.vstack([written, [*centre, *half]])
        x, y = centre
        text = ax.text(x, y, name, ha="center", va="center", size="x-small", zorder=_NAMES)
        is_dark = is_inside and np.dot(to_rgb(colour), (0.3, 0.6, 0.1)) < 0.5
        text.set_color("white" if is_dark else style.INK)
        if not is_inside:
            text.set_bbox({"facecolor": "white", "alpha": 0.6, "linewidth": 0, "pad": 0.3})


def _overlaps(centres: Array, half: Array, boxes: Array) -> Array:
    """Return the area that a box at each of these `centres` would share with all the `boxes`."""
    depths = half + boxes[:, 2:] - np.abs(centres[:, None] - boxes[:, :2])
    return np.asarray(np.clip(depths, 0, 2 * half).prod(axis=-1).sum(axis=-1))
