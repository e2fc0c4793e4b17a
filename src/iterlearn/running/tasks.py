"""One piece of a run: a block of one point's replicates, returned as the bytes to be saved."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from iterlearn.agents.languages.discrete import Discrete, Listed
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, TooLarge
from iterlearn.models.arrays import block_size
from iterlearn.models.simulation import Block, Recording, simulate
from iterlearn.models.theory.budget import Budget
from iterlearn.models.theory.solve import solve
from iterlearn.models.world import World
from iterlearn.running import parts

_QUICK_THEORY = 4e8  # a few seconds; `predict` allows more
_MESA_LESSONS = 100_000  # in a block: about as much work as a kill should cost


def blocks(world: World, engine: str, replicates: int) -> list[range]:
    if engine == "array":
        size = block_size(world)
    else:
        size = max(_MESA_LESSONS // ((world.seats + 10) * (world.generations + 3)), 1)
    return [range(start, min(start + size, replicates)) for start in range(0, replicates, size)]


@dataclass
class Task:
    world: World
    replicates: range
    engine: str
    recording: Recording
    threads: int
    learner: Any
    total: int  # replicates at this point

    def __call__(self, progress: Any = None) -> bytes:
        block = simulate(
            self.world,
            self.replicates,
            self.engine,
            self.recording,
            self.threads,
            self.learner,
            progress,
        )
        arrays: dict[str, Any] = {"values": block.values}
        about: dict[str, Any] = {"names": block.names, "first": self.replicates.start}
        about |= {"seconds": block.seconds, "taught": block.taught}
        if isinstance(self.world.language, Discrete) and block.learners:
            distinct, block.learners["grammar"] = np.unique(
                block.learners["grammar"], return_inverse=True
            )
            about["grammars"] = [self.world.language.name(g) for g in distinct.tolist()]
        arrays |= {f"learners.{name}": column for name, column in block.learners.items()}
        arrays |= {f"lessons.{name}": column for name, column in block.lessons.items()}
        if self.replicates.start == 0:
            arrays["theory"], theory = self._theory(block)
            about["point"] = _description(self.world) | theory | {"replicates": self.total}
            if self.recording.replicates:
                network = self.world.network
                about["seats"] = {"labels": network.labels, "attributes": network.attributes}
                if network.arcs is not None:
                    arcs = network.arcs.tocoo()
                    arrays |= {
                        "edges.teacher": arcs.col,
                        "edges.learner": arcs.row,
                        "edges.weight": arcs.data,
                    }
        return parts.pack(about, arrays)

    def _theory(self, block: Block) -> tuple[Array, dict[str, Any]]:
        values = np.full(block.values.shape[1:], np.nan)
        if self.learner is not None:
            return values, {"theory": None, "no_theory": "a learner subclass has no theory."}
        try:
            theory = solve(self.world, Budget(_QUICK_THEORY))
        except TooLarge:
            why = "too large for a run. `iterlearn predict` tries harder, or says why not."
            return values, {"theory": None, "no_theory": why}
        except InputError as error:
            return values, {"theory": None, "no_theory": error.problem}
        for column, name in enumerate(block.names):
            values[:, column] = theory.means.get(name, np.nan)
        return values, {"theory": theory.kind}


def _description(world: World) -> dict[str, Any]:
    """What pictures need to know, so that they never need the scenario's files or plug-ins."""
    language: Any = world.language
    names = range(language.size) if isinstance(language, Listed) else world.reported.tolist()
    return {
        "seats": world.seats,
        "generations": world.generations,
        "complete": world.network.arcs is None,
        "many_teachers": world.many,
        "belief": "listed" if isinstance(language, Listed) else language.family.__name__.lower(),
        "grammars": [language.name(g) for g in names],
        "types": [
            {"name": kind.name, "prior": language.summarise(kind.prior).tolist()}
            for kind in world.types
        ],
    }
