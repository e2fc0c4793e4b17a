"""A simulation between two generations as plain arrays, from which it goes on to the same end."""

import json
from typing import Protocol, TypeAlias

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.engines.recording import Recorder
from iterlearn.models.simulation import Simulation

Snapshot: TypeAlias = dict[str, dict[str, Array]]


class Keeper(Protocol):
    """Where snapshots are kept."""

    def load(self) -> Snapshot | None: ...
    def is_due(self) -> bool: ...
    def save(self, snapshot: Snapshot) -> None: ...


def can_resume(simulation: Simulation) -> bool:
    """Only if it is all of its block, and all its state is numbers."""
    whole = simulation.replicates == simulation.logbook.replicates
    numbers = all(values.dtype != object for values in simulation.state.fields.values())
    return simulation.resumable and whole and numbers


def snapshot(simulation: Simulation, recorder: Recorder) -> Snapshot:
    state = simulation.state
    streams = [rng.bit_generator.state for rng in simulation.streams]
    about = json.dumps([state.generation, simulation.taught, streams])
    return {
        "simulation": {"about": np.array(about), "ends": simulation.ends},
        "fields": state.fields,
        "past": state.past.fields,
        "logbook": simulation.logbook.snapshot(state.generation),
        **{f"table {name}": columns for name, columns in recorder.tables().items()},
    }


def restore(simulation: Simulation, recorder: Recorder, saved: Snapshot) -> None:
    """Moves a simulation on from generation 0, in place, since its engine holds its parts."""
    state, spec = simulation.state, simulation.spec
    generation, simulation.taught, streams = json.loads(str(saved["simulation"]["about"]))
    for rng, own in zip(simulation.streams, streams, strict=True):
        rng.bit_generator.state = own
    state.fields.update(saved["fields"])
    state.past.fields.update(saved["past"])
    state.generation = state.past.generation = generation
    simulation.now, simulation.ends = spec.at(generation), saved["simulation"]["ends"]
    if spec.stop:
        state.live = np.flatnonzero((simulation.ends > generation).repeat(spec.seats))
    simulation.logbook.restore(saved["logbook"])
    tables = {part[6:]: own for part, own in saved.items() if part.startswith("table ")}
    recorder.restore(tables, simulation)
