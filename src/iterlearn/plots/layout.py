"""Works out where to draw each seat. That depends on the network alone, so seats stay put."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from iterlearn.base.arrays import Array

MOST_SEATS = 6_000
_MOST_UNCLUSTERED_SEATS = 300  # with more seats, single ties cannot be followed by eye
_MOST_TIES = 1_500
_MOST_CLUSTERS = 60
_NO_TIES = np.zeros((0, 5))
_COMPLETE_CAPTION = "Every seat can teach every other."

Arcs: TypeAlias = sparse.csr_array | sparse.coo_array  # weights, indexed [learner, teacher]


@dataclass
class Layout:
    """The positions of the seats and ties in a picture of a network, within the unit square.

    Attributes:
        shown: The indices of the seats that are drawn, shaped (shown seats,).
        xy: Their positions, shaped (shown seats, 2).
        radius: The radius of a seat's dot.
        ties: The lines, shaped (ties, 5). A row holds the x and y of the teacher's end, the x and
            y of the learner's end, and a strength from 0 to 1.
        one_way: Whether each tie runs only from teacher to learner, shaped (ties,).
        caption: Text that tells the reader what the lines mean.
        cluster: The cluster of each shown seat, or None if seats are not grouped into clusters.
        centres: The position of each cluster, shaped (clusters, 2), or None.
    """

    shown: Array
    xy: Array
    radius: float
    ties: Array
    one_way: Array
    caption: str
    cluster: Array | None = None
    centres: Array | None = None

    @property
    def clustered(self) -> bool:
        """Whether seats are grouped into clusters, so that lines join clusters and not seats."""
        return self.cluster is not None

    def with_network(self, arcs: Arcs | None) -> "Layout":
        """Return a copy with the same positions and the ties of `arcs`.

        None stands for a complete network, whose ties are not drawn.
        """
        if arcs is None:
            return replace(
                self, ties=_NO_TIES, one_way=np.zeros(0, dtype=bool), caption=_COMPLETE_CAPTION
            )
        shown_arcs = _arcs_among(arcs, self.shown)
        if self.cluster is not None and self.centres is not None:
            ties = _cluster_ties(_strongest_links(shown_arcs, self.cluster), self.centres)
            return replace(self, ties=ties, one_way=np.zeros(len(ties), dtype=bool))
        ties, one_way, caption = _tie_segments(shown_arcs, self.xy)
        return replace(self, ties=ties, one_way=one_way, caption=caption)


def lay_out(size: int, arcs: Arcs | None) -> Layout:
    """Choose positions for a network of `size` seats.

    `arcs[learner, teacher]` is a weight, and None stands for a complete network, whose seats are
    packed into a disc. A small network is drawn tie by tie, and a large one as clusters.
    """
    omission_note = f"{MOST_SEATS:,} of {size:,} seats are shown. " if size > MOST_SEATS else ""
    if arcs is None:
        count = min(size, MOST_SEATS)
        xy, scale = _fit_to_unit_square(_pack_in_disc(count))
        caption = _COMPLETE_CAPTION if size > 1 else "One seat."
        return Layout(
            np.arange(count),
            xy,
            min(0.62 * scale, 0.03),
            np.zeros((0, 5)),
            np.zeros(0, dtype=bool),
            omission_note + caption,
        )
    # This order keeps neighbours together, so that cutting it short leaves a connected part.
    shown = csgraph.reverse_cuthill_mckee(sparse.csr_array(arcs + arcs.T), True)[::-1][:MOST_SEATS]
    shown = np.sort(shown) if size <= _MOST_UNCLUSTERED_SEATS else shown
    arcs = _arcs_among(arcs, shown)
    if size > _MOST_UNCLUSTERED_SEATS:
        layout = _clustered_layout(shown, arcs)
        layout.caption = (
            omission_note.replace("shown.", "shown, those nearest to one of them.") + layout.caption
        )
        return layout
    xy = _place_nodes(nx.from_scipy_sparse_array(arcs), np.full(size, 0.4 * size**-0.5 / 1.6))
    return Layout(shown, xy, min(0.15 / np.sqrt(size), 0.03), *_tie_segments(arcs, xy))


def _arcs_among(arcs: Arcs, shown: Array) -> Arcs:
    """Return the weights among the `shown` seats, renumbered in that order, without loops."""
    if not np.array_equal(shown, np.arange(arcs.shape[0])):
        arcs = sparse.csr_array(arcs)[shown][:, shown]
    arcs = arcs.tocoo()
    not_loop = arcs.row != arcs.col
    return sparse.coo_array(
        (arcs.data[not_loop], (arcs.row[not_loop], arcs.col[not_loop])), arcs.shape
    )


def _tie_segments(arcs: Arcs, xy: Array) -> tuple[Array, Array, str]:
    """Return a `Layout`'s `ties`, `one_way` and `caption` for seats at the positions `xy`.

    Two opposite arcs become one line. If there are too many lines, only the heaviest are kept.
    """
    mutual = arcs.toarray().T[arcs.row, arcs.col] > 0
    kept = np.flatnonzero(~mutual | (arcs.row < arcs.col))
    caption = "Grey ties may carry lessons; those without a head run both ways."
    if len(kept) > _MOST_TIES:
        caption = f"Grey ties are the {_MOST_TIES:,} heaviest of {len(kept):,}."
        # Shuffle first, so that equal weights do not favour the first seats.
        kept = np.random.default_rng(0).permutation(kept)
        kept = kept[np.argsort(-arcs.data[kept], kind="stable")[:_MOST_TIES]]
    strength = np.sqrt(arcs.data[kept] / arcs.data.max(initial=0))
    ties = np.column_stack([xy[arcs.col[kept]], xy[arcs.row[kept]], strength])
    return ties, ~mutual[kept], caption


def _pack_in_disc(count: int) -> Array:
    """Return points about 1.7 apart on a sunflower spiral around 0, shaped (count, 2)."""
    angle = np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.asarray(
        np.sqrt(np.arange(count) + 0.5)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    )


def _fit_to_unit_square(xy: Array) -> tuple[Array, float]:
    """Scale and centre points, shaped (points, 2). Return them and the factor that scaled them."""
    scale = 1 / max(np.ptp(xy, axis=0).max(), 1e-9)
    return (xy - (xy.max(axis=0) + xy.min(axis=0)) / 2) * scale + 0.5, float(scale)


def _place_nodes(graph: nx.Graph, radii: Array, fit: bool = True) -> Array:
    """Return a position for each node of `graph`, shaped (nodes, 2).

    Distances follow the lengths of shortest paths (Kamada and Kawai), from the better of two
    starting layouts. Nodes are then pushed apart where discs of these `radii` would overlap. With
    `fit`, the positions are scaled back into the unit square.
    """
    if len(graph) == 1:
        return np.full((1, 2), 0.5)
    path_lengths = csgraph.shortest_path(nx.to_scipy_sparse_array(graph), unweighted=True)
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
    xy, _ = _fit_to_unit_square(min(positions, key=stress))
    xy += np.random.default_rng(0).normal(0, 1e-4, xy.shape)  # separates nodes that coincide
    for _ in range(150):
        distance = distances(xy) + np.eye(len(xy))
        overlap = np.maximum(radii[:, None] + radii - distance, 0)
        xy += 0.3 * ((xy[:, None] - xy) * (overlap / distance)[..., None]).sum(axis=1)
    return _fit_to_unit_square(xy)[0] if fit else xy


def _clustered_layout(shown: Array, arcs: Arcs) -> Layout:
    """Lay out a large network as one disc of seats for each Louvain community.

    `arcs` holds the weights among the `shown` seats, numbered in that order.
    """
    count = len(shown)
    sampled_arcs = np.random.default_rng(0).permutation(arcs.nnz)[:60_000]
    graph = nx.empty_graph(count)
    graph.add_edges_from(
        zip(arcs.row[sampled_arcs].tolist(), arcs.col[sampled_arcs].tolist(), strict=True)
    )
    communities = (
        [set(graph)]
        if not arcs.nnz
        else nx.community.louvain_communities(graph, threshold=1e-3, seed=0)
    )
    communities.sort(key=len, reverse=True)
    cluster = np.full(count, _MOST_CLUSTERS - 1)  # the smallest communities share the last disc
    for index, members in enumerate(communities[: _MOST_CLUSTERS - 1]):
        cluster[list(members)] = index
    sizes = np.bincount(cluster)
    links = _strongest_links(arcs, cluster)
    cluster_graph = nx.empty_graph(len(sizes))
    cluster_graph.add_edges_from(links)
    spacing = 0.36 / np.sqrt(count)
    centres = _place_nodes(cluster_graph, spacing * (1.12 * np.sqrt(sizes) + 1.5), fit=False)
    order = np.lexsort((shown, cluster))
    seats = np.vstack(
        [
            centre + spacing * _pack_in_disc(int(size))
            for centre, size in zip(centres, sizes, strict=True)
        ]
    )
    seats_and_centres, scale = _fit_to_unit_square(np.vstack([seats, centres]))
    centres = seats_and_centres[count:]
    ties = _cluster_ties(links, centres)
    caption = (
        f"Each dot is a seat. They are gathered into {len(sizes)} closely tied clusters (Louvain), "
        "and lines join each cluster to the two that it has most ties with."
    )
    return Layout(
        shown[order],
        seats_and_centres[:count],
        0.8 * spacing * scale,
        ties,
        np.zeros(len(ties), dtype=bool),
        caption,
        cluster[order],
        centres,
    )


def _strongest_links(arcs: Arcs, cluster: Array) -> dict[tuple[int, int], float]:
    """Find the two clusters that each cluster is most strongly tied to.

    `cluster` gives each seat's cluster. The result maps a pair of clusters to the total weight
    between them, as a fraction of the largest such total.
    """
    shape = (cluster.max() + 1,) * 2
    links = sparse.coo_array((arcs.data, (cluster[arcs.row], cluster[arcs.col])), shape).toarray()
    links = np.triu(links + links.T, 1)
    ranked = np.argsort(-(links + links.T), axis=1, kind="stable")[:, :2]
    pairs = {(min(a, b), max(a, b)) for a, row in enumerate(ranked.tolist()) for b in row}
    return {pair: links[pair] / links.max() for pair in sorted(pairs) if links[pair]}


def _cluster_ties(links: dict[tuple[int, int], float], centres: Array) -> Array:
    """Return a `Layout`'s `ties`, shaped (links, 5), as lines between the clusters' centres."""
    rows = [[*centres[a], *centres[b], strength] for (a, b), strength in links.items()]
    return np.array(rows).reshape(-1, 5)
