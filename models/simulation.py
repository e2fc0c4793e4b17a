"""One generation of iterated learning. Both engines run this same loop."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np

from iterlearn.base.arrays import Rng
from iterlearn.base.errors import InputError
from iterlearn.models.attribution import note_teacher_grammars
from iterlearn.models.founders import history_columns, make_founders, needed_columns
from iterlearn.models.graph import EditableGraph
from iterlearn.models.history import History, Lessons
from iterlearn.models.learners.base import Learners
from iterlearn.models.lessons import lesson_source_for
from iterlearn.models.measures.base import PopulationBatch
from iterlearn.models.measures.collector import MeasureCollector
from iterlearn.models.mechanisms.runner import MechanismRunner
from iterlearn.models.priors import priors_of_types
from iterlearn.models.spec import Spec, Stop


class Steps(Protocol):
    """The steps of a generation. A `Simulation` has them, and the Mesa model passes them on."""

    def begin(self) -> None: ...
    def replace(self) -> None: ...
    def teach(self) -> None: ...
    def adapt(self) -> None: ...
    def measure(self) -> None: ...


def advance(simulation: Steps) -> None:
    """Run one generation."""
    simulation.begin()  # keep the last generation as elders, and look up this one's settings
    simulation.replace()  # who leaves, and each successor's type; then mechanisms' `on_birth`
    simulation.teach()  # the newcomers hear their lessons and learn
    simulation.adapt()  # mechanisms' `on_adulthood`: conversation, shocks, and a user's own
    simulation.measure()


class Simulation:
    """Some replicates in the middle of their run. An engine makes one, and calls `start`.

    Attributes:
        state: The present holders of the seats.
        history: The earlier generations that can still be heard.
        now: The conditions of the present generation.
        learners: The engine's way of having newcomers learn: in arrays, or as Mesa agents.
        source: Where the present generation's lessons come from.
        lessons: What this generation's newcomers heard, and from whom. To save memory it is None
            when nothing could ask: no mechanism, measure, agent or record.
        last_generation: For each replicate, the generation in which it stopped or will end.
        lessons_given: The number of newcomers so far.
    """

    learners: Learners

    def __init__(
        self,
        spec: Spec,
        replicates: range,
        rng: Rng,
        collector: MeasureCollector,
        extra_columns: Iterable[str] = (),
        keep_lessons: bool = True,
    ) -> None:
        """Draw the founders with `rng`. The `collector` may be shared with other simulations."""
        self.spec, self.replicates, self.collector = spec, replicates, collector
        self.needed_columns = needed_columns(collector.spec)
        wanted = self.needed_columns.union(extra_columns)
        self.state = make_founders(spec, len(replicates), rng, wanted)
        self.history = History(self.state, history_columns(spec), spec.depth)
        self.now = spec.at(0)
        self.graph = EditableGraph(self.now)
        self.mechanisms = MechanismRunner(self) if self.now.mechanisms else None
        self.source = lesson_source_for(self.now.teaching, self.history, self.now.language)
        self._notes_teachers = "teacher_grammar" in self.needed_columns
        can_ask = keep_lessons or self.mechanisms or self._notes_teachers
        self.lessons: list[Lessons] | None = [] if can_ask else None
        self.last_generation = np.full(len(replicates), spec.generations)
        self.lessons_given = 0
        self.finished = False

    def start(self, learners: Learners) -> None:
        """Seat the founders, and let the mechanisms act on them. Call `measure` next."""
        self.learners = learners
        learners.welcome(self.state.all_rows)
        if self.mechanisms:
            self.mechanisms.apply("on_start")

    def begin(self) -> None:
        """Make elders of those who hold the seats, and move on to the next generation."""
        if self.finished:
            raise self.ended()
        self.learners.retire()
        self.history.remember(self.state.columns)
        if self.mechanisms:
            self.mechanisms.remember()
        self.state.generation += 1
        self.now = self.graph.applied_to(self.spec.at(self.state.generation))
        if self.lessons is not None:
            self.lessons = []

    def replace(self) -> None:
        """Put newcomers in some or all of the seats, each with a type and fresh traits."""
        state, now, rows = self.state, self.now, self.state.live_rows
        if self.mechanisms and now.mechanism_chooses_leavers:
            rows = self.mechanisms.choose_leavers()
        elif now.turnover < 1:
            rows = rows[self.learners.rng.random(len(rows)) < now.turnover]
        state.newcomers = rows
        where = ... if rows is state.all_rows else rows
        state.columns["born"][where] = state.generation
        if len(now.types) > 1:
            types = now.type_assignment.draw(rows % state.seats, self.learners.rng)
            for mechanism in now.mechanisms_with_own_keys:
                types = mechanism.newcomer_types(self, rows, types)
            state.columns["type"][where] = types
        for name, value in self.spec.traits.items():
            state.columns[name][where] = value
        if "prior" in state.columns:
            types, born = state.columns["type"][where], state.columns["born"][where]
            state.columns["prior"][where] = priors_of_types(self.spec, types, born)
        self.learners.welcome(rows)
        if self.mechanisms:
            self.mechanisms.apply("on_birth")

    def teach(self) -> None:
        """Have each newcomer hear a lesson from the source, and learn from it."""
        if self.source.teaching is not self.now.teaching:
            self.source = lesson_source_for(self.now.teaching, self.history, self.now.language)
        self.source.prepare(self.learners.language)
        self.learners.teach()
        if self._notes_teachers:
            note_teacher_grammars(self)
        self.lessons_given += len(self.state.newcomers)

    def adapt(self) -> None:
        """Let the mechanisms act on the adults."""
        if self.mechanisms:
            self.mechanisms.apply("on_adulthood")

    def measure(self) -> None:
        """Hand the generation to the collector, and end the replicates that are to stop."""
        self.learners.flush()
        self.collector.add(self.replicates, self.state, self.now)
        self.finished = self.state.generation == self.spec.generations
        if self.spec.stop:
            self._stop_where_agreed(self.spec.stop)

    def release(self) -> None:
        """Drop the parts that refer back to this simulation, so that its arrays are freed at once.

        Python collects such cycles only now and then, and a run of many blocks would pile them up.
        """
        del self.learners
        self.mechanisms = None

    def ended(self) -> InputError:
        """Return the error for a step after the last."""
        last = self.state.generation
        cure = "Raise `generations`" if last == self.spec.generations else "Remove `stop`"
        return InputError(f"the scenario ends at generation {last}. {cure}.")

    def update_live_rows(self) -> None:
        """Leave out of `state.live_rows` the replicates that have reached their last generation."""
        going_on = self.last_generation > self.state.generation
        self.state.live_rows = np.flatnonzero(going_on.repeat(self.state.seats))

    def _stop_where_agreed(self, stop: Stop) -> None:
        state, count = self.state, len(self.replicates)
        columns = {
            name: values.reshape(count, state.seats, *values.shape[1:])
            for name, values in state.columns.items()
        }
        generation = np.full(count, state.generation)
        batch = PopulationBatch(columns, self.now, generation, self.collector.plan.reported)
        ending = stop.reached(batch.agreed) & (self.last_generation >= state.generation)
        if ending.any():
            self.last_generation[ending] = state.generation
            self.collector.hold(np.flatnonzero(ending) + self.replicates.start, state.generation)
            self.update_live_rows()
            self.finished = not len(state.live_rows)
