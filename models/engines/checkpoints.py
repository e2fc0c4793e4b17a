"""Saving a simulation between two generations as plain arrays, and going on to the same end."""

import json
from typing import Protocol, TypeAlias

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.engines.recording import Recorder
from iterlearn.models.simulation import Simulation

Snapshot: TypeAlias = dict[str, dict[str, Array]]  # named arrays, in named groups

_TABLE = "table "  # begins the name of a group that holds a recorded table


class CheckpointStore(Protocol):
    """Keeps the latest snapshot of one block of replicates."""

    def load(self) -> Snapshot | None: ...
    def is_due(self) -> bool: ...
    def save(self, snapshot: Snapshot) -> None: ...


def can_resume(simulation: Simulation) -> bool:
    """Say whether a snapshot would hold all that the rest of the block depends on."""
    return (
        simulation.replicates == simulation.collector.replicates
        and all(values.dtype != object for values in simulation.state.columns.values())
        and simulation.learners.can_resume
        and (simulation.mechanisms is None or simulation.mechanisms.can_resume)
    )


def snapshot(simulation: Simulation, recorder: Recorder) -> Snapshot:
    state = simulation.state
    generators = [rng.bit_generator.state for rng in simulation.learners.generators]
    about = json.dumps([state.generation, simulation.lessons_given, generators])
    return {
        "simulation": {"about": np.array(about), "last_generation": simulation.last_generation},
        "state": state.columns,
        "history": simulation.history.columns,
        "measures": simulation.collector.snapshot(state.generation),
        **{_TABLE + name: columns for name, columns in recorder.tables().items()},
    }


def restore(simulation: Simulation, recorder: Recorder, saved: Snapshot) -> None:
    """Move a simulation on from generation 0 to a snapshot, in place, since its engine holds it."""
    state, history = simulation.state, simulation.history
    generation, simulation.lessons_given, generators = json.loads(str(saved["simulation"]["about"]))
    for rng, rng_state in zip(simulation.learners.generators, generators, strict=True):
        rng.bit_generator.state = rng_state
    state.columns.update(saved["state"])
    history.columns.update(saved["history"])
    state.generation = history.generation = generation
    simulation.now = simulation.graph.applied_to(simulation.spec.at(generation))
    simulation.last_generation = saved["simulation"]["last_generation"]
    if simulation.spec.stop:
        simulation.update_live_rows()
    simulation.learners.resume()
    simulation.collector.restore(saved["measures"])
    tables = {k.removeprefix(_TABLE): x for k, x in saved.items() if k.startswith(_TABLE)}
    recorder.restore(tables, simulation)
