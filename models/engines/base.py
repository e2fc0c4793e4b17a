"""What an engine is, and the loop that runs a block of replicates on one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import Protocol

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.engines.recording import Columns, Recorder, Recording
from iterlearn.models.simulation import Simulation
from iterlearn.models.spec import Spec

_PROGRESS_SECONDS = 0.1


class Engine(Protocol):
    def refusal(self, spec: Spec) -> str | None:
        """Why it cannot run the spec, with the cure, or None if it can."""

    def block_size(self, spec: Spec) -> int:
        """How many replicates make one piece of work. It depends on the scenario alone."""

    def run(self, spec: Spec, replicates: range, recorded: bool) -> Iterator[Simulation]:
        """Yields the simulation after each generation of its replicates, from generation 0."""


@dataclass
class Block:
    """`values` is indexed by replicate, generation and measure. `tables` are those recorded."""

    names: list[str]
    values: Array
    tables: dict[str, Columns]
    seconds: float
    taught: int


def simulate(
    spec: Spec,
    replicates: range,
    engine: Engine,
    recording: Recording = Recording(),  # noqa: B008  (it is a tuple)
    progress: Callable[[int], None] | None = None,
) -> Block:
    """`progress` is told, now and then, how many more generations of replicates are done."""
    started = reported = perf_counter()
    recorder, finished, taught, untold = Recorder(recording), [], 0, 0
    for simulation in engine.run(spec, replicates, replicates.start < recording.replicates):
        if simulation.replicates.start < recording.replicates:
            recorder.note(simulation)
        if simulation.state.generation:
            taught += len(simulation.state.newcomers)
            untold += len(simulation.replicates)
        if simulation.finished:
            finished.append(simulation.logbook.read())
        if progress and perf_counter() > reported + _PROGRESS_SECONDS:
            progress(untold)
            untold, reported = 0, perf_counter()
    if progress:
        progress(untold)
    names, values = finished[0]
    if len(finished) > 1:
        values = np.asfortranarray(np.concatenate([part for _, part in finished]))
    return Block(names, values, recorder.tables(), perf_counter() - started, taught)
