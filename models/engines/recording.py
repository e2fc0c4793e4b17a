"""Recording every learner and lesson of the first few replicates, as columns of numbers."""

from typing import NamedTuple

import numpy as np

from iterlearn.agents.beliefs import Distribution
from iterlearn.agents.languages.optional import names_and_colours
from iterlearn.base.arrays import Array
from iterlearn.models.attribution import heard_by_seat, who_taught_whom
from iterlearn.models.priors import can_pack_priors
from iterlearn.models.simulation import Simulation
from iterlearn.models.state import Columns, take
from iterlearn.networks.network import Network


class Recording(NamedTuple):
    """How many `replicates` have their learners recorded, and whether their `lessons` are too."""

    replicates: int = 0
    lessons: bool = False


class Recorder:
    """Builds the tables `learners`, `lessons` and `networks` of one block."""

    def __init__(self, recording: Recording, first_network: Network) -> None:
        """The spec's own `first_network` is not recorded here, but any that replaces it is."""
        self._recording, self._first_network = recording, first_network
        self._parts: dict[str, list[Columns]] = {"learners": [], "lessons": [], "networks": []}
        self._latest_network: dict[int, Network] = {}  # by replicate

    def add(self, simulation: Simulation) -> None:
        """Record the present generation of those replicates that are to be recorded."""
        first, generation = simulation.replicates.start, simulation.state.generation
        recorded = range(first, min(simulation.replicates.stop, self._recording.replicates))
        priors = _own_priors(simulation) if recorded else {}
        for replicate in recorded:
            if simulation.last_generation[replicate - first] < generation:
                continue
            self._parts["learners"].append(_learners(simulation, replicate, priors))
            network = simulation.now.network
            if network is not self._latest_network.get(replicate, self._first_network):
                self._latest_network[replicate] = network
                self._parts["networks"].append(_arrows(simulation, replicate))
            if generation and self._recording.lessons:
                self._parts["lessons"].append(_lessons(simulation, replicate))

    def restore(self, tables: dict[str, Columns], simulation: Simulation) -> None:
        """Go on from these `tables`, which lead up to the simulation's present generation."""
        self._parts = {name: [tables[name]] if name in tables else [] for name in self._parts}
        self._latest_network = dict.fromkeys(simulation.replicates, simulation.now.network)

    def tables(self) -> dict[str, Columns]:
        """Return each table that has any rows."""
        return {
            table: {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
            for table, parts in self._parts.items()
            if parts
        }


def _replicate_and_generation(simulation: Simulation, replicate: int, rows: int) -> Columns:
    return {
        "replicate": np.full(rows, replicate, dtype=np.int32),
        "generation": np.full(rows, simulation.state.generation, dtype=np.int32),
    }


def _own_priors(simulation: Simulation) -> Columns:
    """Return the column `prior` for all the rows, if a learner can have a prior of its own."""
    now, learners = simulation.now, simulation.learners
    may_be_written = len(now.mechanisms) > len(now.mechanisms_with_own_keys)
    if not ((may_be_written or learners.sets_own_priors) and can_pack_priors(simulation.spec)):
        return {}
    packed, usual = learners.priors(), now.types[0].prior
    known = ~np.isnan(packed).reshape(len(packed), -1).any(axis=1, keepdims=True)
    priors = usual.unpack(packed) if isinstance(usual, Distribution) else packed
    with np.errstate(invalid="ignore"):
        summaries: Array = now.language.summarise(priors)
    return {"prior": np.where(known, summaries, np.nan)}


def _learners(simulation: Simulation, replicate: int, priors: Columns) -> Columns:
    """Return one replicate's rows of `learners.parquet` for the present generation."""
    seats, language = simulation.state.seats, simulation.now.language
    rows = simulation.replicates.index(replicate) * seats + np.arange(seats)
    columns = take(simulation.state.columns, rows)
    adults = simulation.now.teaching.speech_model.on_average(language, columns)
    return {
        **_replicate_and_generation(simulation, replicate, seats),
        "seat": np.arange(seats, dtype=np.int32),
        "born": columns["born"],
        "type": columns["type"],
        "grammar": columns["grammar"],
        **names_and_colours(language, columns["grammar"]),
        "posterior": language.summarise(language.unpack(columns["posterior"])),
        **take(priors, rows),
        **language.recorded(adults, heard_by_seat(simulation, replicate)),
        **{name: columns[name].astype(float) for name in simulation.spec.traits},
    }


def _lessons(simulation: Simulation, replicate: int) -> Columns:
    """Return one replicate's rows of `lessons.parquet` for the present generation."""
    pairs = who_taught_whom(simulation, replicate)
    return {
        **_replicate_and_generation(simulation, replicate, len(pairs.learner)),
        "seat": pairs.learner.astype(np.int32),
        "teacher_generation": pairs.generation.astype(np.int32),
        "teacher_seat": pairs.teacher.astype(np.int32),
        "items": pairs.items.astype(np.int64),
    }


def _arrows(simulation: Simulation, replicate: int) -> Columns:
    """Return the present network's arrows. If it stores none, there is one row with seats of −1."""
    arcs = simulation.now.network.arcs
    if arcs is None or not arcs.nnz:
        teacher, learner, weight = np.array([-1]), np.array([-1]), np.array([np.nan])
    else:
        arrows = arcs.tocoo()
        teacher, learner, weight = arrows.col, arrows.row, arrows.data
    return {
        **_replicate_and_generation(simulation, replicate, len(weight)),
        "teacher": teacher.astype(np.int32),
        "learner": learner.astype(np.int32),
        "weight": weight.astype(float),
        "complete": np.full(len(weight), arcs is None),
    }
