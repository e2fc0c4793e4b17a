"""A network of seats, stored as arrays so that a million of them stay small."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from iterlearn.base import limits
from iterlearn.base.arrays import Array, running_sums
from iterlearn.base.errors import InputError, at, brief, suggestion
from iterlearn.base.fields import Label, Table, Whole, validated

WEIGHT_LIMIT = 1e100  # Weights stay below this, so that their sums cannot overflow.

_SAME_SEATS = "The seats must stay the same, and only their ties can change."


class _Ranking(Table):
    """These scenario keys select the `count` seats with an attribute's highest or lowest values."""

    highest: Label | None = None
    lowest: Label | None = None
    count: Whole = 1


class _FrozenAttributes(dict[str, object]):
    """An arrow's attributes. `nx.freeze` would let its weight be edited, to no effect."""

    frozen = False

    def __setitem__(self, name: str, value: object) -> None:
        if self.frozen and name == "weight":
            raise nx.NetworkXError("Frozen graph can't be modified")
        super().__setitem__(name, value)

    def __reduce__(self) -> tuple[type, tuple[dict[str, object]]]:
        return dict, (dict(self),)  # a copy is the user's own, and may be edited


@dataclass(eq=False)
class Network:
    """A network says who may teach whom. A topology may return one in place of a NetworkX graph.

    Args:
        size: The number of seats.
        arcs: A sparse CSR matrix of shape (learners, teachers) that holds the edges' weights.
            None stands for a complete network, in which every seat teaches every seat.
        names: The seats' labels. With None they are numbered from 0.
        attributes: For each attribute name, a value for each seat, as text.
        hopped: Whether every earlier generation teaches, and not only the last one.
    """

    size: int
    arcs: Any = None
    names: Sequence[str] | None = None
    attributes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    hopped: bool = False

    @classmethod
    def from_edges(
        cls,
        names: Sequence[str] | int,
        teachers: Array,
        learners: Array,
        weights: Array,
        directed: bool | Array,
        attributes: Mapping[str, Sequence[str]],
    ) -> "Network":
        """Build a network from a list of edges. The weights of parallel edges are added.

        Args:
            names: The seats' labels, or just their number.
            teachers: The seat number at which each edge starts, of shape (edges,).
            learners: The seat number at which each edge ends, of shape (edges,).
            weights: The weight of each edge, of shape (edges,).
            directed: Whether edges are directed, for all at once or for each. The ends of an
                undirected edge teach each other.
            attributes: For each attribute name, a value for each seat, as text.
        """
        size = names if isinstance(names, int) else len(names)
        if not size:
            raise InputError("the network has no seats. Give it at least one.")
        limits.within(size, limits.SEATS, "seats", "Use a smaller network.")
        invalid = weights[~((weights >= 0) & (weights < WEIGHT_LIMIT))]
        if len(invalid):
            raise InputError(
                f"an edge has the weight {invalid[0]:g}. Use finite weights from 0 up."
            )
        two_way = ~np.asarray(directed) & (teachers != learners)
        rows = np.concatenate([learners, teachers[two_way]]).astype(np.int32)
        columns = np.concatenate([teachers, learners[two_way]]).astype(np.int32)
        all_weights = np.concatenate([weights, weights[two_way]])
        arcs = sparse.csr_array((all_weights, (rows, columns)), (size, size))
        arcs.eliminate_zeros()
        return cls(size, arcs, None if isinstance(names, int) else names, attributes)

    @classmethod
    def from_ties(
        cls,
        size: int,
        first: Array,
        second: Array,
        attributes: Mapping[str, Sequence[str]] | None = None,
    ) -> "Network":
        """Build a network of numbered seats and undirected edges of weight 1, using little memory.

        `first` and `second` have shape (ties,), and hold the seat numbers at the ends of each edge.
        No edge may be listed twice.
        """
        ends = first.astype(np.int32, copy=False), second.astype(np.int32, copy=False)
        one_way = sparse.csr_array((np.ones(len(first), dtype=bool), ends), (size, size))
        two_way = one_way + one_way.T
        del one_way
        arcs = sparse.csr_array(
            (np.ones(two_way.nnz), two_way.indices, two_way.indptr), two_way.shape
        )
        return cls(size, arcs, attributes=attributes or {})

    @classmethod
    def from_graph(cls, graph: nx.Graph) -> "Network":
        """Convert any NetworkX graph. Its labels and node attributes become text."""
        limits.within(graph.number_of_edges(), limits.EDGES, "edges", "Use a sparser network.")
        edges = graph.edges(data="weight", default=1.0)
        names: list[str] | int
        if all(type(node) is int and node == seat for seat, node in enumerate(graph)):
            names = len(graph)
        else:
            names = node_labels(graph)
            seat_of = {node: seat for seat, node in enumerate(graph)}
            edges = ((seat_of[start], seat_of[end], weight) for start, end, weight in edges)
        columns = np.dtype([("teacher", "i4"), ("learner", "i4"), ("weight", "f8")])
        try:
            table = np.fromiter(edges, columns)
        except (ValueError, TypeError) as error:
            raise InputError(f"an edge's weight is not a number: {error}.") from None
        teachers, learners, weights = table["teacher"], table["learner"], table["weight"]
        attributes = node_attributes(graph)
        return cls.from_edges(names, teachers, learners, weights, graph.is_directed(), attributes)

    def label(self, seat: int) -> str:
        """Return the label of the seat with this number."""
        return str(seat) if self.names is None else self.names[seat]

    @cached_property
    def labels(self) -> list[str]:
        """The labels of all the seats, in order."""
        return [self.label(seat) for seat in range(self.size)]

    @cached_property
    def untaught(self) -> Array:
        """The numbers of the seats with no teacher. Each learns from its own previous occupant."""
        if self.arcs is None:
            return np.zeros(0, dtype=int)
        return np.flatnonzero(np.diff(self.arcs.indptr) == 0)

    @cached_property
    def chances(self) -> sparse.csr_array:
        """Each learner's probability of each teacher, as a sparse matrix (learners, teachers).

        Every row sums to 1. A complete network, whose `arcs` is None, has no such matrix.
        """
        self_loops = (np.ones(len(self.untaught)), (self.untaught, self.untaught))
        weights = self.arcs + sparse.csr_array(self_loops, self.arcs.shape)
        weights.data /= np.repeat(weights.sum(axis=1), np.diff(weights.indptr))
        return weights

    @cached_property
    def is_even(self) -> bool:
        """Whether every seat has a teacher and all weights are equal.

        A teacher can then be drawn uniformly from a row of `arcs`, without computing `chances`.
        """
        return not len(self.untaught) and not np.ptp(self.arcs.data)

    @cached_property
    def teacher_counts(self) -> Array:
        """How many seats may teach each seat. One with no teacher counts itself."""
        return np.asarray(np.maximum(np.diff(self.arcs.indptr), 1), dtype=np.int64)

    @cached_property
    def running_chances(self) -> Array | None:
        """Running sums of `chances`, with a 0 in front, or None if each seat's are all equal."""
        if self.is_even:
            return None
        chances, counts = self.chances.data, self.teacher_counts
        even = np.allclose(chances * np.repeat(counts, counts), 1, 1e-12, 0)
        return None if even else running_sums(chances)

    @cached_property
    def most_teachers(self) -> int:
        """The largest number of seats that any one seat can learn from."""
        return self.size if self.arcs is None else max(int(np.diff(self.arcs.indptr).max()), 1)

    def around(self, values: Array) -> Array:
        """For each seat, average `values` over its teachers, weighted by their probabilities.

        `values` and the result both have shape (replicates, seats, ...).
        """
        if self.arcs is None:
            # `mean` is many times slower across a short last axis.
            means = np.einsum("rs...->r...", values)[:, None] / self.size
            return np.broadcast_to(means, values.shape)
        by_seat = np.moveaxis(values, 1, 0)
        pooled = self.chances @ by_seat.reshape(self.size, -1)
        return np.asarray(np.moveaxis(pooled.reshape(by_seat.shape), 0, 1))

    def select(self, wanted: object) -> Array:
        """Return the ascending numbers of the seats that a scenario selects.

        `wanted` is a label, a list of labels, or a table such as {"town": "Bath"} of attribute
        values to match. The table may also rank the seats, with `highest` or `lowest` and `count`.
        """
        if not isinstance(wanted, Mapping):
            labels = wanted if isinstance(wanted, list) else [wanted]
            return np.unique(np.array([self.seat(as_label(label)) for label in labels], dtype=int))
        # An attribute that happens to be called "highest" or "lowest" is matched like any other.
        is_ranked = any(
            key in wanted and key not in self.attributes for key in ("highest", "lowest")
        )
        ranking = {}
        matches = np.ones(self.size, dtype=bool)
        for name, value in wanted.items():
            if is_ranked and name in _Ranking.model_fields:
                ranking[name] = value
            else:
                with at(name):
                    matches &= self._has_value(name, value if isinstance(value, list) else [value])
        seats = np.flatnonzero(matches)
        return self._top_ranked(seats, validated(_Ranking, ranking)) if ranking else seats

    def _top_ranked(self, seats: Array, keys: _Ranking) -> Array:
        """Keep the `keys.count` seats that rank first. Among equals, earlier seats win."""
        if keys.highest is not None and keys.lowest is not None:
            raise InputError("has both `highest` and `lowest`. Keep one.")
        if keys.count > len(seats):
            raise InputError(f"is more than the {len(seats):,} seats to choose from.", "count")
        with at("lowest" if keys.highest is None else "highest"):
            values = self.numbers(keys.highest or keys.lowest or "")[seats]
        order = np.argsort(values if keys.highest is None else -values, kind="stable")
        return np.sort(seats[order[: keys.count]])

    def numbers(self, name: str) -> Array:
        """Return an attribute's values as numbers, of shape (seats,).

        The name "degree" gives the number of other seats that each seat may teach.
        """
        if name.strip().lower() == "degree":
            if self.arcs is None:
                return np.full(self.size, self.size - 1.0)
            learner_counts = np.bincount(self.arcs.indices, minlength=self.size)
            teaches_itself = self.arcs.diagonal() > 0
            return np.asarray(learner_counts - teaches_itself, dtype=float)
        texts = self.attributes[self.attribute(name.strip())]
        numbers = [_number_or_nan(text) for text in texts]
        for seat, (text, number) in enumerate(zip(texts, numbers, strict=True)):
            if not math.isfinite(number):
                raise InputError(
                    f"is {brief(text)} for seat {self.label(seat)!r}. Give each a number."
                )
        return np.array(numbers)

    def describe(self, seat: int) -> dict[str, str | float]:
        """Return a seat's attributes for a plug-in to read, with its label under the key "seat".

        A value that reads as a finite number is given as a float.
        """
        description: dict[str, str | float] = {}
        for name, column in self.attributes.items():
            number = _number_or_nan(column[seat])
            description[name] = number if math.isfinite(number) else column[seat]
        description["seat"] = self.label(seat)
        return description

    def attribute(self, name: str) -> str:
        """Find an attribute by its `name` in any letter case, and return its exact spelling."""
        spellings = {key.casefold(): key for key in self.attributes}
        spellings |= {key: key for key in self.attributes}  # An exact match comes first.
        if (key := spellings.get(name) or spellings.get(name.casefold())) is None:
            raise InputError(f"no seat has this attribute. {suggestion(name, self.attributes)}")
        return key

    def _has_value(self, name: str, values: Sequence[object]) -> Array:
        """Mark the seats whose attribute has any of these values, in a mask of shape (seats,).

        Letter case is ignored, and a value that no seat has is an error.
        """
        key = self.attribute(name)
        column = np.array([text.casefold() for text in self.attributes[key]])
        wanted = [as_label(value).casefold() for value in values]
        for value in wanted:
            if value not in column:
                advice = suggestion(value, dict.fromkeys(self.attributes[key]))
                raise InputError(f"no seat has the value {brief(value)}. {advice}")
        return np.isin(column, wanted)

    def seat(self, label: str) -> int:
        """Return the number of the seat with this label."""
        if self.names is None:
            if label.isdecimal() and len(label) < 12 and int(label) < self.size:
                return int(label)
            raise InputError(
                f"there is no seat {brief(label)}. They run from 0 to {self.size - 1}."
            )
        if label not in self._seat_by_label:
            raise InputError(f"there is no seat {brief(label)}. {suggestion(label, self.names)}")
        return self._seat_by_label[label]

    @cached_property
    def _seat_by_label(self) -> dict[str, int]:
        return {label: seat for seat, label in enumerate(self.labels)}

    @cached_property
    def frozen_graph(self) -> nx.DiGraph:
        """The network as a read-only NetworkX graph, which is built once and shared by plug-ins."""
        graph = self.to_graph()
        graph.edge_attr_dict_factory = _FrozenAttributes
        arrows = list(graph.edges(data=True))
        graph.clear_edges()
        graph.add_edges_from(arrows)
        for _, _, attributes in graph.edges(data=True):
            attributes.frozen = True
        del graph.edge_attr_dict_factory
        return nx.freeze(graph)

    def seated_as(self, first: "Network") -> "Network":
        """Renumber this network's seats to match `first`, the network that it replaces in a run.

        Both must have the same seats. Attributes that only `first` has are carried over.
        """
        if self.size != first.size:
            raise InputError(f"has {self.size:,} seats, not {first.size:,}. {_SAME_SEATS}")
        if self.arcs is None or self.names == first.names:
            return replace(
                self, names=first.names, attributes={**first.attributes, **self.attributes}
            )
        if new_labels := set(self.labels) - set(first.labels):
            raise InputError(f"has the new seat {brief(min(new_labels))}. {_SAME_SEATS}")
        order = [self.seat(label) for label in first.labels]
        reordered = {
            name: [column[seat] for seat in order] for name, column in self.attributes.items()
        }
        attributes = {**first.attributes, **reordered}
        arcs = sparse.csr_array(self.arcs[order][:, order])
        return replace(self, arcs=arcs, names=first.names, attributes=attributes)

    def to_graph(self) -> nx.DiGraph:
        """Build a NetworkX graph with a weighted edge from each teacher to each of its learners."""
        graph = nx.DiGraph()
        for seat, label in enumerate(self.labels):
            graph.add_node(label)
            graph.nodes[label].update(
                {name: column[seat] for name, column in self.attributes.items() if column[seat]}
            )
        if self.arcs is None:
            advice = "A complete network stores none; export a smaller one."
            limits.within(self.size**2, limits.EDGES / 4, "edges", advice)
        arcs = sparse.coo_array(np.ones((self.size, self.size)) if self.arcs is None else self.arcs)
        edges = zip(arcs.col.tolist(), arcs.row.tolist(), arcs.data.tolist(), strict=True)
        graph.add_weighted_edges_from(
            (self.labels[teacher], self.labels[learner], weight)
            for teacher, learner, weight in edges
        )
        return graph


def _number_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def as_label(value: object) -> str:
    """Turn a label or attribute into text. 7.0 gives "7", since R stores integers as floats."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def node_labels(graph: nx.Graph) -> list[str]:
    """Return a graph's nodes as text, and refuse two nodes that give the same text."""
    labels = [as_label(node) for node in graph]
    if len(set(labels)) < len(labels):
        repeated, _ = Counter(labels).most_common(1)[0]
        raise InputError(f"two nodes both read {repeated!r} as text. Relabel one of them.")
    return labels


def node_attributes(graph: nx.Graph) -> dict[str, list[str]]:
    """Return each text or number attribute as a list of text, with "" for a node that lacks it."""
    names = dict.fromkeys(
        name
        for _, attributes in graph.nodes(data=True)
        for name, value in attributes.items()
        if isinstance(value, str | int | float | np.generic)
    )
    return {
        str(name): [as_label(attributes.get(name, "")) for _, attributes in graph.nodes(data=True)]
        for name in names
    }
