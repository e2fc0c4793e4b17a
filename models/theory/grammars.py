"""Exact laws when all that matters about a teacher is its grammar."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy import special

from iterlearn.agents.languages.rafferty import Rafferty
from iterlearn.base.arrays import Array
from iterlearn.base.errors import NoTheory
from iterlearn.models.theory import counts, transition
from iterlearn.models.theory.budget import Budget, none_because
from iterlearn.models.theory.seats import Groups, Law, Theory, coin_sd, flow, founding_laws
from iterlearn.models.world import World


class Matrices:
    """Each generation's transition matrices, type × state × state.

    The states are grammars or, for a Rafferty language with no table, distances in bits from any
    one grammar.
    """

    def __init__(self, world: World, budget: Budget) -> None:
        self.world = world
        language: Any = world.language
        self.lumped = isinstance(language, Rafferty)
        self.size: int = language.bits + 1 if self.lumped else language.size
        self._cache: dict[Any, Array] = {}
        occasions = counts.occasions(world)
        budget.spend(len(occasions) * 20_000, "the generations differ in too many ways")
        for t in sorted(occasions, key=lambda t: -world.items[t]):
            for kind in world.types:
                transition.price(world.language.at(t), kind, int(world.items[t]), budget)

    def at(self, t: int, holding: Array | None = None) -> Array:
        key = (counts.occasion(self.world, t), None if holding is None else holding.tobytes())
        if key not in self._cache:
            if len(self._cache) * self.size**2 > 1e7:
                self._cache.clear()
            language: Any = self.world.language.at(t)
            items = int(self.world.items[t])
            self._cache[key] = np.array(
                [
                    _by_distance(language, items)
                    if self.lumped
                    else transition.transition(language, kind, items, t, holding)
                    for kind in self.world.types
                ]
            )
        return self._cache[key]

    def start(self, target: int) -> Array:
        """The founders' laws. Distances are counted from the target."""
        if not self.lumped:
            return founding_laws(self.world, self.size)
        return np.array(
            [
                np.bincount(
                    np.bitwise_count(f.belief.grammars ^ target), f.belief.chances, self.size
                )
                for f in self.world.founders
            ]
        )

    def kept(self, delta: float) -> Array:
        """The states that a guarantee allows."""
        language: Any = self.world.language
        founding, states = self.world.founding, np.arange(self.size)
        if not self.lumped:
            return np.flatnonzero(language.near(states, founding, delta))
        if len(founding) > 1:
            raise none_because("the founders of a large Rafferty language hold several grammars")
        return np.flatnonzero(language.near_at(states, delta))


def _by_distance(language: Rafferty, items: int) -> Array:
    bits, flips = language.bits, transition.flips(language, items)
    matrix = np.zeros((bits + 1, bits + 1))
    for count in range(language.hidden + 1):
        before, mended = np.ogrid[: bits + 1, : count + 1]
        ways = special.comb(before, mended) * special.comb(bits - before, count - mended)
        after = np.clip(before + count - 2 * mended, 0, bits)
        np.add.at(matrix, (before, after), flips[count] * ways / special.comb(bits, count))
    return matrix


def predict(world: World, budget: Budget) -> Theory:
    groups, matrices = Groups.of(world), Matrices(world, budget)
    language: Any = world.language
    passes = len(world.reported) if matrices.lumped else 1
    work = groups.cost(world, matrices.size * (1 + matrices.size / 20)) * passes
    budget.spend(work, "too many seats or generations", len(groups.sizes) * matrices.size)

    def learn(t: int, heard: Law) -> Law:
        by_type = heard[None] @ matrices.at(t)
        return {None: np.einsum("gk,kgs->gs", groups.types, by_type)}

    def laws(target: int) -> Array:
        start: Law = {None: matrices.start(target)[groups.founders]}
        return np.array([groups.mean(law[None]) for law in flow(world, groups, start, learn)])

    theory = Theory("exact", {})
    law = laws(int(world.reported[0]))
    for g in world.reported.tolist():
        share = (law if g == world.reported[0] else laws(g))[:, 0] if matrices.lumped else law[:, g]
        theory.means[f"share:{language.name(g)}"] = share
        if world.seats == 1:
            theory.sds[f"share:{language.name(g)}"] = coin_sd(share)
    for name, delta in world.guarantees.items():
        with suppress(NoTheory):  # the shares stand without it
            failure = failures(world, delta, matrices, budget)
            theory.means[name], theory.sds[name] = 1 - failure, coin_sd(failure)
    if getattr(language, "marked", None) is not None:
        column = language.sentences.index(language.marked)
        rates = np.array([language.at(t).table[:, column] for t in range(len(law))])
        theory.means["rate"] = rate = (law * rates).sum(axis=1)
        if world.seats == 1 and world.redraw == "never":
            theory.sds["rate"] = np.sqrt((law * (rates - rate[:, None]) ** 2).sum(axis=1))
    return theory


def failures(world: World, delta: float, matrices: Matrices, budget: Budget) -> Array:
    """By generation, the chance that some learner has strayed beyond `delta` of the founders.

    Leaks are summed, since 1 − P₁₁ cancels when lessons are long.
    """
    kept, groups = matrices.kept(delta), Groups.of(world)
    outside = ~np.isin(np.arange(matrices.size), kept)
    generations = range(1, world.generations + 1)
    budget.spend(groups.cost(world, 1), "too many seats or generations")
    if len(kept) == 1 and world.redraw == "never":
        # Until someone strays, every teacher is alike, whatever the network.
        leaks = (
            groups.types @ matrices.at(t)[:, kept[0], outside].sum(axis=-1) for t in generations
        )
        with np.errstate(divide="ignore"):
            logs = [groups.sizes @ np.log1p(-np.minimum(world.turnover * x, 1)) for x in leaks]
        return np.asarray(-np.expm1(np.cumsum([0, *logs])) + 0)
    if not world.is_chain or world.blends or (matrices.lumped and world.redraw != "never"):
        raise none_because("here the chance that nobody strays is known only for a chain")
    if world.redraw == "lesson":
        for t in counts.occasions(world):
            for kind in world.types:
                if transition.rafferty_of(language := world.language.at(t), kind):
                    work, table = counts.cost(language, kind, int(world.items[t]))
                    budget.spend(work, "the lessons are too long", table)
    alive, lost = matrices.start(int(world.founding[0]))[groups.founders[0]], [0.0]
    for t in generations:
        after = alive @ np.tensordot(groups.types[0], matrices.at(t), 1)
        lost.append(lost[-1] + after[outside].sum())
        if world.redraw == "never":
            alive = after * ~outside
        else:
            alive = alive @ np.tensordot(groups.types[0], matrices.at(t, kept), 1)
    return np.minimum(lost, 1)
