"""Columns of an edge list that look like times, and would be misread as seats or weights."""

from itertools import pairwise

from iterlearn.base.tables import Row

_SAMPLE = 20_000  # rows


def _whole(rows: list[Row], column: int) -> list[int]:
    cells = [row.cell(column).removesuffix(".0") for row in rows[:_SAMPLE]]
    return list(map(int, cells)) if all(x.isdecimal() and len(x) < 20 for x in cells) else []


def is_unix_time(rows: list[Row], column: int) -> bool:
    """Seconds or milliseconds, from 1980 to 2040."""
    values = _whole(rows, column)
    return bool(values) and any(
        min(values) / x > 3e8 and max(values) / x < 2.2e9 for x in (1, 1000)
    )


def rises(rows: list[Row], column: int) -> bool:
    values = _whole(rows, column)
    return len(set(values)) >= 3 and all(a <= b for a, b in pairwise(values))


def may_be_time(rows: list[Row], column: int) -> bool:
    """Years, or numbers that never fall and are too large for usual weights."""
    values = _whole(rows, column)
    years = len(set(values)) > 1 and min(values) >= 1000 and max(values) <= 2100
    return years or is_unix_time(rows, column) or (rises(rows, column) and values[-1] >= 60)


def starts_with_time(rows: list[Row]) -> bool:
    """As in `t i j`: the first column is a time, and it is the next two that share their labels."""
    if is_unix_time(rows, 0) and not is_unix_time(rows, 1):
        return True
    first, second, third = ({row.cell(c) for row in rows[:_SAMPLE]} for c in range(3))
    strangers = len(first & second) < len(first) / 4
    return rises(rows, 0) and strangers and len(third) > 2 and len(third & second) > len(third) / 4
