"""Applies `[[changes]]` to find the keys of each era, and refuses what may not change."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Counted, Discrete, Listed, Separated, Tabled
from iterlearn.agents.types import LearnerType
from iterlearn.base.errors import InputError
from iterlearn.base.fields import plain
from iterlearn.base.reading import notice
from iterlearn.models.mechanisms import WITH_OWN_KEYS
from iterlearn.scenario.data import Scenario, adjusted, keys_of
from iterlearn.scenario.schema import ScenarioKeys

_MECHANISM_TABLES = [x.key.partition(".")[0] for x in WITH_OWN_KEYS if x.can_change]
# The top-level tables whose keys a change may set.
CHANGEABLE = tuple(
    dict.fromkeys(
        ["teaching", "learners", "network", *_MECHANISM_TABLES, "language", "mechanisms", "agent"]
    )
)
_FIXED_LANGUAGE_KEYS = ("kind", "grammars", "sentences", "variants", "classes", "marked")


class EraKeys(NamedTuple):
    """The scenario's keys as they stand from the generation `start` until the next change.

    `origin` maps each dotted key that was set at `start` to the index of the change that set it.
    """

    start: int
    keys: ScenarioKeys
    origin: dict[str, int]

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Re-raise an `InputError` from the block so that it names the change that caused it."""
        try:
            yield
        except InputError as error:
            if not self.origin:
                raise
            # A change may have set the faulty key, a table that holds it, or a key inside it.
            faulty = f"{error.key}."
            enclosing = [key for key in self.origin if faulty.startswith(f"{key}.")]
            enclosed = [key for key in self.origin if key.startswith(faulty)]
            if enclosing or enclosed:
                index = self.origin[(enclosing or enclosed)[-1]]
                key = error.key if enclosing else enclosed[-1]
                raise type(error)(error.problem, f"changes.{index}.set.{key}") from None
            problem = f"after it, {error.key}: {error.problem}"
            raise type(error)(problem, f"changes.{max(self.origin.values())}") from None


def keys_by_era(scenario: Scenario, keys: ScenarioKeys) -> list[EraKeys]:
    """Apply the changes in order of generation, and return the keys of each era, from generation 0.

    A change that comes after the last generation is included, so that it is still checked.
    """
    eras = [EraKeys(0, keys, {})]
    scenario = scenario.set({"changes": None})
    for index, change in sorted(enumerate(keys.changes or []), key=lambda numbered: numbered[1].at):
        for key in change.set:
            _check_key(key, f"changes.{index}.set.{key}")
        if change.at > keys.generations:
            notice(f"changes.{index}.at is a generation, and {change.at} is after the last.")
        origin = dict.fromkeys(change.set, index)
        if eras[-1].start == change.at:
            origin = eras.pop().origin | origin
        with EraKeys(change.at, keys, origin).blamed():
            scenario = adjusted(scenario, change.set, spare=True)
            eras.append(EraKeys(change.at, keys_of(scenario), origin))
    return eras


def _check_key(key: str, place: str) -> None:
    """Refuse a dotted key that a change may not set. The error names `place`."""
    table, _, rest = key.partition(".")
    if table not in CHANGEABLE:
        raise InputError(f"cannot change. A change sets keys of {', '.join(CHANGEABLE)}.", place)
    if table == "language" and rest.partition(".")[0] in _FIXED_LANGUAGE_KEYS:
        raise InputError("cannot change. Only the language's numbers can.", place)


def check_same_grammars(first: Language, later: Language) -> None:
    """Refuse a change to the language that alters its grammars, sentences, traits or parameters."""

    def outline(language: Language) -> list[object]:
        """List the properties of a language that must be equal in every era."""
        discrete, listed = language.offers(Discrete), language.offers(Listed)
        counted, separated = language.offers(Counted), language.offers(Separated)
        return [
            (language.depiction, language.grammar_shape, language.trait_names),
            (discrete and discrete.size, listed and list(listed.grammars)),
            (counted and list(counted.sentence_names), separated and separated.sentence_count),
        ]

    def parameters(language: Language) -> object:
        tabled = language.offers(Tabled)
        return plain(tabled.parameter_table) if tabled else None

    if outline(first) != outline(later):
        problem = "alters the grammars or the sentences, which must stay the same."
        raise InputError(problem, "language")
    if parameters(first) != parameters(later):
        problem = "cannot change, since they define the grammars. Give them once, in [language]."
        raise InputError(problem, "language.parameters")


def check_same_types(first: tuple[LearnerType, ...], later: tuple[LearnerType, ...]) -> None:
    """Refuse a change that alters the list of learner types, or how a type's adults speak."""
    if [before.name for before in first] != [after.name for after in later]:
        problem = "adds, removes or renames a type. List each from the start, with share = 0."
        raise InputError(problem, "learners")
    for before, after in zip(first, later, strict=True):
        if before.rule.keeps_weights != after.rule.keeps_weights:
            problem = "would change how adults speak. Use a second type, and change the shares."
            raise InputError(problem, f"learners.{after.index}.rule")
