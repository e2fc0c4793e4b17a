"""Places the boxes of a picture of flows, and shapes the arrows between them.

Lengths are in inches on a figure of the usual size.
"""

import math
from typing import NamedTuple

import numpy as np

from iterlearn.base.arrays import Array

WIDTH = 9.6
THINNEST = 0.008  # a thinner arrow could not be seen, so it is drawn this wide
_GAP = 0.04  # between an arrow and a box


class Box(NamedTuple):
    """The rectangle of one group. `inward` is the direction in which its arrows leave it."""

    left: float
    bottom: float
    width: float
    height: float
    inward: tuple[int, int]

    @property
    def edge_length(self) -> float:
        """The length of the side at which the arrows start and end."""
        return self.height if self.inward[0] else self.width

    def on_edge(self, offset: float) -> Array:
        """Return the point just off that side, `offset` clockwise from its middle."""
        size, inward = np.array([self.width, self.height]), np.array(self.inward)
        middle = np.array([self.left, self.bottom]) + size / 2 + inward * (size / 2 + _GAP)
        return np.asarray(middle + offset * np.array([-inward[1], inward[0]]))


class Arrow(NamedTuple):
    """An arrow from one group's box to another's.

    `path` is its middle line, shaped (points, 2), which ends at the base of its head.
    """

    teacher: int
    learner: int
    width: float
    path: Array
    tip: Array

    @property
    def pair(self) -> tuple[int, int]:
        """The arrow's index into an array that is shaped (teachers, learners)."""
        return self.teacher, self.learner

    def outline(self) -> Array:
        """Return the corners of the arrow's polygon, from one side of its tail to the other."""
        along = np.gradient(self.path, axis=0)
        along[-1] = self.tip - self.path[-1]
        across = along[:, ::-1] * [-1, 1] / np.hypot(*along.T)[:, None]
        side, barb = across * self.width / 2, across[-1] * _head_width(self.width) / 2
        head = [self.path[-1] + barb, self.tip, self.path[-1] - barb]
        return np.concatenate([self.path + side, head, (self.path - side)[::-1]])


def boxes_for(count: int) -> tuple[list[Box], float]:
    """Return the boxes of `count` groups in clockwise order, and the height of the picture.

    Two stand side by side. More stand in two rows, with the arrows between the rows.
    """
    if count == 1:
        return [Box(WIDTH / 2 - 1.8, 0, 3.6, 3.4, (1, 0))], 3.4
    if count == 2:
        return [Box(0, 0, 3.6, 3.4, (1, 0)), Box(WIDTH - 3.6, 0, 3.6, 3.4, (-1, 0))], 3.4
    upper = math.ceil(count / 2)
    width, height, between_rows = min(WIDTH / upper - 0.12, 3.4), 1.7, 1.5 if count == 3 else 2.0

    def lefts(in_row: int) -> Array:
        return (np.arange(in_row) - (in_row - 1) / 2) * WIDTH / upper + (WIDTH - width) / 2

    boxes = [Box(x, height + between_rows, width, height, (0, -1)) for x in lefts(upper)]
    boxes += [Box(x, 0, width, height, (0, 1)) for x in lefts(count - upper)[::-1]]
    return boxes, 2 * height + between_rows


def arrows_between(boxes: list[Box], items: Array, widest: float) -> list[Arrow]:
    """Return an arrow for each entry above 0 of `items`, which is shaped (teachers, learners).

    Widths are proportional to the items. The largest is `widest`, or less if the arrows would not
    fit side by side along a box.
    """
    if not items.any():
        return []
    count = len(boxes)
    widths = items / items.max() * widest
    room = (widths.sum(axis=1) + 1.7 * widths.sum(axis=0)).max()
    widths *= min(1, 0.7 * boxes[0].edge_length / room)
    widths = np.where(items > 0, np.maximum(widths, THINNEST), 0)
    ends: dict[tuple[int, int, int], Array] = {}  # keyed by the box, the teacher and the learner
    for index, box in enumerate(boxes):
        # In this order, the arrows that meet one box do not cross each other.
        others = [(index - step) % count for step in range(1, count)]
        pairs = [x for other in others for x in ((index, other), (other, index)) if items[x]]
        sizes = np.array([widths[x] if x[0] == index else _head_width(widths[x]) for x in pairs])
        if count == 2:  # with equal room at both ends, the arrows are straight
            sizes[:] = _head_width(widths.max())
        slots = sizes + min((0.94 * box.edge_length - sizes.sum()) / max(len(pairs), 1), 0.7)
        for pair, offset in zip(pairs, slots.cumsum() - slots / 2 - slots.sum() / 2, strict=True):
            ends[index, *pair] = box.on_edge(offset)
    arrows = []
    for teacher, learner in np.argwhere(items).tolist():
        start, tip = ends[teacher, teacher, learner], ends[learner, teacher, learner]
        leaving, arriving = np.array(boxes[teacher].inward), np.array(boxes[learner].inward)
        reach = 0.24 * np.abs(tip - start) @ np.abs(leaving)
        if (leaving == arriving).all():  # of a pair within one row, one arches over the other
            reach = 0.3 + 0.07 * abs(tip - start)[0] + 0.26 * (teacher < learner)
        width = float(widths[teacher, learner])
        head = 0.07 + 0.8 * width
        bends = start + reach * leaving, tip + max(reach, head + 0.15) * arriving
        path = _curve(start, *bends, tip + head * arriving)
        arrows.append(Arrow(teacher, learner, width, path, tip))
    return arrows


def clearest_place(arrow: Arrow, arrows: list[Arrow], taken: list[Array]) -> Array:
    """Return the point of an arrow at which a label best avoids other arrows and `taken` places.

    Among clear points, the one nearest the head is chosen.
    """
    places = arrow.path[8:-8]
    clearance = np.full(len(places), 0.18)
    for other in (other for other in arrows if other is not arrow):
        distances = np.linalg.norm(places[:, None] - other.path, axis=2).min(axis=1)
        clearance = np.minimum(clearance, distances - other.width / 2)
    for place in taken:
        clearance -= (np.abs(places - place) < [0.5, 0.22]).all(axis=1)
    return np.asarray(places[np.argmax(clearance + np.linspace(0, 0.04, len(places)))])


def _head_width(width: float) -> float:
    return 1.7 * width + 0.06


def _curve(start: Array, first: Array, second: Array, end: Array) -> Array:
    """Return points along the cubic Bézier curve with these control points, shaped (points, 2)."""
    t = np.linspace(0, 1, 61)[:, None]
    return (1 - t) ** 3 * start + 3 * (1 - t) * t * ((1 - t) * first + t * second) + t**3 * end
