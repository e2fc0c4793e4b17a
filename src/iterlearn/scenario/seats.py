"""Who sits where: the types of learner, and the founders."""

from typing import Any, NamedTuple

import numpy as np

from iterlearn.agents.beliefs import Distribution
from iterlearn.agents.languages.adults import Founders
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Discrete
from iterlearn.agents.policies import policy
from iterlearn.agents.rules.base import rule
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, probabilities, read_only
from iterlearn.base.errors import InputError, at
from iterlearn.base.reading import notice
from iterlearn.models.conditions import TypeAssignment
from iterlearn.networks.network import Network
from iterlearn.scenario.schema import LearnerKeys


def learner_types(spoken: Language, tables: list[LearnerKeys]) -> tuple[LearnerType, ...]:
    types = tuple(_learner_type(spoken, keys, index) for index, keys in enumerate(tables))
    if len({each.name for each in types}) < len(types):
        raise InputError("two types have the same name. Rename one.", "learners")
    return types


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
    if isinstance(prior, np.ndarray | Distribution):  # every learner of the type shares it
        read_only(prior if isinstance(prior, np.ndarray) else prior.packed)
    name = keys.name or f"type {index + 1}"
    return LearnerType(name, prior, learning, choosing, keys.alignment, index, keys.items)


def type_assignment(network: Network, tables: list[LearnerKeys]) -> TypeAssignment:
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
        return TypeAssignment(np.full(len(tables), 1 / len(tables)), pinned)
    shares = np.array([table.share or 0.0 for table in tables])
    unset = free & np.array([table.share is None for table in tables])
    shares[unset] = max(1 - shares.sum(), 0) / max(unset.sum(), 1)
    if not shares[unset].all():
        notice(f"learners.{unset.argmax()} has no share, and the others leave it none.")
    with at("learners"):
        return TypeAssignment(probabilities(shares, 1, "share"), pinned)


def _claim(network: Network, owners: Array, wanted: object, owner: int, free: int) -> None:
    seats = network.select(wanted)
    if len(taken := seats[owners[seats] != free]):
        raise InputError(f"seat {network.label(taken[0])!r} is named twice. Name it once.")
    owners[seats] = owner


class _Group(NamedTuple):
    key: str
    seats: object
    founders: Founders


class Start:
    """The table `[start]`. Its founders are read at once, and seated once there is a network."""

    def __init__(self, spoken: Language, start: dict[str, Any]) -> None:
        by_grammar, groups = start.get("seats", {}), start.get("groups", [])
        if not isinstance(by_grammar, dict) or (by_grammar and not spoken.offers(Discrete)):
            problem = "maps grammars to seats, as in { EP = [1, 2] }. Or use `groups`."
            raise InputError(problem, "seats")
        if not isinstance(groups, list) or not all(
            isinstance(group, dict) and "seats" in group for group in groups
        ):
            raise InputError("needs [[start.groups]] tables, each with `seats`.", "groups")
        self._spoken = spoken
        self._common = {key: x for key, x in start.items() if key not in ("seats", "groups")}
        self._groups = [self._group(f"groups.{i}", table) for i, table in enumerate(groups)]
        self._named = [
            self._group(f"seats.{grammar}", {"grammar": grammar, "seats": seats})
            for grammar, seats in by_grammar.items()
        ]
        # Where groups may cover every seat, the common keys need not be complete.
        self._everyone = None if groups or by_grammar else spoken.founders(self._common)

    def _group(self, key: str, table: dict[str, Any]) -> _Group:
        own = {name: value for name, value in table.items() if name != "seats"}
        replaced = {"grammar", "shares"} if {"grammar", "shares"} & set(own) else set()
        inherited = {name: x for name, x in self._common.items() if name not in replaced}
        with at(key):
            return _Group(key, table["seats"], self._spoken.founders(inherited | own))

    def seated(self, network: Network) -> tuple[tuple[Founders, ...], Array | None]:
        """The distinct founders, and each seat's entry among them."""
        if self._everyone is not None:
            return (self._everyone,), None
        grouped, named = np.zeros((2, network.size), dtype=np.int32)
        for index, group in enumerate(self._groups, start=1):
            with at(f"{group.key}.seats"):
                _claim(network, grouped, group.seats, index, free=0)
        for index, group in enumerate(self._named, start=len(self._groups) + 1):
            with at(group.key):
                _claim(network, named, group.seats, index, free=0)
        used, owners = np.unique(np.where(named > 0, named, grouped), return_inverse=True)
        tables = [*self._groups, *self._named]
        founders = (
            tables[i - 1].founders if i else self._spoken.founders(self._common) for i in used
        )
        return tuple(founders), owners
