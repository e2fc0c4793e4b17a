"""Turns the values of a scenario into words."""

import re
from collections.abc import Mapping

from iterlearn.base.frames import INLINE_NAME, is_inline
from iterlearn.plots.words import listed
from iterlearn.results.format import Info
from iterlearn.results.labels import value_label

# At these values a kind's keys do nothing, so its description leaves them out.
_NO_EFFECT = {
    "finite": {"noise": 0, "normalise": False},
    "niyogi": {"noise": 0},
    "bayes": {"weight": 1},
    "utility": {"cost": 0},
}


def counted(count: int, noun: str) -> str:
    """Return a count with its noun in the singular or plural, such as "1 item" or "20 items"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def spelt(value: object) -> str:
    """Return a value as running text. A long or nested list becomes "as in the scenario"."""
    if is_inline(value):
        return INLINE_NAME
    if isinstance(value, Mapping):
        return ", ".join(
            f"{key} {spelt(inner)}".removeprefix("kind ") for key, inner in value.items()
        )
    if isinstance(value, list):
        flat = len(value) <= 12 and not any(isinstance(inner, list) for inner in value)
        return ", ".join(map(spelt, value)) if flat else "as in the scenario"
    if isinstance(value, bool):
        return value_label(value)
    if isinstance(value, int | float):
        return f"{value:,.10g}"
    return str(value)


def prose(text: str) -> str:
    """Return a message or a docstring with quotation marks where it has `backticks`."""
    return re.sub(r"`+([^`]+)`+", r"‘\1’", text)


def seats_in_words(seats: object) -> str:
    """Return a selection of seats as words that follow "in", such as "the seats 1 and 2"."""
    if not isinstance(seats, Mapping):
        labels = seats if isinstance(seats, list) else [seats]
        if not 0 < len(labels) <= 12:
            return counted(len(labels), "listed seat")
        return f"the seat{'s' * (len(labels) > 1)} {listed([str(label) for label in labels])}"
    ranks = [f"with the {end} {seats[end]}" for end in ("highest", "lowest") if end in seats]
    conditions = [
        f"whose {name} is {_alternatives(value)}"
        for name, value in seats.items()
        if name not in ("highest", "lowest", "count")
    ]
    which = " and ".join(conditions)
    if not ranks:
        return f"the seats {which}".strip()
    count = int(seats.get("count", 1))
    ranked = f"the {'seat' if count == 1 else counted(count, 'seat')} {ranks[0]}"
    return f"{ranked} among those {which}" if which else ranked


def _alternatives(value: object) -> str:
    """Return a value, or a list of them as in "north or south"."""
    return listed([str(each) for each in value], "or") if isinstance(value, list) else str(value)


def as_table(given: object) -> Info:
    """Return a setting such as a network, given by name or as a table, as a table with "kind"."""
    table = dict(given) if isinstance(given, Mapping) else {"kind": given}
    return table | {"kind": str(table["kind"]).strip().lower()}


def with_defaults(given: object, noun: str, model: Info) -> Info:
    """Return a setting as a table, with the defaults of its kind for the keys that it omits.

    `noun` says what the setting is, such as "policy". `model` is that section of `run.json`.
    """
    table = as_table(given)
    for kind in model.get("kinds", []):
        if (kind["noun"], kind["name"]) == (noun, table["kind"]):
            defaults = kind["defaults"]
            return table | {key: defaults[key] for key in defaults if key not in table}
    return table


def phrase(table: Info, texts: Mapping[str, str], otherwise: str, *omitted: str) -> str:
    """Return the text for a table's kind, followed by the keys that the text does not mention.

    `otherwise` is the text for a kind that `texts` lacks, and the `omitted` keys are left out.
    """
    text = texts.get(table["kind"], otherwise)
    used = {"kind", *re.findall(r"{(\w+)}", text), *omitted}
    filled = re.sub(r"{(\w+)}", lambda match: spelt(table.get(match[1], "…")), text)
    used |= {
        key for key, value in _NO_EFFECT.get(table["kind"], {}).items() if table.get(key) == value
    }
    rest = "; ".join(f"{key}: {spelt(value)}" for key, value in table.items() if key not in used)
    if not rest:
        return filled
    if filled.endswith("."):
        return f"{filled} The settings are {rest}."
    return f"{filled[:-1]}; {rest})" if filled.endswith(")") else f"{filled} ({rest})"
