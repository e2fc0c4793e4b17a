"""The network as a NetworkX graph that users and mechanisms may edit."""

import networkx as nx
import numpy as np

from iterlearn.base.errors import InputError, brief
from iterlearn.models.conditions import Conditions
from iterlearn.networks.network import Network, as_label


class EditableGraph:
    """Keeps one simulation's edits to the network, until the scenario itself changes the network.

    Attributes:
        network: The network with all the edits that have been read back.
    """

    def __init__(self, conditions: Conditions) -> None:
        self.network = conditions.network
        self._graph: nx.Graph | None = None  # made only when someone asks, since that is slow
        self._planned = self._edited = conditions

    @property
    def is_handed_out(self) -> bool:
        """Whether anyone has the graph, and so may have edited it."""
        return self._graph is not None

    def get(self) -> nx.Graph:
        """Return the graph, which is the same object each time."""
        if self._graph is None:
            self._graph = self.network.to_graph()
        return self._graph

    def set(self, graph: nx.Graph) -> None:
        self._graph = graph

    def read_edits(self) -> Conditions:
        """Take in whatever has been done to the graph, and return the conditions that result."""
        if self._graph is not None:
            self.network = _read_back(self._graph, self.network)
        return self.applied_to(self._planned)

    def applied_to(self, planned: Conditions) -> Conditions:
        """Return the conditions that the scenario has `planned`, on the edited network."""
        if planned is self._planned and self._edited.network is self.network:
            return self._edited
        if planned.network is not self._planned.network:
            self._start_again(planned.network)
        unedited = self.network is planned.network
        self._edited = planned if unedited else planned.with_network(self.network)
        self._planned = planned
        return self._edited

    def _start_again(self, network: Network) -> None:
        """Drop the edits, and show the new network in the graph that a user may be holding."""
        self.network = network
        if self._graph is not None and self._graph.is_directed():
            self._graph.clear()
            self._graph.update(network.to_graph())
        else:
            self._graph = None


def _read_back(graph: nx.Graph, network: Network) -> Network:
    """Return the network that the graph describes, or `network` itself if that is the same."""
    seat_of_label = {label: seat for seat, label in enumerate(network.labels)}
    labels = {node: as_label(node) for node in graph}
    strange = [node for node, label in labels.items() if label not in seat_of_label]
    if strange or len(labels) != network.size or len(set(labels.values())) != network.size:
        what = f"has the new node {brief(strange[0])}" if strange else "gained or lost a node"
        raise InputError(
            f"{what}, but only its arrows can change. Nodes are text, such as "
            f"{network.label(0)!r}, and each is the label of a seat."
        )
    seat = {node: seat_of_label[label] for node, label in labels.items()}
    rows = [(seat[u], seat[v], weight) for u, v, weight in graph.edges(data="weight", default=1.0)]
    try:
        teachers, learners, weights = np.array(rows, dtype=float).reshape(-1, 3).T
    except (ValueError, TypeError) as error:
        raise InputError(f"an edge's weight is not a number: {error}.") from None
    names = network.names or network.size
    edited = Network.from_edges(
        names, teachers, learners, weights, graph.is_directed(), network.attributes
    )
    if network.arcs is None:
        same = edited.chances.nnz == network.size**2 and not np.ptp(edited.chances.data)
    else:
        same = not (edited.arcs != network.arcs).nnz
    return network if same else edited
