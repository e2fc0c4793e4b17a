"""Nodes and edges with attributes, as GraphML, GEXF and GML hold them, turned into seats."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from iterlearn.base.errors import InputError, brief, suggestion
from iterlearn.networks.files.edges import Edges
from iterlearn.networks.network import as_label


class Link(NamedTuple):
    source: str
    target: str
    directed: bool
    values: dict[str, str]


@dataclass
class Graph:
    """`nodes` has each one's attributes by its id. `named` says that those ids are people's own."""

    nodes: dict[str, dict[str, str]] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    named: bool = False
    weights: tuple[str, ...] = ("weight",)  # the usual names of the attribute

    def edges(self, path: str, weight: str | None, label: str | None) -> Edges:
        names = dict.fromkeys(name for values in self.nodes.values() for name in values)
        columns = {name: [x.get(name, "") for x in self.nodes.values()] for name in names}
        if label is None and not self.named:
            whole = (
                x
                for x in ("label", "name")
                if len(set(columns.get(x, ())) - {""}) == len(self.nodes)
            )
            label = next(whole, None)
        if label not in (None, "id") and label not in columns:
            cure = suggestion(str(label), columns)
            raise InputError(f"{path} has no node attribute {label!r}. {cure}")
        labels = columns.pop(label) if label in columns else list(self.nodes)
        if len(set(labels)) < len(labels) or "" in labels:
            raise InputError(f'{path} has repeated or empty labels. Set label = "id".')
        edges, seat_of = Edges(), dict(zip(self.nodes, labels, strict=True))
        for seat, name in enumerate(labels):
            edges.describe(name, {key: values[seat] for key, values in columns.items()})
        key = self._weight_key(path, weight)
        for source, target, directed, values in self.links:
            teacher, learner = seat_of[source], seat_of[target]
            place = f"{path}: the edge {teacher} → {learner}"
            edges.add(teacher, learner, as_weight(values.get(key, "1"), place), directed)
        return edges

    def _weight_key(self, path: str, weight: str | None) -> str:
        present = {key.lower(): key for link in self.links for key in link.values}
        if weight is not None and weight.lower() not in present:
            raise InputError(
                f"{path} has no edge attribute {weight!r}. {suggestion(weight, present)}"
            )
        wanted = [weight.lower()] if weight else self.weights
        return next((present[key] for key in wanted if key in present), "weight")


def as_weight(text: str, place: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < 1e100:
        cure = "Give it a number from 0 up, or remove the edge."
        raise InputError(f"{place} has the weight {brief(text)}. {cure}")
    return value


def number_text(text: str) -> str:
    """A value that its file calls a number, spelt one way: 31.0 and 31 are the same."""
    for kind in (int, float):
        try:
            return as_label(kind(text))
        except ValueError:
            continue
    return text.strip()
