"""Measures and swept values, in the words of an axis or a legend."""

import re

from iterlearn.results.format import Info
from iterlearn.results.measures import Name

_FAMILIES = {
    "share": "share of learners",
    "class": "share of learners",
    "fixed": "chance that all hold it",
    "rate": "rate of the marked variant",
    "survival": "chance that nobody has strayed",
    "within": "chance of staying within δ",
    "estimate": "posterior mean",
    "entropy": "entropy, bits",
    "understood": "chance of being understood",
    "unexplained": "lessons that fit no grammar",
    "items": "items in a lesson",
}
_ONE_OF = {
    "share": "share of {}",
    "class": "share of {}",
    "fixed": "chance that all hold {}",
    "rate": "rate of {}",
    "estimate": "posterior mean of weight {}",
}


_KEYS = {
    r"network\.size": "seats",
    r"network\.kind": "network",
    r"network\.(between|within)": r"chance of a tie \1 communities",
    r"teaching\.items": "items in a lesson",
    r"teaching\.items\.(.+)": r"schedule's \1",
    r"teaching\.parent": "chance of hearing one's parent",
    r"teaching\.depth": "generations that teach",
    r"teaching\.prefer(\.kind)?": "preference",
    r"teaching\.prefer\.appeal\.(.+)": r"appeal of \1",
    r"teaching\.prefer\.(.+)": r"preference's \1",
    r"conversation\.rounds": "rounds of conversation",
    r"start\.seats\.(.+)": r"who starts with \1",
    r"start\.shares\.(.+)": r"founders' share of \1",
    r"start\.(mean|rate)s?\.(.+)": r"founders' \1 \2",
    r"start\.(.+)": r"founders' \1",
    r"shocks\.\d+\.(.+)": r"shock's \1",
    r"changes\.\d+\.at": "generation of the change",
    r"(?:language|network|teaching)\.(.+)": r"\1",
}


def key_label(key: str, scenario: Info) -> str:
    """A scenario key in words."""
    if found := re.fullmatch(r"changes\.(\d+)\.set\.(.+)", key):
        start = _entry(scenario, "changes", int(found[1])).get("at", "a later one")
        return f"{key_label(found[2], scenario)} from generation {start}"
    if found := re.fullmatch(r"learners\.(\d+)\.(.+)", key):
        what, index = found[2].removesuffix(".kind").replace(".", " "), int(found[1])
        name = _entry(scenario, "learners", index).get("name") or f"type {index + 1}"
        several = index or len(scenario.get("learners", ())) > 1
        return f"{what} of {name} learners" if several else what
    matches = ((re.fullmatch(pattern, key), words) for pattern, words in _KEYS.items())
    return next((found.expand(words) for found, words in matches if found), key).replace("_", " ")


def setting_label(key: str, value: object, scenario: Info) -> str:
    """A key with its value."""
    what, _, since = key_label(key, scenario).partition(" from generation ")
    words = f"{what}: {value_label(value)}"
    if what == "turnover" and value in (0, 1):
        words = "all are replaced" if value else "nobody is replaced"
    return f"{words} from generation {since}" if since else words


def _entry(scenario: Info, table: str, index: int) -> Info:
    tables = scenario.get(table, [])
    return tables[index] if index < len(tables) else {}


def family_label(family: str) -> str:
    return _FAMILIES.get(family, family)


def axis_label(name: Name) -> str:
    label = family_label(name.family)
    if name.which:
        pattern = _ONE_OF.get(name.family)
        label = pattern.format(name.which) if pattern else f"{name.family}: {name.which}"
    return f"{label}, {name.subset[1:-1].replace('=', ' ', 1)}" if name.subset else label


def value_label(value: object) -> str:
    """A swept value, with a table's punctuation left out."""
    if isinstance(value, float):
        return f"{value:g}"
    text = str(value)
    if text.startswith(("{", "[")):
        text = text[1:-1].replace('"kind": ', "").replace('"', "").replace(": ", " ")
    return text
