"""Turns a scenario into a Spec, refusing every combination that makes no sense."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import networkx as nx
import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Listed, Rated, Separated
from iterlearn.base import limits
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, at, brief
from iterlearn.base.fields import Count, Table, validated
from iterlearn.base.reading import announce, notice, reading
from iterlearn.base.registry import Kind
from iterlearn.models.engines.agents import too_many_agents
from iterlearn.models.phases.align import align
from iterlearn.models.phases.shock import shock
from iterlearn.models.schedules.base import schedule, whole_items
from iterlearn.models.spec import Outcomes, Phase, Spec
from iterlearn.networks.topologies import topology
from iterlearn.scenario import outcomes
from iterlearn.scenario.changes import Draft, drafts
from iterlearn.scenario.data import Scenario, ScenarioLike, keys_of, single
from iterlearn.scenario.lesson_lengths import check_lesson_lengths
from iterlearn.scenario.schema import ScenarioKeys
from iterlearn.scenario.society import Society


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
        spec = _spec(drafts(scenario, keys), scenario.seed if keys.seed is None else keys.seed)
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


def network(scenario: ScenarioLike, generation: int = 0) -> nx.DiGraph:
    """The teacher network as a NetworkX DiGraph, with weighted arrows from teacher to learner.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        generation: In which it holds, if it changes.

    Example:
        >>> len(network("dialects"))
        120
    """
    built = build(scenario)
    announce(built.notices)
    if not 0 <= generation <= built.spec.generations:
        raise InputError(f"must be from 0 to {built.spec.generations}.", "generation")
    return built.spec.at(generation).network.to_graph()


def _spec(drafts: list[Draft], seed: int) -> Spec:
    keys = drafts[0].keys
    # The network can take long to build, so whatever can be checked without it comes first.
    society = Society(drafts, seed)
    spoken = society.language
    phases, delta = _phases(society), _delta(spoken, keys)
    with at("language"):
        classes = outcomes.classes(spoken, outcomes.without_classes(keys.language)[1])
    named = outcomes.named_measures(spoken, keys.record.measures or [])
    stop, by = outcomes.stop(spoken, keys.stop), keys.record.by or []
    lessons = [(draft, _lessons(draft)) for draft in society.changing("teaching", "items")]
    eras, (founders, founder_group) = society.seated()
    subsets = outcomes.subsets(eras[0].conditions.network, by)
    spec = Spec(
        generations=keys.generations,
        seed=seed,
        eras=eras,
        items=np.append(0, np.ones(keys.generations, dtype=int)),
        bias=_bias(keys),
        founders=founders,
        founder_group=founder_group,
        phases=phases,
        hops=eras[0].conditions.network.hopped or keys.teaching.depth == "all",
        delta=delta,
        outcomes=Outcomes(classes, named, subsets, any(map(outcomes.is_type, by))),
        stop=stop,
    )
    lengths = spec.items[1:].copy()
    for draft, planned in lessons:
        with draft.blamed(), at("teaching.items"):
            lengths[max(draft.start - 1, 0) :] = planned(spec)[max(draft.start - 1, 0) :]
    spec = spec.with_items(lengths)
    check_lesson_lengths(spec, keys.replicates)
    if keys.resample_network and not society.is_random:
        notice("resample_network changes nothing, since this network is not random.")
    elif keys.resample_network:
        spec = replace(spec, resampled=_Resampled(spec, society, by))
    return spec


@dataclass
class _Resampled:
    """Gives a replicate's own spec. It needs no file or registry, so it can go to a worker."""

    first: Spec
    society: Society
    by: list[str]

    def __call__(self, replicate: int) -> Spec:
        with reading(Path()):  # the first network's notices stand for all
            eras, (founders, founder_group) = self.society.seated(replicate)
            subsets = outcomes.subsets(eras[0].conditions.network, self.by)
        usual = self.first.outcomes.subsets
        if list(subsets) != list(usual) or not all(
            map(np.array_equal, subsets.values(), usual.values())
        ):
            problem = "needs the same seats in each subset, and they differ between networks."
            raise InputError(problem, "record.by")
        return replace(self.first, eras=eras, founders=founders, founder_group=founder_group)


def _lessons(draft: Draft) -> Callable[[Spec], Array]:
    """What gives the lengths of the lessons, from generation 1."""
    with draft.blamed(), at("teaching.items"):
        given = draft.keys.teaching.items
        if isinstance(given, dict | str):
            return schedule.build(given)
        lengths = _lengths(given, draft.keys.generations)
        return lambda _: lengths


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


def _phases(society: Society) -> tuple[Phase, ...]:
    """Those that follow the lessons, in order."""
    tables = [draft.keys for draft in society.drafts]
    phases: list[Phase] = [shock] if tables[0].shocks else []
    if any(each.alignment for keys in tables for each in keys.learners):
        phases.append(align)
    if phases:
        key = "shocks" if tables[0].shocks else "learners"
        if not society.language.offers(Rated):
            raise InputError("shocks and alignment move a rate. Use clitics or frequency.", key)
        anew = any(keys.teaching.redraw != "never" for keys in tables)
        if anew and not society.language.offers(Listed):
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


def _lengths(given: object, generations: int) -> Array:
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
