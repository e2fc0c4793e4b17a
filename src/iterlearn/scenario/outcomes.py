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
    classes: dict[str, Label | list[Label]]


def without_classes(given: object) -> tuple[object, object]:
    """`[language]` as its kind takes it, and its table `classes`, which any kind may have."""
    if not isinstance(given, Mapping) or "classes" not in given:
        return given, None
    kind = language.find(language.as_table(given)["kind"])
    if "classes" in kind.keys and not (kind.built_in and isinstance(given["classes"], Mapping)):
        return given, None
    return {key: value for key, value in given.items() if key != "classes"}, given["classes"]


def classes(spoken: Language, given: object) -> Mapping[str, Array]:
    """The grammars of each class: those that are given, or else the language's own."""
    listed = spoken.offers(Listed)
    if given is None:
        return listed.default_classes() if listed else {}
    if not listed:
        raise InputError("needs a language whose grammars are listed. Remove it.", "classes")
    found = {}
    for name, members in validated(_Classes, {"classes": given}).classes.items():
        with at(f"classes.{name}"):
            if not members:
                raise InputError("is empty. List some grammars.")
            names = members if isinstance(members, list) else [members]
            found[name] = np.unique([listed.index(each) for each in names])
    return found


def named_measures(spoken: Language, given: list[str | dict[str, object]]) -> tuple[Measure, ...]:
    found: dict[str, Measure] = {}
    for index, value in enumerate(given):
        with at(f"record.measures.{index}"):
            if (name := measure.as_table(value)["kind"]) in found:
                raise InputError(f"names {name!r} a second time. Name it once.")
            found[name] = measure.build(value)
            found[name].check(spoken)
    return tuple(found.values())


def is_type(name: str) -> bool:
    return name.strip().lower() == "type"


def subsets(network: Network, by: list[str]) -> dict[str, Array]:
    """The seats that have each value of these attributes. One with no value is in none."""
    found = {}
    for index, name in enumerate(by):
        if is_type(name):
            continue
        with at(f"record.by.{index}"):
            key = network.attribute(name.strip())
            values, first, codes = np.unique(network.attributes[key], True, True)
            cure = "Measure by an attribute with fewer."
            limits.within(len(values), limits.SUBSETS, f"values of {key!r}", cure)
        for code in np.argsort(first):
            if values[code]:
                found[f"[{key}={values[code]}]"] = np.flatnonzero(codes == code)
    return found


def stop(spoken: Language, given: str | None) -> Stop | None:
    if given is None:
        return None
    word, colon, name = (part.strip() for part in given.partition(":"))
    with at("stop"):
        if word.lower() != "fixed":
            raise InputError(f'should be "fixed" or "fixed:NAME", not {brief(given)}.')
        if not (discrete := spoken.offers(Discrete)):
            raise InputError("needs named grammars, and these are numbers. Remove it.")
        return Stop((discrete.index(name),) if colon else None)
