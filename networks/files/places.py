"""The `places` topology, which makes a network from nothing but a table of places."""

import numpy as np

from iterlearn.base import limits
from iterlearn.base.errors import InputError, at
from iterlearn.base.fields import Count
from iterlearn.base.frames import TableSource, read_source
from iterlearn.networks.coordinates import coordinates_in
from iterlearn.networks.files.edges import Edges
from iterlearn.networks.files.read import add_node_table, to_network
from iterlearn.networks.network import Network
from iterlearn.networks.topologies import topology


@topology
def places(path: TableSource, neighbours: Count = 4) -> Network:
    """Each row of a table is a seat, which is tied to the `neighbours` seats nearest to it.

    The table names each seat, and gives its `longitude` and `latitude`, or its `x` and `y`.
    """
    from scipy.spatial import KDTree  # it is slow to import, and seldom needed

    with at("path"):
        table, edges = read_source(path), Edges()
        add_node_table(edges, table)
        seats = to_network(edges, None)
        if not (coordinates := coordinates_in(seats.attributes)):
            raise table.error(None, "needs the columns longitude and latitude, or x and y.")
        if not coordinates.known.all():
            label = seats.label(int(coordinates.known.argmin()))
            problem = f"{label!r} has no valid {coordinates.names}. Give each as a decimal number."
            raise table.error(None, problem)
    if neighbours >= seats.size:
        raise InputError(f"must be less than the number of places, {seats.size:,}.", "neighbours")
    limits.within(seats.size * neighbours, limits.EDGES, "edges", "Use fewer.", "neighbours")
    points, own = coordinates.in_space(), np.arange(seats.size)[:, None]
    nearest = KDTree(points).query(points, neighbours + 1)[1]
    # Where seats share a place, a seat need not come first in its own list, or be in it at all.
    others_first = np.argsort(nearest == own, axis=1, kind="stable")
    nearest = np.take_along_axis(nearest, others_first[:, :neighbours], axis=1)
    pairs = np.column_stack([own.repeat(neighbours), nearest.ravel()])
    first, second = np.unique(np.sort(pairs), axis=0).T
    weights = np.ones(len(first))
    return Network.from_edges(seats.labels, first, second, weights, False, seats.attributes)
