"""`[[changes]]`: the keys that hold in each era, and what a change may not alter."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Counted, Discrete, Listed, Separated
from iterlearn.agents.types import LearnerType
from iterlearn.base.errors import InputError
from iterlearn.base.reading import notice
from iterlearn.models.mechanisms import WITH_OWN_KEYS
from iterlearn.scenario.data import Scenario, adjusted, keys_of
from iterlearn.scenario.schema import ScenarioKeys

_OF_MECHANISMS = [x.key.partition(".")[0] for x in WITH_OWN_KEYS if x.can_change]
# The top-level tables whose keys a change may set.
CHANGEABLE = tuple(
    dict.fromkeys(["teaching", "learners", "network", *_OF_MECHANISMS, "language", "mechanisms"])
)
_FIXED = ("kind", "grammars", "sentences", "variants", "classes", "marked")  # of a language


class EraKeys(NamedTuple):
    """The `keys` from the generation `start`. `origin` has the change that set each."""

    start: int
    keys: ScenarioKeys
    origin: dict[str, int]

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Names the change, and the key in it, that an error is about."""
        try:
            yield
        except InputError as error:
            if not self.origin:
                raise
            own = f"{error.key}."
            inside = [key for key in self.origin if own.startswith(f"{key}.")]
            around = [key for key in self.origin if key.startswith(own)]
            if inside or around:
                index, key = (
                    self.origin[(inside or around)[-1]],
                    error.key if inside else around[-1],
                )
                raise type(error)(error.problem, f"changes.{index}.set.{key}") from None
            problem = f"after it, {error.key}: {error.problem}"
            raise type(error)(problem, f"changes.{max(self.origin.values())}") from None


def keys_by_era(scenario: Scenario, keys: ScenarioKeys) -> list[EraKeys]:
    """In order, from the founders. One that comes after the last generation is still checked."""
    found, scenario = [EraKeys(0, keys, {})], scenario.set({"changes": None})
    for index, change in sorted(enumerate(keys.changes or []), key=lambda each: each[1].at):
        for key in change.set:
            _check_key(key, f"changes.{index}.set.{key}")
        if change.at > keys.generations:
            notice(f"changes.{index}.at is a generation, and {change.at} is after the last.")
        origin = dict.fromkeys(change.set, index)
        if found[-1].start == change.at:
            origin = found.pop().origin | origin
        with EraKeys(change.at, keys, origin).blamed():
            scenario = adjusted(scenario, change.set, spare=True)
            found.append(EraKeys(change.at, keys_of(scenario), origin))
    return found


def _check_key(key: str, place: str) -> None:
    table, _, rest = key.partition(".")
    if table not in CHANGEABLE:
        raise InputError(f"cannot change. A change sets keys of {', '.join(CHANGEABLE)}.", place)
    if table == "language" and rest.partition(".")[0] in _FIXED:
        raise InputError("cannot change. Only the language's numbers can.", place)


def check_same_grammars(first: Language, later: Language) -> None:
    def outline(language: Language) -> list[object]:
        discrete, listed = language.offers(Discrete), language.offers(Listed)
        counted, separated = language.offers(Counted), language.offers(Separated)
        return [
            (language.depiction, language.grammar_shape, language.trait_names),
            (discrete and discrete.size, listed and list(listed.grammars)),
            (counted and list(counted.sentence_names), separated and separated.sentence_count),
        ]

    if outline(first) != outline(later):
        problem = "alters the grammars or the sentences, which must stay the same."
        raise InputError(problem, "language")


def check_same_types(first: tuple[LearnerType, ...], later: tuple[LearnerType, ...]) -> None:
    if [each.name for each in first] != [each.name for each in later]:
        problem = "adds, removes or renames a type. List each from the start, with share = 0."
        raise InputError(problem, "learners")
    for before, after in zip(first, later, strict=True):
        if before.rule.keeps_weights != after.rule.keeps_weights:
            problem = "would change how adults speak. Use a second type, and change the shares."
            raise InputError(problem, f"learners.{after.index}.rule")
