"""Runs a block of replicates on either engine, and returns plain arrays."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from iterlearn.agents.languages.base import Rated
from iterlearn.base.arrays import Array
from iterlearn.models.arrays import Crowd
from iterlearn.models.history import History
from iterlearn.models.world import World


class Recording(NamedTuple):
    """The learners of the first `replicates` are recorded, and perhaps their lessons."""

    replicates: int = 0
    lessons: bool = False


@dataclass
class Block:
    """`values` is indexed by replicate, generation and measure."""

    names: list[str]
    values: Array
    learners: dict[str, Array] = field(default_factory=dict)
    lessons: dict[str, Array] = field(default_factory=dict)
    seconds: float = 0.0
    taught: int = 0


def simulate(
    world: World,
    replicates: range,
    engine: str,
    recording: Recording,
    threads: int = 1,
    learner: Any = None,
    progress: Callable[[int], None] | None = None,
) -> Block:
    """`progress` is told each time that some replicates finish a generation."""
    if engine != "array":
        from iterlearn.agents.learner import Learner
        from iterlearn.models.population import Population
    started = perf_counter()
    groups = [replicates] if engine == "array" else [range(r, r + 1) for r in replicates]
    block: Block | None = None
    learners: list[dict[str, Array]] = []
    lessons: list[dict[str, Array]] = []
    with ThreadPoolExecutor(threads) as pool:
        for group in groups:
            recorded = range(group.start, min(group.stop, recording.replicates))
            if engine == "array":
                model: Any = Crowd(world, group, bool(recorded), pool if threads > 1 else None)
            else:
                model = Population(world, group.start, learner or Learner)
            history = model.history
            if block is None:
                # Column-major, so that each generation's measures are written in one sweep.
                shape = (len(replicates), world.generations + 1, len(history.measures))
                block = Block(list(history.measures), np.empty(shape, order="F"))
            values = block.values[group.start - replicates.start :][: len(group)]
            try:
                for generation in range(world.generations + 1):
                    if generation:
                        model.step()
                        stayed = world.turnover < 1 and (history.cohort.born < generation).sum()
                        block.taught += len(group) * world.seats - int(stayed)
                    for column, value in enumerate(history.measures.values()):
                        values[:, generation, column] = value
                    for replicate in recorded:
                        learners.append(_learners(model.snapshot(), replicate))
                        if generation and recording.lessons:
                            lessons.append(_lessons(history, replicate))
                    if progress and generation:
                        progress(len(group))
            finally:
                model.release()
    assert block is not None
    block.learners, block.lessons = _joined(learners), _joined(lessons)
    block.seconds = perf_counter() - started
    return block


def _learners(history: History, replicate: int) -> dict[str, Array]:
    world, language = history.world, history.language
    first = history.replicates.index(replicate) * world.seats
    cohort = history.cohort.map(lambda array: array[first : first + world.seats].copy())
    assert cohort.posterior is not None
    columns = {
        "replicate": np.full(world.seats, replicate, dtype=np.int32),
        "generation": np.full(world.seats, history.generation, dtype=np.int32),
        "seat": np.arange(world.seats, dtype=np.int32),
        "born": cohort.born,
        "type": cohort.type,
        "grammar": cohort.grammar,
        "posterior": language.summarise(language.unpack(cohort.posterior)),
    }
    if isinstance(language, Rated):
        columns["rate"] = language.marked_rate(cohort.voices(world))
        # The counts let a plot rebuild a posterior that the summary above only outlines.
        columns["marked"] = np.full(world.seats, -1.0)
        for lessons in history.lessons:
            own = (lessons.rows >= first) & (lessons.rows < first + world.seats)
            columns["marked"][lessons.rows[own] - first] = lessons.heard[own, 1]
    return columns


def _lessons(history: History, replicate: int) -> dict[str, Array]:
    credits = history.credits(replicate)
    return {
        "replicate": np.full(len(credits.pupil), replicate, dtype=np.int32),
        "generation": np.full(len(credits.pupil), history.generation, dtype=np.int32),
        "seat": credits.pupil.astype(np.int32),
        "teacher_generation": credits.generation.astype(np.int32),
        "teacher_seat": credits.seat.astype(np.int32),
        "items": credits.items.astype(np.int64),
    }


def _joined(parts: list[dict[str, Array]]) -> dict[str, Array]:
    return {name: np.concatenate([part[name] for part in parts]) for name in (parts or [{}])[0]}
