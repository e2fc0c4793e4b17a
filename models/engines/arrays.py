"""The array engine: a block of replicates at once, in chunks that threads work through."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from iterlearn.models.logbook import Logbook
from iterlearn.models.phases.converse import Converse, InArrays
from iterlearn.models.phases.replace import replace
from iterlearn.models.phases.teach import Teach
from iterlearn.models.simulation import Simulation, chunk_size, pace
from iterlearn.models.spec import Phase, Spec
from iterlearn.models.streams import Stream, generator

_BLOCK_LEARNERS = 2**17
_BLOCK_CELLS = 2**23
_WORTH_COMPILING = 200_000  # lessons up to a block's end; loading the kernels takes half a second


@dataclass(frozen=True)
class ArrayEngine:
    threads: int = 1

    def refusal(self, spec: Spec) -> str | None:
        return None

    def block_size(self, spec: Spec) -> int:
        state = spec.seats * (spec.depth + 8 * spec.converses) * spec.language.effort(1, False)
        measured = (spec.generations + 1) * spec.width
        return max(min(_BLOCK_LEARNERS // spec.seats, _BLOCK_CELLS // max(state, measured)), 1)

    def run(self, spec: Spec, logbook: Logbook, recorded: int) -> Iterator[Simulation]:
        if not spec.resampled:
            yield from self._together(spec, logbook.replicates, logbook, recorded)
            return
        for one in logbook.replicates:
            yield from self._together(
                spec.of_replicate(one), range(one, one + 1), logbook, recorded
            )

    def _together(
        self, spec: Spec, replicates: range, logbook: Logbook, recorded: int
    ) -> Iterator[Simulation]:
        keeps = replicates.start < recorded
        rng = generator(spec.seed, Stream.BLOCK, replicates.start)
        simulation = Simulation(spec, replicates, rng, logbook, ["posterior"] if keeps else [])
        every = pace(simulation.state.past.rows, keeps)
        streams = rng.spawn(len(range(0, simulation.state.past.rows, chunk_size(spec))))
        simulation.streams = streams
        compiled = replicates.stop * spec.seats * spec.generations >= _WORTH_COMPILING
        with ThreadPoolExecutor(self.threads) as pool:
            spread = pool.map if self.threads > 1 and len(streams) > 1 else map
            phases: tuple[Phase, ...] = (
                replace,
                Teach(streams, spread, compiled, keeps or spec.converses),
                *([Converse(InArrays())] if spec.converses else []),
                *spec.phases,
            )
            simulation.measure()
            yield simulation
            while not simulation.finished:
                simulation.begin()
                for phase in phases:
                    phase(simulation.state, spec, streams[0])
                simulation.measure()
                if simulation.finished or not simulation.state.generation % every:
                    yield simulation
