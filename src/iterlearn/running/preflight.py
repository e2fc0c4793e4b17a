"""Chooses a run's engine and recording, and checks that it can run, before it writes anything."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from iterlearn.agents.agent_kinds import agent, agent_class
from iterlearn.base import limits
from iterlearn.base.errors import InputError, at
from iterlearn.base.registry import Kind
from iterlearn.models.conditions import TypeAssignment
from iterlearn.models.engines.agents import MesaEngine, too_many_agents
from iterlearn.models.engines.arrays import ArrayEngine
from iterlearn.models.engines.base import Engine
from iterlearn.models.engines.lookup import LookupEngine
from iterlearn.models.engines.recording import Recording
from iterlearn.models.founders import make_founders, needed_columns
from iterlearn.models.spec import Era, Spec
from iterlearn.models.teaching import Teaching
from iterlearn.networks.network import Network
from iterlearn.networks.teachers import Teachers
from iterlearn.scenario.build import stated_seats
from iterlearn.scenario.schema import ScenarioKeys

# A run records its learners and lessons by default if they take at most this many rows.
_SMALL_LEARNERS = 1_000_000
_FEW_POINTS = 9
_SMALL_LESSONS = 3_000_000
# The lookup engine is used for at most this many learners a generation, over a run this long.
_FEW_LEARNERS = 400
_MANY_GENERATIONS = 500


def engine_for(keys: ScenarioKeys, learner: type | None, threads: int) -> Engine:
    """Return the engine that the keys ask for, after the checks that need nothing to be built."""
    rows = keys.replicates * (keys.generations + 1)
    limits.within(
        rows, limits.REPLICATE_ROWS, "replicates × generations", "Use fewer.", "replicates"
    )
    if keys.record.learners or keys.record.lessons:
        count = min(
            1 if keys.record.replicates is None else keys.record.replicates, keys.replicates
        )
        _check_recorded(count * stated_seats(keys) * (keys.generations + 1), 0, keys.generations)
    if keys.agent is not None:
        with at("agent"):
            learner = agent_class(agent.build(keys.agent), learner)
    if learner is not None:
        from iterlearn.agents.learner import Learner

        if not (isinstance(learner, type) and issubclass(learner, Learner)):
            raise InputError("must be a subclass of iterlearn.agents.Learner.", "learner")
        if keys.engine == "array" and learner is not Learner:
            raise InputError(
                f"the array engine has no agents, so it cannot honour {learner.__name__}. "
                'Use engine = "mesa", or write it as a policy, a rule or a mechanism.',
                "engine",
            )
    if keys.engine == "array":
        return ArrayEngine(threads)
    if problem := too_many_agents(stated_seats(keys)):
        raise InputError(problem, "network")
    if learner is None:
        return MesaEngine()
    from iterlearn.scenario.population import Population  # what a user's agents expect as a model

    return MesaEngine(learner, Population)


def quickest(engine: Engine, spec: Spec, replicates: int) -> Engine:
    """Return the lookup engine in place of the array engine for a long run with few learners.

    In such a run, array operations cost more to start than to do. Any other engine is kept.
    """
    small_and_long = (
        spec.seats * replicates <= _FEW_LEARNERS and spec.generations >= _MANY_GENERATIONS
    )
    if isinstance(engine, ArrayEngine) and small_and_long and not LookupEngine().refusal(spec):
        return LookupEngine()
    return engine


def check_runnable(spec: Spec, engine: Engine) -> None:
    """Refuse what a simulation could not hold. Theory alone is not bound by these limits."""
    if problem := engine.refusal(spec):
        raise InputError(problem, "network")
    pooled = any(era.conditions.teaching.pooled for era in spec.eras)
    keeps_distributions = pooled or needed_columns(spec) & {"choice", "posterior"}
    per_learner = 3 + (spec.language.effort(1, False) if keeps_distributions else 0)
    cells = spec.seats * (spec.depth + 1) * per_learner
    cells += (spec.depth + 2) * spec.seats * sum(value.size for value in spec.traits.values())
    for teaching in (
        conditions.teaching for _, conditions in spec.eras if conditions.teaching.by_preference
    ):
        arcs = teaching.teachers.network.arcs
        cells += 2 * (spec.seats if arcs is None else arcs.nnz) * teaching.teachers.depth
    cure = "Use fewer seats, less depth or shorter traits."
    limits.within(cells, limits.STATE_CELLS, "numbers in memory", cure, "network")
    if not spec.stop:  # which may end a run long before its last generation
        cure = "It looks at each one's age, type or traits. Use less depth or fewer generations."
        what = "elders for the preference to weigh"
        limits.within(_weighed_elders(spec), limits.WEIGHED_ELDERS, what, cure, "teaching.depth")


def _weighed_elders(spec: Spec) -> float:
    """Count the elders from before the previous generation that a replicate weighs one by one.

    A preference that looks at speakers is shown every possible teacher in every generation, so
    with `depth = "all"` this grows with the square of the generations.
    """
    total, ends = 0.0, [era.start for era in spec.eras[1:]] + [spec.generations + 1]
    for (start, now), end in zip(spec.eras, ends, strict=True):
        if now.teaching.preference and now.teaching.preference.looks == "speaker":
            arcs = now.teachers.network.arcs
            older = np.minimum(np.arange(max(start, 1), end), now.teachers.depth) - 1
            total += float(older.sum()) * (spec.seats if arcs is None else arcs.nnz)
    return total


def try_one_lesson(spec: Spec, plugins: Iterable[Kind]) -> None:
    """Teach one learner of each type, so that a faulty plug-in fails before anything is written."""
    rng = np.random.default_rng(0)
    one_seat = replace(
        spec.at(0),
        network=Network(1),
        type_assignment=TypeAssignment(spec.at(0).type_assignment.shares),
        teaching=Teaching("one", Teachers(Network(1)), spec.opening.teaching.speech_model),
    )
    with ExitStack() as blame:
        for kind in plugins:
            if kind.noun == "language":  # policies and rules name themselves in their errors
                blame.enter_context(kind.blamed(f"a lesson of {spec.opening.items} items"))
        trial_spec = replace(spec, eras=(Era(0, one_seat),), founder_group=None)
        founder = make_founders(trial_spec, 1, rng, needed_columns(spec))
        traits = {name: founder.columns[name] for name in spec.traits}
        for generation in (max(era.start, 1) for era in spec.eras):
            conditions = spec.at(generation)
            speaker = conditions.teaching.speech_model.for_a_lesson(
                conditions.language, founder.columns, rng
            )
            for learner_type in conditions.types:
                lessons = conditions.language.speak(speaker, conditions.length(learner_type), rng)
                with at(f"learners.{learner_type.index}"):
                    learner_type.learn(conditions.language, lessons, generation, rng, traits)


def recording(keys: ScenarioKeys, spec: Spec, points: int) -> tuple[Recording, float]:
    """Decide which learners and lessons to record, and estimate how many rows they will take.

    By default, one replicate is recorded if the run is small. `points` is the number of points in
    the sweep, or 0 if there is none. A sweep is recorded only for the picture of its network, and
    so only if it has a few points and a network that is not complete.
    """
    record = keys.record
    width = spec.language.summarise(spec.at(0).types[0].prior).size
    width += sum(value.size for value in spec.traits.values())
    learner_rows = spec.seats * (spec.generations + 1) * max(width / 8, 1)
    lesson_rows = spec.generations * max(_lesson_rows(spec, era) for era in spec.eras)
    replicates = record.replicates
    if replicates is None:
        small = learner_rows <= _SMALL_LEARNERS and spec.generations <= 10_000
        if points:
            has_ties = spec.seats > 1 and spec.at(0).network.arcs is not None
            rows_in_all = points * max(learner_rows, lesson_rows)
            small &= has_ties and points <= _FEW_POINTS and rows_in_all <= _SMALL_LEARNERS
        replicates = int(bool(record.learners or record.lessons or small))
    replicates = (
        0 if record.learners is False and not record.lessons else min(replicates, keys.replicates)
    )
    with_lessons = (
        replicates * lesson_rows <= _SMALL_LESSONS if record.lessons is None else record.lessons
    )
    rows = replicates * learner_rows, replicates * lesson_rows if with_lessons else 0
    _check_recorded(*rows, spec.generations)
    return Recording(replicates, with_lessons and replicates > 0), max(rows)


def _check_recorded(learner_rows: float, lesson_rows: float, generations: int) -> None:
    """Refuse to record more rows of learners, or of lessons, than the limit allows."""
    cure = "Record fewer replicates, or use fewer seats or generations."
    limits.within(learner_rows, limits.RECORDED_ROWS, "recorded rows", cure, "record")
    cure = "Record fewer replicates, or set lessons = false."
    if fitting := int(generations * limits.RECORDED_ROWS // max(lesson_rows, 1)):
        cure += f" The lessons would fit with generations = {fitting}."
    limits.within(lesson_rows, limits.RECORDED_ROWS, "recorded rows", cure, "record")


def _lesson_rows(spec: Spec, era: Era) -> int:
    """Estimate how many rows it takes to record one generation's lessons in this era."""
    teaching, network = era.conditions.teaching, era.conditions.network
    rows = spec.seats * teaching.most_teachers(spec.longest)
    if teaching.pooled:  # attribution looks at every teacher of every sentence
        arcs = spec.seats if network.arcs is None else network.arcs.nnz
        return max(rows, (arcs + spec.seats * spec.depth) * spec.language.effort(1, False) // 100)
    return rows
