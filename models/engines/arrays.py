"""The array engine, which runs a whole block of replicates as one simulation."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from iterlearn.models.engines.base import generations_between_reports
from iterlearn.models.founders import needed_columns
from iterlearn.models.learners.arrays import ArrayLearners
from iterlearn.models.measures.collector import MeasureCollector
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.simulation import Simulation, advance
from iterlearn.models.spec import Spec
from iterlearn.models.streams import Stream, generator

_BLOCK_LEARNERS = 2**17
_BLOCK_CELLS = 2**23
_WORTH_COMPILING = 200_000  # lessons up to a block's end; loading the kernels takes half a second


@dataclass(frozen=True)
class ArrayEngine:
    """Teaches a generation's newcomers in chunks, on up to that many `threads`."""

    threads: int = 1

    def refusal(self, spec: Spec) -> str | None:
        return 'the array engine has no agents. Use engine = "mesa".' if spec.at(0).agent else None

    def block_size(self, spec: Spec) -> int:
        # Learners who keep their lessons go through them again, with several working copies.
        vectors = spec.depth + 8 * ("lesson" in needed_columns(spec))
        traits = sum(value.size for value in spec.traits.values())
        state = spec.seats * (vectors * spec.language.effort(1, False) + spec.depth * traits)
        measured = (spec.generations + 1) * measure_plan(spec).width
        return max(min(_BLOCK_LEARNERS // spec.seats, _BLOCK_CELLS // max(state, measured)), 1)

    def run(self, spec: Spec, collector: MeasureCollector, recorded: int) -> Iterator[Simulation]:
        rewired = any(mechanism.rewires for _, now in spec.eras for mechanism in now.mechanisms)
        if not (spec.resampled or rewired):
            yield from self._run_together(spec, collector.replicates, collector, recorded)
            return
        for replicate in collector.replicates:  # each has a network of its own
            alone = range(replicate, replicate + 1)
            yield from self._run_together(spec.of_replicate(replicate), alone, collector, recorded)

    def _run_together(
        self, spec: Spec, replicates: range, collector: MeasureCollector, recorded: int
    ) -> Iterator[Simulation]:
        is_recorded = replicates.start < recorded
        rng = generator(spec.seed, Stream.BLOCK, replicates.start)
        extra_columns = ["posterior"] if is_recorded else []
        simulation = Simulation(spec, replicates, rng, collector, extra_columns, is_recorded)
        every = generations_between_reports(len(simulation.state.all_rows), is_recorded)
        compiled = replicates.stop * spec.seats * spec.generations >= _WORTH_COMPILING
        with ThreadPoolExecutor(self.threads) as pool:
            map_chunks = pool.map if self.threads > 1 else map
            simulation.start(ArrayLearners(simulation, rng, compiled, map_chunks))
            simulation.measure()
            yield simulation
            while not simulation.finished:
                advance(simulation)
                if simulation.finished or not simulation.state.generation % every:
                    yield simulation
        simulation.release()
