"""Holds what people heard and said in an experiment, and gives its probability under a scenario.

A row is one person's lesson and answer. Both are counts of the language's sentences or variants.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.capabilities import Counted, Listed, Proportions
from iterlearn.agents.lesson_table import learn_for_reuse
from iterlearn.base.arrays import Array, Rng, pick
from iterlearn.base.errors import NoTheory
from iterlearn.fitting.likelihood import MARGIN
from iterlearn.models.spec import Spec
from iterlearn.theory.numerics.seats import Groups


def counted_language(spec: Spec) -> Counted:
    """Return the scenario's language, or refuse it if the probability of counts is unknown."""
    language = spec.at(1).language.offers(Counted)
    if not language or not (language.offers(Listed) or language.offers(Proportions)):
        cure = "Use variants, frequency or a table of grammars."
        raise NoTheory(f"has no sentences to count. {cure}", "language")
    if overridden := language.overrides & {"speak", "hear", "draw"}:
        problem = f"has its own `{min(overridden)}`, so the chance of an answer is unknown."
        raise NoTheory(problem, "language")
    return language


@dataclass
class Answers:
    """The data of an experiment.

    Attributes:
        heard: How often each person heard each sentence, shape (rows, sentences).
        said: How often they then said it, with the same shape.
        lines: The line of each row in the user's table, shape (rows,).
    """

    heard: Array
    said: Array
    lines: Array

    @cached_property
    def distinct_lessons(self) -> tuple[Array, Array]:
        """The distinct lessons (lessons, sentences), and each row's index among them (rows,)."""
        lessons, lesson_of_row = np.unique(self.heard, return_inverse=True, axis=0)
        return lessons, lesson_of_row

    def saturated_log_likelihood(self, said: Array) -> float:
        """Return the highest log-likelihood that any model could give to `said` (rows, sentences).

        Rows with the same lesson and the same length of answer form a condition. The best model
        gives each answer the relative frequency that it has in its condition.
        """
        _, lesson_of_row = self.distinct_lessons
        conditions = np.column_stack([lesson_of_row, said.sum(axis=1)])
        answers_in_conditions = np.hstack([conditions, said])
        return _sum_n_log_n(answers_in_conditions) - _sum_n_log_n(conditions)


def _sum_n_log_n(rows: Array) -> float:
    """Return Σ n ln n over the distinct rows of a matrix, where n is how often a row occurs."""
    _, occurrences = np.unique(rows, return_counts=True, axis=0)
    return float(special.xlogy(occurrences, occurrences).sum())


class _Speakers(NamedTuple):
    """The learners of one type, after each row's lesson.

    Attributes:
        share: The type's share of the population.
        adults: One adult for each row. Their grammars are placeholders, which `choice` overrides.
        choice: Each adult's packed distribution over grammars, with one row for each.
        redraws: Whether they draw a new grammar for every item, and not once for the answer.
    """

    share: float
    adults: Adults
    choice: Array
    redraws: bool


class AnswerModel:
    """Predicts answers by giving each person's lesson to the scenario's learners of generation 1.

    P(said | heard) = Σ over types of share · Σ or ∫ choice(grammar | heard) · P(said | grammar)

    In every method, `said` holds counts of shape (rows, sentences).
    """

    def __init__(self, spec: Spec, answers: Answers) -> None:
        self._language = counted_language(spec)
        self._types = self._learn(spec, answers)

    def _learn(self, spec: Spec, answers: Answers) -> list[_Speakers]:
        """Let each type of learner learn from every lesson that people heard."""
        conditions, groups, language = spec.at(1), Groups.of(spec), self._language
        shares = groups.mean(groups.types(conditions))
        speech_model = conditions.teaching.speech_model
        lessons, lesson_of_row = answers.distinct_lessons
        traits = language.learned_traits(lessons)
        # A rule may assume that the lessons in one call have the same length.
        lengths = lessons.sum(axis=1)
        batches = [np.flatnonzero(lengths == length) for length in np.unique(lengths)]
        original_order = np.concatenate(batches).argsort()
        speakers = []
        for learner_type, share in zip(conditions.types, shares, strict=True):
            if learner_type.rule.online or learner_type.rule.reads_teachers:
                needs = "the order of the items" if learner_type.rule.online else "who said what"
                problem = f"depends on {needs}, which counts do not tell."
                raise NoTheory(f"{problem} Use another.", f"learners.{learner_type.index}.rule")
            choices = []
            for batch in batches:
                _, batch_choice = learn_for_reuse(language, learner_type, lessons[batch], 1)
                choices.append(np.asarray(batch_choice))
            choice = np.concatenate(choices)[original_order]
            placeholders = np.zeros(len(lessons), dtype=int)
            adults = Adults(placeholders, choice, **traits).take(lesson_of_row)
            redraws = (
                speech_model.redraw == "item" or speech_model.keeps_weights[learner_type.index]
            )
            speakers.append(_Speakers(share, adults, choice[lesson_of_row], redraws))
        return speakers

    def log_likelihood(self, said: Array) -> float:
        """Return the log-likelihood of all the answers, with their multinomial coefficients."""
        items = said.sum(axis=1)
        log_coefficients = special.gammaln(items + 1) - special.gammaln(said + 1).sum(axis=1)
        return float((log_coefficients + self._log_probabilities(said, MARGIN)).sum())

    def is_impossible(self, said: Array) -> Array:
        """Tell for each row whether the model rules out its answer, shape (rows,).

        Probabilities are kept at or above a margin, so none is exactly 0. An answer is impossible
        if its probability falls steeply when that margin is lowered.
        """
        fall = self._log_probabilities(said, MARGIN) - self._log_probabilities(said, MARGIN / 100)
        return np.asarray(fall > 1)

    def _log_probabilities(self, said: Array, margin: float) -> Array:
        """Return ln P of each answer's items in one particular order, shape (rows,)."""
        by_type = [self._log_probabilities_for_type(each, said, margin) for each in self._types]
        shares = np.array([[each.share] for each in self._types])
        return np.asarray(special.logsumexp(np.array(by_type), axis=0, b=shares))

    def _log_probabilities_for_type(self, speakers: _Speakers, said: Array, margin: float) -> Array:
        """Return ln P of each answer's items in one order, for one type alone, shape (rows,)."""
        language = self._language

        def for_independent_items(adults: Adults) -> Array:
            sentence_probabilities = np.maximum(language.speech(adults), margin)
            return np.asarray((said * np.log(sentence_probabilities)).sum(axis=1))

        if speakers.redraws:
            return for_independent_items(speakers.adults)
        # One grammar produces the whole answer, so it is integrated or summed out.
        if proportions := language.offers(Proportions):
            dirichlet = proportions.dirichlet(speakers.choice)
            if_certain = for_independent_items(speakers.adults)
            return np.where(dirichlet.is_point, if_certain, dirichlet.log_chances(said))
        grammars = np.flatnonzero(speakers.choice.any(axis=0))
        by_grammar = []
        for grammar in grammars:
            holders = Adults(np.full(len(said), grammar), None, **speakers.adults.traits)
            by_grammar.append(for_independent_items(holders))
        weights = speakers.choice[:, grammars]
        return np.asarray(special.logsumexp(np.column_stack(by_grammar), axis=1, b=weights))

    def draw_answers(self, items: Array, rng: Rng) -> Array:
        """Simulate answers (rows, sentences), given the number of `items` in each (rows,)."""
        language = self._language
        said_by_type = []
        for speakers in self._types:
            adults = speakers.adults
            if not speakers.redraws:
                grammars = language.draw(language.unpack(speakers.choice), rng)
                adults = Adults(grammars, None, **adults.traits)
            said_by_type.append(language.speak(adults, items, rng))
        rows = len(items)
        type_of_row = pick(np.tile([each.share for each in self._types], (rows, 1)), rng)
        return np.asarray(np.array(said_by_type)[type_of_row, np.arange(rows)])
