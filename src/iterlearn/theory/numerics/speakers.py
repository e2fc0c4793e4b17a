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
from iterlearn.theory.numerics.seats import founding_laws


def undrawn(choice: Array, **traits: Array) -> Adults:
    """Adults known by their choice alone, before any grammar is drawn from it."""
    return Adults(np.zeros(choice.shape[:-1], dtype=int), choice, **traits)


def choice_of(adults: Adults) -> Array:
    assert adults.choice is not None
    return adults.choice


def after_each_lesson(spec: Spec, learner_type: LearnerType, t: int) -> Adults:
    """In the order of `counts.lessons`, and after any shock."""
    now = spec.at(t)
    language, items = now.language.offering(Counted), now.length(learner_type)
    choice = counts.choices(language, learner_type, items, t)
    traits = dict(language.learned_traits(counts.lessons(items, len(language.sentence_names))[0]))
    bias = shock_bias(spec, t)
    if bias and isinstance(choice, Beta):
        if not choice.is_point.all():
            raise none_because("a shock moves rates that were sampled from a posterior")
        choice = Beta.point(shifted(choice.mean, bias))
    elif bias:
        moved = language.offering(Rated).rate_field
        traits[moved] = shifted(traits[moved], bias)
    return undrawn(np.asarray(choice), **traits)


def founding(spec: Spec) -> Adults:
    """The average founder of each entry of `Spec.founders`.

    Its `choice` holds the shares of the founders' grammars. Each real founder holds one of them for
    life, so a caller whose result is not linear in `choice` must first split it by grammar.
    """
    language, founders = spec.language, spec.founders
    traits = {name: np.array([f.traits[name] for f in founders]) for name in language.trait_names}
    if listed := language.offers(Listed):
        return undrawn(founding_laws(spec, listed.size), **traits)
    return undrawn(np.array([np.asarray(f.belief) for f in founders]), **traits)


def lessons_from(adults: Adults, now: Conditions, items: int) -> Array:
    """By adult, the chance that it gives each lesson as its only teacher."""
    language, choice = now.language.offering(Counted), choice_of(adults)
    if now.teaching.speech_model.redraw == "item":
        return counts.chances(language.speech(adults), items)
    if rates := language.offers(Proportions):
        lessons, orders = counts.lessons(items, len(language.sentence_names))
        return softmax(orders + rates.dirichlet(choice[:, None]).log_chances(lessons))
    chances = np.zeros((len(choice), len(counts.lessons(items, len(language.sentence_names))[1])))
    for grammar in np.flatnonzero(choice.any(axis=0)):
        (rows,) = choice[:, grammar].nonzero()
        held = Adults(np.full(len(rows), grammar), None, **adults.take(rows).traits)
        chances[rows] += choice[rows, grammar, None] * counts.chances(language.speech(held), items)
    return chances
