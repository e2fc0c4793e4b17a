"""Where a Mesa model's learners get their lessons. `school_for` picks the quickest that fits."""

from iterlearn.agents.languages.capabilities import Tabled
from iterlearn.agents.learner import Community
from iterlearn.base.overrides import is_built_in, overridden
from iterlearn.models.schools.base import School
from iterlearn.models.schools.chain import ChainSchool
from iterlearn.models.schools.hooked import HookedSchool
from iterlearn.models.simulation import Simulation


def school_for(learner: type, simulation: Simulation, model: Community) -> School:
    if hooks := overridden(learner) & {"pick_teacher", "speak"}:
        return HookedSchool(simulation, model, "pick_teacher" in hooks)
    spec, language = simulation.spec, simulation.spec.language
    plain = is_built_in(type(language)) and not language.overrides and language.offers(Tabled)
    if spec.is_chain and plain and spec.spoken == {"grammar"}:
        return ChainSchool(simulation, model)
    return School(simulation, model)
