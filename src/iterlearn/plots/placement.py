"""The geometry that layouts are made of: discs of seats, springs, grids and maps."""

from typing import TypeAlias

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from iterlearn.base.arrays import Array
from iterlearn.networks.generators import grid_ties

Arcs: TypeAlias = sparse.csr_array | sparse.coo_array  # weights, indexed [learner, teacher]


def pack_in_disc(count: int) -> Array:
    """Return points about 1.7 apart on a sunflower spiral around 0, shaped (count, 2)."""
    angle = np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.asarray(
        np.sqrt(np.arange(count) + 0.5)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    )


def fit_to_unit_square(xy: Array) -> tuple[Array, float]:
    """Scale and centre points, shaped (points, 2). Return them and the factor that scaled them."""
    scale = 1 / max(np.ptp(xy, axis=0).max(), 1e-9)
    return (xy - (xy.max(axis=0) + xy.min(axis=0)) / 2) * scale + 0.5, float(scale)


def place_nodes(graph: nx.Graph, radii: Array, fit: bool = True) -> Array:
    """Return a position for each node of `graph`, shaped (nodes, 2).

    Distances follow the lengths of shortest paths (Kamada and Kawai), from the better of two
    starting layouts. Nodes are then pushed apart where discs of these `radii` would overlap. With
    `fit`, the positions are scaled back into the unit square.
    """
    if len(graph) == 1:
        return np.full((1, 2), 0.5)
    path_lengths = csgraph.shortest_path(_tie_lengths(graph))
    # Unconnected parts are given a moderate distance, so that they all stay in view.
    longest_path = path_lengths[np.isfinite(path_lengths)].max()
    path_lengths[np.isinf(path_lengths)] = longest_path * 0.7 + 1
    target_distances = {node: dict(enumerate(row)) for node, row in enumerate(path_lengths)}
    start = nx.spring_layout(graph, weight=None, seed=0)
    candidates = (
        nx.kamada_kawai_layout(graph, target_distances, pos)
        for pos in (start, nx.circular_layout(graph))
    )

    def distances(points: Array) -> Array:
        """Return the distance between every two points, shaped (points, points)."""
        return np.asarray(np.linalg.norm(points[:, None] - points, axis=-1))

    def stress(points: Array) -> float:
        """Measure how far the distances are from being proportional to the path lengths."""
        ratios = (distances(points) / np.maximum(path_lengths, 1))[path_lengths > 0]
        return float(ratios.std() / ratios.mean())

    positions = (np.array([candidate[node] for node in graph]) for candidate in candidates)
    xy, _ = fit_to_unit_square(min(positions, key=stress))
    xy += np.random.default_rng(0).normal(0, 1e-4, xy.shape)  # separates nodes that coincide
    for _ in range(150):
        distance = distances(xy) + np.eye(len(xy))
        overlap = np.maximum(radii[:, None] + radii - distance, 0)
        xy += 0.3 * ((xy[:, None] - xy) * (overlap / distance)[..., None]).sum(axis=1)
    return fit_to_unit_square(xy)[0] if fit else xy


def _tie_lengths(graph: nx.Graph) -> Array:
    """Return the length of each tie, from 1 up, or 0 where there is none, shaped (nodes, nodes).

    A tie is short if its ends share many of their neighbours, which draws close-knit groups apart.
    """
    tied = nx.to_numpy_array(graph, weight=None)
    circles = np.maximum(tied, np.eye(len(tied)))  # each node with its neighbours
    shared, sizes = circles @ circles, circles.sum(axis=1)
    lengths = tied / (0.15 + shared / np.sqrt(np.outer(sizes, sizes))) ** 1.5
    return np.asarray(lengths / lengths[tied > 0].min(initial=np.inf))


def discs_in_ring(radii: Array) -> Array:
    """Return centres, shaped (discs, 2), that set discs of these `radii` in a ring, not touching.

    The ring runs clockwise. Two discs stand side by side, with the first on the left.
    """
    count = len(radii)
    angle = np.pi / 2 + np.pi / count - 2 * np.pi * np.arange(count) / count
    directions = np.column_stack([np.cos(angle), np.sin(angle)])
    first, second = np.triu_indices(count, 1)
    distances = np.linalg.norm(directions[first] - directions[second], axis=1)
    return np.asarray(directions * ((radii[first] + radii[second]) / distances).max())


def shorten_ties(xy: Array, group: Array, arcs: Arcs) -> Array:
    """Swap seats within their groups so that ties become short, and return the new positions.

    `xy` is shaped (seats, 2), and `group` numbers each seat's group. A seat that is tied to another
    group ends on the side that faces it.
    """
    from scipy.optimize import linear_sum_assignment  # it is slow to import, and seldom needed

    tied = sparse.csr_array((arcs + arcs.T) > 0).astype(float)
    degrees = tied.sum(axis=1)[:, None]
    members = [np.flatnonzero(group == index) for index in np.unique(group)]
    xy = xy.copy()
    for _ in range(12):
        for seats in members:
            centre = xy[seats].mean(axis=0)
            # A seat is also drawn to where it is, or neighbours would trade places for ever.
            pull = (tied @ (xy - centre) + 0.5 * degrees * (xy - centre))[seats]
            _, places = linear_sum_assignment(pull @ (xy[seats] - centre).T, maximize=True)
            xy[seats] = xy[seats[places]]
    return xy


def grid_shape(arcs: Arcs) -> tuple[int, bool] | None:
    """Return the width of the grid that `arcs` form and whether it wraps round, or else None.

    The seats must be numbered row by row, as those of `grid` and of NetworkX's grids are.
    """
    size, tied = arcs.shape[0], sparse.csr_array((arcs + arcs.T) > 0)
    if tied.nnz > 4 * size:
        return None
    for width in tied.indices[: tied.indptr[1]].tolist():  # seat 0 is tied to the one below it
        if width < 2 or size % width:
            continue
        for periodic in (False, True):
            ends = grid_ties(size // width, width, periodic)
            grid = sparse.csr_array((np.ones(len(ends[0]), dtype=bool), ends), tied.shape)
            if not (tied != grid + grid.T).nnz:
                return width, periodic
    return None


def spread_on_map(points: Array, largest_radius: float) -> tuple[Array, float]:
    """Fit seats with these coordinates into the unit square. Return positions and a dot's radius.

    `points` and the positions are shaped (seats, 2). Seats that share a place are packed into a
    disc around it, and those whose coordinates are NaN stand in rows below the others.
    """
    from scipy.spatial import KDTree  # it is slow to import, and seldom needed

    known = np.flatnonzero(~np.isnan(points[:, 0]))
    places, place_of, counts = np.unique(
        fit_to_unit_square(points[known])[0], axis=0, return_inverse=True, return_counts=True
    )
    # Most dots should keep clear of the nearest place, but not by becoming too small to see.
    room = KDTree(places).query(places, 2)[0][:, 1] / np.sqrt(counts)
    radius = float(np.clip(0.4 * np.median(room), 0.5 * largest_radius, largest_radius))
    place_of = place_of.ravel()
    rank = np.empty(len(known), dtype=int)  # among the seats of the same place
    rank[np.argsort(place_of, kind="stable")] = np.arange(len(known)) - np.repeat(
        counts.cumsum() - counts, counts
    )
    offsets = 1.6 * radius * pack_in_disc(int(counts.max()))[rank] * (counts[place_of, None] > 1)
    xy = np.full(points.shape, np.nan)
    xy[known] = places[place_of] + offsets
    unknown = np.flatnonzero(np.isnan(xy[:, 0]))
    step = 4 * radius
    row, column = np.divmod(np.arange(len(unknown)), int(1 / step) + 1)
    left, bottom = xy[known].min(axis=0)
    xy[unknown] = np.column_stack([left + column * step, bottom - 0.1 - (row + 0.5) * step])
    xy, scale = fit_to_unit_square(xy)
    return xy, min(radius * scale, 0.03)
