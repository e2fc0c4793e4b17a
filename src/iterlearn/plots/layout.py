"""Works out where to draw each seat. That depends on the network alone, so seats stay put."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from iterlearn.base.arrays import Array
from iterlearn.networks.coordinates import Coordinates, coordinates_in
from iterlearn.plots import placement
from iterlearn.plots.placement import Arcs, fit_to_unit_square, pack_in_disc, place_nodes

MOST_SEATS = 6_000
_MOST_PLACED_SEATS = 40_000  # on a map or a grid, where positions cost nothing to find
_MOST_UNCLUSTERED_SEATS = 300  # with more seats, single ties cannot be followed by eye
_MOST_SEATS_WITH_TIES = 600  # on a map or a grid or in communities, where ties cross less
_MOST_TIES = 1_500
_MOST_TIES_WITHIN_COMMUNITIES = 300
_MOST_ARCS_BETWEEN_COMMUNITIES = 1_200
_MOST_CLUSTERS = 60
_COMPLETE_CAPTION = "Every seat can teach every other."


class Community(NamedTuple):
    """The name of a community, and the centre and radius of the disc that its seats fill."""

    name: str
    x: float
    y: float
    radius: float


@dataclass
class Layout:
    """The positions of the seats and ties in a picture of a network, within the unit square.

    Attributes:
        shown: The indices of the seats that are drawn, shaped (shown seats,).
        xy: Their positions, shaped (shown seats, 2).
        radius: The radius of a seat's dot.
        seats_caption: Text that tells the reader what the positions mean.
        cluster: The cluster of each shown seat if lines join clusters, and otherwise None.
        centres: The position of each cluster, shaped (clusters, 2), or None.
        communities: The discs, if seats are grouped by their attribute `community`.
        community: The index of each shown seat's disc among those, or None.
        longest_tie: Longer ties and lessons are left out, since they wrap round a grid.
        foot_of_map: If some seats of a map have no coordinates, the height that they stand below.
        ties: The lines, shaped (ties, 5). A row holds the x and y of the teacher's end, the x and
            y of the learner's end, and a strength from 0 to 1.
        one_way: Whether each tie runs only from teacher to learner, shaped (ties,).
        tied_seats: The teacher and the learner of each tie as indices into `shown`, shaped
            (ties, 2). It is empty if lines join clusters.
        ties_caption: Text that tells the reader what the lines mean.
        hides_inner_ties: Whether the ties within communities are left out.
    """

    shown: Array
    xy: Array
    radius: float
    seats_caption: str = ""
    cluster: Array | None = None
    centres: Array | None = None
    communities: list[Community] = field(default_factory=list)
    community: Array | None = None
    longest_tie: float = math.inf
    foot_of_map: float | None = None
    ties: Array = field(default_factory=lambda: np.zeros((0, 5)))
    one_way: Array = field(default_factory=lambda: np.zeros(0, dtype=bool))
    tied_seats: Array = field(default_factory=lambda: np.zeros((0, 2), dtype=int))
    ties_caption: str = ""
    hides_inner_ties: bool = False

    @property
    def caption(self) -> str:
        """Text that tells the reader what the positions and the lines mean."""
        return f"{self.seats_caption} {self.ties_caption}".strip()

    @property
    def clustered(self) -> bool:
        """Whether seats are grouped into clusters, so that lines join clusters and not seats."""
        return self.cluster is not None

    @property
    def has_room_for_lines(self) -> bool:
        """Whether lines between single seats could be followed by eye."""
        return not self.clustered and len(self.shown) <= _MOST_SEATS_WITH_TIES

    def with_network(self, arcs: Arcs | None) -> "Layout":
        """Return a copy with the same positions and the ties of `arcs`.

        None stands for a complete network, whose ties are not drawn.
        """
        layout = replace(
            self, ties=self.ties[:0], one_way=self.one_way[:0], tied_seats=self.tied_seats[:0]
        )
        layout.hides_inner_ties = False
        if arcs is None:
            layout.ties_caption = _COMPLETE_CAPTION if len(self.shown) > 1 else "One seat."
        elif self.cluster is not None and self.centres is not None:
            links = _strongest_links(_arcs_among(arcs, self.shown), self.cluster)
            layout.ties = _cluster_ties(links, self.centres)
            layout.one_way = np.zeros(len(links), dtype=bool)
            layout.ties_caption = (
                "Lines join each disc to those that it has most ties with." if links else ""
            )
        elif self.has_room_for_lines:
            layout._tie_seats(_arcs_among(arcs, self.shown))
        else:
            layout.ties_caption = "There are too many ties to draw."
        return layout

    def _tie_seats(self, arcs: Arcs) -> None:
        """Set the lines between single seats, from the weights among the shown ones.

        Two opposite arcs become one line. If there are too many lines, those within communities go
        first, and then the lightest.
        """
        learner, teacher = arcs.row, arcs.col
        mutual = arcs.toarray().T[learner, teacher] > 0
        is_short = np.linalg.norm(self.xy[learner] - self.xy[teacher], axis=1) <= self.longest_tie
        kept = np.flatnonzero((~mutual | (learner < teacher)) & is_short)
        heads = "; those without a head run both ways" if not mutual[kept].all() else ""
        self.ties_caption = f"Grey ties may carry lessons{heads}." if len(kept) else ""
        if self.community is not None:
            within = self.community[learner[kept]] == self.community[teacher[kept]]
            if within.sum() > _MOST_TIES_WITHIN_COMMUNITIES:
                kept, self.hides_inner_ties = kept[~within], True
                self.ties_caption = (
                    f"Grey lines are the ties between communities ({len(kept):,}). "
                    f"The {within.sum():,} ties within them are left out."
                )
        if len(kept) > _MOST_TIES:
            self.ties_caption = f"Grey ties are the {_MOST_TIES:,} heaviest of {len(kept):,}."
            # Shuffle first, so that equal weights do not favour the first seats.
            kept = np.random.default_rng(0).permutation(kept)
            kept = kept[np.argsort(-arcs.data[kept], kind="stable")[:_MOST_TIES]]
        strength = np.sqrt(arcs.data[kept] / arcs.data.max(initial=0))
        self.tied_seats = np.column_stack([teacher[kept], learner[kept]])
        self.ties = np.column_stack([self.xy[self.tied_seats].reshape(-1, 4), strength])
        self.one_way = ~mutual[kept]


def lay_out(
    size: int, arcs: Arcs | None, attributes: Mapping[str, Sequence[str]] | None = None
) -> Layout:
    """Choose positions for a network of `size` seats, and return them with its ties.

    `arcs[learner, teacher]` is a weight, and None stands for a complete network. `attributes` has
    each seat's values as text. Seats with coordinates are drawn there, a grid as a grid, and
    communities apart. Any other network is drawn tie by tie if it is small, and else as clusters.
    """
    places = coordinates_in(attributes or {})
    if places and places.known.mean() >= 0.5:
        layout = _map_layout(places)
    elif arcs is not None and (shape := placement.grid_shape(arcs)):
        layout = _grid_layout(size, *shape)
    elif communities := _communities_in(attributes or {}):
        layout = _community_layout(*communities, arcs)
    elif arcs is None:
        xy, scale = fit_to_unit_square(pack_in_disc(min(size, MOST_SEATS)))
        layout = Layout(np.arange(len(xy)), xy, min(0.62 * scale, 0.03))
    elif size <= _MOST_UNCLUSTERED_SEATS:
        graph = nx.from_scipy_sparse_array(_arcs_among(arcs, np.arange(size)))
        xy = place_nodes(graph, np.full(size, 0.33 / np.sqrt(size)))
        layout = Layout(np.arange(size), xy, min(0.15 / np.sqrt(size), 0.03))
    else:
        layout = _louvain_layout(arcs)
    notes = [layout.seats_caption]
    if len(layout.shown) < size:
        notes.insert(0, f"{len(layout.shown):,} of {size:,} seats are shown.")
    if places and places.known.mean() < 0.5:
        notes.append(f"This is no map, since most seats have no valid {places.names}.")
    layout.seats_caption = " ".join(notes).strip()
    return layout.with_network(arcs)


def _sample(size: int, most: int) -> Array:
    """Return the ascending indices of at most `most` of `size` seats, the same ones every time."""
    return np.sort(np.random.default_rng(0).permutation(size)[:most])


def _map_layout(places: Coordinates) -> Layout:
    """Put each seat at its coordinates."""
    shown = _sample(len(places.points), _MOST_PLACED_SEATS)
    points, known = places.on_plane()[shown], places.known[shown]
    largest_radius = min((0.15 if len(shown) <= 150 else 0.45) / np.sqrt(len(shown)), 0.018)
    xy, radius = placement.spread_on_map(points, largest_radius)
    caption = f"Seats are drawn at their {places.names}."
    if len(np.unique(points[known], axis=0)) < known.sum():
        caption += " Those that share a place are gathered round it."
    if known.all():
        return Layout(shown, xy, radius, caption)
    caption += f" Below the map stand the seats that have none ({(~known).sum():,})."
    foot = (xy[known, 1].min() + xy[~known, 1].max()) / 2
    return Layout(shown, xy, radius, caption, foot_of_map=foot)


def _grid_layout(size: int, width: int, periodic: bool) -> Layout:
    """Put the seats in rows of `width`, with the first at the top left."""
    step = math.ceil(math.sqrt(size / _MOST_PLACED_SEATS))
    shown = np.arange(size).reshape(-1, width)[::step, ::step].ravel()
    row, column = np.divmod(shown, width)
    xy, scale = fit_to_unit_square(np.column_stack([column, -row]) / step)
    caption = f"The seats form a grid of {size // width:,} rows and {width:,} columns"
    caption += ", which wraps round at its edges." if periodic else "."
    radius = min(0.25 * scale, 0.03) if size <= _MOST_SEATS_WITH_TIES else 0.5 * scale
    return Layout(shown, xy, radius, caption, longest_tie=1.5 * scale)


def _communities_in(attributes: Mapping[str, Sequence[str]]) -> tuple[Array, list[str]] | None:
    """Return each seat's community as an index, shaped (seats,), and the communities' names.

    Return None if there is no attribute `community`, or if it has one value or too many to draw.
    """
    values = next((attributes[name] for name in attributes if name.casefold() == "community"), ())
    community, names = pd.factorize(np.array(values, dtype=object))
    if not 2 <= len(names) <= _MOST_CLUSTERS:
        return None
    return community, [
        f"community {name}" if name.isdecimal() else name or "no community" for name in names
    ]


def _community_layout(community: Array, names: list[str], arcs: Arcs | None) -> Layout:
    """Give each community a disc of its own. `community` is each seat's index into `names`."""
    size = len(community)
    firsts = np.unique(community, return_index=True)[1]  # so that no community goes missing
    shown = np.union1d(_sample(size, MOST_SEATS), firsts)
    community = community[shown]
    arcs = _arcs_among(sparse.coo_array((size, size)) if arcs is None else arcs, shown)
    radii = np.sqrt(np.bincount(community)) + 0.8
    if len(names) <= 6:
        centres = placement.discs_in_ring(radii + 0.22 * radii.max())
    else:
        centres = _cluster_centres(arcs, community, radii + 0.3 * radii.max())
    xy, centres, scale = _fill_discs(community, centres, radii)
    discs = [
        Community(name, x, y, radius)
        for name, (x, y), radius in zip(names, centres, radii * scale, strict=True)
    ]
    layout = Layout(shown, xy, min(0.48 * scale, 0.03), communities=discs, community=community)
    crossing_arcs = (community[arcs.row] != community[arcs.col]).sum()
    if layout.has_room_for_lines and crossing_arcs <= _MOST_ARCS_BETWEEN_COMMUNITIES:
        return replace(layout, xy=placement.shorten_ties(xy, community, arcs))
    return replace(layout, radius=min(0.75 * scale, 0.03), cluster=community, centres=centres)


def _louvain_layout(arcs: Arcs) -> Layout:
    """Lay out a large network as one disc of seats for each cluster that Louvain's method finds."""
    # This order keeps neighbours together, so that cutting it short leaves a connected part.
    shown = csgraph.reverse_cuthill_mckee(sparse.csr_array(arcs + arcs.T), True)[::-1][:MOST_SEATS]
    caption = "They are those nearest to one of them. " if len(shown) < arcs.shape[0] else ""
    arcs = _arcs_among(arcs, shown)
    sampled_arcs = np.random.default_rng(0).permutation(arcs.nnz)[:60_000]
    graph = nx.empty_graph(len(shown))
    graph.add_edges_from(
        zip(arcs.row[sampled_arcs].tolist(), arcs.col[sampled_arcs].tolist(), strict=True)
    )
    clusters = (
        [set(graph)]
        if not arcs.nnz
        else nx.community.louvain_communities(graph, threshold=1e-3, seed=0)
    )
    clusters.sort(key=len, reverse=True)
    cluster = np.full(len(shown), _MOST_CLUSTERS - 1)  # the smallest clusters share the last disc
    for index, members in enumerate(clusters[: _MOST_CLUSTERS - 1]):
        cluster[list(members)] = index
    radii = np.sqrt(np.bincount(cluster))
    centres = _cluster_centres(arcs, cluster, 1.12 * radii + 1.5)
    order = np.lexsort((shown, cluster))
    xy, centres, scale = _fill_discs(cluster[order], centres, radii)
    caption += (
        f"Each dot is a seat. They are gathered into {len(radii)} closely tied clusters (Louvain)."
    )
    return Layout(shown[order], xy, 0.8 * scale, caption, cluster[order], centres)


def _cluster_centres(arcs: Arcs, cluster: Array, radii: Array) -> Array:
    """Place discs of these `radii` near those that they are tied to, and return their centres."""
    graph = nx.empty_graph(len(radii))
    graph.add_edges_from(_strongest_links(arcs, cluster))
    scale = 0.42 / np.linalg.norm(radii)  # the discs then cover about half of the unit square
    return np.asarray(place_nodes(graph, scale * radii, fit=False) / scale)


def _fill_discs(disc: Array, centres: Array, radii: Array) -> tuple[Array, Array, float]:
    """Pack each seat into its `disc`, and scale the discs to fit the unit square.

    Return the seats' positions, the discs' centres, and the factor that scaled them.
    """
    xy = np.zeros((len(disc), 2))
    for index, centre in enumerate(centres):
        xy[disc == index] = centre + pack_in_disc(int((disc == index).sum()))
    corners = [centres - radii[:, None], centres + radii[:, None]]
    points, scale = fit_to_unit_square(np.vstack([xy, centres, *corners]))
    return points[: len(xy)], points[len(xy) : len(xy) + len(centres)], scale


def _arcs_among(arcs: Arcs, shown: Array) -> Arcs:
    """Return the weights among the `shown` seats, renumbered in that order, without loops."""
    if not np.array_equal(shown, np.arange(arcs.shape[0])):
        arcs = sparse.csr_array(arcs)[shown][:, shown]
    arcs = arcs.tocoo()
    not_loop = arcs.row != arcs.col
    return sparse.coo_array(
        (arcs.data[not_loop], (arcs.row[not_loop], arcs.col[not_loop])), arcs.shape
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
