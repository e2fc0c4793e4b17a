"""The built-in topologies. Each is a function from its keys to a NetworkX graph."""

import functools
import itertools
import json
import math
from collections.abc import Callable
from typing import Annotated, Any

import networkx as nx
import numpy as np
from pydantic import Field

from iterlearn.base import limits
from iterlearn.base.errors import InputError, brief
from iterlearn.base.fields import Count, Label, NonNegative, Probability
from iterlearn.base.registry import Kind, Registry
from iterlearn.networks.network import Network, as_label, node_text, text_labels


def _make(kind: Kind, keys: dict[str, Any]) -> Callable[[int], Network]:
    if kind.built_in and kind.name not in ("file", "graph"):
        return functools.partial(_generated, kind, json.dumps(keys))
    return functools.partial(_build, kind, keys)


@functools.lru_cache(maxsize=1)  # the points of a sweep mostly share one network
def _generated(kind: Kind, keys: str, seed: int) -> Network:
    return _build(kind, json.loads(keys), seed)


def _build(kind: Kind, keys: dict[str, Any], seed: int) -> Network:
    offered = {"seed": seed, "rng": np.random.default_rng(seed)}
    with kind.blamed(keys):
        made = kind.maker(**keys, **{name: offered[name] for name in kind.wants})
    if isinstance(made, nx.Graph):
        return Network.from_graph(made)
    if not isinstance(made, Network):
        raise kind.fault(f"returned {brief(made)}, not a NetworkX graph", keys)
    return made


topology: Registry[Callable[[int], Network]] = Registry(
    "topology",
    _make,
    ("seed", "rng"),
    doc="""Register a function that returns a NetworkX graph, with arrows from teacher to learner.

    If it is random, it gets `seed` or `rng` by naming them. Its other parameters become keys of
    `[network]`.

    Args:
        name: Its `kind` in scenarios. By default, its own name in lower case.

    Example:
        >>> import networkx as nx
        >>> @iterlearn.topology
        ... def wheel(size=6):
        ...     return nx.wheel_graph(size)
        >>> iterlearn.testing.check_topology(wheel)
    """,
)


def _check_size(size: int, edges: float) -> None:
    limits.within(size, limits.GENERATED_SEATS, "seats", "Use fewer, or complete.", "size")
    limits.within(edges, limits.EDGES, "edges", "Use fewer seats or neighbours.", "size")


def _check_ring(size: int, neighbours: int) -> None:
    if neighbours % 2 or neighbours >= size:
        raise InputError(f"must be even, and less than the size, {size}.", "neighbours")
    _check_size(size, size * neighbours / 2)


@topology
def chain() -> Network:
    """One seat, so each learner hears the previous one."""
    return Network(1)


@topology
def hopped() -> Network:
    """One seat, whose learner hears any earlier one."""
    return Network(1, hopped=True)


@topology
def complete(size: Count) -> Network:
    limits.within(size, limits.SEATS, "seats", "Use fewer, or `iterlearn predict`.", "size")
    return Network(size)


@topology
def ring(size: Count, neighbours: Count = 2) -> Any:
    _check_ring(size, neighbours)
    return nx.circulant_graph(size, range(1, neighbours // 2 + 1))


@topology
def grid(size: Count, width: Count | None = None, periodic: bool = False) -> Any:
    _check_size(size, 2 * size)
    columns = width or math.isqrt(size)
    if size % columns:
        raise InputError(f"must divide the size, {size}. Give it, or a square size.", "width")
    lattice = nx.grid_2d_graph(size // columns, columns, periodic)
    return nx.convert_node_labels_to_integers(lattice)


@topology
def star(size: Count) -> Any:
    """Seat 0 is the hub."""
    _check_size(size, size)
    return nx.star_graph(size - 1)


@topology
def random(
    seed: int,
    size: Count,
    neighbours: NonNegative | None = None,
    probability: Probability | None = None,
) -> Any:
    """Erdős and Rényi's graph, by the mean number of neighbours or the chance of an edge."""
    if neighbours is not None and probability is not None:
        raise InputError("says the same as `neighbours`. Keep one of them.", "probability")
    if probability is None:
        probability = min((4 if neighbours is None else neighbours) / max(size - 1, 1), 1)
    _check_size(size, probability * size**2 / 2)
    return nx.fast_gnp_random_graph(size, _usable(probability), seed)


def _usable(chance: float) -> float:
    # The sparse generators divide by log(1 − chance), which rounds to 0 for a tiny one.
    return chance if chance > 1e-15 else 0


@topology
def scale_free(seed: int, size: Count, links: Count = 2) -> Any:
    """Barabási and Albert's graph: each new seat links to that many earlier ones."""
    if links >= size:
        raise InputError(f"must be less than the size, {size}.", "links")
    _check_size(size, size * links)
    return nx.barabasi_albert_graph(size, links, seed)


@topology
def small_world(seed: int, size: Count, neighbours: Count = 4, rewire: Probability = 0.1) -> Any:
    """Watts and Strogatz's graph."""
    _check_ring(size, neighbours)
    return nx.watts_strogatz_graph(size, neighbours, rewire, seed)


@topology
def communities(
    rng: Any,
    size: Count | None = None,
    groups: Annotated[Count, Field(le=200)] | Annotated[list[Count], Field(max_length=200)] = 2,
    within: Probability = 0.2,
    between: Probability = 0.01,
) -> Any:
    """A block model. `groups` is a number or their sizes. Seats get a `community`, from 0."""
    if isinstance(groups, int):
        if size is None or size < groups:
            raise InputError(f"must be given, and at least {groups}, the groups.", "size")
        groups = [size // groups + (i < size % groups) for i in range(groups)]
    if size not in (None, total := sum(groups)):
        raise InputError(f"is not the sum of the groups, {total}. Remove it.", "size")
    inner = sum(n**2 for n in groups)
    _check_size(total, (within * inner + between * (total**2 - inner)) / 2)
    # NetworkX's own block model visits every pair within a block, so the blocks are made apart.
    starts, graph = [0, *itertools.accumulate(groups)], nx.Graph()
    for a, count in enumerate(groups):
        graph.add_nodes_from(range(starts[a], starts[a + 1]), community=a)
        block = nx.fast_gnp_random_graph(count, _usable(within), int(rng.integers(2**32)))
        graph.add_edges_from((u + starts[a], v + starts[a]) for u, v in block.edges)
        for b in range(a):
            seed = int(rng.integers(2**32))
            block = nx.bipartite.random_graph(count, groups[b], _usable(between), seed)
            graph.add_edges_from((u + starts[a], v - count + starts[b]) for u, v in block.edges)
    return graph


@topology(name="graph")
def listed(
    edges: list[Any],
    nodes: list[Label] | None = None,
    directed: bool = True,
    attributes: dict[str, list[Label]] | None = None,
) -> Network:
    """Edges written out as [teacher, learner] or [teacher, learner, weight]."""
    index = {label: seat for seat, label in enumerate(dict.fromkeys(nodes or []))}
    table = np.ones((len(edges), 3))
    for row, edge in enumerate(edges):
        if not (isinstance(edge, list) and len(edge) in (2, 3)) or not all(
            type(weight) in (int, float) for weight in edge[2:]
        ):
            problem = (
                f"should be [teacher, learner] or [teacher, learner, weight], not {brief(edge)}."
            )
            raise InputError(problem, f"edges.{row}")
        table[row, : len(edge)] = [
            index.setdefault(as_label(e), len(index)) for e in edge[:2]
        ] + edge[2:]
    for name, column in (attributes or {}).items():
        if len(column) != len(index):
            raise InputError(f"needs a value for each of {len(index)} nodes.", f"attributes.{name}")
    teachers, learners, weights = table.T
    return Network.from_edges(list(index), teachers, learners, weights, directed, attributes or {})


def graph_keys(graph: Any) -> dict[str, Any]:
    """A NetworkX graph as scenario data, so that it is saved with the result."""
    limits.within(graph.number_of_edges(), limits.EDGES, "edges", "Use a sparser network.")
    label = dict(zip(graph, text_labels(graph), strict=True))
    return {
        "kind": "graph",
        "nodes": list(label.values()),
        "edges": [[label[u], label[v], w] for u, v, w in graph.edges(data="weight", default=1)],
        "directed": graph.is_directed(),
        "attributes": node_text(graph),
    }
