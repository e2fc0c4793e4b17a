"""An infinite population with many teachers: every item comes from the population's mixture."""

from collections.abc import Callable, Hashable
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import optimize

from iterlearn.agents.languages.base import Adults, Counted, Rated
from iterlearn.base.arrays import Array
from iterlearn.models.theory import counts, speakers, transition
from iterlearn.models.theory.budget import Budget, none_because
from iterlearn.models.theory.seats import Groups, Law, Theory, flow
from iterlearn.models.world import World


class Limit:
    """A state is a row: mean choice (or nothing, for a rate), then the marked rate's two parts.

    For a finite language the choice says everything. For a language of rates, the last two
    columns are the whole rate and the part of it that alignment cannot move.
    """

    def __init__(self, world: World, budget: Budget) -> None:
        language: Any = world.language
        if not isinstance(language, Counted):
            raise none_because("the limit with many teachers needs a table of sentences")
        if world.teachers.parent or world.teachers.cohort:
            raise none_because(
                "with a parent's weight or cohorts, learners hear different mixtures"
            )
        if world.aligns and world.turnover < 1:
            raise none_because("alignment is not solved for overlapping generations")
        self.world, self.groups, self.rated = world, Groups.of(world), isinstance(language, Rated)
        self._tables: dict[Hashable, Array] = {}
        sentences, longest = len(language.sentence_names), int(world.items.max())
        why = counts.describe(longest, sentences)
        budget.spend(self.groups.cost(world, sentences), "too many generations")
        for kind in world.types:
            if kind.rule.online:
                budget.spend(
                    world.generations * (10_000 + 10 * longest), "the lessons are too long"
                )
                continue
            budget.spend(
                world.generations * counts.how_many(longest, sentences) * sentences / 2, why
            )
            # Posteriors are cached, so a change of shock alone costs no new ones.
            for items in np.unique(world.items[1:]).tolist():
                work, table = counts.cost(language, kind, items)
                budget.spend(work * (world.generations if kind.policy.varies else 1), why, table)

    def state(self, adults: Adults) -> Array:
        language: Any = self.world.language
        assert adults.choice is not None
        if not self.rated:
            return adults.choice
        rate = language.marked_rate(adults)
        fixed = np.zeros_like(rate)
        if adults.rate is not None:
            fixed = language.marked_rate(adults._replace(rate=fixed))
        return np.column_stack([adults.choice[:, self.world.reported], rate, fixed])

    def speech(self, state: Array, t: int) -> Array:
        language: Any = self.world.language.at(t)
        return np.array([1 - state[-2], state[-2]]) if self.rated else state @ language.table

    def after(self, speech: Array, t: int) -> Array:
        """The state of each group of learners who heard this mixture."""
        world, items, by_type = self.world, int(self.world.items[t]), []
        occasion, chances = counts.occasion(world, t), None
        for index, kind in enumerate(world.types):
            if kind.rule.online:
                language = world.language.at(t)
                by_type.append(transition.expected_choice(language, kind, speech[None], items)[0])
                continue
            if (key := (occasion, index)) not in self._tables:
                if sum(table.size for table in self._tables.values()) > 3e7:
                    self._tables.clear()
                self._tables[key] = self.state(speakers.after_each_lesson(world, kind, t))
            chances = counts.chances(speech, items) if chances is None else chances
            by_type.append(chances @ self._tables[key])
        states = np.array(by_type)
        if world.aligns:
            rate, fixed = states[:, -2], states[:, -1]
            target = self.groups.mean(self.groups.types @ rate)
            pull = np.array([kind.alignment for kind in world.types])
            states[:, -2] += pull * ((1 - fixed) * target - (rate - fixed))
        return np.asarray(self.groups.types @ states)


def predict(world: World, budget: Budget) -> Theory:
    limit = Limit(world, budget)
    language: Any = world.language
    groups = limit.groups

    def learn(t: int, heard: Law) -> Law:
        return {None: limit.after(limit.speech(heard[None][0], t), t)}

    start: Law = {None: limit.state(speakers.founding(world))[groups.founders]}
    laws = np.array([law[None] for law in flow(world, groups, start, learn)])
    states = np.clip(groups.mean(laws), 0, 1)
    columns = range(len(world.reported)) if limit.rated else world.reported
    names = (f"share:{language.name(g)}" for g in world.reported)
    means = {name: states[:, column] for name, column in zip(names, columns, strict=True)}
    if limit.rated:
        means["rate"] = states[:, -2]
    elif language.marked is not None:
        column = language.sentences.index(language.marked)
        means["rate"] = np.array([limit.speech(state, t)[column] for t, state in enumerate(states)])
    return Theory("limit", means, {name: np.zeros(len(states)) for name in means})


def one_step(world: World, cip_rate: float | None) -> Callable[[float], float]:
    """The first generation's map of the rate, or of the second grammar's share.

    For clitics, giving `cip_rate` freezes the rate of CIP speakers and maps the share of EP.
    """
    limit = Limit(world, Budget())
    if not limit.rated and len(world.reported) != 2:
        raise none_because("a map of one number needs two grammars, or a language of rates")
    if cip_rate is not None and not (limit.rated and len(world.reported)):
        raise none_because("only the clitics language has a rate to freeze")

    def step(x: float) -> float:
        rate = x if cip_rate is None else x + (1 - x) * cip_rate
        state = np.array([rate, 0]) if limit.rated else np.array([1 - x, x])
        after = limit.groups.mean(limit.after(limit.speech(state, 1), 1))
        new = after[-2] if limit.rated and cip_rate is None else after[1]
        return float(world.turnover * new + (1 - world.turnover) * x)

    return step


def fixed_points(step: Callable[[float], float]) -> list[tuple[float, bool]]:
    """Each fixed point in [0, 1], and whether it is stable. Drifts under 10⁻¹³ count as none."""
    edge = np.geomspace(1e-11, 1e-3, 33)
    grid = np.unique(np.concatenate([np.linspace(0, 1, 1001), edge, 1 - edge]))
    drift = np.array([step(x) - x for x in grid])
    moving = np.flatnonzero(np.abs(drift) > 1e-13)
    if not len(moving):
        raise none_because("nothing drifts, so every value is a fixed point")
    points = [(0.0, bool(drift[moving[0]] < 0))] if moving[0] > 0 else []
    for low, high in pairwise(moving):
        if (drift[low] > 0) != (drift[high] > 0):
            root = optimize.brentq(lambda x: step(x) - x, grid[low], grid[high], xtol=1e-15)
            overshoots = step(max(root - 1e-6, 0)) - step(min(root + 1e-6, 1)) > 2e-6
            points.append((root, bool(drift[low] > 0) and not overshoots))
    if moving[-1] < len(grid) - 1:
        points.append((1.0, bool(drift[moving[-1]] > 0)))
    return points
