"""The learners of some replicates at one time: all that a phase may read and change."""

from dataclasses import dataclass, field

import numpy as np

from iterlearn.agents.lesson_table import LessonTables
from iterlearn.base.arrays import Array
from iterlearn.models.teaching.base import Sitting
from iterlearn.models.transmission import Lessons, Transmission
from iterlearn.models.voice import Fields


@dataclass(eq=False)
class State:
    """Each of `fields` has a row for each replicate and seat, with a replicate's seats together.

    `grammar`, `type` and `born` are always there, and so are the language's traits. `choice`,
    `posterior` and `unexplained` are there when a voice, a measure or an engine needs them.
    """

    fields: Fields
    past: Transmission
    generation: int = 0
    newcomers: Array = field(init=False)  # their rows
    sitting: Sitting | None = None  # this generation's teaching
    lessons: list[Lessons] = field(default_factory=list)  # where someone may ask for them
    tables: LessonTables = field(default_factory=LessonTables)

    def __post_init__(self) -> None:
        self.everyone = np.arange(self.past.rows)
        self.live = self.everyone  # the rows of replicates that have not stopped
        self.newcomers = self.everyone[:0]

    def fill(self, rows: Array | slice, **values: object) -> None:
        """Set some rows of each field that is kept."""
        for name, value in values.items():
            if name in self.fields:
                self.fields[name][rows] = value
