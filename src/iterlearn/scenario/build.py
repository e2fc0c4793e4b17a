"""Turns a scenario into a Spec, refusing every combination that makes no sense."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import networkx as nx
import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Separated
from iterlearn.base import limits
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, WrongValue, at, brief
from iterlearn.base.fields import Count, Table, validated
from iterlearn.base.reading import announce, notice, reading
from iterlearn.base.registry import Kind
from iterlearn.models.engines.agents import too_many_agents
from iterlearn.models.schedules import whole_items
from iterlearn.models.spec import Outcomes, Spec
from iterlearn.networks.topologies import topology
from iterlearn.scenario import outcomes
from iterlearn.scenario.changes import EraKeys, keys_by_era
from iterlearn.scenario.data import Scenario, ScenarioLike, keys_of, single
from iterlearn.scenario.eras import EraBuilder
from iterlearn.scenario.lesson_lengths import check_lesson_lengths
from iterlearn.scenario.schema import ScenarioKeys
from iterlearn.theory.schedules import schedule


@dataclass(frozen=True)
class Built:
    """A scenario's spec, with what was gathered while it was built."""

    keys: ScenarioKeys
    spec: Spec
    notices: list[str]
    inputs: dict[str, str]  # the hash of each file that was read
    plugins: set[Kind]


def build(given: ScenarioLike) -> Built:
    """Check every key of a scenario that has no sweep, and build its `Spec`.

    Nothing is cached between calls, so edits to files and plug-ins take effect.
    """
    scenario = single(given)
    keys = keys_of(scenario)
    with at(source=scenario.source), reading(scenario.folder) as gathered:
        spec = _spec(keys_by_era(scenario, keys), scenario.seed if keys.seed is None else keys.seed)
    return Built(keys, spec, gathered.notices, gathered.hashes, gathered.plugins)


def stated_seats(keys: ScenarioKeys) -> float:
    """Return the number of seats that the keys give a built-in network, or 0 if they give none.

    This lets limits be checked before the network is built, which may take long.
    """
    table = keys.network if isinstance(keys.network, dict) else {}
    kind = topology.kinds.get(str(table.get("kind")).strip().lower())
    groups = table.get("groups")
    sizes = groups if isinstance(groups, list) else [table.get("size")]
    stated = sum(size for size in sizes if isinstance(size, int | float))
    return stated if kind and kind.built_in and stated <= limits.SEATS else 0


def for_agents(given: ScenarioLike) -> Spec:
    """Build the spec for a Mesa model, refusing a network with too many seats for agents."""
    scenario: Scenario = single(given)
    if problem := too_many_agents(stated_seats(keys_of(scenario))):
        raise InputError(problem, "network", scenario.source)
    spec = build(scenario).spec
    if problem := too_many_agents(spec.seats):
        raise InputError(problem, "network", scenario.source)
    return spec


def network(scenario: ScenarioLike, generation: int = 0) -> nx.DiGraph:
    """Return the teacher network as a DiGraph, with weighted arrows from teacher to learner.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        generation: The generation whose network is wanted, if the network changes.

    Example:
        >>> len(iterlearn.network("dialects"))
        120
    """
    built = build(scenario)
    announce(built.notices)
    if not 0 <= generation <= built.spec.generations:
        raise InputError(f"must be from 0 to {built.spec.generations}.", "generation")
    return built.spec.at(generation).network.to_graph()


def _spec(eras: list[EraKeys], seed: int) -> Spec:
    """Build the language, networks, measures and lesson lengths from the keys of every era."""
    keys = eras[0].keys
    # The network can take long to build, so whatever can be checked without it comes first.
    builder = EraBuilder(eras, seed)
    language = builder.language
    delta = _delta(language, keys)
    with at("language"):
        classes = outcomes.classes(language, outcomes.without_classes(keys.language)[1])
    named_measures = outcomes.named_measures(language, keys.record.measures or [])
    stop = outcomes.stop(language, keys.stop)
    by = keys.record.by or []
    schedules = [(era, _schedule(era)) for era in builder.eras_that_change("teaching", "items")]
    network_parts = builder.on_networks()
    network = network_parts.eras[0].conditions.network
    spec = Spec(
        **network_parts._asdict(),
        generations=keys.generations,
        seed=seed,
        items=np.append(0, np.ones(keys.generations, dtype=int)),
        traits=builder.traits,
        hops=network.hopped or keys.teaching.depth == "all",
        delta=delta,
        outcomes=Outcomes(
            classes, named_measures, outcomes.subsets(network, by), any(map(outcomes.is_type, by))
        ),
        stop=stop,
    )
    # A schedule may read the rest of the spec, so the lengths of the lessons come last.
    lengths = spec.items[1:].copy()
    for era, lengths_for in schedules:
        with era.blamed(), at("teaching.items"):
            first = max(era.start - 1, 0)
            lengths[first:] = lengths_for(spec)[first:]
    spec = spec.with_items(lengths)
    check_lesson_lengths(spec, keys.replicates)
    if keys.resample_network and not builder.network_is_random:
        notice("resample_network changes nothing, since this network is not random.")
    elif keys.resample_network:
        spec = replace(spec, resampled=_Resampled(spec, builder, by))
    return spec


@dataclass
class _Resampled:
    """A callable that gives each replicate a spec with a newly drawn network.

    It reads no file, so it can be sent to a worker. `first` is the spec with the scenario's first
    network, and `by` lists the attributes of `record.by`.
    """

    first: Spec
    builder: EraBuilder
    by: list[str]

    def __call__(self, replicate: int) -> Spec:
        """Return the spec of this replicate, checking that its subsets have the same seats."""
        with reading(Path()):  # discards notices, which the first network has already given
            network_parts = self.builder.on_networks(replicate)
            subsets = outcomes.subsets(network_parts.eras[0].conditions.network, self.by)
        first_subsets = self.first.outcomes.subsets
        same_names = list(subsets) == list(first_subsets)
        if not (same_names and all(map(np.array_equal, subsets.values(), first_subsets.values()))):
            problem = "needs the same seats in each subset, and they differ between networks."
            raise InputError(problem, "record.by")
        return replace(self.first, **network_parts._asdict())


def _schedule(era: EraKeys) -> Callable[[Spec], Array]:
    """Return the function that gives the lengths of the lessons, from generation 1."""
    with era.blamed(), at("teaching.items"):
        given = era.keys.teaching.items
        if isinstance(given, str) and re.fullmatch(r"[\d\s.,\[\]]+", given):
            raise WrongValue(f"is the text {brief(given)}. Write a number without quotation marks.")
        if isinstance(given, dict | str):
            return schedule.build(given)
        lengths = _lengths(given, era.keys.generations)
        return lambda _: lengths


def _delta(language: Language, keys: ScenarioKeys) -> float | None:
    """Return the tolerance of the measure `within`, or None if the scenario gives none.

    It is `record.delta`, or else the `delta` of a "sustain" schedule of lesson lengths.
    """
    delta, items = keys.record.delta, keys.teaching.items
    if not language.offers(Separated):
        if delta is not None:
            problem = "is for languages with a fixed table of grammars. Remove it."
            raise InputError(problem, "record.delta")
        return None
    if delta is None and isinstance(items, dict) and str(items.get("kind")).lower() == "sustain":
        given = items.get("delta")
        return given if isinstance(given, float | int) else None
    return delta


class _Lengths(Table):
    """The schema of `teaching.items` when it is a number or a list of numbers."""

    items: Count | list[Count]


def _lengths(given: object, generations: int) -> Array:
    """Turn one lesson length or a list of them into an array of shape (generations,)."""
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
