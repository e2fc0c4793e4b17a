"""What an engine is, and `simulate`, which runs a block of replicates on one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import Protocol

from iterlearn.base.arrays import Array
from iterlearn.models.engines import checkpoints
from iterlearn.models.engines.recording import Recorder, Recording
from iterlearn.models.measures.collector import MeasureCollector
from iterlearn.models.simulation import Simulation
from iterlearn.models.spec import Spec
from iterlearn.models.state import Columns


class Engine(Protocol):
    """Makes simulations and advances them."""

    def refusal(self, spec: Spec) -> str | None:
        """Say why this engine cannot run the spec, and what to do, or return None if it can."""

    def block_size(self, spec: Spec) -> int:
        """Return how many replicates make one task. It depends on the scenario alone."""

    def run(self, spec: Spec, collector: MeasureCollector, recorded: int) -> Iterator[Simulation]:
        """Run the collector's replicates, yielding the simulation between generations.

        It is yielded in generation 0, when it finishes, and now and then in between. Replicates
        whose number is below `recorded` are yielded after every generation, with their lessons.
        """


def generations_between_reports(rows: int, recorded: bool) -> int:
    """Return how often an engine yields. For a few learners, that costs more than a generation."""
    return 1 if recorded else max(1000 // rows, 1)


@dataclass
class Block:
    """What came of simulating some replicates.

    Args:
        names: The names of the measures.
        values: Their values, of shape (replicates, generations, measures).
        tables: The recorded learners, lessons and networks.
        seconds: How long it took.
        taught: How many lessons were given.
    """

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
    store: checkpoints.CheckpointStore | None = None,
) -> Block:
    """Run some replicates of a spec, and return their measures and records.

    `progress` is told, now and then, how many more generations of replicates are done. A `store`
    is given a checkpoint whenever one is due, and the block goes on from the last that it has.
    """
    started = perf_counter()
    collector = MeasureCollector(spec, replicates)
    recorder = Recorder(recording, spec.at(0).network)
    done = reported = taught = 0
    for simulation in engine.run(spec, collector, recording.replicates):
        recorder.add(simulation)
        if store and not simulation.finished and checkpoints.can_resume(simulation):
            if not simulation.state.generation:
                if saved := store.load():
                    checkpoints.restore(simulation, recorder, saved)
            elif store.is_due():
                store.save(checkpoints.snapshot(simulation, recorder))
        count = len(simulation.replicates)
        if simulation.finished:
            done, taught = done + count * spec.generations, taught + simulation.lessons_given
        if progress:
            so_far = done if simulation.finished else done + count * simulation.state.generation
            progress(so_far - reported)
            reported = so_far
    return Block(*collector.read(), recorder.tables(), perf_counter() - started, taught)
