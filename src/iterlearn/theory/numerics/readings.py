"""What the additive measures read from single adults, for theory to average."""

import numpy as np

from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.capabilities import Counted, Listed, Proportions
from iterlearn.base.arrays import Array, entropy
from iterlearn.models.measures.named import Diversity, Entropy, Fixed
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.spec import Spec
from iterlearn.theory.base import Theory, overrides
from iterlearn.theory.numerics.seats import coin_sd
from iterlearn.theory.numerics.speakers import choice_of


def asks_for(spec: Spec, measure: type) -> bool:
    return any(isinstance(each, measure) for each in spec.outcomes.named)


def of_grammars(spec: Spec, choice: Array) -> dict[str, Array]:
    """The shares and classes, from the chance of each listed grammar along the last axis."""
    found = {
        name: choice[..., g]
        for name, g in zip(measure_plan(spec).share_names, measure_plan(spec).reported, strict=True)
    }
    classes = spec.outcomes.classes.items()
    return found | {f"class:{name}": choice[..., own].sum(axis=-1) for name, own in classes}


def of_speech(spec: Spec, speech: Array) -> dict[str, Array]:
    """The rate and the entropy, from the chance of each sentence along the last axis."""
    rates = {} if "measures" in overrides(spec) else spec.language.offering(Counted).rate_measures
    found = {name: speech[..., sentence] for name, sentence in rates.items()}
    if asks_for(spec, Entropy):
        found["entropy"] = entropy(speech)
    return found


def of_adults(spec: Spec, t: int, adults: Adults) -> tuple[dict[str, Array], dict[str, Array]]:
    """Each adult's mean of each measure, and its mean square. They are known by their choice."""
    now, choice = spec.at(t), choice_of(adults)
    listed = now.language.offers(Listed)
    coins = of_grammars(spec, choice) if listed else {}
    means = of_speech(spec, now.language.offering(Counted).speech(adults))
    squares = {name: mean**2 for name, mean in means.items()}
    proportions = now.language.offers(Proportions)
    if (
        proportions and now.teaching.speech_model.redraw == "never"
    ):  # the rates themselves are drawn
        rates = proportions.dirichlet(choice)
        for name in means.keys() & proportions.rate_measures:
            squares[name] += rates.variance[:, proportions.rate_measures[name]]
        if "entropy" in means:
            means["entropy"], squares["entropy"] = rates.entropy_moments()
    return coins | means, coins | squares


def columns(named: dict[str, Array], count: int) -> Array:
    """One row for each of `count` adults, even if there is no measure."""
    return np.array(list(named.values())).reshape(len(named), count).T


def with_one_seat(spec: Spec, theory: Theory) -> Theory:
    """With one seat, a share is a coin, and it is fixed whenever it is held."""
    if spec.seats == 1:
        means, none = theory.means, np.zeros(spec.generations + 1)
        shares = [name for name in means if name.startswith("share:")]
        if asks_for(spec, Fixed):
            means |= {name.replace("share", "fixed", 1): means[name] for name in shares}
        coins = [n for n in means if n.startswith(("share:", "class:", "fixed:"))]
        theory.sds |= {name: coin_sd(means[name]) for name in coins}
        if asks_for(spec, Diversity):
            means["diversity"] = theory.sds["diversity"] = none
    return theory
