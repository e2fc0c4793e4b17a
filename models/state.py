"""The learners of some replicates at one moment, stored as columns."""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from iterlearn.base.arrays import Array

Columns: TypeAlias = dict[str, Array]  # by name, an array with a row for each learner


def take(columns: Columns, rows: Array | slice) -> Columns:
    """Return the same columns with only these rows."""
    return {name: values[rows] for name, values in columns.items()}


@dataclass(eq=False)
class State:
    """The current holder of every seat, in one or more replicates.

    Row r · seats + s of each column is seat s of replicate r. The columns `grammar`, `type` and
    `born` are always there, and so is one for each trait. Others, such as `posterior` and
    `choice`, are there only if something reads them.
    """

    columns: Columns
    seats: int
    trait_names: tuple[str, ...] = ()  # those that mechanisms and the agents' class declare
    type_names: tuple[str, ...] = ()  # in the order that the column `type` counts them
    generation: int = 0
    all_rows: Array = field(init=False)
    live_rows: Array = field(init=False)  # those of the replicates that have not stopped
    newcomers: Array = field(init=False)  # the rows that were refilled in this generation

    def __post_init__(self) -> None:
        self.all_rows = self.live_rows = np.arange(len(self.columns["grammar"]))
        self.newcomers = self.all_rows[:0]

    def fill(self, rows: Array | slice, /, **values: object) -> None:
        """Set these rows of each named column, skipping any column that this state lacks."""
        for name, value in values.items():
            if name in self.columns:
                self.columns[name][rows] = value
