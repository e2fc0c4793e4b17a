"""The two kinds of work in a run. Either can be sent to another process."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from iterlearn.base.errors import InputError, TooLarge
from iterlearn.models.engines.base import Block, Engine, simulate
from iterlearn.models.engines.recording import Recording
from iterlearn.models.spec import Spec
from iterlearn.models.theory.budget import Budget
from iterlearn.models.theory.solve import solve
from iterlearn.results.pieces import Solved

Progress: TypeAlias = Callable[[int], None] | None

_QUICK_THEORY = 4e8  # a few seconds; `predict` allows more


@dataclass
class Simulate:
    """One block of a point's replicates."""

    spec: Spec
    replicates: range
    engine: Engine
    recording: Recording

    def __call__(self, progress: Progress = None) -> Block:
        return simulate(self.spec, self.replicates, self.engine, self.recording, progress)


@dataclass
class Solve:
    """A point's theory, as far as it is quick. `subclassed` says that a user's agents run."""

    spec: Spec
    subclassed: bool

    def __call__(self, progress: Progress = None) -> Solved:
        if self.subclassed:
            return Solved({"theory": None, "no_theory": "a learner subclass has no theory."})
        try:
            theory = solve(self.spec, Budget(_QUICK_THEORY))
        except TooLarge:
            why = "too large for a run. `iterlearn predict` tries harder, or says why not."
            return Solved({"theory": None, "no_theory": why})
        except InputError as error:
            return Solved({"theory": None, "no_theory": error.problem})
        return Solved({"theory": theory.label}, {"theory": theory.means})


Task: TypeAlias = Simulate | Solve
