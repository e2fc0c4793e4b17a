"""Measures and swept values, in the words of an axis or a legend."""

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
    "unexplained": "lessons that fit no grammar",
    "items": "items in a lesson",
}
_ONE_OF = {
    "share": "share of {}",
    "class": "share of {}",
    "fixed": "chance that all hold {}",
    "estimate": "posterior mean of weight {}",
}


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
    if text.startswith("{"):
        text = text[1:-1].replace('"kind": ', "").replace('"', "").replace(": ", "=")
    return text
