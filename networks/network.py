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
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, at, brief, suggestion
from iterlearn.base.fields import Label, Table, Whole, validated


@dataclass(eq=False)
class Network:
    """Who may teach whom. A topology may return one in place of a NetworkX graph.

    Args:
        size: The number of seats.
        arcs: A sparse matrix of weights by learner and teacher. With None, all teach all.
        names: The seats' labels. With None they are numbered from 0.
        attributes: By name, a value for each seat, as text.
        hopped: Whether every earlier generation teaches.
    """

    size: int
    arcs: Any = None
    names: Sequence[str] | None = None  # None numbers the seats from 0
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
        """Parallel edges add their weights. An undirected edge teaches both ways."""
        size = names if isinstance(names, int) else len(names)
        if not size:
            raise InputError("the network has no seats. Give it at least one.")
        limits.within(size, limits.SEATS, "seats", "Use a smaller network.")
        if len(bad := weights[~((weights >= 0) & (weights < 1e100))]):
            raise InputError(f"an edge has the weight {bad[0]:g}. Use finite weights from 0 up.")
        back = ~np.asarray(directed) & (teachers != learners)
        rows = np.concatenate([learners, teachers[back]]).astype(np.int32)
        columns = np.concatenate([teachers, learners[back]]).astype(np.int32)
        arcs = sparse.csr_array(
            (np.concatenate([weights, weights[back]]), (rows, columns)), (size, size)
        )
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
        """Numbered seats with distinct two-way ties of weight 1, in as little memory as can be."""
        ends = first.astype(np.int32, copy=False), second.astype(np.int32, copy=False)
        half = sparse.csr_array((np.ones(len(first), dtype=bool), ends), (size, size))
        both = half + half.T
        del half
        arcs = sparse.csr_array((np.ones(both.nnz), both.indices, both.indptr), both.shape)
        return cls(size, arcs, attributes=attributes or {})

    @classmethod
    def from_graph(cls, graph: Any) -> "Network":
        """Any NetworkX graph. Its labels and node attributes become text."""
        limits.within(graph.number_of_edges(), limits.EDGES, "edges", "Use a sparser network.")
        edges = graph.edges(data="weight", default=1.0)
        names: Any = len(graph)
        if not all(type(node) is int and node == i for i, node in enumerate(graph)):
            names, index = text_labels(graph), {node: i for i, node in enumerate(graph)}
            edges = ((index[u], index[v], w) for u, v, w in edges)
        try:
            table = np.fromiter(edges, np.dtype([("u", "i4"), ("v", "i4"), ("w", "f8")]))
        except (ValueError, TypeError) as error:
            raise InputError(f"an edge's weight is not a number: {error}.") from None
        directed = graph.is_directed()
        return cls.from_edges(names, table["u"], table["v"], table["w"], directed, node_text(graph))

    def label(self, seat: int) -> str:
        return str(seat) if self.names is None else self.names[seat]

    @cached_property
    def labels(self) -> list[str]:
        return [self.label(seat) for seat in range(self.size)]

    @cached_property
    def untaught(self) -> Array:
        """The seats with no in-neighbour. Each learns from its own previous occupant."""
        if self.arcs is None:
            return np.zeros(0, dtype=int)
        return np.flatnonzero(np.diff(self.arcs.indptr) == 0)

    @cached_property
    def chances(self) -> Any:
        """The sparse matrix of each learner's chance of each teacher."""
        own = (np.ones(len(self.untaught)), (self.untaught, self.untaught))
        weights = self.arcs + sparse.csr_array(own, self.arcs.shape)
        weights.data /= np.repeat(weights.sum(axis=1), np.diff(weights.indptr))
        return weights

    @cached_property
    def is_even(self) -> bool:
        """Whether every seat has teachers, and all weights are equal. Then `arcs` is enough."""
        return not len(self.untaught) and not np.ptp(self.arcs.data)

    @cached_property
    def most_teachers(self) -> int:
        return self.size if self.arcs is None else max(int(np.diff(self.arcs.indptr).max()), 1)

    def around(self, values: Array) -> Array:
        """Each seat's weighted mean over its teachers. The axes are replicate, seat, and any."""
        if self.arcs is None:
            # `mean` is many times slower across a short last axis.
            means = np.einsum("rs...->r...", values)[:, None] / self.size
            return np.broadcast_to(means, values.shape)
        by_seat = np.moveaxis(values, 1, 0)
        pooled = self.chances @ by_seat.reshape(self.size, -1)
        return np.asarray(np.moveaxis(pooled.reshape(by_seat.shape), 0, 1))

    def select(self, wanted: Any) -> Array:
        """The seats that a list of labels names, or whose attributes match a table."""
        if isinstance(wanted, Mapping):
            ranks = any(key in wanted and key not in self.attributes for key in _RANKS)
            ranking = {k: x for k, x in wanted.items() if ranks and k in (*_RANKS, "count")}
            chosen = np.ones(self.size, dtype=bool)
            for name, value in wanted.items():
                if name not in ranking:
                    with at(name):
                        chosen &= self._having(name, value if isinstance(value, list) else [value])
            seats = np.flatnonzero(chosen)
            return self._ranked(seats, validated(_Ranking, ranking)) if ranking else seats
        labels = wanted if isinstance(wanted, list) else [wanted]
        return np.unique(np.array([self.seat(as_label(label)) for label in labels], dtype=int))

    def _ranked(self, seats: Array, keys: "_Ranking") -> Array:
        """Ties go to the earlier seat."""
        if keys.highest is not None and keys.lowest is not None:
            raise InputError("has both `highest` and `lowest`. Keep one.")
        if keys.count > len(seats):
            raise InputError(f"is more than the {len(seats):,} seats to choose from.", "count")
        with at("lowest" if keys.highest is None else "highest"):
            values = self.numbers(keys.highest or keys.lowest or "")[seats]
        order = np.argsort(values if keys.highest is None else -values, kind="stable")
        return np.sort(seats[order[: keys.count]])

    def numbers(self, name: str) -> Array:
        """An attribute's values as numbers. "degree" is how many other seats each may teach."""
        if name.strip().lower() == "degree":
            if self.arcs is None:
                return np.full(self.size, self.size - 1.0)
            taught = np.bincount(self.arcs.indices, minlength=self.size)
            return np.asarray(taught - (self.arcs.diagonal() > 0), dtype=float)
        texts = self.attributes[self.attribute(name.strip())]
        numbers = [_number(text) for text in texts]
        for seat, (text, number) in enumerate(zip(texts, numbers, strict=True)):
            if not math.isfinite(number):
                raise InputError(
                    f"is {brief(text)} for seat {self.label(seat)!r}. Give each a number."
                )
        return np.array(numbers)

    def describe(self, seat: int) -> dict[str, str | float]:
        """For a plug-in: the attributes of a `seat`, as numbers where they are, with its label."""
        texts = {name: column[seat] for name, column in self.attributes.items()}
        known = {k: _number(x) if math.isfinite(_number(x)) else x for k, x in texts.items()}
        return {**known, "seat": self.label(seat)}

    def attribute(self, name: str) -> str:
        """An attribute's `name` as the network spells it, from any letter case."""
        known = {key.casefold(): key for key in self.attributes} | {k: k for k in self.attributes}
        if (key := known.get(name) or known.get(name.casefold())) is None:
            raise InputError(f"no seat has this attribute. {suggestion(name, self.attributes)}")
        return key

    def _having(self, name: str, values: list[Any]) -> Array:
        key = self.attribute(name)
        column = np.array([text.casefold() for text in self.attributes[key]])
        wanted = [as_label(value).casefold() for value in values]
        for value in wanted:
            if value not in column:
                cure = suggestion(value, dict.fromkeys(self.attributes[key]))
                raise InputError(f"no seat has the value {brief(value)}. {cure}")
        return np.isin(column, wanted)

    def seat(self, label: str) -> int:
        """The number of the seat with that `label`."""
        if self.names is None:
            if label.isdecimal() and len(label) < 12 and int(label) < self.size:
                return int(label)
            raise InputError(
                f"there is no seat {brief(label)}. They run from 0 to {self.size - 1}."
            )
        if label not in self._index:
            raise InputError(f"there is no seat {brief(label)}. {suggestion(label, self.names)}")
        return self._index[label]

    @cached_property
    def _index(self) -> dict[str, int]:
        return {label: seat for seat, label in enumerate(self.labels)}

    @cached_property
    def frozen_graph(self) -> nx.DiGraph:
        """`to_graph`, made once for plug-ins that only read it."""
        return nx.freeze(self.to_graph())

    def seated_as(self, first: "Network") -> "Network":
        """The same arrows in the order of an earlier network's seats, with its attributes too."""
        if self.size != first.size:
            raise InputError(f"has {self.size:,} seats, not {first.size:,}. {_SAME_SEATS}")
        if self.arcs is None or self.names == first.names:
            return replace(
                self, names=first.names, attributes={**first.attributes, **self.attributes}
            )
        if strange := set(self.labels) - set(first.labels):
            raise InputError(f"has the new seat {brief(min(strange))}. {_SAME_SEATS}")
        order = [self.seat(label) for label in first.labels]
        own = {name: [column[seat] for seat in order] for name, column in self.attributes.items()}
        arcs = sparse.csr_array(self.arcs[order][:, order])
        return replace(self, arcs=arcs, names=first.names, attributes={**first.attributes, **own})

    def to_graph(self) -> Any:
        """A NetworkX DiGraph with weighted arrows from teacher to learner."""
        graph = nx.DiGraph()
        for seat, label in enumerate(self.labels):
            graph.add_node(label)
            graph.nodes[label].update({k: v[seat] for k, v in self.attributes.items() if v[seat]})
        if self.arcs is None:
            cure = "A complete network stores none; export a smaller one."
            limits.within(self.size**2, limits.EDGES / 4, "edges", cure)
        arcs = sparse.coo_array(np.ones((self.size,) * 2) if self.arcs is None else self.arcs)
        triples = zip(arcs.col.tolist(), arcs.row.tolist(), arcs.data.tolist(), strict=True)
        graph.add_weighted_edges_from((self.labels[t], self.labels[s], w) for t, s, w in triples)
        return graph


_SAME_SEATS = "The seats must stay the same, and only their ties can change."
_RANKS = ("highest", "lowest")


class _Ranking(Table):
    highest: Label | None = None
    lowest: Label | None = None
    count: Whole = 1


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def as_label(value: Any) -> str:
    """Text for a label or attribute. Files written from R hold whole numbers as floats."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def text_labels(graph: Any) -> list[str]:
    labels = [as_label(node) for node in graph]
    if len(set(labels)) < len(labels):
        twice = Counter(labels).most_common(1)[0][0]
        raise InputError(f"two nodes both read {twice!r} as text. Relabel one of them.")
    return labels


def node_text(graph: Any) -> dict[str, list[str]]:
    """Each simple node attribute as a column of text, empty where a node lacks it."""
    names = dict.fromkeys(
        name
        for _, data in graph.nodes(data=True)
        for name, value in data.items()
        if isinstance(value, str | int | float | np.generic)
    )
    return {
        str(name): [as_label(data.get(name, "")) for _, data in graph.nodes(data=True)]
        for name in names
    }
