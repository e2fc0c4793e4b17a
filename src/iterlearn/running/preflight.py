"""What is settled before a run writes anything: that it fits, works, and what it records."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from iterlearn.base import limits
from iterlearn.base.errors import InputError, at
from iterlearn.base.registry import Kind
from iterlearn.models.history import History
from iterlearn.models.simulation import Recording
from iterlearn.models.world import World
from iterlearn.networks.network import Network
from iterlearn.networks.teachers import Teachers
from iterlearn.schema import ScenarioKeys

_SMALL_LEARNERS = 1_000_000
_SMALL_LESSONS = 3_000_000


def check_runnable(keys: ScenarioKeys, world: World, learner: type | None) -> None:
    """Refuse what a simulation could not hold. Theory alone is not bound by these limits."""
    if learner is not None:
        from iterlearn.agents.learner import Learner

        if not (isinstance(learner, type) and issubclass(learner, Learner)):
            raise InputError("must be a subclass of iterlearn.agents.Learner.", "learner")
        if keys.engine == "array" and learner is not Learner:
            raise InputError(
                f"the array engine has no agents, so it cannot honour {learner.__name__}. "
                'Use engine = "mesa", or write its behaviour as a policy or rule.',
                "engine",
            )
    width = world.language.effort(1, False)
    if keys.engine == "mesa":
        limits.within(world.seats, limits.AGENTS, "agents", 'Use engine = "array".', "network")
        held = world.seats * (width + world.language.effort(int(world.items.max()), False))
        limits.within(
            held, limits.STATE_CELLS, "numbers in agents", 'Use engine = "array".', "network"
        )
    wide = world.keeps_choice or world.pools or world.language.measures_posterior
    held = world.seats * (world.teachers.depth + 1) * (3 + width * wide)
    limits.within(
        held, limits.STATE_CELLS, "numbers in memory", "Use fewer seats or less depth.", "network"
    )
    rows = keys.replicates * (world.generations + 1)
    limits.within(
        rows, limits.REPLICATE_ROWS, "replicates × generations", "Use fewer.", "replicates"
    )


def rehearse(world: World, plugins: Iterable[Kind]) -> None:
    """Teach one learner of each type, so that a faulty plug-in fails before anything is written."""
    with ExitStack() as blame:
        for kind in plugins:
            if kind.noun == "language":  # policies and rules answer for themselves
                blame.enter_context(kind.blamed(f"a lesson of {world.items[1]} items"))
        _first_lesson(world)


def _first_lesson(world: World) -> None:
    rng = np.random.default_rng(0)
    seat = replace(world, teachers=Teachers(Network(1)), pinned=None, founder_group=None)
    history = History(seat, range(1), rng, keep=False)
    history.open()
    lessons = history.language.speak(history.cohort.voices(seat), int(world.items[1]), rng)
    for index, kind in enumerate(world.types):
        with at(f"learners.{index}"):
            kind.learn(history.language, lessons, 1, rng)


def recording(keys: ScenarioKeys, world: World, swept: bool) -> tuple[Recording, float]:
    """What to record, and about how many rows. By default, one replicate of a small single run."""
    record, longest = keys.record, int(world.items.max())
    width = 2 * getattr(world.language, "dimensions", getattr(world.language, "bits", 0))
    width = width or getattr(world.language, "size", 2)
    learners = world.seats * (world.generations + 1) * max(width / 8, 1)
    lessons = (
        world.seats * world.generations * (min(longest, world.teachers.most) if world.many else 1)
    )
    if world.pools:  # crediting a pooled lesson looks at every teacher of every sentence
        arcs = world.seats if world.network.arcs is None else world.network.arcs.nnz
        looked = (arcs + world.seats * world.teachers.depth) * world.language.effort(1, False)
        lessons = max(lessons, world.generations * looked // 100)
    asked = record.learners or record.lessons
    count = record.replicates
    if count is None:
        small = learners <= _SMALL_LEARNERS and world.generations <= 10_000 and not swept
        count = int(bool(asked or small))
    count = 0 if record.learners is False and not record.lessons else min(count, keys.replicates)
    with_lessons = count * lessons <= _SMALL_LESSONS if record.lessons is None else record.lessons
    rows = count * max(learners, lessons * with_lessons)
    cure = "Record fewer replicates, or set lessons = false."
    limits.within(rows, limits.RECORDED_ROWS, "recorded rows", cure, "record")
    return Recording(count, with_lessons and count > 0), rows
