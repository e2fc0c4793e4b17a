"""The learners and lessons of the replicates that are recorded, as columns of numbers."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.base.arrays import Array
from iterlearn.models.simulation import Simulation
from iterlearn.models.voice import take
from iterlearn.networks.network import Network

Columns: TypeAlias = dict[str, Array]


class Recording(NamedTuple):
    """The learners of the first `replicates` are recorded, and perhaps their lessons."""

    replicates: int = 0
    lessons: bool = False


class Recorder:
    """Of networks, it takes down those that replace the `first`, which is the spec's own."""

    def __init__(self, recording: Recording, first: Network) -> None:
        self._recording = recording
        self._parts: dict[str, list[Columns]] = {"learners": [], "lessons": [], "networks": []}
        self._first = first
        self._networks: dict[int, Network] = {}  # the latest, by replicate

    def note(self, simulation: Simulation) -> None:
        """Take down the present generation."""
        first = simulation.replicates.start
        for replicate in range(first, min(simulation.replicates.stop, self._recording.replicates)):
            if simulation.ends[replicate - first] < simulation.state.generation:
                continue
            self._parts["learners"].append(_learners(simulation, replicate))
            if (network := simulation.now.network) is not self._networks.get(
                replicate, self._first
            ):
                self._networks[replicate] = network
                self._parts["networks"].append(_arrows(simulation, replicate))
            if simulation.state.generation and self._recording.lessons:
                self._parts["lessons"].append(_lessons(simulation, replicate))

    def restore(self, tables: dict[str, Columns], simulation: Simulation) -> None:
        """Go on from these `tables`, which lead up to the simulation's present generation."""
        self._parts = {name: [tables[name]] if name in tables else [] for name in self._parts}
        self._networks = dict.fromkeys(simulation.replicates, simulation.now.network)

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
        **({"prior": _summarised(language, fields["prior"])} if "prior" in fields else {}),
        **language.recorded(adults, simulation.heard(replicate)),
    }


def _summarised(language: Language, priors: Array) -> Array:
    """Summarise packed priors, shaped (seats, ...), as (seats, numbers). A row of NaN stays so."""
    known = ~np.isnan(priors).reshape(len(priors), -1).any(axis=1)
    with np.errstate(invalid="ignore"):
        summaries = language.summarise(language.unpack(priors))
    return np.where(known[:, None], summaries, np.nan)


def store_priors(simulation: Simulation, priors: Sequence[object]) -> None:
    """Pack each agent's own prior into the field `prior`, which has the shape of `posterior`.

    A prior of a subclass's own design becomes a row of NaN. If the language's priors have
    another form than its posteriors, there is no such field.
    """
    fields = simulation.state.fields
    posteriors, usual = fields["posterior"], simulation.now.types[0].prior
    if posteriors.dtype != float or _packed(usual, posteriors.shape[1:]) is None:
        return
    fields["prior"] = np.full_like(posteriors, np.nan)
    for row, prior in enumerate(priors):
        if (packed := _packed(prior, posteriors.shape[1:])) is not None:
            fields["prior"][row] = packed


def _packed(prior: object, shape: tuple[int, ...]) -> Array | None:
    try:
        packed = np.asarray(prior, dtype=float)
    except (TypeError, ValueError):
        return None
    return packed if packed.shape == shape else None


def _lessons(simulation: Simulation, replicate: int) -> Columns:
    credits = simulation.credits(replicate)
    return {
        **_when(simulation, replicate, len(credits.pupil)),
        "seat": credits.pupil.astype(np.int32),
        "teacher_generation": credits.generation.astype(np.int32),
        "teacher_seat": credits.seat.astype(np.int32),
        "items": credits.items.astype(np.int64),
    }


def _arrows(simulation: Simulation, replicate: int) -> Columns:
    """A network that stores no arrow has one row, in which the seats are −1."""
    arcs = simulation.now.network.arcs
    if arcs is None or not arcs.nnz:
        teacher, learner, weight = np.array([-1]), np.array([-1]), np.array([np.nan])
    else:
        arrows = arcs.tocoo()
        teacher, learner, weight = arrows.col, arrows.row, arrows.data
    return {
        **_when(simulation, replicate, len(weight)),
        "teacher": teacher.astype(np.int32),
        "learner": learner.astype(np.int32),
        "weight": weight.astype(float),
        "complete": np.full(len(weight), arcs is None),
    }
