"""Turns checked keys into a World, refusing every combination that makes no sense."""

from typing import Any

import numpy as np

from iterlearn.agents.languages.base import Founders, Language, Rated, language
from iterlearn.agents.languages.discrete import Discrete, Listed
from iterlearn.agents.policies import policy
from iterlearn.agents.rules import rule
from iterlearn.agents.types import LearnerType
from iterlearn.base import limits
from iterlearn.base.arrays import Array, probabilities
from iterlearn.base.errors import InputError, at, brief
from iterlearn.base.fields import Count, Table, validated
from iterlearn.base.reading import notice
from iterlearn.models.schedules import schedule, whole_items
from iterlearn.models.world import Shock, Stream, World, generator
from iterlearn.networks.network import Network
from iterlearn.networks.teachers import Teachers
from iterlearn.networks.topologies import topology
from iterlearn.schema import LearnerKeys, ScenarioKeys


def build(keys: ScenarioKeys, seed: int) -> World:
    teaching = keys.teaching
    with at("language"):
        spoken = language.build(keys.language)
    with at("network"):
        network = topology.build(keys.network)(int(generator(seed, Stream.NETWORK).integers(2**32)))
    if count := len(network.untaught):
        notice(f"{count} of {network.size} seats have no teacher, and learn from their own past.")
    if network.hopped and teaching.depth not in (None, "all"):
        raise InputError('is always "all" in hopped learning. Use a chain.', "teaching.depth")
    depth = "all" if network.hopped else teaching.depth or 1
    ages = keys.generations if isinstance(depth, str) else min(depth, keys.generations)
    cohort = teaching.teachers == "cohort" and ages > 1
    if cohort and teaching.parent:
        raise InputError('does not go with teachers = "cohort". Remove it.', "teaching.parent")
    teachers = Teachers(network, teaching.parent, ages, cohort)
    many = teaching.teachers != "one" and (network.most_teachers if cohort else teachers.most) > 1
    spoken = spoken.prepared(many or teaching.redraw == "item")
    with at("start"):
        founders, founder_group = _founders(spoken, network, keys.start)
    types = tuple(_learner_type(spoken, table, i) for i, table in enumerate(keys.learners))
    world = World(
        keys.generations,
        seed,
        spoken,
        types,
        *_seating(network, keys.learners, types),
        founders,
        founder_group,
        teachers,
        many,
        teaching.redraw,
        teaching.turnover,
        tuple(Shock(shock.start, shock.stop, shock.bias) for shock in keys.shocks),
        depth == "all",
        _delta(spoken, keys),
    )
    _check_rates(world)
    with at("teaching.items"):
        world.items = np.append(0, _items(world, teaching.items))
        if any(kind.rule.online for kind in types):
            cure = "Online rules hear them one by one. Shorten the lessons."
            limits.within(world.items.max(), limits.ITEMS_ONE_BY_ONE, "items in a lesson", cure)
        limits.within(world.effort, limits.STATE_CELLS, "numbers for a lesson", "Shorten it.")
    return world


def _learner_type(spoken: Language, keys: LearnerKeys, index: int) -> LearnerType:
    with at(f"learners.{index}"):
        with at("prior"):
            prior = spoken.prior(keys.prior)
        with at("rule"):
            (learning := rule.build(keys.rule)).check(spoken)
        with at("policy"):
            (choosing := policy.build(keys.policy)).check(spoken)
    if keys.prior is not None and not learning.uses_prior:
        notice(f"learners.{index}.prior is not used: this rule has no prior.")
    return LearnerType(keys.name or f"type {index + 1}", prior, learning, choosing, keys.alignment)


def _seating(
    network: Network, tables: list[LearnerKeys], types: tuple[LearnerType, ...]
) -> tuple[Array, Array | None]:
    """The share of each type among free seats, and the type pinned to each seat."""
    if len({kind.name for kind in types}) < len(types):
        raise InputError("two types have the same name. Rename one.", "learners")
    pinned = None
    for index, table in enumerate(tables):
        if table.seats is not None:
            if table.share is not None:
                raise InputError("has both `seats` and `share`. Keep one.", f"learners.{index}")
            pinned = np.full(network.size, -1, dtype=np.int16) if pinned is None else pinned
            with at(f"learners.{index}.seats"):
                _claim(network, pinned, table.seats, index, free=-1)
    free = np.array([table.seats is None for table in tables])
    if not free.any():
        if pinned is not None and (pinned < 0).any():
            seat = network.label(int(pinned.argmin()))
            raise InputError(f"seat {seat!r} has no type. Add one without `seats`.", "learners")
        return np.full(len(tables), 1 / len(tables)), pinned
    shares = np.array([table.share or 0.0 for table in tables])
    unset = free & np.array([table.share is None for table in tables])
    shares[unset] = max(1 - shares.sum(), 0) / max(unset.sum(), 1)
    if not shares[unset].all():
        notice(f"learners.{unset.argmax()} has no share, and the others leave it none.")
    with at("learners"):
        return probabilities(shares, 1, "share"), pinned


def _claim(network: Network, owners: Array, wanted: Any, owner: int, free: int) -> None:
    seats = network.select(wanted)
    if len(taken := seats[owners[seats] != free]):
        raise InputError(f"seat {network.label(taken[0])!r} is named twice. Name it once.")
    owners[seats] = owner


def _founders(
    spoken: Language, network: Network, start: dict[str, Any]
) -> tuple[tuple[Founders, ...], Array | None]:
    common = {key: value for key, value in start.items() if key not in ("seats", "groups")}
    by_grammar, groups = start.get("seats", {}), start.get("groups", [])
    if not isinstance(by_grammar, dict) or (by_grammar and not isinstance(spoken, Discrete)):
        raise InputError("maps grammars to seats, as in { EP = [1, 2] }. Or use `groups`.", "seats")
    if not isinstance(groups, list) or not all(
        isinstance(g, dict) and "seats" in g for g in groups
    ):
        raise InputError("needs [[start.groups]] tables, each with `seats`.", "groups")
    if not by_grammar and not groups:
        return (spoken.founders(common),), None
    owners: Array = np.zeros(network.size, dtype=np.int32)
    tables = [(f"groups.{i}", table) for i, table in enumerate(groups)]
    tables += [(f"seats.{g}", {"grammar": g, "seats": seats}) for g, seats in by_grammar.items()]
    founders = []
    for index, (key, table) in enumerate(tables, start=1):
        own = {name: value for name, value in table.items() if name != "seats"}
        replaced = {"grammar", "shares"} if {"grammar", "shares"} & set(own) else set()
        with at(key):
            founders.append(
                spoken.founders({k: common[k] for k in common if k not in replaced} | own)
            )
            if index == len(groups) + 1:
                grouped, owners = owners, np.zeros_like(owners)  # `seats` overrides `groups`
            with at("seats" if index <= len(groups) else ""):
                _claim(network, owners, table["seats"], index, free=0)
    if by_grammar:
        owners = np.where(owners > 0, owners, grouped)
    used, owners = np.unique(owners, return_inverse=True)
    kept = [founders[i - 1] if i else spoken.founders(common) for i in used.tolist()]
    return tuple(kept), owners


def _delta(spoken: Language, keys: ScenarioKeys) -> float | None:
    """The tolerance of the measure `within`: `[record]`'s, or else that of Theorem 2."""
    delta, items = keys.record.delta, keys.teaching.items
    with at("record.delta"):
        if delta is not None and not isinstance(spoken, Discrete):
            raise InputError("is for languages with a table of grammars. Remove it.")
        if delta is not None and isinstance(spoken, Discrete):
            spoken.near(np.zeros(1, dtype=int), np.zeros(1, dtype=int), delta)
    if delta is None and isinstance(items, dict) and str(items.get("kind")).lower() == "sustain":
        given = items.get("delta")
        return given if isinstance(spoken, Discrete) and isinstance(given, float | int) else None
    return delta


def _check_rates(world: World) -> None:
    for index, shock in enumerate(world.shocks):
        if shock.stop is not None and shock.stop < shock.start:
            raise InputError(
                f"is before the start, {shock.start}. Raise it.", f"shocks.{index}.stop"
            )
        if shock.start > world.generations:
            notice(f"shocks.{index}.start is a generation, and {shock.start} is after the last.")
    if world.shocks or world.aligns:
        key = "shocks" if world.shocks else "learners"
        if not isinstance(world.language, Rated):
            raise InputError("shocks and alignment move a rate. Use clitics or frequency.", key)
        if world.redraw != "never" and not isinstance(world.language, Listed):
            raise InputError(
                'a rate chosen anew forgets shocks and alignment. Use redraw = "never".', key
            )


class _Lengths(Table):
    items: Count | list[Count]


def _items(world: World, given: Any) -> Array:
    if isinstance(given, dict | str):
        return schedule.build(given)(world)
    try:
        items = validated(_Lengths, {"items": given}).items
    except InputError as error:
        raise type(error)(error.problem, error.key.partition(".")[2]) from None
    if isinstance(items, list) and len(items) < world.generations:
        raise InputError(
            f"lists {len(items)} lengths for {world.generations} generations: {brief(items, 40)}. "
            "Give one for each, or a single number. To compare lengths, use [sweep]."
        )
    return whole_items(
        items[: world.generations] if isinstance(items, list) else [items] * world.generations
    )
