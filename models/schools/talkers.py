"""Agents in conversation, through their own `speak` and `learn`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from iterlearn.agents.learner import Learner
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.conditions import Conditions
from iterlearn.models.schools.base import School
from iterlearn.models.spec import Spec
from iterlearn.models.state import State


@dataclass
class AsAgents:
    """`settle` takes the agents' edits into the state."""

    learners: Sequence[Learner]
    school: School
    settle: Callable[[], None]

    def schooled(self, state: State) -> Array:
        self.settle()
        return np.array([learner.lesson is not None for learner in self.learners])

    def say(self, state: State, now: Conditions, rows: Array, rng: Rng) -> Array:
        return self.school.remarks(self.learners, rows)

    def hear(self, state: State, spec: Spec, rows: Array, items: Array, rng: Rng) -> None:
        hearers = [self.learners[row] for row in rows.tolist()]
        for learner, item in zip(hearers, items, strict=True):
            learner.learn(learner.lesson + item)
        self.settle()
        self.school.review(hearers)
