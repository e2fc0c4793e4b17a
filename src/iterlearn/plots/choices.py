"""Works out what each type of learner chooses after each lesson, for `plots.decisions`."""

from typing import NamedTuple

import numpy as np

from iterlearn.agents.beliefs import Belief, Distribution
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Counted, Listed, Proportions, Tabled
from iterlearn.agents.lesson_table import learn_for_reuse
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, NoTheory
from iterlearn.results.labels import setting_label
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario
from iterlearn.theory.budget import Budget
from iterlearn.theory.numerics import transition

SIMULATED_LEARNERS = 500  # for each lesson, or for each teacher's grammar
_MOST_COUNTS = 1001  # of a longer lesson, evenly spaced counts are worked out
_MOST_SIMULATED_COUNTS = 101
_MOST_GRAMMARS = 256
_MOST_COMPARED = 12


class Choices(NamedTuple):
    """What one type of learner, in one case or point of a sweep, chooses.

    Args:
        name: Its label.
        language: The language that it learns.
        items: The length of its lessons.
        counts: For a language of two sentences, how often each lesson has the second, of shape
            (lessons,). For any other it is None, and the rows below are the teacher's grammars.
        mean: The chance of each grammar, of shape (rows, grammars). If grammars are rates, it is
            the mean chosen rate of the second sentence, of shape (rows, 1).
        sd: The standard deviation of that rate, shaped like `mean`, or None for listed grammars.
        is_simulated: Whether the numbers are estimates.
    """

    name: str
    language: Counted
    items: int
    counts: Array | None
    mean: Array
    sd: Array | None
    is_simulated: bool


def choices_in(scenario: Scenario, generation: int = 1) -> list[Choices]:
    """Return the choices of each type of learner in a `generation`, at each case or point."""
    compared: list[Choices] = []
    for point in scenario.points():
        spec = build(scenario.at(point)).spec
        if not 1 <= generation <= spec.generations:
            raise InputError(f"must be from 1 to {spec.generations}.", "generation")
        conditions = spec.at(generation)
        setting = [setting_label(key, value, scenario.to_dict()) for key, value in point.items()]
        for learner_type in conditions.types:
            if len(compared) == _MOST_COMPARED:
                raise InputError(
                    f"one picture can compare {_MOST_COMPARED} kinds of learner at most. "
                    "Use fewer cases, swept values or types."
                )
            if learner_type.rule.reads_teachers and conditions.teaching.many:
                raise InputError(
                    f"the {learner_type.rule.plugin} tells its teachers apart, so a lesson's "
                    'counts do not settle its choice. To draw it, set teaching.teachers = "one".'
                )
            names_type = len(conditions.types) > 1 or not setting
            name = "; ".join([*setting, learner_type.name] if names_type else setting)
            items = conditions.length(learner_type)
            compared.append(
                _choices(name, conditions.language, learner_type, items, generation, spec.seed)
            )
    if len({_outline(choices.language) for choices in compared}) > 1:
        raise InputError(
            "these settings differ in their grammars or sentences, so one picture cannot compare "
            'them. Choose one, as in scenario.set({"case": NAME}).'
        )
    return compared


def _outline(language: Counted) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the names of a language's sentences, and of its grammars if they are listed."""
    listed = language.offers(Listed)
    return tuple(language.sentence_names), tuple(listed.grammars if listed else ())


def _choices(
    name: str, language: Language, learner_type: LearnerType, items: int, generation: int, seed: int
) -> Choices:
    """Work out one type's choices exactly if that is possible, and otherwise by simulation."""
    if (plugin := learner_type.policy.plugin) and "traits" in plugin.wants:
        raise InputError(f"the {plugin} reads `traits`, so a lesson does not settle its choice.")
    counted, tabled = language.offers(Counted), language.offers(Tabled)
    rng = np.random.default_rng(seed)

    def simulate(lessons: Array) -> tuple[Array, Array | None]:
        """Return the mean and sd of the choices of learners who hear one of `lessons` each."""
        mean, sd = _mean_and_sd(learner_type.learn(language, lessons, generation, rng)[1])
        # The variance of all their rates is that within each choice plus that between choices.
        return mean.mean(0), None if sd is None else np.sqrt((sd**2).mean(0) + mean.var(0))

    has_two_sentences = counted and len(counted.sentence_names) == 2
    if counted and has_two_sentences and (language.offers(Listed) or language.offers(Proportions)):
        if not learner_type.rule.online:
            lessons = _lessons(items, _MOST_COUNTS)
            try:
                _, choice = learn_for_reuse(language, learner_type, lessons, generation)
                return Choices(name, counted, items, lessons[:, 1], *_mean_and_sd(choice), False)
            except NoTheory:
                pass  # the rule or the policy draws from `rng`
        lessons = _lessons(items, _MOST_SIMULATED_COUNTS)
        means, sds = zip(
            *(simulate(np.tile(lesson, (SIMULATED_LEARNERS, 1))) for lesson in lessons), strict=True
        )
        sd = None if sds[0] is None else np.array(sds)
        return Choices(name, counted, items, lessons[:, 1], np.array(means), sd, True)
    if not tabled or tabled.size > _MOST_GRAMMARS:
        raise InputError(
            "decisions can be drawn for a language of two sentences, or for a table of up to "
            f"{_MOST_GRAMMARS} grammars. For this one, run the scenario and use plots.posteriors.",
            "language",
        )
    try:
        transition.price(tabled, learner_type, items, Budget())
        matrix = transition.transition(tabled, learner_type, items, generation)
        return Choices(name, tabled, items, None, matrix, None, False)
    except NoTheory:  # the learner draws from `rng`, or there are too many lessons to list
        rows = [
            simulate(tabled.hear(np.tile(speech, (SIMULATED_LEARNERS, 1)), items, rng))[0]
            for speech in tabled.spoken_table
        ]
        return Choices(name, tabled, items, None, np.array(rows), None, True)


def _lessons(items: int, most: int) -> Array:
    """Return up to `most` evenly spaced lessons over two sentences, in shape (lessons, 2)."""
    counts = np.linspace(0, items, min(items + 1, most)).round()
    return np.stack([items - counts, counts], axis=-1)


def _mean_and_sd(choice: Belief) -> tuple[Array, Array | None]:
    """Convert a choice for each lesson to the `mean` and `sd` that `Choices` describes."""
    if not isinstance(choice, Distribution):
        return np.asarray(choice), None
    # A grammar is either the second sentence's rate, or a vector that ends with it.
    mean, variance = (x.reshape(len(x), -1)[:, -1:] for x in (choice.mean, choice.variance))
    return mean, np.sqrt(variance)
