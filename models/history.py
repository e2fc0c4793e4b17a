"""What both engines share: a block of replicates, advanced and measured a generation at a time."""

from typing import Any

import numpy as np

from iterlearn.agents.languages.base import Adults, Language
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError
from iterlearn.models.classroom import Classroom, Credits, Lessons
from iterlearn.models.cohort import adapt, found
from iterlearn.models.world import Stream, World, generator

_CHUNK_CELLS = 400_000  # smaller chunks queue for the GIL, and larger ones leave the cache


class History:
    """An engine calls `open`, fills `cohort` from `teach` for each chunk of rows, then `close`."""

    def __init__(self, world: World, replicates: range, rng: Rng, keep: bool) -> None:
        """`keep` holds on to posteriors and lessons, for records and for agents."""
        self.world, self.replicates, self.keep = world, replicates, keep
        self.generation = 0
        self.language: Language = world.language.at(0)
        self.cohort = found(world, len(replicates), rng, keep)
        self.lessons: list[Lessons] = []
        self._classroom = Classroom(world, self.cohort, keep)
        self._kept = {name: np.ones(len(replicates), dtype=bool) for name in world.guarantees}
        everyone, size = (
            np.arange(len(self.cohort.grammar)),
            max(_CHUNK_CELLS // max(world.effort, 16), 1),
        )
        self.chunks = [everyone[start : start + size] for start in range(0, len(everyone), size)]
        self.measures = self._measure()

    def open(self, compiled: bool = False) -> None:
        if self.generation == self.world.generations:
            raise InputError(
                f"the scenario ends at generation {self.generation}. Raise `generations`."
            )
        self.generation += 1
        language = self.world.language.at(self.generation)
        self.language = language.compiled() if compiled else language
        self._classroom.open(self.cohort, self.language)
        self.lessons = []

    def teach(self, rows: Array, rng: Rng) -> tuple[Lessons, Array] | None:
        """Lessons and types for the new learners among these rows, if there are any."""
        world = self.world
        if world.turnover < 1 and not len(rows := rows[rng.random(len(rows)) < world.turnover]):
            return None
        types = world.draw_types(rows % world.seats if len(world.types) > 1 else rows, rng)
        self.cohort.fill(span(rows), type=types, born=self.generation)
        return self._classroom.teach(rows, rng), types

    def close(self) -> bool:
        """Adapt and measure the generation. Says whether any speaker's rate moved."""
        moved = adapt(self.world, self.cohort, self.generation)
        self.measures = self._measure()
        return moved

    def credits(self, replicate: int) -> Credits:
        """Who taught the newest learners. Asking never changes the history itself."""
        rng = generator(self.world.seed, Stream.CREDIT, replicate, self.generation)
        return self._classroom.credit(self.lessons, self.replicates.index(replicate), rng)

    def _measure(self) -> dict[str, Any]:
        world, count = self.world, len(self.replicates)
        language: Any = self.language
        cohort = self.cohort.map(lambda array: array.reshape(count, world.seats, *array.shape[1:]))
        measures = {}
        if len(world.reported):
            shares = self._shares(cohort)
            for column, grammar in enumerate(world.reported.tolist()):
                measures[f"share:{language.name(grammar)}"] = shares[:, column]
        for name, delta in world.guarantees.items():
            if self._kept[name].any():
                self._kept[name] = self._kept[name] & self._faithful(cohort.grammar, delta)
            measures[name] = self._kept[name]
        posterior = None if cohort.posterior is None else language.unpack(cohort.posterior)
        voices: Adults = cohort.voices(world)
        measures |= language.measures(voices, posterior)
        if cohort.unexplained is not None:
            measures["unexplained"] = cohort.unexplained.mean(axis=1)
        measures["items"] = world.items[self.generation]
        measures["total_items"] = world.total_items[self.generation]
        return measures

    def _faithful(self, grammar: Array, delta: float) -> Array:
        language: Any = self.language
        founding = self.world.founding
        if delta:
            return np.asarray(language.near(grammar, founding, delta).all(axis=1))
        same = grammar == founding[0] if len(founding) == 1 else np.isin(grammar, founding)
        return np.asarray(same.all(axis=1))

    def _shares(self, cohort: Any) -> Array:
        world, count = self.world, len(self.replicates)
        language: Any = self.language
        if world.keeps_choice and world.keeps_weights.any():
            return np.asarray(cohort.weights(world, cohort.grammar).mean(axis=1)[:, world.reported])
        size = len(world.reported)
        if size < language.size:
            return np.stack([(cohort.grammar == g).mean(axis=1) for g in world.reported], axis=1)
        cells = cohort.grammar if count == 1 else cohort.grammar + size * np.arange(count)[:, None]
        return np.bincount(cells.ravel(), minlength=count * size).reshape(count, size) / world.seats


def span(rows: Array) -> Any:
    """Ascending rows as a slice where they are consecutive, which is much quicker to index."""
    first, last = int(rows[0]), int(rows[-1])
    return slice(first, last + 1) if last - first + 1 == len(rows) else rows
