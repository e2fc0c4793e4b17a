"""What every reader of network files fills in."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from iterlearn.base import limits
from iterlearn.base.tables import Row, Sheet


@dataclass
class Edges:
    seats: dict[str, int] = field(default_factory=dict)
    rows: list[tuple[int, int, float, bool]] = field(default_factory=list)
    attributes: dict[str, dict[int, str]] = field(default_factory=dict)

    def seat(self, label: str) -> int:
        return self.seats.setdefault(label, len(self.seats))

    def add(self, teacher: str, learner: str, weight: float, directed: bool = True) -> None:
        self.rows.append((self.seat(teacher), self.seat(learner), weight, directed))
        if len(self.rows) > limits.EDGES:
            limits.within(len(self.rows), limits.EDGES, "edges", "Use a sparser network.")

    def describe(self, label: str, values: Mapping[str, str]) -> None:
        seat = self.seat(label)
        for name, value in values.items():
            self.attributes.setdefault(name, {})[seat] = value


def weight_in(sheet: Sheet, row: Row, column: int) -> float:
    value = sheet.number(row, column)
    if not 0 <= value < 1e100:
        raise sheet.error(row, f"has the weight {value:g}. Use finite weights from 0 up.")
    return value
