"""Where seats are drawn. It depends on the network alone, so it stays put over time."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from iterlearn.base.arrays import Array

MOST_SEATS = 6_000
_ONE_BY_ONE = 300  # seats whose ties can still be followed by eye
_MOST_TIES = 1_500
_MOST_CLUSTERS = 60
_NO_TIES = np.zeros((0, 5))
_COMPLETE = "Every seat can teach every other."

Arcs: TypeAlias = sparse.csr_array | sparse.coo_array  # weights by learner and teacher


@dataclass
class Layout:
    """Positions lie in the unit square. `shown` is in an order that keeps neighbours together."""

    shown: Array
    xy: Array
    radius: float
    ties: Array  # rows of x, y, x, y and a strength up to 1; one-way ties run teacher to learner
    one_way: Array
    caption: str
    cluster: Array | None = None  # of each shown seat, where they are gathered
    centres: Array | None = None

    @property
    def clustered(self) -> bool:
        return self.cluster is not None

    def wired(self, arcs: Arcs | None) -> "Layout":
        """The same places with the ties of another network."""
        if arcs is None:
            return replace(self, ties=_NO_TIES, one_way=_NO_TIES[:, 0] > 0, caption=_COMPLETE)
        among = _among(arcs, self.shown)
        if self.cluster is not None and self.centres is not None:
            ties = _cluster_ties(_links(among, self.cluster), self.centres)
            return replace(self, ties=ties, one_way=np.zeros(len(ties), dtype=bool))
        ties, one_way, note = _ties(among, self.xy)
        return replace(self, ties=ties, one_way=one_way, caption=note)


def lay_out(size: int, arcs: Any) -> Layout:
    """`arcs[learner, teacher]` is a weight; None is a complete network."""
    thinned = f"{MOST_SEATS:,} of {size:,} seats are shown. " if size > MOST_SEATS else ""
    if arcs is None:
        count = min(size, MOST_SEATS)
        xy, unit = _fitted(_disc(count))
        what = _COMPLETE if size > 1 else "One seat."
        return Layout(
            np.arange(count),
            xy,
            min(0.62 * unit, 0.03),
            np.zeros((0, 5)),
            np.zeros(0, dtype=bool),
            thinned + what,
        )
    shown = csgraph.reverse_cuthill_mckee(sparse.csr_array(arcs + arcs.T), True)[::-1][:MOST_SEATS]
    shown = np.sort(shown) if size <= _ONE_BY_ONE else shown
    arcs = _among(arcs, shown)
    if size > _ONE_BY_ONE:
        layout = _clusters(shown, arcs)
        layout.caption = (
            thinned.replace("shown.", "shown, those nearest to one of them.") + layout.caption
        )
        return layout
    xy = _spread(nx.from_scipy_sparse_array(arcs), np.full(size, 0.4 * size**-0.5 / 1.6))
    return Layout(shown, xy, min(0.15 / np.sqrt(size), 0.03), *_ties(arcs, xy))


def _among(arcs: Arcs, shown: Array) -> Arcs:
    """The arrows between the seats that are shown, without a seat's own."""
    arcs = sparse.coo_array(sparse.csr_array(arcs)[shown][:, shown])
    apart = arcs.row != arcs.col
    return sparse.coo_array((arcs.data[apart], (arcs.row[apart], arcs.col[apart])), arcs.shape)


def _ties(arcs: Arcs, xy: Array) -> tuple[Array, Array, str]:
    """As a layout holds them, with which are one-way, and a caption."""
    mutual = sparse.csr_array(arcs).toarray().T[arcs.row, arcs.col] > 0
    kept = np.flatnonzero(~mutual | (arcs.row < arcs.col))
    note = "Grey ties may carry lessons; those without a head run both ways."
    if len(kept) > _MOST_TIES:
        note = f"Grey ties are the {_MOST_TIES:,} heaviest of {len(kept):,}."
        kept = np.random.default_rng(0).permutation(kept)
        kept = kept[np.argsort(-arcs.data[kept], kind="stable")[:_MOST_TIES]]
    strength = np.sqrt(arcs.data[kept] / arcs.data.max(initial=0))
    ties = np.column_stack([xy[arcs.col[kept]], xy[arcs.row[kept]], strength])
    return ties, ~mutual[kept], note


def _disc(count: int) -> Array:
    """Points packed as in a sunflower, about 1.7 apart."""
    turn = np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.asarray(
        np.sqrt(np.arange(count) + 0.5)[:, None] * np.column_stack([np.cos(turn), np.sin(turn)])
    )


def _fitted(xy: Array) -> tuple[Array, float]:
    """Centred in the unit square, with the factor by which lengths shrank."""
    unit = 1 / max(np.ptp(xy, axis=0).max(), 1e-9)
    return (xy - (xy.max(axis=0) + xy.min(axis=0)) / 2) * unit + 0.5, float(unit)


def _spread(graph: Any, radii: Array, fit: bool = True) -> Array:
    """Positions that follow path lengths, after which overlapping discs push each other apart."""
    if len(graph) == 1:
        return np.full((1, 2), 0.5)
    steps = csgraph.shortest_path(nx.to_scipy_sparse_array(graph), unweighted=True)
    steps[np.isinf(steps)] = (
        steps[np.isfinite(steps)].max() * 0.7 + 1
    )  # separate parts stay in view
    start = nx.spring_layout(graph, weight=None, seed=0)
    ends = (
        nx.kamada_kawai_layout(graph, dict(enumerate(dict(enumerate(row)) for row in steps)), pos)
        for pos in (start, nx.circular_layout(graph))
    )

    def gaps(points: Array) -> Array:
        return np.asarray(np.linalg.norm(points[:, None] - points, axis=-1))

    def stress(points: Array) -> float:
        ratios = (gaps(points) / np.maximum(steps, 1))[steps > 0]
        return float(ratios.std() / ratios.mean())

    xy = _fitted(min((np.array([end[node] for node in graph]) for end in ends), key=stress))[0]
    xy += np.random.default_rng(0).normal(0, 1e-4, xy.shape)
    for _ in range(150):
        distance = gaps(xy) + np.eye(len(xy))
        overlap = np.maximum(radii[:, None] + radii - distance, 0)
        xy += 0.3 * ((xy[:, None] - xy) * (overlap / distance)[..., None]).sum(axis=1)
    return _fitted(xy)[0] if fit else xy


def _clusters(shown: Array, arcs: Any) -> Layout:
    count = len(shown)
    sample = np.random.default_rng(0).permutation(arcs.nnz)[:60_000]
    graph = nx.empty_graph(count)
    graph.add_edges_from(zip(arcs.row[sample].tolist(), arcs.col[sample].tolist(), strict=True))
    found = (
        [set(graph)]
        if not arcs.nnz
        else nx.community.louvain_communities(graph, threshold=1e-3, seed=0)
    )
    found.sort(key=len, reverse=True)
    cluster = np.full(count, _MOST_CLUSTERS - 1)  # the smallest share one disc
    for index, members in enumerate(found[: _MOST_CLUSTERS - 1]):
        cluster[list(members)] = index
    sizes = np.bincount(cluster)
    links = _links(arcs, cluster)
    backbone = nx.empty_graph(len(sizes))
    backbone.add_edges_from(links)
    step = 0.36 / np.sqrt(count)
    centres = _spread(backbone, step * (1.12 * np.sqrt(sizes) + 1.5), fit=False)
    order = np.lexsort((shown, cluster))
    seats = np.vstack(
        [centre + step * _disc(int(size)) for centre, size in zip(centres, sizes, strict=True)]
    )
    both, unit = _fitted(np.vstack([seats, centres]))
    centres = both[count:]
    ties = _cluster_ties(links, centres)
    note = (
        f"Each dot is a seat. They are gathered into {len(sizes)} closely tied clusters (Louvain), "
        "and lines join each cluster to the two that it has most ties with."
    )
    return Layout(
        shown[order],
        both[:count],
        0.8 * step * unit,
        ties,
        np.zeros(len(ties), dtype=bool),
        note,
        cluster[order],
        centres,
    )


def _links(arcs: Arcs, cluster: Array) -> dict[tuple[int, int], float]:
    """Each cluster's two strongest links, as parts of the strongest of all."""
    shape = (cluster.max() + 1,) * 2
    links = sparse.coo_array((arcs.data, (cluster[arcs.row], cluster[arcs.col])), shape).toarray()
    links = np.triu(links + links.T, 1)
    ranked = np.argsort(-(links + links.T), axis=1, kind="stable")[:, :2]
    pairs = {(min(a, b), max(a, b)) for a, row in enumerate(ranked.tolist()) for b in row}
    return {pair: links[pair] / links.max() for pair in sorted(pairs) if links[pair]}


def _cluster_ties(links: dict[tuple[int, int], float], centres: Array) -> Array:
    rows = [[*centres[a], *centres[b], strength] for (a, b), strength in links.items()]
    return np.array(rows).reshape(-1, 5)
