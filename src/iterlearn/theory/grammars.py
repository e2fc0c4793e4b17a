"""Exact laws when all that matters about a teacher is its grammar.

With one teacher a lesson, a seat's law is its teachers' mean law times the transition matrix.
"""

from collections.abc import Callable, Hashable
from contextlib import suppress

import numpy as np
from scipy import special

from iterlearn.agents.languages.capabilities import Masked, Separated, Tabled
from iterlearn.base.arrays import Array
from iterlearn.base.errors import NoTheory
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.spec import Spec
from iterlearn.theory.base import NOT_MINE, Solver, Theory, overrides
from iterlearn.theory.budget import Budget, none_because
from iterlearn.theory.features import change_points, features
from iterlearn.theory.numerics import counts, readings, transition
from iterlearn.theory.numerics.averages import Averages
from iterlearn.theory.numerics.seats import (
    Groups,
    Law,
    coin_sd,
    depends_on_the_draw,
    flow,
    founding_laws,
)


class GrammarChain(Solver):
    knows = frozenset({"one teacher", "stop", "resample_network"})
    calls = frozenset({"posterior", "unparsed", "measures"})

    def objection(self, spec: Spec) -> str | None:
        if not spec.language.offers(Separated):
            return NOT_MINE
        tabled = spec.language.offers(Tabled)
        if "many teachers" in features(spec):
            return (
                NOT_MINE if tabled else "many teachers need a table of sentences, so at most 8 bits"
            )
        if any(era.conditions.teaching.mixes_grammars for era in spec.eras):
            return NOT_MINE if tabled else 'redraw = "item" needs a table, so at most 8 bits'
        if not tabled and "posterior" in overrides(spec):
            return "the language has its own `posterior`, and no table to sum over"
        return depends_on_the_draw(spec)

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        groups, matrices = Groups.of(spec), Matrices(spec, budget)
        passes = len(measure_plan(spec).reported) if matrices.lumped else 1
        work = groups.cost(spec, matrices.size * (1 + matrices.size / 20)) * passes
        budget.spend(work, "too many seats or generations", len(groups.sizes) * matrices.size)

        if spec.stop:
            _check_stop_changes_nothing(spec, matrices)
        theory = Theory("exact", {})
        if matrices.lumped:
            for name, grammar in zip(
                measure_plan(spec).share_names, measure_plan(spec).reported.tolist(), strict=True
            ):
                same = {name: np.eye(matrices.size)[0]}  # at distance 0
                theory.means |= _means(spec, groups, matrices, grammar, _always(same))[0]
        else:
            theory.means, sds = _means(spec, groups, matrices, 0, _of_each_grammar(spec))
            theory.sds = sds if spec.seats == 1 and _redraws(spec) == {"never"} else {}
        for name, delta in measure_plan(spec).guarantees.items():
            with suppress(NoTheory):  # the shares stand without it
                failure = failures(spec, delta, matrices, budget)
                theory.means[name], theory.sds[name] = 1 - failure, coin_sd(failure)
        return readings.with_one_seat(spec, theory)


def _means(
    spec: Spec,
    groups: Groups,
    matrices: "Matrices",
    target: int,
    values: Callable[[int], dict[str, Array]],
) -> tuple[dict[str, Array], dict[str, Array]]:
    """Of the `values` that each state has in a generation: means, and one random seat's sds."""
    names, spreads = list(values(0)), []
    averages = Averages(spec, groups, names)

    def learn(t: int, heard: Law) -> Law:
        by_type = heard[None] @ matrices.at(t)
        if averages.by_type:
            averages.newcomers(by_type @ readings.columns(values(t), matrices.size))
        return {None: np.einsum("gk,kgs->gs", groups.types(spec.at(t)), by_type)}

    start: Law = {None: matrices.start(target)[groups.founders]}
    for t, law in enumerate(flow(spec, groups, start, learn)):
        if not t or spec.language_changes:
            table = readings.columns(values(t), matrices.size)
        averages.add(law[None] @ table)
        if spec.seats == 1:
            spreads.append(law[None][0] @ (table - law[None] @ table) ** 2)
    sds = dict(zip(names, np.sqrt(spreads).T, strict=True)) if spreads else {}
    return averages.means(), sds


def _always(values: dict[str, Array]) -> Callable[[int], dict[str, Array]]:
    return lambda _: values


def _of_each_grammar(spec: Spec) -> Callable[[int], dict[str, Array]]:
    held = readings.of_grammars(spec, np.eye(spec.language.offering(Tabled).size))

    def values(t: int) -> dict[str, Array]:
        spoken = readings.of_speech(spec, spec.at(t).language.offering(Tabled).spoken_table)
        if _redraws(spec) != {"never"}:  # a speaker's mixture has an entropy of its own
            spoken.pop("entropy", None)
        return held | spoken

    return values


def _check_stop_changes_nothing(spec: Spec, matrices: "Matrices") -> None:
    """That is so if those who all hold a grammar would keep it anyway."""
    assert spec.stop is not None
    plain = spec.depth == 1 and _redraws(spec) == {"never"} and not spec.language_changes
    states = np.arange(matrices.size)
    kept = states[:1] if matrices.lumped else states[spec.stop.reached(states)]
    stays = (matrices.at(t)[:, kept, kept].min() > 1 - 1e-15 for t in counts.occasions(spec))
    if not plain or spec.outcomes.by_type or not all(stays):
        raise NoTheory(
            "`stop` depends on the whole population, so this needs the theory of a finite one. "
            "Try `predict --finite`."
        )


def _redraws(spec: Spec) -> set[str]:
    return {era.conditions.teaching.speech_model.redraw for era in spec.eras}


class Matrices:
    """Each generation's transition matrices, type × state × state.

    The states are grammars or, for bits with no table, distances from any one grammar.
    """

    def __init__(self, spec: Spec, budget: Budget) -> None:
        self.spec = spec
        tabled = spec.language.offers(Tabled)
        self.lumped = not tabled
        self.size = tabled.size if tabled else spec.language.offering(Masked).bits + 1
        self._cache: dict[Hashable, Array] = {}
        if len(change_points(spec)) > budget.left / 20_000:  # too many even to tell apart
            budget.spend(len(np.unique(spec.items)) * 20_000, "the lessons differ too often")
        occasions = counts.occasions(spec)
        budget.spend(len(occasions) * 20_000, "the generations differ in too many ways")
        for now in sorted(map(spec.at, occasions), key=lambda now: -now.items):
            for learner_type in now.types:
                transition.price(now.language, learner_type, now.length(learner_type), budget)

    def at(self, t: int, holding: Array | None = None) -> Array:
        key = (counts.occasion(self.spec, t), None if holding is None else holding.tobytes())
        if key not in self._cache:
            if len(self._cache) * self.size**2 > 1e7:
                self._cache.clear()
            now = self.spec.at(t)
            tabled = now.language.offers(Tabled)
            self._cache[key] = np.array(
                [
                    transition.transition(
                        tabled, learner_type, now.length(learner_type), t, holding
                    )
                    if tabled
                    else _by_distance(now.language.offering(Masked), now.length(learner_type))
                    for learner_type in now.types
                ]
            )
        return self._cache[key]

    def start(self, target: int) -> Array:
        """The founders' laws. Distances are counted from the target."""
        if not self.lumped:
            return founding_laws(self.spec, self.size)
        mixes = (founders.belief for founders in self.spec.founders)
        return np.array(
            [
                np.bincount(np.bitwise_count(m.grammars ^ target), m.chances, self.size)
                for m in mixes
            ]
        )

    def kept(self, delta: float) -> Array:
        """The states that a guarantee allows."""
        language, founding, states = self.spec.language, self.spec.founding, np.arange(self.size)
        if not self.lumped:
            if delta and not self.spec.steady:
                raise none_because("the distances between the grammars change")
            return np.flatnonzero(language.offering(Tabled).near(states, founding, delta))
        if len(founding) > 1:
            raise none_because("the founders of a large Rafferty language hold several grammars")
        return np.flatnonzero(language.offering(Masked).near_at(states, delta))


def _by_distance(language: Masked, items: int) -> Array:
    bits, flips = language.bits, transition.flips(language, items)
    matrix = np.zeros((bits + 1, bits + 1))
    for count in range(language.hidden + 1):
        before, mended = np.ogrid[: bits + 1, : count + 1]
        ways = special.comb(before, mended) * special.comb(bits - before, count - mended)
        after = np.clip(before + count - 2 * mended, 0, bits)
        np.add.at(matrix, (before, after), flips[count] * ways / special.comb(bits, count))
    return matrix


def failures(spec: Spec, delta: float, matrices: Matrices, budget: Budget) -> Array:
    """By generation, the chance that some learner has strayed beyond `delta` of the founders.

    Leaks are summed, since 1 − P₁₁ cancels when lessons are long.
    """
    kept, groups, redraws = matrices.kept(delta), Groups.of(spec), _redraws(spec)
    outside = ~np.isin(np.arange(matrices.size), kept)
    generations = range(1, spec.generations + 1)
    budget.spend(groups.cost(spec, 1), "too many seats or generations")
    if len(kept) == 1 and redraws == {"never"}:
        # Until someone strays, every teacher is alike, whatever the network.
        logs = [0.0]
        for t in generations:
            now = spec.at(t)
            leak = groups.types(now) @ matrices.at(t)[:, kept[0], outside].sum(axis=-1)
            with np.errstate(divide="ignore"):
                logs.append(groups.sizes @ np.log1p(-np.minimum(now.turnover * leak, 1)))
        return np.abs(np.expm1(np.cumsum(logs)))
    anew = redraws == {"lesson"}
    if not spec.is_chain or not (redraws == {"never"} or (anew and not matrices.lumped)):
        raise none_because("here the chance that nobody strays is known only for a chain")
    for now in map(spec.at, counts.occasions(spec) if anew else ()):
        for learner_type in now.types:
            if transition.closed_form(now.language, learner_type):  # which has no `holding`
                work, table = counts.cost(
                    now.language.offering(Tabled), learner_type, now.length(learner_type)
                )
                budget.spend(work, "the lessons are too long", table)
    alive, lost = matrices.start(int(spec.founding[0]))[groups.founders[0]], [0.0]
    for t in generations:
        shares = groups.types(spec.at(t))[0]
        after = alive @ np.tensordot(shares, matrices.at(t), 1)
        lost.append(lost[-1] + after[outside].sum())
        if anew:
            alive = alive @ np.tensordot(shares, matrices.at(t, kept), 1)
        else:
            alive = np.where(outside, 0, after)
    return np.minimum(lost, 1)
