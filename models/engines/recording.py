"""The learners and lessons of the replicates that are recorded, as columns of numbers."""

from typing import NamedTuple, TypeAlias

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.simulation import Simulation
from iterlearn.models.voice import take

Columns: TypeAlias = dict[str, Array]


class Recording(NamedTuple):
    """The learners of the first `replicates` are recorded, and perhaps their lessons."""

    replicates: int = 0
    lessons: bool = False


class Recorder:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._parts: dict[str, list[Columns]] = {"learners": [], "lessons": []}

    def note(self, simulation: Simulation) -> None:
        """Take down the present generation."""
        first = simulation.replicates.start
        for replicate in range(first, min(simulation.replicates.stop, self._recording.replicates)):
            if simulation.ends[replicate - first] < simulation.state.generation:
                continue
            self._parts["learners"].append(_learners(simulation, replicate))
            if simulation.state.generation and self._recording.lessons:
                self._parts["lessons"].append(_lessons(simulation, replicate))

    def tables(self) -> dict[str, Columns]:
        return {
            table: {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
            for table, parts in self._parts.items()
            if parts
        }


def _when(simulation: Simulation, replicate: int, rows: int) -> Columns:
    return {
        "replicate": np.full(rows, replicate, dtype=np.int32),
        "generation": np.full(rows, simulation.state.generation, dtype=np.int32),
    }


def _learners(simulation: Simulation, replicate: int) -> Columns:
    seats, now = simulation.spec.seats, simulation.now
    first, language = simulation.replicates.index(replicate) * seats, now.language
    fields = take(simulation.state.fields, np.arange(first, first + seats))
    adults = now.teaching.voice.usual(language, fields)
    return {
        **_when(simulation, replicate, seats),
        "seat": np.arange(seats, dtype=np.int32),
        "born": fields["born"],
        "type": fields["type"],
        "grammar": fields["grammar"],
        "posterior": language.summarise(language.unpack(fields["posterior"])),
        **language.recorded(adults, simulation.heard(replicate)),
    }


def _lessons(simulation: Simulation, replicate: int) -> Columns:
    credits = simulation.credits(replicate)
    return {
        **_when(simulation, replicate, len(credits.pupil)),
        "seat": credits.pupil.astype(np.int32),
        "teacher_generation": credits.generation.astype(np.int32),
        "teacher_seat": credits.seat.astype(np.int32),
        "items": credits.items.astype(np.int64),
    }
