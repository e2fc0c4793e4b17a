"""Turns a scenario into a Spec, refusing every combination that makes no sense."""

from dataclasses import dataclass
from typing import NamedTuple

import networkx as nx
import numpy as np

from iterlearn.agents.languages.base import Language, language
from iterlearn.agents.languages.capabilities import Listed, Rated, Separated
from iterlearn.agents.types import LearnerType
from iterlearn.base import limits
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, at, brief
from iterlearn.base.fields import Count, Table, validated
from iterlearn.base.reading import announce, notice, reading
from iterlearn.base.registry import Kind
from iterlearn.models.conditions import Conditions
from iterlearn.models.engines.agents import too_many_agents
from iterlearn.models.phases.align import align
from iterlearn.models.phases.shock import shock
from iterlearn.models.schedules.base import schedule, whole_items
from iterlearn.models.spec import Era, Outcomes, Phase, Spec
from iterlearn.models.streams import Stream, generator
from iterlearn.models.teaching import hears_many, teaching_for
from iterlearn.models.voice import Voice
from iterlearn.networks.network import Network
from iterlearn.networks.teachers import Teachers
from iterlearn.networks.topologies import topology
from iterlearn.scenario import outcomes
from iterlearn.scenario.data import Scenario, ScenarioLike, keys_of, single
from iterlearn.scenario.schema import ScenarioKeys
from iterlearn.scenario.seats import Start, learner_types, seating


@dataclass(frozen=True)
class Built:
    """A scenario's spec, with what was gathered while it was built."""

    keys: ScenarioKeys
    spec: Spec
    notices: list[str]
    inputs: dict[str, str]  # the hash of each file that was read
    plugins: set[Kind]


def build(given: ScenarioLike) -> Built:
    """Checks every key. Nothing is kept between calls, so edited files and plug-ins count."""
    scenario = single(given)
    keys = keys_of(scenario)
    with at(source=scenario.source), reading(scenario.folder) as gathered:
        spec = _spec(keys, scenario.seed if keys.seed is None else keys.seed)
    return Built(keys, spec, gathered.notices, gathered.hashes, gathered.plugins)


def stated_seats(keys: ScenarioKeys) -> float:
    """How many seats a built-in network says that it has, or 0. Building it may take long."""
    table = keys.network if isinstance(keys.network, dict) else {}
    kind = topology.kinds.get(str(table.get("kind")).strip().lower())
    groups = table.get("groups")
    sizes = groups if isinstance(groups, list) else [table.get("size")]
    stated = sum(size for size in sizes if isinstance(size, int | float))
    return stated if kind and kind.built_in and stated <= limits.SEATS else 0


def for_agents(given: ScenarioLike) -> Spec:
    """The spec of a scenario that is to have an agent in every seat."""
    scenario: Scenario = single(given)
    if problem := too_many_agents(stated_seats(keys_of(scenario))):
        raise InputError(problem, "network", scenario.source)
    spec = build(scenario).spec
    if problem := too_many_agents(spec.seats):
        raise InputError(problem, "network", scenario.source)
    return spec


def network(scenario: ScenarioLike) -> nx.DiGraph:
    """The teacher network as a NetworkX DiGraph, with weighted arrows from teacher to learner.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.

    Example:
        >>> len(network("dialects"))
        120
    """
    built = build(scenario)
    announce(built.notices)
    return built.spec.at(0).network.to_graph()


class _Speakers(NamedTuple):
    language: Language
    start: Start
    types: tuple[LearnerType, ...]


def _spec(keys: ScenarioKeys, seed: int) -> Spec:
    teaching = keys.teaching
    with at("language"):
        table, given_classes = outcomes.without_classes(keys.language)
        plain = language.build(table)
    # The network can take long to build, so whatever can be checked without it comes first.
    by_item = teaching.redraw == "item"
    speakers = _speakers(plain.prepared(by_item), keys)
    phases, delta = _phases(keys, speakers), _delta(speakers.language, keys)
    with at("language"):
        classes = outcomes.classes(speakers.language, given_classes)
    named = outcomes.named_measures(speakers.language, keys.record.measures or [])
    stop, by = outcomes.stop(speakers.language, keys.stop), keys.record.by or []
    with at("teaching.items"):
        lengths = _lengths(teaching.items, keys.generations)
        planned = schedule.build(teaching.items) if lengths is None else None
    with at("network"):
        network = topology.build(keys.network)(int(generator(seed, Stream.NETWORK).integers(2**32)))
    teachers = _teachers(keys, network)
    if hears_many(teaching.teachers, teachers) and not by_item:
        mixed = speakers.language.prepared(True)
        speakers = speakers if mixed is speakers.language else _speakers(mixed, keys)
    spoken, start, types = speakers
    with at("start"):
        founders, founder_group = start.seated(network)
    traits = dict.fromkeys([*spoken.trait_names, *(name for x in founders for name in x.traits)])
    voice = Voice(teaching.redraw, tuple(x.rule.keeps_weights for x in types), tuple(traits))
    conditions = Conditions(
        spoken,
        types,
        seating(network, keys.learners),
        network,
        teaching_for(teaching.teachers, teachers, voice, spoken),
        teaching.turnover,
    )
    spec = Spec(
        generations=keys.generations,
        seed=seed,
        eras=(Era(0, conditions),),
        items=np.append(0, np.ones(keys.generations, dtype=int) if lengths is None else lengths),
        bias=_bias(keys),
        founders=founders,
        founder_group=founder_group,
        phases=phases,
        hops=network.hopped or teaching.depth == "all",
        delta=delta,
        outcomes=Outcomes(
            classes, named, outcomes.subsets(network, by), any(map(outcomes.is_type, by))
        ),
        stop=stop,
    )
    with at("teaching.items"):
        spec = spec.with_items(planned(spec)) if planned else spec
        if any(each.rule.online for each in types):
            cure = "Online rules hear them one by one. Shorten the lessons."
            limits.within(spec.items.max(), limits.ITEMS_ONE_BY_ONE, "items in a lesson", cure)
        limits.within(spec.effort, limits.STATE_CELLS, "numbers for a lesson", "Shorten it.")
    return spec


def _speakers(spoken: Language, keys: ScenarioKeys) -> _Speakers:
    with at("start"):
        start = Start(spoken, keys.start)
    return _Speakers(spoken, start, learner_types(spoken, keys.learners))


def _teachers(keys: ScenarioKeys, network: Network) -> Teachers:
    teaching = keys.teaching
    if count := len(network.untaught):
        notice(f"{count} of {network.size} seats have no teacher, and learn from their own past.")
    if network.hopped and teaching.depth not in (None, "all"):
        raise InputError('is always "all" in hopped learning. Use a chain.', "teaching.depth")
    depth = "all" if network.hopped else teaching.depth or 1
    ages = keys.generations if isinstance(depth, str) else min(depth, keys.generations)
    cohort = teaching.teachers == "cohort" and ages > 1
    if cohort and teaching.parent:
        raise InputError('does not go with teachers = "cohort". Remove it.', "teaching.parent")
    return Teachers(network, teaching.parent, ages, cohort)


def _delta(spoken: Language, keys: ScenarioKeys) -> float | None:
    """The tolerance of the measure `within`: `[record]`'s, or else that of Theorem 2."""
    delta, items = keys.record.delta, keys.teaching.items
    if not spoken.offers(Separated):
        if delta is not None:
            problem = "is for languages with a fixed table of grammars. Remove it."
            raise InputError(problem, "record.delta")
        return None
    if delta is None and isinstance(items, dict) and str(items.get("kind")).lower() == "sustain":
        given = items.get("delta")
        return given if isinstance(given, float | int) else None
    return delta


def _phases(keys: ScenarioKeys, speakers: _Speakers) -> tuple[Phase, ...]:
    """Those that follow the lessons, in order."""
    phases: list[Phase] = [shock] if keys.shocks else []
    if any(each.alignment for each in speakers.types):
        phases.append(align)
    if phases:
        key = "shocks" if keys.shocks else "learners"
        if not speakers.language.offers(Rated):
            raise InputError("shocks and alignment move a rate. Use clitics or frequency.", key)
        if keys.teaching.redraw != "never" and not speakers.language.offers(Listed):
            problem = 'a rate chosen anew forgets shocks and alignment. Use redraw = "never".'
            raise InputError(problem, key)
    return tuple(phases)


def _bias(keys: ScenarioKeys) -> Array:
    total = np.zeros(keys.generations + 1)
    for index, each in enumerate(keys.shocks):
        if each.stop is not None and each.stop < each.start:
            problem = f"is before the start, {each.start}. Raise it."
            raise InputError(problem, f"shocks.{index}.stop")
        if each.start > keys.generations:
            notice(f"shocks.{index}.start is a generation, and {each.start} is after the last.")
        total[each.start : None if each.stop is None else each.stop + 1] += each.bias
    return total


class _Lengths(Table):
    items: Count | list[Count]


def _lengths(given: object, generations: int) -> Array | None:
    """The lessons from generation 1, or None if a schedule is to give them."""
    if isinstance(given, dict | str):
        return None
    try:
        items = validated(_Lengths, {"items": given}).items
    except InputError as error:
        raise type(error)(error.problem, error.key.partition(".")[2]) from None
    if isinstance(items, list) and len(items) < generations:
        raise InputError(
            f"lists {len(items)} lengths for {generations} generations: {brief(items, 40)}. "
            "Give one for each, or a single number. To compare lengths, use [sweep]."
        )
    return whole_items(items[:generations] if isinstance(items, list) else [items] * generations)
