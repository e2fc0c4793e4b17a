"""Recognise columns of an edge list that hold times, which could be misread as seats or weights."""

from itertools import pairwise

from iterlearn.base.tables import Row

_ROWS_EXAMINED = 20_000


def _whole_numbers(rows: list[Row], column: int) -> list[int]:
    """Read a column as whole numbers, or return an empty list if a cell holds anything else."""
    cells = [row.cell(column).removesuffix(".0") for row in rows[:_ROWS_EXAMINED]]
    if all(cell.isdecimal() and len(cell) < 20 for cell in cells):
        return [int(cell) for cell in cells]
    return []


def is_unix_time(rows: list[Row], column: int) -> bool:
    """Tell whether a column holds Unix times from 1980 to 2040, in seconds or milliseconds."""
    values = _whole_numbers(rows, column)
    return bool(values) and any(
        min(values) / per_second > 3e8 and max(values) / per_second < 2.2e9
        for per_second in (1, 1000)
    )


def _is_ascending(values: list[int]) -> bool:
    """Tell whether the numbers never fall and take at least three different values."""
    return len(set(values)) >= 3 and all(earlier <= later for earlier, later in pairwise(values))


def may_be_time(rows: list[Row], column: int) -> bool:
    """Tell whether a column holds years, Unix times, or ascending numbers too large for weights."""
    values = _whole_numbers(rows, column)
    are_years = len(set(values)) > 1 and min(values) >= 1000 and max(values) <= 2100
    return are_years or is_unix_time(rows, column) or (_is_ascending(values) and values[-1] >= 60)


def starts_with_time(rows: list[Row]) -> bool:
    """Tell whether the columns seem to be time, teacher and learner, as in lists of contacts.

    Teachers and learners are largely the same people. So an ascending first column is taken for
    a time if the second column shares its values with the third, and hardly with the first.
    """
    if is_unix_time(rows, 0) and not is_unix_time(rows, 1):
        return True
    first, second, third = ({row.cell(c) for row in rows[:_ROWS_EXAMINED]} for c in range(3))
    first_is_unrelated = len(first & second) < len(first) / 4
    third_holds_seats = len(third) > 2 and len(third & second) > len(third) / 4
    return _is_ascending(_whole_numbers(rows, 0)) and first_is_unrelated and third_holds_seats
