"""Describes the keys of a sweep: their values, and how pictures best show them."""

import math

from iterlearn.plots.words import listed
from iterlearn.results.data import ResultData, reader_of

_FEW_NUMBERS = 5  # a numeric key with more values is better shown along an axis
_FEW_NAMES = 8


def values_of(result: ResultData, key: str) -> list[object]:
    """Return a swept key's distinct values, sorted if they are numbers and otherwise as swept."""
    values = list(dict.fromkeys(point["parameters"][key] for point in result.info["points"]))
    return sorted(values) if is_numeric(result, key) else values


def is_numeric(result: ResultData, key: str) -> bool:
    """Return whether all the values of a swept key are finite numbers. True and false are not."""
    values = (point["parameters"][key] for point in result.info["points"])
    return all(type(value) in (int, float) and math.isfinite(value) for value in values)


def has_few_values(result: ResultData, key: str) -> bool:
    """Return whether a line for each value of a swept key would be easy to read."""
    most = _FEW_NUMBERS if is_numeric(result, key) else _FEW_NAMES
    return len(values_of(result, key)) <= most


def key_for_colour(result: ResultData, keys: list[str] | None = None) -> str:
    """Choose which of the swept `keys`, by default all, to show by the colour of the lines.

    The cases come first, then keys with few values, then those whose values are not numbers, and
    then those with the fewest values. A tie goes to the later key.
    """

    def rank(key: str) -> tuple[bool, bool, bool, int]:
        has_many = not has_few_values(result, key)
        return key != "case", has_many, is_numeric(result, key), len(values_of(result, key))

    return min(reversed(keys or result.swept), key=rank)


def keys_note(result: ResultData) -> str:
    """Return a sentence for a caption that gives the swept keys as the scenario spells them."""
    keys = [key for key in result.swept if key != "case"]
    return f" The sweep is over {listed(keys)}." if keys else ""


def measures_to_show(result: ResultData, measure: str | None, has_room: bool) -> list[str]:
    """Return the measures for a picture of a sweep, which is usually just one.

    But if three or four classes each end up the largest at some point, no single one tells the
    outcome. All are then returned, if the user names no `measure` and the figure `has_room`.
    """
    reader = reader_of(result)
    classes = [
        each
        for each, name in reader.measure_names.items()
        if name.family == "class" and not name.subset
    ]
    if measure is None and has_room and classes:
        rows = reader.last_rows()
        rows = rows[rows["measure"].isin(classes)].sort_values("mean")
        largest = set(rows.groupby(result.swept)["measure"].last())
        if len(largest) in (3, 4):
            return [each for each in classes if each in largest]
    return [reader.choose_measure(measure)]
