"""Turn nodes and edges with attributes, as GraphML, GEXF and GML hold them, into seats."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from iterlearn.base.errors import InputError, brief, suggestion
from iterlearn.base.reading import notice
from iterlearn.networks.files.edges import UNWEIGHTED_ADVICE, Edges, WeightKey, unit_weight
from iterlearn.networks.network import WEIGHT_LIMIT, as_label


class Link(NamedTuple):
    """An edge as a graph file gives it: two node ids, and its attribute values as text."""

    source: str
    target: str
    directed: bool
    values: dict[str, str]


@dataclass
class Graph:
    """The contents of a graph file, before the seats' labels and the edges' weights are chosen.

    Attributes:
        nodes: Each node's attributes, by its id.
        links: The edges.
        ids_are_labels: Whether a person chose the ids, so that they make good labels for seats.
        weight_names: The edge attributes that are tried as the weight if the scenario names none.
    """

    nodes: dict[str, dict[str, str]] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    ids_are_labels: bool = False
    weight_names: tuple[str, ...] = ("weight",)

    def drop_groups(self, path: str, group_ids: set[str]) -> None:
        """Remove the nodes that only group others, which are those of `group_ids` with no edge."""
        linked = {end for link in self.links for end in (link.source, link.target)}
        if unlinked := (group_ids & self.nodes.keys()) - linked:
            example = self.nodes[min(unlinked)].get("label") or min(unlinked)
            notice(f"{path}: nodes that only group others, such as {example!r}, are no seats.")
            self.nodes = {node: self.nodes[node] for node in self.nodes if node not in unlinked}

    def to_edges(self, path: str, weight: WeightKey, label: str | None) -> Edges:
        """Make a seat of each node, and a weighted edge of each link.

        `weight` and `label` name the attributes to use, and are None if the scenario names none.
        `path` is only used in messages.
        """
        names = dict.fromkeys(name for values in self.nodes.values() for name in values)
        columns = {name: [values.get(name, "") for values in self.nodes.values()] for name in names}
        if label is None and not self.ids_are_labels:
            label = self._default_label_attribute(columns)
        if label not in (None, "id") and label not in columns:
            advice = suggestion(str(label), columns)
            raise InputError(f"{path} has no node attribute {label!r}. {advice}")
        if label not in columns and "" in self.nodes:
            raise InputError(
                f'{path} has a node whose id is empty. Replace id="" with a name, and do the same '
                'to source="" and target="" in its edges. Or set `label` to an attribute that '
                "names every node."
            )
        labels = columns.pop(label) if label in columns else list(self.nodes)
        if len(set(labels)) < len(labels) or "" in labels:
            cure = "Give each node its own." if label == "id" else 'Set label = "id".'
            raise InputError(f"{path} has repeated or empty labels in {label!r}. {cure}")
        edges = Edges()
        for seat, seat_label in enumerate(labels):
            attributes = {name: column[seat] for name, column in columns.items()}
            edges.set_attributes(seat_label, attributes)
        label_by_id = dict(zip(self.nodes, labels, strict=True))
        weight_name = self._weight_attribute(path, None if weight is False else weight)
        for source, target, directed, values in self.links:
            teacher, learner = label_by_id[source], label_by_id[target]
            location = f"{path}: the edge {teacher} → {learner}"
            text = values.get(weight_name, "1")
            edges.add(teacher, learner, as_weight(text, location, weight is not False), directed)
        return edges

    def _default_label_attribute(self, columns: dict[str, list[str]]) -> str | None:
        """Choose the attribute "label" or "name", if it gives every node a different value."""
        for name in ("label", "name"):
            distinct_values = set(columns.get(name, ())) - {""}
            if len(distinct_values) == len(self.nodes):
                return name
        return None

    def _weight_attribute(self, path: str, weight: str | None) -> str:
        """Find the edge attribute that holds the weights, and return it as the file spells it."""
        spellings = {key.lower(): key for link in self.links for key in link.values}
        if weight is not None and weight.lower() not in spellings:
            raise InputError(
                f"{path} has no edge attribute {weight!r}. {suggestion(weight, spellings)}"
            )
        wanted = [weight.lower()] if weight else self.weight_names
        return next((spellings[key] for key in wanted if key in spellings), "weight")


def as_weight(text: str, location: str, weighted: bool) -> float:
    """Read text as an edge's weight, or count the edge as 1 if the network is not `weighted`.

    If the text is no valid weight, the error starts with `location`.
    """
    if not weighted:
        return unit_weight(text)
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < WEIGHT_LIMIT:
        advice = f"Give it a number from 0 up, or remove the edge. {UNWEIGHTED_ADVICE}"
        raise InputError(f"{location} has the weight {brief(text)}. {advice}")
    return value


def normalised_number(text: str) -> str:
    """Respell a number so that "31.0" and "31" give the same text. Other text is only trimmed."""
    for parse in (int, float):
        try:
            return as_label(parse(text))
        except ValueError:
            continue
    return text.strip()
