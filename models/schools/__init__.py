"""Where a Mesa model's learners get their lessons. `school_for` picks the quickest that fits."""

import functools
import inspect
from contextlib import suppress

from iterlearn.agents.languages.capabilities import Tabled
from iterlearn.agents.learner import Community
from iterlearn.base.overrides import is_built_in, overridden
from iterlearn.models.schools.base import School
from iterlearn.models.schools.chain import ChainSchool
from iterlearn.models.schools.hooked import HookedSchool
from iterlearn.models.simulation import Simulation


def school_for(learner: type, simulation: Simulation, model: Community) -> School:
    if hooks := _hooks(learner):
        return HookedSchool(simulation, model, "pick_teacher" in hooks)
    spec, language = simulation.spec, simulation.spec.language
    plain = is_built_in(type(language)) and not language.overrides and language.offers(Tabled)
    alike = all(each.items is None for era in spec.eras for each in era.conditions.types)
    if spec.is_chain and plain and alike and spec.spoken == {"grammar"}:
        return ChainSchool(simulation, model)
    return School(simulation, model)


@functools.lru_cache(maxsize=64)
def _hooks(learner: type) -> set[str]:
    """A method that only shares a hook's name, and cannot take its argument, is the user's own."""
    found = set()
    for name in overridden(learner) & {"pick_teacher", "speak"}:
        with suppress(TypeError):
            inspect.signature(getattr(learner, name)).bind("self", "argument")
            found.add(name)
    return found


def remarks_on(learner: type) -> list[str]:
    """Notices about a subclass that is likely not to do what its author meant."""
    if "step" not in overridden(learner):
        return []
    step = inspect.unwrap(inspect.getattr_static(learner, "step"))
    if not inspect.isfunction(step) or {"step", "learn"} & set(step.__code__.co_names):
        return []
    return [f"{learner.__name__}.step does not call `super().step()`, so newcomers may not learn."]
