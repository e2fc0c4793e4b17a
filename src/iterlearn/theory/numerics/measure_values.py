"""The values that measures take for single adults, which solvers then average."""

import numpy as np

from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.capabilities import Counted, Listed, Proportions
from iterlearn.base.arrays import Array, entropy
from iterlearn.models.measures.named import Diversity, Entropy, Fixed
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.spec import Spec
from iterlearn.theory.base import Theory, overrides
from iterlearn.theory.numerics.seats import bernoulli_sd
from iterlearn.theory.numerics.speakers import choice_of


def asks_for(spec: Spec, measure: type) -> bool:
    """Say whether the scenario's `record.measures` lists a measure of this class."""
    return any(isinstance(requested, measure) for requested in spec.outcomes.named)


def of_grammars(spec: Spec, choice: Array) -> dict[str, Array]:
    """Return the `share:` and `class:` measures, given the chance of each grammar.

    `choice` has the shape (..., grammars), and each measure has the shape (...).
    """
    plan = measure_plan(spec)
    values = {
        name: choice[..., grammar]
        for name, grammar in zip(plan.share_names, plan.reported, strict=True)
    }
    for name, members in spec.outcomes.classes.items():
        values[f"class:{name}"] = choice[..., members].sum(axis=-1)
    return values


def of_speech(spec: Spec, speech: Array) -> dict[str, Array]:
    """Return the rates, and the entropy if it is asked for, given the chance of each sentence.

    `speech` has the shape (..., sentences), and each measure has the shape (...).
    """
    rates = {} if "measures" in overrides(spec) else spec.language.offering(Counted).rate_measures
    values = {name: speech[..., sentence] for name, sentence in rates.items()}
    if asks_for(spec, Entropy):
        values["entropy"] = entropy(speech)
    return values


def of_adults(spec: Spec, t: int, adults: Adults) -> tuple[dict[str, Array], dict[str, Array]]:
    """Return each measure's mean and mean square for each adult in generation t, as (adults,).

    The averages are over the grammar or rates that the adult draws from its choice.
    """
    now, choice = spec.at(t), choice_of(adults)
    listed = now.language.offers(Listed)
    indicators = of_grammars(spec, choice) if listed else {}
    means = of_speech(spec, now.language.offering(Counted).speech(adults))
    squares = {name: mean**2 for name, mean in means.items()}
    proportions = now.language.offers(Proportions)
    if proportions and now.teaching.speech_model.redraw == "never":
        # The rates themselves are drawn at random, which adds their variance.
        rates = proportions.dirichlet(choice)
        for name in means.keys() & proportions.rate_measures:
            squares[name] += rates.variance[:, proportions.rate_measures[name]]
        if "entropy" in means:
            means["entropy"], squares["entropy"] = rates.entropy_moments()
    # A share is 0 or 1 for one adult, so its mean square equals its mean.
    return indicators | means, indicators | squares


def columns(values: dict[str, Array], count: int) -> Array:
    """Stack measures of `count` adults as (adults, measures), even if there are no measures."""
    return np.array(list(values.values())).reshape(len(values), count).T


def with_one_seat(spec: Spec, theory: Theory) -> Theory:
    """Add to a theory what follows if the population has only one seat, and return it.

    A share is then 0 or 1, which gives its standard deviation. A grammar is fixed whenever it is
    held, and diversity is 0.
    """
    if spec.seats == 1:
        means, zeros = theory.means, np.zeros(spec.generations + 1)
        shares = [name for name in means if name.startswith("share:")]
        if asks_for(spec, Fixed):
            means |= {name.replace("share", "fixed", 1): means[name] for name in shares}
        indicators = [name for name in means if name.startswith(("share:", "class:", "fixed:"))]
        theory.sds |= {name: bernoulli_sd(means[name]) for name in indicators}
        if asks_for(spec, Diversity):
            means["diversity"] = theory.sds["diversity"] = zeros
    return theory
