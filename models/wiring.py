"""`model.graph`: the network as NetworkX holds it, and users' edits read back from it."""

import networkx as nx
import numpy as np

from iterlearn.base.errors import InputError, at, brief
from iterlearn.networks.network import Network, as_label


def read_back(graph: nx.Graph, network: Network) -> Network:
    """The network that the graph now describes, which is `network` itself if nothing changed."""
    seats = {label: seat for seat, label in enumerate(network.labels)}
    with at("model.graph"):
        nodes = {node: as_label(node) for node in graph}
        strange = [node for node, label in nodes.items() if label not in seats]
        if strange or len(nodes) != network.size or len(set(nodes.values())) != network.size:
            what = f"has the new node {brief(strange[0])}" if strange else "gained or lost a node"
            raise InputError(
                f"{what}, but only its arrows can change. Nodes are text, such as "
                f"{network.label(0)!r}, and `learner.seat` is one."
            )
        edges = graph.edges(data="weight", default=1.0)
        rows = [(seats[nodes[u]], seats[nodes[v]], weight) for u, v, weight in edges]
        try:
            teachers, learners, weights = np.array(rows, dtype=float).reshape(-1, 3).T
        except (ValueError, TypeError) as error:
            raise InputError(f"an edge's weight is not a number: {error}.") from None
        names = network.names or network.size
        edited = Network.from_edges(
            names, teachers, learners, weights, graph.is_directed(), network.attributes
        )
    if network.arcs is None:
        same = edited.arcs.nnz == network.size**2 and not np.ptp(edited.arcs.data)
    else:
        same = not (edited.arcs != network.arcs).nnz
    return network if same else edited
