"""The adult that each possible lesson produces, for languages whose lessons are counts."""

import numpy as np

from iterlearn.agents.beliefs import Beta
from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.capabilities import Counted, Listed, Proportions, Rated
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, softmax
from iterlearn.models.conditions import Conditions
from iterlearn.models.mechanisms.shocks import shifted
from iterlearn.models.spec import Spec
from iterlearn.theory.budget import none_because
from iterlearn.theory.features import shock_bias
from iterlearn.theory.numerics import counts
from iterlearn.theory.numerics.seats import founder_distributions


def _without_grammar(choice: Array, **traits: Array) -> Adults:
    """Make adults who have a choice and traits, but whose grammar is only a placeholder."""
    return Adults(np.zeros(choice.shape[:-1], dtype=int), choice, **traits)


def choice_of(adults: Adults) -> Array:
    """Return the distributions from which adults draw their grammars, one row for each adult.

    Theory always makes its adults with these, although a simulation may leave them out.
    """
    if adults.choice is None:
        raise ValueError("Theory needs adults that have a choice.")
    return adults.choice


def after_each_lesson(spec: Spec, learner_type: LearnerType, t: int) -> Adults:
    """Return the adult that a learner of this type becomes after each lesson in generation t.

    The adults are in the order of `counts.lessons`, and any shock has been applied to them.
    """
    now = spec.at(t)
    language, items = now.language.offering(Counted), now.length(learner_type)
    choice = counts.choices(language, learner_type, items, t)
    lessons, _ = counts.lessons(items, len(language.sentence_names))
    traits = dict(language.learned_traits(lessons))
    bias = shock_bias(spec, t)
    if bias and isinstance(choice, Beta):
        if not choice.is_point.all():
            raise none_because("a shock moves rates that were sampled from a posterior")
        choice = Beta.point(shifted(choice.mean, bias))
    elif bias:
        rate_field = language.offering(Rated).rate_field
        traits[rate_field] = shifted(traits[rate_field], bias)
    return _without_grammar(np.asarray(choice), **traits)


def founding(spec: Spec) -> Adults:
    """Return the average founder of each entry of `Spec.founders`.

    Its `choice` holds the shares of the founders' grammars. Each real founder holds one of them for
    life, so a caller whose result is not linear in `choice` must first split it by grammar.
    """
    language, founders = spec.language, spec.founders
    traits = {
        name: np.array([entry.traits[name] for entry in founders]) for name in language.trait_names
    }
    if listed := language.offers(Listed):
        return _without_grammar(founder_distributions(spec, listed.size), **traits)
    return _without_grammar(np.array([np.asarray(entry.belief) for entry in founders]), **traits)


def lessons_from(adults: Adults, now: Conditions, items: int) -> Array:
    """Return the chance that each adult, as the only teacher, gives each lesson of `items` items.

    The shape is (adults, lessons).
    """
    language, choice = now.language.offering(Counted), choice_of(adults)
    if now.teaching.speech_model.redraw == "item":
        return counts.chances(language.speech(adults), items)
    if rates := language.offers(Proportions):
        lessons, log_orderings = counts.lessons(items, len(language.sentence_names))
        return softmax(log_orderings + rates.dirichlet(choice[:, None]).log_chances(lessons))
    chances = np.zeros((len(choice), len(counts.lessons(items, len(language.sentence_names))[1])))
    for grammar in np.flatnonzero(choice.any(axis=0)):
        (rows,) = choice[:, grammar].nonzero()
        holders = Adults(np.full(len(rows), grammar), None, **adults.take(rows).traits)
        chances[rows] += choice[rows, grammar, None] * counts.chances(
            language.speech(holders), items
        )
    return chances
