"""The built-in topologies. Each is a function from its keys to a network, or a NetworkX graph."""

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
from iterlearn.base.arrays import Rng
from iterlearn.base.errors import InputError, brief
from iterlearn.base.fields import Count, Label, NonNegative, Probability
from iterlearn.base.registry import Inputs, Kind, Registry
from iterlearn.networks import generators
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
    Inputs(("seed", "rng")),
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
    limits.within(size, limits.SEATS, "seats", "Use fewer, or `iterlearn predict`.", "size")
    limits.within(edges, limits.GENERATED_EDGES, "edges", "Use fewer seats or neighbours.", "size")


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
    _check_size(size, 0)
    return Network(size)


@topology
def ring(size: Count, neighbours: Count = 2) -> Network:
    _check_ring(size, neighbours)
    return Network.from_ties(size, *generators.ring_ties(size, neighbours))


@topology
def grid(size: Count, width: Count | None = None, periodic: bool = False) -> Network:
    _check_size(size, 2 * size)
    columns = width or math.isqrt(size)
    if size % columns:
        raise InputError(f"must divide the size, {size}. Give it, or a square size.", "width")
    return Network.from_ties(size, *generators.grid_ties(size // columns, columns, periodic))


@topology
def star(size: Count) -> Network:
    """Seat 0 is the hub."""
    _check_size(size, size)
    return Network.from_ties(size, np.zeros(size - 1, dtype=int), np.arange(1, size))


@topology
def random(
    seed: int,
    size: Count,
    neighbours: NonNegative | None = None,
    probability: Probability | None = None,
) -> Network:
    """Erdős and Rényi's graph, by the mean number of neighbours or the chance of an edge."""
    if neighbours is not None and probability is not None:
        raise InputError("says the same as `neighbours`. Keep one of them.", "probability")
    if probability is None:
        probability = min((4 if neighbours is None else neighbours) / max(size - 1, 1), 1)
    _check_size(size, probability * size**2 / 2)
    return Network.from_ties(size, *generators.random_ties(size, probability, seed))


@topology
def scale_free(seed: int, size: Count, links: Count = 2) -> Any:
    """Barabási and Albert's graph: each new seat links to that many earlier ones."""
    if links >= size:
        raise InputError(f"must be less than the size, {size}.", "links")
    limits.within(size, limits.NETWORKX_SEATS, "seats", "Use fewer, or small_world.", "size")
    limits.within(size * links, limits.EDGES, "edges", "Use fewer seats or links.", "size")
    return nx.barabasi_albert_graph(size, links, seed)


@topology
def small_world(
    seed: int, size: Count, neighbours: Count = 4, rewire: Probability = 0.1
) -> Network:
    """Watts and Strogatz's graph."""
    _check_ring(size, neighbours)
    return Network.from_ties(size, *generators.small_world_ties(size, neighbours, rewire, seed))


@topology
def communities(
    rng: Rng,
    size: Count | None = None,
    groups: Annotated[Count, Field(le=200)] | Annotated[list[Count], Field(max_length=200)] = 2,
    within: Probability = 0.2,
    between: Probability = 0.01,
) -> Network:
    """A block model. `groups` is a number or their sizes. Seats get a `community`, from 0."""
    if isinstance(groups, int):
        if size is None or size < groups:
            raise InputError(f"must be given, and at least {groups}, the groups.", "size")
        groups = [size // groups + (i < size % groups) for i in range(groups)]
    if size not in (None, total := sum(groups)):
        raise InputError(f"is not the sum of the groups, {total}. Remove it.", "size")
    inner = sum(n**2 for n in groups)
    _check_size(total, (within * inner + between * (total**2 - inner)) / 2)
    starts, parts = [0, *itertools.accumulate(groups)], []
    for a, count in enumerate(groups):
        first, second = generators.random_ties(count, within, int(rng.integers(2**32)))
        parts.append((first + starts[a], second + starts[a]))
        for b in range(a):
            seed = int(rng.integers(2**32))
            first, second = generators.crossing_ties(count, groups[b], between, seed)
            parts.append((first + starts[a], second + starts[b]))
    community = [text for a, count in enumerate(groups) for text in [str(a)] * count]
    return Network.from_ties(total, *generators.joined(parts), {"community": community})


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
