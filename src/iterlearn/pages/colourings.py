"""Describes the ways in which the page can colour the learners.

A colouring reads one "array" of `learners.py`. It has either the "names" of categories, or the
"span" of a numeric scale. The last of its "colours" is for any other value. Its "codes", if any,
give each held grammar's category, and "isGroup" marks a colouring by type or by an attribute.
"""

from collections.abc import Sequence

from iterlearn.base.arrays import Array
from iterlearn.plots import style
from iterlearn.plots.colouring import Colouring
from iterlearn.plots.recorded import RecordedReplicate
from iterlearn.results.format import Info

_RAMP_STEPS = 64


def colourings(
    recorded: RecordedReplicate, held_grammars: list[str]
) -> tuple[list[Info], dict[str, Array]]:
    """Return every colouring, and the array that each attribute's reads, shaped (seats,)."""
    descriptions, arrays = _learner_colourings(recorded, held_grammars), {}
    for name, texts in recorded.attributes.items():
        colouring, array = Colouring.of_attribute(name, texts, 1), f"attribute:{name}"
        if colouring.values is None:
            description = _by_category(name, array, colouring.names, colouring.palette[:-1])
            arrays[array] = colouring.indices[0]
        else:
            description = _by_number(colouring, array)
            arrays[array] = colouring.values[0]
        descriptions.append(description | {"isGroup": True})
    return descriptions, arrays


def _learner_colourings(recorded: RecordedReplicate, held_grammars: list[str]) -> list[Info]:
    """List the colourings by grammar, class, rate, type and trait, with the default first."""
    descriptions = [
        _by_category(key.title, "grammar", key.names, style.PALETTE)
        | {"codes": [key.codes.get(name, -1) for name in held_grammars]}
        for key in recorded.keys.values()
    ]
    if not held_grammars:
        descriptions.append(_by_number(recorded.colouring(None), "grammar"))
    elif recorded.has("rate"):
        descriptions.append(_by_number(recorded.colouring("rate"), "rate"))
    type_names = [learner_type["name"] for learner_type in recorded.point["types"]]
    if len(type_names) > 1:
        by_type = _by_category("type", "type", type_names, style.GROUP_PALETTE)
        descriptions.append(by_type | {"isGroup": True})
    for trait in recorded.traits:
        position = 0 if trait == recorded.default_trait else len(descriptions)
        descriptions.insert(position, _by_number(recorded.colouring(trait), f"trait:{trait}"))
    return descriptions


def _by_category(title: str, array: str, names: list[str], palette: Sequence[str]) -> Info:
    """Describe a colouring in which the first `names` have the colours of the `palette`."""
    names = names[: len(palette)]
    colours = [*palette[: len(names)], style.OTHER]
    return {"title": title, "array": array, "names": names, "colours": colours}


def _by_number(scale: Colouring, array: str) -> Info:
    """Describe a colouring along the same `scale` as a picture's."""
    span = [float(end) for end in scale.span or ()]
    colours = [*style.ramp(_RAMP_STEPS), style.OTHER]
    return {"title": scale.name, "array": array, "span": span, "colours": colours}
