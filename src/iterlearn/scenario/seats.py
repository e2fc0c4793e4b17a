"""Builds the types of learner and the founders, and assigns both to seats."""

from typing import NamedTuple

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
from iterlearn.scenario.schema import LearnerKeys, RawToml


def learner_types(language: Language, tables: list[LearnerKeys]) -> tuple[LearnerType, ...]:
    """Build a learner type from each `[[learners]]` table, refusing duplicate names."""
    types = tuple(_learner_type(language, keys, index) for index, keys in enumerate(tables))
    if len({learner_type.name for learner_type in types}) < len(types):
        raise InputError("two types have the same name. Rename one.", "learners")
    return types


def _learner_type(language: Language, keys: LearnerKeys, index: int) -> LearnerType:
    """Build the prior, rule and policy of the `[[learners]]` table at `index`."""
    with at(f"learners.{index}"):
        with at("prior"):
            prior = language.prior(keys.prior)
        with at("rule"):
            learning_rule = rule.build(keys.rule)
            learning_rule.check(language)
        with at("policy"):
            choice_policy = policy.build(keys.policy)
            choice_policy.check(language)
    if keys.prior is not None and not learning_rule.uses_prior:
        notice(f"learners.{index}.prior is not used: this rule has no prior.")
    if isinstance(prior, np.ndarray | Distribution):  # every learner of the type shares it
        read_only(prior if isinstance(prior, np.ndarray) else prior.packed)
    name = keys.name or f"type {index + 1}"
    return LearnerType(name, prior, learning_rule, choice_policy, keys.alignment, index, keys.items)


def type_assignment(network: Network, tables: list[LearnerKeys]) -> TypeAssignment:
    """Work out which seats have a fixed learner type, and each type's share of the other seats.

    Types that give neither `seats` nor `share` divide the remaining share equally.
    """
    pinned = None  # (seats,): the index of each seat's fixed type, or -1
    for index, table in enumerate(tables):
        if table.seats is not None:
            if table.share is not None:
                raise InputError("has both `seats` and `share`. Keep one.", f"learners.{index}")
            pinned = np.full(network.size, -1, dtype=np.int16) if pinned is None else pinned
            with at(f"learners.{index}.seats"):
                _assign_seats(network, pinned, table.seats, index, free=-1)
    by_share = np.array([table.seats is None for table in tables])
    if not by_share.any():
        if pinned is not None and (pinned < 0).any():
            seat = network.label(int(pinned.argmin()))
            raise InputError(f"seat {seat!r} has no type. Add one without `seats`.", "learners")
        return TypeAssignment(np.full(len(tables), 1 / len(tables)), pinned)
    shares = np.array([table.share or 0.0 for table in tables])
    unset = by_share & np.array([table.share is None for table in tables])
    shares[unset] = max(1 - shares.sum(), 0) / max(unset.sum(), 1)
    if not shares[unset].all():
        notice(f"learners.{unset.argmax()} has no share, and the others leave it none.")
    with at("learners"):
        return TypeAssignment(probabilities(shares, 1, "share"), pinned)


def _assign_seats(network: Network, owners: Array, wanted: object, owner: int, free: int) -> None:
    """Write `owner` into `owners`, of shape (seats,), at the seats that `wanted` selects.

    A seat whose entry is not `free` has been named before, and is refused.
    """
    seats = network.select(wanted)
    if len(taken := seats[owners[seats] != free]):
        raise InputError(f"seat {network.label(taken[0])!r} is named twice. Name it once.")
    owners[seats] = owner


class _Group(NamedTuple):
    """Some seats that start with the same founders. `key` is its place in `[start]`, for errors."""

    key: str
    seats: object
    founders: Founders


class Start:
    """The table `[start]`, which says what generation 0 speaks.

    The founders are checked at once. `seated` assigns them to seats when there is a network.
    """

    def __init__(self, language: Language, start: dict[str, RawToml]) -> None:
        by_grammar, groups = start.get("seats", {}), start.get("groups", [])
        if not isinstance(by_grammar, dict) or (by_grammar and not language.offers(Discrete)):
            problem = "maps grammars to seats, as in { EP = [1, 2] }. Or use `groups`."
            raise InputError(problem, "seats")
        if not isinstance(groups, list) or not all(
            isinstance(group, dict) and "seats" in group for group in groups
        ):
            raise InputError("needs [[start.groups]] tables, each with `seats`.", "groups")
        self._language = language
        self._common_keys = {key: x for key, x in start.items() if key not in ("seats", "groups")}
        self._groups = [self._group(f"groups.{i}", table) for i, table in enumerate(groups)]
        self._groups_by_grammar = [
            self._group(f"seats.{grammar}", {"grammar": grammar, "seats": seats})
            for grammar, seats in by_grammar.items()
        ]
        # Where groups may cover every seat, the common keys need not be complete.
        self._everyone = None if groups or by_grammar else language.founders(self._common_keys)

    def _group(self, key: str, table: dict[str, RawToml]) -> _Group:
        """Build one group's founders from its table and the keys of `[start]` that it inherits."""
        group_keys = {name: value for name, value in table.items() if name != "seats"}
        replaced = {"grammar", "shares"} if {"grammar", "shares"} & set(group_keys) else set()
        inherited = {
            name: value for name, value in self._common_keys.items() if name not in replaced
        }
        with at(key):
            return _Group(key, table["seats"], self._language.founders(inherited | group_keys))

    def seated(self, network: Network) -> tuple[tuple[Founders, ...], Array | None]:
        """Return the distinct founders, and each seat's index into them, of shape (seats,).

        The indices are None if `[start]` names no seats. `start.seats` overrides `start.groups`.
        """
        if self._everyone is not None:
            return (self._everyone,), None
        # Groups are numbered from 1, and 0 marks a seat that takes the common keys.
        grouped, named = np.zeros((2, network.size), dtype=np.int32)
        for index, group in enumerate(self._groups, start=1):
            with at(f"{group.key}.seats"):
                _assign_seats(network, grouped, group.seats, index, free=0)
        for index, group in enumerate(self._groups_by_grammar, start=len(self._groups) + 1):
            with at(group.key):
                _assign_seats(network, named, group.seats, index, free=0)
        used, owners = np.unique(np.where(named > 0, named, grouped), return_inverse=True)
        tables = [*self._groups, *self._groups_by_grammar]
        founders = (
            tables[i - 1].founders if i else self._language.founders(self._common_keys)
            for i in used
        )
        return tuple(founders), owners
