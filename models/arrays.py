"""The array engine: a block of replicates at once, in chunks that threads work through."""

from concurrent.futures import Executor

import numpy as np

from iterlearn.base.arrays import Array, Rng
from iterlearn.models.classroom import Lessons
from iterlearn.models.history import History, span
from iterlearn.models.world import Stream, World, generator

_BLOCK_LEARNERS = 2**17
_BLOCK_CELLS = 2**23
_WORTH_COMPILING = 200_000  # lessons up to a block's end; loading the kernels takes half a second


def block_size(world: World) -> int:
    """How many replicates advance together. It depends on the scenario alone."""
    state = world.seats * world.teachers.depth * world.language.effort(1, False)
    measured = (world.generations + 1) * (len(world.reported) + 6)
    return max(min(_BLOCK_LEARNERS // world.seats, _BLOCK_CELLS // max(state, measured)), 1)


class Crowd:
    """Each chunk has a random stream of its own, so the number of threads changes nothing."""

    def __init__(
        self, world: World, replicates: range, keep: bool = False, threads: Executor | None = None
    ) -> None:
        rng = generator(world.seed, Stream.BLOCK, replicates.start)
        self.history = History(world, replicates, rng, keep)
        self._streams = rng.spawn(len(self.history.chunks))
        self._map = threads.map if threads and len(self._streams) > 1 else map
        self._compiled = replicates.stop * world.seats * world.generations >= _WORTH_COMPILING

    def step(self) -> None:
        history = self.history
        history.open(self._compiled)
        taught = self._map(self._learn, history.chunks, self._streams)
        history.lessons = [lessons for lessons in taught if lessons is not None]
        history.close()

    def snapshot(self) -> History:
        return self.history

    def release(self) -> None:
        """Nothing outlives a crowd."""

    def _learn(self, rows: Array, rng: Rng) -> Lessons | None:
        history = self.history
        if (taught := history.teach(rows, rng)) is None:
            return None
        (lessons, types), language, kinds = taught, history.language, history.world.types
        for index, kind in enumerate(kinds):
            members, heard = lessons.rows, lessons.heard
            if len(kinds) > 1:
                chosen = np.flatnonzero(types == index)
                members, heard = members[chosen], heard[chosen]
            if len(members):
                posterior, choice = kind.learn(language, heard, history.generation, rng)
                history.cohort.fill(
                    span(members),
                    grammar=language.draw(choice, rng),
                    choice=choice,
                    posterior=posterior,
                    rate=language.learned_rate(heard),
                    unexplained=history.world.may_fail
                    and language.unexplained(kind.prior, heard, posterior),
                )
        return lessons if history.keep else None
