"""What the generation loop asks of an engine's learners."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.priors import priors_of_types
from iterlearn.models.spec import Spec
from iterlearn.models.state import take

if TYPE_CHECKING:
    from iterlearn.models.simulation import Simulation

_CHUNK_CELLS = 400_000  # smaller chunks queue for the GIL, and larger ones leave the CPU's cache


def chunk_size(spec: Spec) -> int:
    """Return how many lessons are drawn at once. It depends on the scenario alone."""
    return max(_CHUNK_CELLS // max(spec.effort, 16), 1)


class Learners(ABC):
    """The holders of a simulation's seats, as one engine represents them.

    The state's columns are what everything else reads. An engine that also keeps values
    elsewhere, as agents may, copies them to the columns in `flush` and back in `refresh`.
    """

    sets_own_priors = False  # whether a learner's own code may give it a prior

    def __init__(self, simulation: "Simulation") -> None:
        self.simulation = simulation

    @property
    @abstractmethod
    def generators(self) -> list[Rng]:
        """Every random generator that the run draws from, so that a checkpoint can save them."""

    @property
    def rng(self) -> Rng:
        """The generator for whatever is drawn for the whole population at once."""
        return self.generators[0]

    @property
    def language(self) -> Language:
        """The present language, in the form that this engine runs."""
        return self.simulation.now.language

    @property
    def can_resume(self) -> bool:
        """Whether the columns and the generators are all that the learners' future depends on."""
        return True

    def flush(self) -> None:  # noqa: B027
        """Write into the columns any values that are held elsewhere."""

    def refresh(self) -> None:  # noqa: B027
        """Take in whatever a mechanism has written to the columns."""

    def resume(self) -> None:  # noqa: B027
        """Take in the columns that a checkpoint has just restored."""

    def retire(self) -> None:  # noqa: B027
        """Note that a generation has ended, just before its columns are copied to the history."""

    def welcome(self, rows: Array) -> None:  # noqa: B027
        """Start new learners in these rows, whose type, birth, prior and traits are already set."""

    @abstractmethod
    def teach(self) -> None:
        """Have every newcomer hear a lesson from `simulation.source`, and learn from it."""

    # A learner's own prior.

    def priors(self) -> Array:
        """Return a copy of every learner's prior, packed as one row each."""
        columns = self.simulation.state.columns
        if "prior" in columns:
            return columns["prior"].copy()
        return priors_of_types(self.simulation.spec, columns["type"], columns["born"])

    def set_priors(self, priors: Array, changed: Array) -> None:
        """Keep `priors` as the column of that name. Only the `changed` rows are new."""
        self.simulation.state.columns["prior"] = priors

    # Hearing more items after the lesson.

    @abstractmethod
    def have_had_a_lesson(self) -> Array:
        """Return a mask of the rows whose learners have heard a lesson. Founders have not."""

    def say_one_item(self, rows: Array) -> Array:
        """Return an item from each of these rows, which may repeat, with a grammar drawn afresh."""
        now, columns = self.simulation.now, self.simulation.state.columns
        speech_model = replace(now.teaching.speech_model, redraw="lesson")
        speakers = take({name: columns[name] for name in speech_model.needs}, rows)
        adults = speech_model.for_a_lesson(now.language, speakers, self.rng)
        return np.asarray(now.language.speak(adults, 1, self.rng))

    @abstractmethod
    def hear_more(self, rows: Array, items: Array) -> None:
        """Have each of these rows join its `items` to all that it has heard, and learn again."""
