"""An infinite population with many teachers: every item comes from the population's mixture.

With q the population's mean speech, a new learner's state is Σ Multinomial(lesson | q) ·
state(lesson), and the next q follows from the mean state.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.capabilities import Counted, Listed, Rated, Tabled
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.models.measures.named import Diversity
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.spec import Era, Spec
from iterlearn.models.teaching import Teaching
from iterlearn.theory.base import NOT_MINE, Solver, Theory, of_rates
from iterlearn.theory.budget import Budget, none_because
from iterlearn.theory.features import aligns, features
from iterlearn.theory.numerics import counts, readings, speakers, transition
from iterlearn.theory.numerics.averages import Averages
from iterlearn.theory.numerics.seats import Groups, Law, flow, is_wired


class MeanField(Solver):
    """The limit, whatever the scenario's own network and teachers are."""

    knows = frozenset({"one teacher", "many teachers", "shock", "align", "stop"})
    calls = frozenset({"posterior", "unparsed", "measures", "learned_rate", "learned_traits"})

    def objection(self, spec: Spec) -> str | None:
        if not (spec.language.offers(Tabled) or of_rates(spec)):
            return "the limit with many teachers needs a table of sentences"
        if any(
            era.conditions.teachers.parent or era.conditions.teachers.cohort for era in spec.eras
        ):
            return "with a parent's weight or cohorts, learners hear different mixtures"
        if "align" in features(spec) and spec.overlaps:
            return "alignment is not solved for overlapping generations"
        return None

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        limit = _Limit(spec, budget)
        groups = limit.groups

        start: Law = {None: limit.state(speakers.founding(spec))[groups.founders]}
        averages = Averages(spec, groups, list(limit.read(start[None], 0)), limit=True)

        def read(states: Array, t: int) -> Array:
            return np.stack(list(limit.read(states, t).values()), axis=-1)

        def learn(t: int, heard: Law) -> Law:
            by_type = limit.by_type(limit.speech(heard[None][0], t), t)
            if averages.by_type:
                averages.newcomers(read(by_type[:, None], t))
            return {None: groups.types(spec.at(t)) @ by_type}

        states, one_by_one = [], averages.by_type or spec.language_changes
        for t, law in enumerate(flow(spec, groups, start, learn)):
            states.append(law[None])
            if one_by_one:
                averages.add(read(law[None], t))
        if not one_by_one:
            averages.add_all(read(np.array(states), 0))
        return as_limit(spec, averages, groups.mean(np.array(states))[:, : limit.grammars])


def as_limit(spec: Spec, averages: Averages, shares: Array) -> Theory:
    """`shares` is of every listed grammar, by generation."""
    means, shares = averages.means(), np.clip(shares, 0, 1)
    if readings.asks_for(spec, Diversity):
        means["diversity"] = 1 - (shares**2).sum(axis=1)
    if spec.stop:  # an infinite population stops only if no other grammar is left at all
        (ends,) = spec.stop.reached(np.where(shares.max(1) < 1, -1, shares.argmax(1))).nonzero()
        held = np.minimum(np.arange(len(shares)), ends.min(initial=len(shares)))
        means = {name: series[held] for name, series in means.items()}
    return Theory("limit", means, {name: np.zeros(len(shares)) for name in means})


class InfinitePopulation(MeanField):
    """The limit as the theory of a scenario, which must then be complete with many teachers."""

    knows = MeanField.knows - {"one teacher"}

    def objection(self, spec: Spec) -> str | None:
        if "many teachers" not in features(spec) or not spec.language.offers(Counted):
            return NOT_MINE
        if spec.seats == 1 or is_wired(spec):
            return (
                "with many teachers a learner's law is not linear in its teachers'. Theory covers "
                'teachers = "one" on any network, and teachers = "many" on complete'
            )
        return super().objection(spec)


class _Limit:
    """A state is a row: mean choice (or nothing, for a rate), then the marked rate's two parts.

    For a table the choice says everything, and for variants the speech. For two rates, the last two
    columns are the whole rate and the part of it that alignment cannot move.
    """

    def __init__(self, spec: Spec, budget: Budget) -> None:
        language = spec.language.offering(Counted)
        self.spec, self.groups, self.rated = spec, Groups.of(spec), language.offers(Rated)
        self.grammars = listed.size if (listed := language.offers(Listed)) else 0
        self._tables: dict[Hashable, Array] = {}
        sentences, longest = len(language.sentence_names), spec.longest
        why = counts.describe(longest, sentences)
        budget.spend(self.groups.cost(spec, sentences), "too many generations")
        for learner_type in (each for era in spec.eras for each in era.conditions.types):
            share = spec.generations / len(spec.eras)
            if learner_type.rule.online:
                budget.spend(share * (10_000 + 30 * longest), "the lessons are too long")
                continue
            budget.spend(share * counts.how_many(longest, sentences) * sentences / 2, why)
            # Posteriors are cached, so a change of shock alone costs no new ones.
            for items in np.unique(learner_type.items or spec.items[1:]).tolist():
                work, table = counts.cost(language, learner_type, items)
                budget.spend(work * (share if spec.time_dependent else 1), why, table)

    def state(self, adults: Adults) -> Array:
        choice = speakers.choice_of(adults)
        if not self.rated:
            return choice if self.grammars else self.spec.language.offering(Counted).speech(adults)
        rate = self.rated.marked_rate(adults)
        fixed = np.zeros_like(rate)
        if self.rated.rate_field in adults.traits:
            fixed = self.rated.marked_rate(adults._replace(**{self.rated.rate_field: fixed}))
        return np.column_stack([choice[:, : self.grammars], rate, fixed])

    def speech(self, state: Array, t: int) -> Array:
        if self.rated:
            return np.stack([1 - state[..., -2], state[..., -2]], axis=-1)
        if not self.grammars:
            return state
        return np.asarray(state @ self.spec.at(t).language.offering(Tabled).spoken_table)

    def read(self, states: Array, t: int) -> dict[str, Array]:
        states = np.clip(states, 0, 1)
        spoken = readings.of_speech(self.spec, self.speech(states, t))
        spoken.pop("entropy", None)  # that of the mean speech is not the speakers' mean
        return readings.of_grammars(self.spec, states) | spoken

    def by_type(self, speech: Array, t: int) -> Array:
        """The state of each type of learner who heard this mixture."""
        now, by_type = self.spec.at(t), []
        occasion, chances = counts.occasion(self.spec, t), dict[int, Array]()
        for learner_type in now.types:
            items = now.length(learner_type)
            if learner_type.rule.online:
                language = now.language.offering(Tabled)
                choice = transition.expected_choice(language, learner_type, speech[None], items)
                by_type.append(choice[0])
                continue
            if (key := (occasion, learner_type.index)) not in self._tables:
                if sum(table.size for table in self._tables.values()) > 3e7:
                    self._tables.clear()
                self._tables[key] = self.state(
                    speakers.after_each_lesson(self.spec, learner_type, t)
                )
            if items not in chances:
                chances[items] = counts.chances(speech, items)
            by_type.append(chances[items] @ self._tables[key])
        states, types = np.array(by_type), self.groups.types(now)
        if aligns(now):
            rate, fixed = states[:, -2], states[:, -1]
            target = self.groups.mean(types @ rate)
            pull = np.array([learner_type.alignment for learner_type in now.types])
            states[:, -2] += pull * ((1 - fixed) * target - (rate - fixed))
        return states


def one_step(spec: Spec, cip_rate: float | None) -> Callable[[float], float]:
    """The first generation's map of the rate, or of the second grammar's share.

    For clitics, giving `cip_rate` freezes the rate of CIP speakers and maps the share of EP.
    """
    preference = spec.opening.teaching.preference if "prefer" in features(spec) else None
    if (
        preference
        and spec.language.offers(Tabled)
        and spec.opening.teaching.speech_model.holds_grammar
    ):
        plain = replace(
            spec.opening,
            teaching=Teaching("many", spec.opening.teachers, spec.opening.teaching.speech_model),
        )
        spec = replace(spec, eras=(Era(0, plain),))
    if refusal := MeanField().refusal(spec):
        raise none_because(refusal)
    limit, turnover = _Limit(spec, Budget()), spec.opening.turnover
    if not limit.rated and len(measure_plan(spec).reported) != 2:
        raise none_because("a map of one number needs two grammars, or a language of rates")
    if cip_rate is not None and not (limit.rated and len(measure_plan(spec).reported)):
        raise none_because("only the clitics language has a rate to freeze")
    if cip_rate is not None and not 0 <= cip_rate <= 1:
        raise InputError(f"is a rate, from 0 to 1, not {cip_rate}.", "cip_rate")

    def step(x: float) -> float:
        if not -1e-12 <= x <= 1 + 1e-12:  # the map's own rounding is let through
            raise InputError(f"the map takes a share or a rate, from 0 to 1, not {x}.")
        rate = x if cip_rate is None else x + (1 - x) * cip_rate
        state = np.array([rate, 0]) if limit.rated else np.array([1 - x, x])
        if preference:
            weights = state * preference.weights(state, spec.language.offering(Listed), 1)
            state = weights / weights.sum() if weights.any() else state
        types = limit.groups.mean(limit.groups.types(spec.opening))
        after = types @ limit.by_type(limit.speech(state, 1), 1)
        new = after[-2] if limit.rated and cip_rate is None else after[1]
        return float(turnover * new + (1 - turnover) * x)

    return step


def fixed_points(step: Callable[[float], float]) -> list[tuple[float, bool]]:
    """Each fixed point in [0, 1], and whether it is stable. Drifts under 10⁻¹³ count as none."""
    from scipy import optimize  # which takes a tenth of a second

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
