"""Turns the names of measures into labels for axes and legends."""

from collections.abc import Sequence

from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.format import Info, depiction
from iterlearn.results.measures import Name

_FAMILY_LABELS = {
    "share": "share of learners",
    "type": "share of each type",
    "class": "share of learners",
    "fixed": "chance that all hold it",
    "rate": "rate of the marked variant",
    "survival": "chance that nobody has strayed",
    "within": "chance of staying within δ",
    "estimate": "posterior mean",
    "variance": "posterior variance",
    "entropy": "entropy, bits",
    "understood": "chance of being understood",
    "unexplained": "lessons that fit no grammar",
    "items": "items in a lesson",
}
# These label one measure of a family, such as "share:EP".
_MEMBER_LABELS = {
    "share": "share of {}",
    "type": "share of the type {}",
    "class": "share of {}",
    "fixed": "chance that all hold {}",
    "rate": "rate of {}",
    "estimate": "posterior mean of the slope on x{}",
    "trait": "mean {}",
}


def family_label(family: str) -> str:
    """Return the axis label for a whole family of measures, such as "share of learners"."""
    return _FAMILY_LABELS.get(family, family.replace("_", " "))


def trait_label(trait: str) -> str:
    """Return a trait's name as words, such as "last success" for "last_success"."""
    return trait.replace("_", " ")


def axis_label(name: Name) -> str:
    """Return the axis label for one measure, such as "share of EP, town north"."""
    label = family_label(name.family)
    if name.which:
        pattern = _MEMBER_LABELS.get(name.family)
        which = trait_label(name.which) if name.family == "trait" else name.which
        if name.family == "share" and which.isdigit():
            which = f"grammar {which}"
        label = pattern.format(which) if pattern else f"{family_label(name.family)} ({which})"
    return f"{label}, {name.subset[1:-1].replace('=', ' ', 1)}" if name.subset else label


def measure_label(result: ResultData, measure: str) -> str:
    """Return the axis label for one of a result's measures, in the words of its language."""
    names = reader_of(result).measure_names
    label = axis_label(names[measure])
    if names[measure].family == "estimate" and "estimate:1" not in names:
        label = label.replace("the slope on x0", "the slope")
    own_labels = {point.get("rate_label") for point in result.info["points"]}
    own = own_labels.pop() if len(own_labels) == 1 else None
    return label.replace(_FAMILY_LABELS["rate"], own) if own else label


def part_label(point: Info, index: int) -> str:
    """Return the label of one component of a grammar that is a vector, such as "slope on x2"."""
    drawn = depiction(point)
    if drawn.names:
        return f"rate of {drawn.names[index]}"
    if drawn.part != "slope":
        return f"{drawn.part} {index}"
    is_alone = len(point["types"][0]["prior"]) == 2  # a prior has a mean and a variance for each
    return "slope" if is_alone else f"slope on x{index}"


def listed(words: Sequence[str], conjunction: str = "and") -> str:
    """Join words as in "a, b and c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
