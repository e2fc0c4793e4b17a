"""Copies the kinds that a script or notebook has registered into the explorer's processes."""

import pickle

from iterlearn.agents.agent_kinds import agent
from iterlearn.agents.languages.base import language
from iterlearn.agents.policies import policy
from iterlearn.agents.rules.base import rule
from iterlearn.base.errors import InputError, brief
from iterlearn.models.measures.named import measure
from iterlearn.models.mechanisms import mechanism
from iterlearn.networks.preferences import preference
from iterlearn.networks.topologies import topology
from iterlearn.running.shipping import pickled, ship_by_value
from iterlearn.theory.schedules import schedule

_REGISTRIES = (agent, language, measure, mechanism, policy, preference, rule, schedule, topology)


def pickled_kinds() -> bytes:
    """Pickle every kind that is registered in this process and is not built in."""
    kinds = [kind for x in _REGISTRIES for kind in x.kinds.values() if not kind.built_in]
    ship_by_value(kind.maker for kind in kinds)
    for kind in kinds:  # Each is tried alone, so that the error can name it.
        try:
            pickled(kind)
        except (TypeError, pickle.PicklingError) as error:
            raise InputError(
                f"the {kind} cannot be copied to the explorer's process ({brief(error)}). "
                "Define it without that object, or make the object inside the function."
            ) from error
    return pickled(kinds)


def register_kinds(kinds: bytes) -> None:
    """Register the kinds that `pickled_kinds` returned in another process."""
    by_noun = {registry.noun: registry.kinds for registry in _REGISTRIES}
    for kind in pickle.loads(kinds):
        by_noun[kind.noun][kind.name] = kind
