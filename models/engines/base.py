"""What an engine is, and the loop that runs a block of replicates on one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import Protocol

from iterlearn.base.arrays import Array
from iterlearn.models.engines import resuming
from iterlearn.models.engines.recording import Columns, Recorder, Recording
from iterlearn.models.logbook import Logbook
from iterlearn.models.simulation import Simulation
from iterlearn.models.spec import Spec


class Engine(Protocol):
    def refusal(self, spec: Spec) -> str | None:
        """Why it cannot run the spec, with the cure, or None if it can."""

    def block_size(self, spec: Spec) -> int:
        """How many replicates make one piece of work. It depends on the scenario alone."""

    def run(self, spec: Spec, logbook: Logbook, recorded: int) -> Iterator[Simulation]:
        """Runs the logbook's replicates. Those below `recorded` must keep what records need.

        It yields a simulation when it finishes and now and then before, but after every generation
        from 0 if it is recorded.
        """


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
    keeper: resuming.Keeper | None = None,
) -> Block:
    """`progress` is told, now and then, how many more generations of replicates are done.

    A `keeper` gets a snapshot when that is due, and the block goes on from its last one.
    """
    started, told = perf_counter(), 0
    logbook, recorder, done = Logbook(spec, replicates), Recorder(recording, spec.at(0).network), 0
    taught = 0
    for simulation in engine.run(spec, logbook, recording.replicates):
        recorder.note(simulation)
        if keeper and not simulation.finished and resuming.can_resume(simulation):
            if not simulation.state.generation:
                if saved := keeper.load():
                    resuming.restore(simulation, recorder, saved)
            elif keeper.is_due():
                keeper.save(resuming.snapshot(simulation, recorder))
        count = len(simulation.replicates)
        if simulation.finished:
            done, taught = done + count * spec.generations, taught + simulation.taught
        if progress:
            so_far = done if simulation.finished else done + count * simulation.state.generation
            progress(so_far - told)
            told = so_far
    return Block(*logbook.read(), recorder.tables(), perf_counter() - started, taught)
