"""What both engines share: some replicates' state, and the start and end of a generation."""

from collections.abc import Iterable

import numpy as np

from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError
from iterlearn.models.logbook import Logbook
from iterlearn.models.measures.base import Census
from iterlearn.models.phases.found import found
from iterlearn.models.spec import Spec, Stop
from iterlearn.models.state import State
from iterlearn.models.streams import Stream, generator
from iterlearn.models.transmission import Credits, Lessons

_CHUNK_CELLS = 400_000  # smaller chunks queue for the GIL, and larger ones leave the cache


def chunk_size(spec: Spec) -> int:
    """How many lessons are drawn at once. It depends on the scenario alone."""
    return max(_CHUNK_CELLS // max(spec.effort, 16), 1)


class Simulation:
    """An engine calls `begin`, runs the phases on `state`, and calls `measure`.

    It writes in a `logbook`, which may hold more replicates than its own. `kept` names the
    fields that the engine wants besides those that the spec needs.
    """

    def __init__(
        self, spec: Spec, replicates: range, rng: Rng, logbook: Logbook, kept: Iterable[str] = ()
    ) -> None:
        self.spec, self.replicates, self.logbook = spec, replicates, logbook
        self.state: State = found(spec, len(replicates), rng, kept)
        self.now = spec.at(0)
        self.finished = False
        self.streams = [rng]  # all that the engine draws from
        self.resumable = True  # whether those and the state are all that its future depends on
        self.taught = 0  # lessons so far
        self.ends = np.array([spec.generations] * len(replicates))  # sooner, with `stop`

    def ended(self) -> InputError:
        last = self.state.generation
        cure = "Raise `generations`" if last == self.spec.generations else "Remove `stop`"
        return InputError(f"the scenario ends at generation {last}. {cure}.")

    def begin(self) -> None:
        """Start a generation. Those who hold the seats become its elders."""
        if self.finished:
            raise self.ended()
        state = self.state
        state.generation += 1
        state.past.remember(state.fields)
        state.lessons = []
        self.now = self.spec.at(state.generation)

    def measure(self) -> None:
        self.logbook.note(self.replicates, self.state, self.now)
        self.taught += len(self.state.newcomers)
        self.finished = self.state.generation == self.spec.generations
        if self.spec.stop:
            self._stop(self.spec.stop)

    def _stop(self, stop: Stop) -> None:
        """Replicates that have come to agree get no more newcomers."""
        spec, state, count = self.spec, self.state, len(self.replicates)
        kept = {name: state.fields[name] for name in spec.spoken}
        fields = {name: x.reshape(count, spec.seats, *x.shape[1:]) for name, x in kept.items()}
        census = Census(fields, self.now, np.full(count, state.generation), spec.reported)
        ending = stop.reached(census.agreed) & (self.ends >= state.generation)
        if ending.any():
            self.ends[ending] = state.generation
            self.logbook.hold(np.flatnonzero(ending) + self.replicates.start, state.generation)
            state.live = np.flatnonzero((self.ends > state.generation).repeat(spec.seats))
            self.finished = not len(state.live)

    def lessons(self, replicate: int) -> list[Lessons]:
        """What one replicate's newcomers heard."""
        index, seats = self.replicates.index(replicate), self.spec.seats
        own = (part.among(lambda rows: rows // seats == index) for part in self.state.lessons)
        return [part for part in own if len(part.rows)]

    def heard(self, replicate: int) -> Array | None:
        """The same by seat, with NaN where a seat heard nothing. None if it is not numbers."""
        parts, seats = self.lessons(replicate), self.spec.seats
        if not parts or parts[0].heard.dtype == object:
            return None
        heard = np.full((seats, *parts[0].heard.shape[1:]), np.nan)
        for part in parts:
            heard[part.rows % seats] = part.heard
        return heard

    def credits(self, replicate: int) -> Credits:
        """Who taught one replicate's newcomers. Asking never changes the history itself."""
        state, sources = self.state, []
        rng = generator(self.spec.seed, Stream.CREDIT, replicate, state.generation)
        for part in self.lessons(replicate):
            if part.sources is not None:
                sources.append(part.sources)
            elif state.sitting:
                sources += self.now.teaching.credit(state.sitting, part, rng)
        return state.past.credits(sources)


def pace(rows: int, recorded: bool) -> int:
    """After how many generations an engine reports. Too often, and that costs more than they do."""
    return 1 if recorded else max(1000 // rows, 1)
