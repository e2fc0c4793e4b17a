"""The common form into which every kind of network file is read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from iterlearn.base import limits
from iterlearn.base.tables import Row, Sheet
from iterlearn.networks.network import WEIGHT_LIMIT

# The scenario's `weight` names a column or an attribute. False says that every tie counts as 1.
WeightKey: TypeAlias = str | Literal[False] | None
UNWEIGHTED_ADVICE = "To count every tie as 1, set weight = false."


@dataclass
class Edges:
    """The seats, edges and seat attributes that have been read from a file so far.

    Attributes:
        seats: Each seat's number by its label. Seats are numbered in order of first appearance.
        rows: For each edge, the teacher's number, the learner's number, the weight, and whether
            the edge is directed.
        attributes: For each attribute name, its values by seat number.
    """

    seats: dict[str, int] = field(default_factory=dict)
    rows: list[tuple[int, int, float, bool]] = field(default_factory=list)
    attributes: dict[str, dict[int, str]] = field(default_factory=dict)

    def add_seat(self, label: str) -> int:
        """Add a seat with this label unless there is one already, and return its number."""
        return self.seats.setdefault(label, len(self.seats))

    def add(self, teacher: str, learner: str, weight: float, directed: bool = True) -> None:
        """Add an edge between two labelled seats, and add either seat if it is new."""
        self.rows.append((self.add_seat(teacher), self.add_seat(learner), weight, directed))
        if len(self.rows) > limits.EDGES:
            limits.within(len(self.rows), limits.EDGES, "edges", "Use a sparser network.")

    def set_attributes(self, label: str, values: Mapping[str, str]) -> None:
        """Set attributes of the seat with this label, and add the seat if it is new."""
        seat = self.add_seat(label)
        for name, value in values.items():
            self.attributes.setdefault(name, {})[seat] = value


def read_weight(sheet: Sheet, row: Row, column: int) -> float:
    """Read one cell of a table as an edge's weight, and refuse a negative or huge number."""
    weight = sheet.number(row, column)
    if not 0 <= weight < WEIGHT_LIMIT:
        raise sheet.error(row, f"has the weight {weight:g}. Use finite weights from 0 up.")
    return weight


def unit_weight(text: str) -> float:
    """Return an edge's weight under `weight = false`, which is 1 unless the file gives 0."""
    return 0.0 if re.fullmatch(r"[-+]?(0+[.,]?0*|[.,]0+)([eE][-+]?\d+)?%?", text.strip()) else 1.0
