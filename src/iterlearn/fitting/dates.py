"""Reads dates as corpora give them: as years, periods, decades or days."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from dateutil import parser

from iterlearn.base.arrays import Array
from iterlearn.base.reading import notice
from iterlearn.base.tables import Row, Sheet, is_number

# A year may be marked as uncertain, as in c1450, a1450 or ?1450. The mark is ignored.
_UNCERTAIN = r"\?? ?(?:circa|ca|c|ante|a|~)?\.? ?\??"
_YEAR = re.compile(rf"{_UNCERTAIN}(-?\d{{1,4}}(?:[.,]\d+)?)\??", re.IGNORECASE)
_PERIOD = re.compile(
    rf"{_UNCERTAIN}(\d{{3,4}})\?? ?(?:-|–|—|to) ?{_UNCERTAIN}(\d{{2,4}})\??", re.IGNORECASE
)
_DECADE = re.compile(rf"{_UNCERTAIN}(\d{{2,3}}0)['’]?s", re.IGNORECASE)
# A period with only one end, such as Pre-1100, after 1700 or 1700+. One of the groups is the year.
_OPEN_PERIOD = re.compile(
    r"(?:pre|post|before|after|until|till|up to|to|by|since|from|[<>]=?|[≤≥])[-–. ]*"
    rf"{_UNCERTAIN}(\d{{3,4}})\??"
    rf"|{_UNCERTAIN}(\d{{3,4}}) ?(?:[-–—+]|onwards?|(?:and|or) (?:earlier|later|before|after))",
    re.IGNORECASE,
)


class _Readings(NamedTuple):
    """A date in years under each convention for 01/02/1400. None marks an invalid reading."""

    day_first: float | None
    month_first: float | None


def years(sheet: Sheet, rows: list[Row], column: int) -> Array:
    """Return each row's date in years, shape (rows,). A period or a decade gives its middle.

    A period with only one end gives that end, with a notice.
    """
    first_row_by_text = {row.cell(column): row for row in reversed(rows)}
    distinct_rows = sorted(first_row_by_text.values())
    _refuse_possible_centuries(sheet, distinct_rows, column)
    all_readings = [_readings(sheet, row, column) for row in distinct_rows]
    # One date such as 25/03/1400 shows which way round all the others are written.
    day_first_fits = all(each.day_first is not None for each in all_readings)
    month_first_fits = all(each.month_first is not None for each in all_readings)
    year_by_text = {}
    for row, readings in zip(distinct_rows, all_readings, strict=True):
        if day_first_fits == month_first_fits:
            possible_years = set(readings) - {None}
        else:
            possible_years = {readings.day_first if day_first_fits else readings.month_first}
        if len(possible_years) != 1:
            problem = "can be read in two ways" if possible_years else "is no date"
            raise sheet.error(
                row,
                f"{row.cell(column)!r} {problem}. Write a year, a period such as 1350-1375, "
                "or a day such as 1350-03-25.",
            )
        year_by_text[row.cell(column)] = possible_years.pop()
    open_periods = [
        f"{text!r} as {year:g}"
        for text, year in year_by_text.items()
        if _OPEN_PERIOD.fullmatch(text)
    ]
    if open_periods:
        notice(
            f"{sheet.name}: a period with one end is dated at that end: "
            f"{', '.join(open_periods[:8])}. For another date, write both ends, as in 1000-1100."
        )
    return np.array([year_by_text[row.cell(column)] for row in rows], dtype=float)


def _refuse_possible_centuries(sheet: Sheet, rows: list[Row], column: int) -> None:
    """Refuse a date such as 1300s, unless another such as 1310s shows that decades are meant."""
    decades = [(row, match[1]) for row in rows if (match := _DECADE.fullmatch(row.cell(column)))]
    if decades and all(start.endswith("00") for _, start in decades):
        row, start = decades[0]
        problem = f"{row.cell(column)!r} may be a decade or a century."
        raise sheet.error(row, f"{problem} Write a period, such as {start}-{int(start) + 100}.")


def _readings(sheet: Sheet, row: Row, column: int) -> _Readings:
    """Read one cell as a date. Its two readings are the same unless it is ambiguous."""
    text = row.cell(column)
    no_date = _Readings(None, None)
    if is_number(text):
        if re.fullmatch(r"[12][.,]\d{3}", text):  # a spreadsheet may write 1450 as 1,450
            year = float(re.sub("[.,]", "", text))
        else:
            year = sheet.number(row, column)
        return _Readings(year, year) if abs(year) < 10_000 and "%" not in text else no_date
    if match := _YEAR.fullmatch(text):
        year = float(match[1].replace(",", "."))
        return _Readings(year, year)
    if match := _OPEN_PERIOD.fullmatch(text):
        year = float(match[1] or match[2])
        return _Readings(year, year)
    if match := _DECADE.fullmatch(text):
        year = int(match[1]) + 5.0
        return _Readings(year, year)
    if match := _PERIOD.fullmatch(text):
        return _period_readings(match[1], match[2])
    if not re.search(r"\d{4}(?!s)", text) or "(" in text:  # a1450 (c1400) is two dates
        return no_date
    starts_with_year = bool(re.match(r"\d{4}\D", text))  # then the month always precedes the day
    return _Readings(_day(text, day_first=not starts_with_year), _day(text, day_first=False))


def _period_readings(start: str, end: str) -> _Readings:
    """Read a period such as 1350-1375 or 1350-75 as its middle. 1900-10 may also be October."""
    first_year = int(start)
    last_year = int(start[: -len(end)] + end)
    middle = (first_year + last_year) / 2 if last_year >= first_year else None
    if len(end) == 2 and 1 <= int(end) <= 12:
        as_month = first_year + (int(end) - 1) / 12
        return _Readings(middle or as_month, as_month)
    return _Readings(middle, middle)


def _day(text: str, day_first: bool) -> float | None:
    """Read a calendar date as a fractional year, or return None if it is invalid in that order."""
    try:
        day = parser.parse(text, default=datetime(1, 1, 1), dayfirst=day_first, ignoretz=True)
    except (ValueError, OverflowError):
        return None
    if numbers := re.match(r"(\d\d?)[./-](\d\d?)[./-]", text):
        written_month = int(numbers[2] if day_first else numbers[1])
        if written_month != day.month:  # dateutil quietly swaps the day with a month above 12
            return None
    return float(day.year + (day - datetime(day.year, 1, 1)) / timedelta(days=365.25))
