"""Dates as corpora give them: years, periods, decades and days."""

import re
from datetime import datetime, timedelta

import numpy as np
from dateutil import parser

from iterlearn.base.arrays import Array
from iterlearn.base.tables import Row, Sheet, is_number

# About, before or perhaps, as in c1450, a1450 and ?1450. Each is taken for the year itself.
_ROUGHLY = r"\?? ?(?:circa|ca|c|ante|a|~)?\.? ?\??"
_YEAR = re.compile(rf"{_ROUGHLY}(-?\d{{1,4}}(?:[.,]\d+)?)\??", re.IGNORECASE)
_PERIOD = re.compile(
    rf"{_ROUGHLY}(\d{{3,4}})\?? ?(?:-|–|—|to) ?{_ROUGHLY}(\d{{2,4}})\??", re.IGNORECASE
)
_DECADE = re.compile(rf"{_ROUGHLY}(\d{{2,3}}0)['’]?s", re.IGNORECASE)


def years(table: Sheet, rows: list[Row], column: int) -> Array:
    """The date of each row, in years. A period or a decade stands for its middle."""
    first = {row.cell(column): row for row in reversed(rows)}
    distinct = sorted(first.values())
    decades = [
        (row, found[1]) for row in distinct if (found := _DECADE.fullmatch(row.cell(column)))
    ]
    if decades and all(start.endswith("00") for _, start in decades):
        row, start = decades[0]
        problem = f"{row.cell(column)!r} may be a decade or a century."
        raise table.error(row, f"{problem} Write a period, such as {start}-{int(start) + 100}.")
    readings = [_readings(table, row, column) for row in distinct]
    # One date such as 25/03/1400 shows which way round all the others are written.
    orders = [way for way in (0, 1) if all(both[way] is not None for both in readings)]
    known = {}
    for row, both in zip(distinct, readings, strict=True):
        possible = {both[way] for way in orders or (0, 1)} - {None}
        if len(possible) != 1:
            problem = "can be read in two ways" if possible else "is no date"
            raise table.error(
                row,
                f"{row.cell(column)!r} {problem}. Write a year, a period such as 1350-1375, "
                "or a day such as 1350-03-25.",
            )
        known[row.cell(column)] = possible.pop()
    return np.array([known[row.cell(column)] for row in rows], dtype=float)


def _readings(table: Sheet, row: Row, column: int) -> tuple[float | None, float | None]:
    """The date in years, if the day comes before the month and if it comes after."""
    text = row.cell(column)
    if is_number(text):
        grouped = re.fullmatch(r"[12][.,]\d{3}", text)
        year = float(re.sub("[.,]", "", text)) if grouped else table.number(row, column)
        return (year, year) if abs(year) < 10_000 and "%" not in text else (None, None)
    if match := _YEAR.fullmatch(text):
        return (float(match[1].replace(",", ".")),) * 2
    if match := _DECADE.fullmatch(text):
        return (int(match[1]) + 5.0,) * 2
    if match := _PERIOD.fullmatch(text):
        first, last = int(match[1]), int(match[1][: -len(match[2])] + match[2])
        middle = (first + last) / 2 if last >= first else None
        if len(match[2]) == 2 and 1 <= int(match[2]) <= 12:  # 1900-10 may be October
            month = first + (int(match[2]) - 1) / 12
            return middle or month, month
        return middle, middle
    if not re.search(r"\d{4}(?!s)", text) or "(" in text:  # a1450 (c1400) is two dates
        return None, None
    iso = bool(re.match(r"\d{4}\D", text))
    return _day(text, not iso), _day(text, False)


def _day(text: str, day_first: bool) -> float | None:
    try:
        day = parser.parse(text, default=datetime(1, 1, 1), dayfirst=day_first, ignoretz=True)
    except (ValueError, OverflowError):
        return None
    numbers = re.match(r"(\d\d?)[./-](\d\d?)[./-]", text)
    if numbers and int(numbers[1 + day_first]) != day.month:
        return None  # dateutil quietly swaps a month past 12
    return float(day.year + (day - datetime(day.year, 1, 1)) / timedelta(days=365.25))
