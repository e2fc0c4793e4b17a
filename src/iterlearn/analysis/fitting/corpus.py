"""Dated counts of competing variants, from a table as linguists keep them."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from dateutil import parser

from iterlearn import runs
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, brief, suggestion
from iterlearn.base.reading import notice
from iterlearn.base.tables import Row, Sheet, heading, is_number, read_table

_YEAR = re.compile(r"(?:c|ca|circa|~)?\.? ?(-?\d{1,4}(?:[.,]\d+)?)\??", re.IGNORECASE)
_PERIOD = re.compile(r"(?:c|ca)?\.? ?(\d{3,4}) ?(?:-|–|—|to) ?(\d{2,4})", re.IGNORECASE)


@dataclass
class Corpus:
    years: Array
    counts: Array
    totals: Array


def read_corpus(
    source: Any,
    time: str,
    count: Sequence[str],
    against: Sequence[str],
    total: str | None,
    sheet: str | None,
) -> Corpus:
    if not count:
        raise InputError("needs the column of the marked variant.", "count")
    if bool(against) == (total is not None):
        raise InputError("give the rival variants with --against, or all of them with --total.")
    names = [time, *count, *(against or [str(total)])]
    if len({heading(name) for name in names}) < len(names):
        raise InputError(f"a column is named twice among {', '.join(names)}. Name each once.")
    table = _table(source, sheet)
    head = max(table.rows[:30], key=lambda row: len(_headings(row.cells) & _headings(names)))
    columns = [_column(table, head, name) for name in names]
    body = [row for row in table.rows if row.line > head.line and row.cells != head.cells]
    if body and heading(next(cell for cell in body[-1].cells if cell)) in (
        "total",
        "totals",
        "sum",
    ):
        notice(f"{table.name}, line {body.pop().line}: this row of totals is left out.")
    for row in [row for row in body if len(row.cells) == 1 and not re.match(r"\d", row.cells[0])]:
        notice(f"{table.name}, line {row.line}: {brief(row.cells[0], 40)} is taken for a note.")
        body.remove(row)
    years, tallies = _years(table, body, columns[0]), []
    for row in body:
        if len(row.cells) > max(len(head.cells), head.width):
            raise table.error(row, "has more cells than the header. Quote cells that hold commas.")
        cells = [_tally(table, row, column, head) for column in columns[1:]]
        own, others = sum(cells[: len(count)]), cells[len(count) :]
        tallies.append((own, own + sum(others) if against else others[0]))
        if own > tallies[-1][1]:
            raise table.error(row, f"the count {own:g} is above its total, {others[0]:g}. Mend it.")
    counts, totals = np.array(tallies, dtype=float).reshape(-1, 2).T
    if len(set(years[totals > 0])) < 3:
        raise table.error(None, "needs counts from at least three different dates.")
    return Corpus(years, counts, totals)


def _table(source: Any, sheet: str | None) -> Sheet:
    if isinstance(source, pd.DataFrame):
        lines = [source.columns, *source.itertuples(index=False)]
        rows = [Row(i + 1, [str(cell) for cell in line]) for i, line in enumerate(lines)]
        return Sheet("the counts", rows, decimal=".")
    bundled = os.fspath(source) == runs.CORPUS and not Path(source).exists()
    return read_table(runs.path(runs.CORPUS) if bundled else source, sheet)


def _headings(cells: Sequence[str]) -> set[str]:
    return {heading(cell) for cell in cells}


def _column(table: Sheet, head: Row, name: str) -> int:
    alike = [c for c, cell in enumerate(head.cells) if heading(cell) == heading(name)]
    found = [c for c in alike if head.cells[c] == name] or alike
    if len(found) > 1:
        raise table.error(head, f"has two columns named {name!r}. Rename one.")
    if not found:
        raise table.error(head, f"has no column {name!r}. {suggestion(name, head.cells)}")
    return found[0]


def _tally(table: Sheet, row: Row, column: int, head: Row) -> float:
    value = table.number(row, column, whole=True) if is_number(row.cell(column)) else -1
    if not 0 <= value < 1e12 or value % 1:
        found = brief(row.cell(column)) if row.cell(column) else "an empty cell"
        raise table.error(row, f"{head.cells[column]} needs a whole count from 0 up, not {found}.")
    return value


def _years(table: Sheet, rows: list[Row], column: int) -> Array:
    readings = [_readings(table, row, column) for row in rows]
    # One date such as 25/03/1400 shows which way round all the others are written.
    orders = [way for way in (0, 1) if all(both[way] is not None for both in readings)]
    years = []
    for row, both in zip(rows, readings, strict=True):
        possible = {both[way] for way in orders or (0, 1)} - {None}
        if len(possible) != 1:
            problem = "can be read in two ways" if possible else "is no date"
            raise table.error(
                row,
                f"{row.cell(column)!r} {problem}. Write a year, a period such as 1350-1375, "
                "or a day such as 1350-03-25.",
            )
        years.append(possible.pop())
    return np.array(years, dtype=float)


def _readings(table: Sheet, row: Row, column: int) -> tuple[float | None, float | None]:
    """The date in years, if the day comes before the month and if it comes after."""
    text = row.cell(column)
    if is_number(text):
        grouped = re.fullmatch(r"[12][.,]\d{3}", text)
        year = float(re.sub("[.,]", "", text)) if grouped else table.number(row, column)
        return (year, year) if abs(year) < 10_000 and "%" not in text else (None, None)
    if match := _YEAR.fullmatch(text):
        return (float(match[1].replace(",", ".")),) * 2
    if re.fullmatch(r"\d{2}[1-9]0'?s", text):
        return (int(text[:4]) + 5.0,) * 2
    if match := _PERIOD.fullmatch(text):
        first, last = int(match[1]), int(match[1][: -len(match[2])] + match[2])
        middle = (first + last) / 2 if last >= first else None
        if len(match[2]) == 2 and 1 <= int(match[2]) <= 12:  # 1900-10 may be October
            month = first + (int(match[2]) - 1) / 12
            return middle or month, month
        return middle, middle
    if not re.search(r"\d{4}(?!s)", text):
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
