"""The built-in topologies. Each is a function from its keys to a network, or a NetworkX graph."""

import functools
import itertools
import json
import math
from collections.abc import Callable, Mapping
from typing import Annotated

import networkx as nx
import numpy as np
from pydantic import Field

from iterlearn.base import limits
from iterlearn.base.arrays import Rng
from iterlearn.base.errors import InputError, brief
from iterlearn.base.fields import Count, Label, NonNegative, Probability
from iterlearn.base.frames import InlineTable
from iterlearn.base.registry import Inputs, Kind, Registry
from iterlearn.networks import generators
from iterlearn.networks.network import Network, as_label, node_attributes, node_labels


def _builder(kind: Kind, keys: Mapping[str, object]) -> Callable[[int], Network]:
    """Return a function that takes a seed, and builds this topology with the scenario's keys."""
    is_generated = kind.built_in and kind.name not in ("file", "places", "graph")
    if is_generated:
        return functools.partial(_build_cached, kind, json.dumps(keys))
    return functools.partial(_build, kind, keys)


@functools.lru_cache(maxsize=1)
def _build_cached(kind: Kind, keys_json: str, seed: int) -> Network:
    """Build a network or reuse the last one, since the points of a sweep mostly share a network.

    The keys come as JSON because a cache needs hashable arguments.
    """
    return _build(kind, json.loads(keys_json), seed)


def _build(kind: Kind, keys: Mapping[str, object], seed: int) -> Network:
    """Call a registered topology, with `seed` or `rng` if it asks, and return it as a Network."""
    random_sources = {"seed": seed, "rng": np.random.default_rng(seed)}
    with kind.blamed(keys):
        network = kind.maker(**keys, **{name: random_sources[name] for name in kind.wants})
    if isinstance(network, nx.Graph):
        return Network.from_graph(network)
    if not isinstance(network, Network):
        raise kind.fault(f"returned {brief(network)}, not a NetworkX graph", keys)
    return network


topology: Registry[Callable[[int], Network]] = Registry(
    "topology",
    _builder,
    Inputs(("seed", "rng")),
    doc="""Register a function that returns a NetworkX graph, with arrows from teacher to learner.

    A random network should take a parameter called `seed` or `rng`, which iterlearn fills in from
    the scenario's seed. The function's other parameters become keys of `[network]`.

    Args:
        name: What scenarios call it. By default, the function's or class's name in lower case.

    Example:
        >>> import networkx as nx
        >>> @iterlearn.topology
        ... def wheel(size=6):
        ...     return nx.wheel_graph(size)
        >>> iterlearn.testing.check_topology(wheel)
    """,
)


def _check_size(size: int, edges: float) -> None:
    """Refuse a network with too many seats or expected edges, before it is generated."""
    limits.within(size, limits.SEATS, "seats", "Use fewer, or `iterlearn predict`.", "size")
    limits.within(edges, limits.GENERATED_EDGES, "edges", "Use fewer seats or neighbours.", "size")


def _check_ring(size: int, neighbours: int) -> None:
    """Refuse a ring that is too large, or whose seats cannot have that many neighbours."""
    if neighbours % 2 or neighbours >= size:
        raise InputError(f"must be even, and less than the size, {size}.", "neighbours")
    _check_size(size, size * neighbours / 2)


@topology
def chain() -> Network:
    """There is one seat, so each learner hears the previous one."""
    return Network(1)


@topology
def hopped() -> Network:
    """There is one seat, and each learner may hear any earlier one."""
    return Network(1, hopped=True)


@topology
def complete(size: Count) -> Network:
    """Every seat may teach every seat, including itself."""
    _check_size(size, 0)
    return Network(size)


@topology
def ring(size: Count, neighbours: Count = 2) -> Network:
    """The seats form a circle, and each is tied to its nearest `neighbours` seats."""
    _check_ring(size, neighbours)
    return Network.from_ties(size, *generators.ring_ties(size, neighbours))


@topology
def grid(size: Count, width: Count | None = None, periodic: bool = False) -> Network:
    """The seats form a lattice of `width` columns, which wraps round if it is `periodic`."""
    _check_size(size, 2 * size)
    columns = width or math.isqrt(size)
    if size % columns:
        raise InputError(f"must divide the size, {size}. Give it, or a square size.", "width")
    return Network.from_ties(size, *generators.grid_ties(size // columns, columns, periodic))


@topology
def star(size: Count) -> Network:
    """Seat 0 is tied to every other seat, and there are no other ties."""
    _check_size(size, size)
    return Network.from_ties(size, np.zeros(size - 1, dtype=int), np.arange(1, size))


@topology
def random(
    seed: int,
    size: Count,
    neighbours: NonNegative | None = None,
    probability: Probability | None = None,
) -> Network:
    """Each pair of seats is tied independently, as in Erdős and Rényi's random graph.

    Give either the mean number of `neighbours`, which is 4 by default, or a tie's `probability`.
    """
    if neighbours is not None and probability is not None:
        raise InputError("says the same as `neighbours`. Keep one of them.", "probability")
    if probability is None:
        mean_neighbours = 4 if neighbours is None else neighbours
        probability = min(mean_neighbours / max(size - 1, 1), 1)
    _check_size(size, probability * size**2 / 2)
    return Network.from_ties(size, *generators.random_ties(size, probability, seed))


@topology
def scale_free(seed: int, size: Count, links: Count = 2) -> nx.Graph:
    """Each new seat is tied to `links` earlier ones, favouring hubs, as in Barabási and Albert."""
    if links >= size:
        raise InputError(f"must be less than the size, {size}.", "links")
    limits.within(size, limits.NETWORKX_SEATS, "seats", "Use fewer, or small_world.", "size")
    limits.within(size * links, limits.EDGES, "edges", "Use fewer seats or links.", "size")
    return nx.barabasi_albert_graph(size, links, seed)


@topology
def small_world(
    seed: int, size: Count, neighbours: Count = 4, rewire: Probability = 0.1
) -> Network:
    """Each tie of a ring moves with probability `rewire`, as in Watts and Strogatz's model."""
    _check_ring(size, neighbours)
    return Network.from_ties(size, *generators.small_world_ties(size, neighbours, rewire, seed))


@topology
def communities(
    rng: Rng,
    size: Count | None = None,
    groups: Annotated[Count, Field(le=200)] | Annotated[list[Count], Field(max_length=200)] = 2,
    within: Probability = 0.2,
    between: Probability = 0.01,
    names: list[Label] | None = None,
) -> Network:
    """Seats are tied with probability `within` inside a group, and `between` across groups.

    This is a stochastic block model. `groups` is the number of groups, or a list of their sizes.
    Each seat gets the attribute `community`, which is its group's entry in `names`, or else its
    group's number from 0.
    """
    if isinstance(groups, int):
        if size is None or size < groups:
            raise InputError(f"must be given, and at least {groups}, the groups.", "size")
        smallest, remainder = divmod(size, groups)
        group_sizes = [smallest + 1] * remainder + [smallest] * (groups - remainder)
    else:
        group_sizes = groups
    total = sum(group_sizes)
    if size not in (None, total):
        raise InputError(f"is not the sum of the groups, {total}. Remove it.", "size")
    group_names = _community_names(names, len(group_sizes))
    pairs_within = sum(group_size**2 for group_size in group_sizes)
    _check_size(total, (within * pairs_within + between * (total**2 - pairs_within)) / 2)

    first_seats = [0, *itertools.accumulate(group_sizes)]
    parts = []
    community: list[str] = []
    for group, group_size in enumerate(group_sizes):
        community += [group_names[group]] * group_size
        first, second = generators.random_ties(group_size, within, int(rng.integers(2**32)))
        parts.append((first + first_seats[group], second + first_seats[group]))
        for earlier in range(group):
            seed = int(rng.integers(2**32))
            first, second = generators.crossing_ties(
                group_size, group_sizes[earlier], between, seed
            )
            parts.append((first + first_seats[group], second + first_seats[earlier]))
    return Network.from_ties(total, *generators.concatenate_ties(parts), {"community": community})


def _community_names(names: list[str] | None, count: int) -> list[str]:
    """Check that `names` tells `count` communities apart, or number them if there are no names."""
    if names is None:
        return [str(group) for group in range(count)]
    if len(names) != count:
        problem = f"needs one name for each of the {count} `groups`, but has {len(names)}."
        raise InputError(f"{problem} Change one to match the other.", "names")
    labels = [as_label(name) for name in names]
    spellings = [label.casefold() for label in labels]  # seats are selected in any letter case
    for index, label in enumerate(labels):
        if not label.strip():
            raise InputError("is empty. Give the community a name.", f"names.{index}")
        if spellings.index(spellings[index]) < index:
            problem = f"two communities are called {brief(label)}, ignoring case. Rename one."
            raise InputError(problem, f"names.{index}")
    return labels


@topology(name="graph")
def listed(
    edges: list[object] | InlineTable,
    nodes: list[Label] | None = None,
    directed: bool = True,
    attributes: dict[str, list[Label]] | None = None,
) -> Network:
    """The scenario lists each edge, as [teacher, learner] or [teacher, learner, weight]."""
    if not isinstance(edges, list):
        problem = 'should be a list. For a frame, set kind = "file" and give the frame as `path`.'
        raise InputError(problem, "edges")
    seat_of = {label: seat for seat, label in enumerate(dict.fromkeys(nodes or []))}
    table = np.ones((len(edges), 3))  # The columns are teacher, learner and weight.
    for row, edge in enumerate(edges):
        if not (
            isinstance(edge, list)
            and len(edge) in (2, 3)
            and all(type(weight) in (int, float) for weight in edge[2:])
        ):
            problem = (
                f"should be [teacher, learner] or [teacher, learner, weight], not {brief(edge)}."
            )
            raise InputError(problem, f"edges.{row}")
        ends = [seat_of.setdefault(as_label(end), len(seat_of)) for end in edge[:2]]
        table[row, : len(edge)] = ends + edge[2:]
    for name, column in (attributes or {}).items():
        if len(column) != len(seat_of):
            problem = f"needs a value for each of {len(seat_of)} nodes."
            raise InputError(problem, f"attributes.{name}")
    teachers, learners, weights = table.T
    return Network.from_edges(
        list(seat_of), teachers, learners, weights, directed, attributes or {}
    )


def graph_keys(graph: nx.Graph) -> dict[str, object]:
    """Turn a NetworkX graph into the keys of a `graph` topology, so that a result can save it."""
    limits.within(graph.number_of_edges(), limits.EDGES, "edges", "Use a sparser network.")
    label = dict(zip(graph, node_labels(graph), strict=True))
    return {
        "kind": "graph",
        "nodes": list(label.values()),
        "edges": [
            [label[teacher], label[learner], weight]
            for teacher, learner, weight in graph.edges(data="weight", default=1)
        ],
        "directed": graph.is_directed(),
        "attributes": node_attributes(graph),
    }
