"""Adults move their rates towards their neighbours'."""

import numpy as np

from iterlearn.agents.languages.capabilities import Rated
from iterlearn.base.arrays import Rng
from iterlearn.models.spec import Spec
from iterlearn.models.state import State


def align(state: State, spec: Spec, rng: Rng) -> None:
    """rate ← rate + alignment · (the neighbours' mean rate − rate), for everyone at once."""
    now = spec.at(state.generation)
    language = now.language.offering(Rated)
    spoken = language.marked_rate(now.teaching.voice.usual(language, state.fields))
    around = now.network.around(spoken.reshape(-1, spec.seats)).ravel()
    pull = np.array([each.alignment for each in now.types])[state.fields["type"]]
    rate = state.fields[language.rate_field]
    rate[:] = np.clip(rate + pull * (around - rate), 0, 1)
