"""Making a scenario's mechanisms, and reading the traits that they declare."""

from collections.abc import Mapping, Sequence

import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.base import limits
from iterlearn.base.arrays import Array, read_only
from iterlearn.base.errors import InputError, at, brief
from iterlearn.models.mechanisms import WITH_OWN_KEYS, Mechanism, mechanism
from iterlearn.models.mechanisms.base import MechanismWithOwnKeys, kind_of
from iterlearn.scenario.schema import ScenarioKeys

# The columns of `learners.parquet` and of the state. A swept top-level key becomes a column too.
_TAKEN = frozenset(
    {"replicate", "generation", "seat", "born", "type", "grammar", "value", "weights", "case"}
    | {"prior", "posterior", "choice", "lesson", "unexplained", "said", "understood"}
    | {"rate", "marked", "teacher_grammar", *ScenarioKeys.model_fields}
)


def with_own_keys(
    keys: ScenarioKeys, every_era: Sequence[ScenarioKeys]
) -> list[MechanismWithOwnKeys]:
    """Return one era's built-in mechanisms, of those that any era switches on by their own keys."""
    made = (mechanism_class.for_era(keys, every_era) for mechanism_class in WITH_OWN_KEYS)
    return [each for each in made if each is not None]


def listed_mechanisms(keys: ScenarioKeys) -> list[Mechanism]:
    """Return the mechanisms of one era's `[[mechanisms]]` tables."""
    mechanisms = []
    for index, table in enumerate(keys.mechanisms or []):
        with at(f"mechanisms.{index}"):
            mechanisms.append(mechanism.build(table))
    return mechanisms


def declared_traits(mechanisms: Sequence[Mechanism], language: Language) -> dict[str, Array]:
    """Return a newcomer's value of each trait that these `[[mechanisms]]` declare."""
    traits: dict[str, Array] = {}
    for index, each in enumerate(mechanisms):
        with at(f"mechanisms.{index}"):
            traits |= read_traits(str(kind_of(each)), each.traits, [*traits, *language.trait_names])
    return traits


def read_traits(owner: str, declared: object, others: Sequence[str]) -> dict[str, Array]:
    """Check the attribute `traits` of a class, whose names must differ from the `others`.

    Values become floats, so that a fraction is never cut to a whole number, but booleans stay so.
    """
    if not isinstance(declared, Mapping):
        raise InputError(f"the {owner} needs traits as a dict, as in traits = {{'bias': 0.5}}.")
    traits = {}
    for name, given in declared.items():
        about = f"the {owner} declares the trait {brief(name)}"
        if not (isinstance(name, str) and name.isidentifier()):
            raise InputError(f"{about}. Name it with letters, digits and underscores.")
        if name in _TAKEN or name in others:
            raise InputError(f"{about}, which is the name of an existing column. Rename it.")
        try:
            value = np.asarray(given)
        except ValueError:
            value = np.asarray(None)
        what, cure = f"numbers in the trait {name!r} of the {owner}", "Use a shorter vector."
        limits.within(value.size, limits.TRAIT_NUMBERS, what, cure)
        numbers = value.dtype.kind in "biuf" and np.isfinite(value).all()
        if not (numbers and value.ndim <= 1 and value.size):
            raise InputError(f"{about} as {brief(given)}. Give a finite number, or a list of them.")
        traits[name] = read_only(value.astype(bool if value.dtype == bool else float))
    return traits


def check_same_mechanisms(
    first: Sequence[Mechanism], later: Sequence[Mechanism], language: Language
) -> None:
    """Refuse a change that does more than give the `[[mechanisms]]` other numbers."""

    def outline(mechanisms: Sequence[Mechanism]) -> list[object]:
        traits = declared_traits(mechanisms, language).items()
        return [*map(type, mechanisms), *((name, value.tolist()) for name, value in traits)]

    if outline(first) != outline(later):
        problem = (
            "alters the mechanisms or their traits. List each from the start, and set its keys."
        )
        raise InputError(problem, "mechanisms")
