"""Reads what a scenario asks to be measured, and when it is to stop."""

from collections.abc import Mapping

import numpy as np

from iterlearn.agents.languages.base import Language, language
from iterlearn.agents.languages.capabilities import Discrete, Listed
from iterlearn.base import limits
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, at, brief
from iterlearn.base.fields import Label, Table, validated
from iterlearn.models.measures.base import Measure
from iterlearn.models.measures.named import measure
from iterlearn.models.spec import Stop
from iterlearn.networks.network import Network


class _Classes(Table):
    """The schema of `language.classes`, which names sets of grammars."""

    classes: dict[str, Label | list[Label]]


def without_classes(given: object) -> tuple[object, object]:
    """Split the `[language]` table into the keys for its kind and its `classes`, or None.

    Any language may have `classes`. It stays in the table if the kind has its own key of that name.
    """
    if not isinstance(given, Mapping) or "classes" not in given:
        return given, None
    kind = language.find(language.as_table(given)["kind"])
    names_sets_of_grammars = kind.built_in and isinstance(given["classes"], Mapping)
    if "classes" in kind.keys and not names_sets_of_grammars:
        return given, None
    return {key: value for key, value in given.items() if key != "classes"}, given["classes"]


def classes(language: Language, given: object) -> Mapping[str, Array]:
    """Return the grammar indices of each class in `given`, or else of the language's defaults."""
    listed = language.offers(Listed)
    if given is None:
        return listed.default_classes() if listed else {}
    if not listed:
        raise InputError("needs a language whose grammars are listed. Remove it.", "classes")
    grammars_by_class = {}
    for name, members in validated(_Classes, {"classes": given}).classes.items():
        with at(f"classes.{name}"):
            if not members:
                raise InputError("is empty. List some grammars.")
            names = members if isinstance(members, list) else [members]
            grammars_by_class[name] = np.unique([listed.index(grammar) for grammar in names])
    return grammars_by_class


def named_measures(language: Language, given: list[str | dict[str, object]]) -> tuple[Measure, ...]:
    """Build the measures that `record.measures` lists, and check that each suits the language."""
    measures: dict[str, Measure] = {}
    for index, value in enumerate(given):
        with at(f"record.measures.{index}"):
            if (name := measure.as_table(value)["kind"]) in measures:
                raise InputError(f"names {name!r} a second time. Name it once.")
            measures[name] = measure.build(value)
            measures[name].check(language)
    return tuple(measures.values())


def is_type(name: str) -> bool:
    """Return whether an entry of `record.by` means the learner type, not a seat's attribute."""
    return name.strip().lower() == "type"


def subsets(network: Network, by: list[str]) -> dict[str, Array]:
    """Return the seat indices for each value of the attributes in `by`, as "[attribute=value]".

    A seat with no value of an attribute is in none of that attribute's subsets.
    """
    seats_by_label = {}
    for index, name in enumerate(by):
        if is_type(name):
            continue
        with at(f"record.by.{index}"):
            key = network.attribute(name.strip())
            values, first_seats, codes = np.unique(
                network.attributes[key], return_index=True, return_inverse=True
            )
            cure = "Measure by an attribute with fewer."
            limits.within(len(values), limits.SUBSETS, f"values of {key!r}", cure)
        for code in np.argsort(first_seats):
            if values[code]:
                seats_by_label[f"[{key}={values[code]}]"] = np.flatnonzero(codes == code)
    return seats_by_label


def stop(language: Language, given: str | None) -> Stop | None:
    """Parse the key `stop`, which ends a replicate once any grammar, or a named one, is fixed."""
    if given is None:
        return None
    word, colon, name = (part.strip() for part in given.partition(":"))
    with at("stop"):
        if word.lower() != "fixed":
            raise InputError(f'should be "fixed" or "fixed:NAME", not {brief(given)}.')
        if not (discrete := language.offers(Discrete)):
            raise InputError("needs named grammars, and these are numbers. Remove it.")
        return Stop((discrete.index(name),) if colon else None)
