"""A shock moves the rates of new speakers."""

from scipy import special

from iterlearn.agents.languages.capabilities import Rated
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.spec import Spec
from iterlearn.models.state import State


def shifted(rate: Array, bias: float) -> Array:
    """Rates after their log-odds gain `bias`. Those at 0 or 1 stay there."""
    return special.expit(special.logit(rate) + bias) if bias else rate


def shock(state: State, spec: Spec, rng: Rng) -> None:
    now = spec.at(state.generation)
    if now.bias:
        rate = state.fields[now.language.offering(Rated).rate_field]
        rate[state.newcomers] = shifted(rate[state.newcomers], now.bias)
