"""Reads a researcher's table: finds its columns by name, and selects its rows by value."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from iterlearn import runs
from iterlearn.base.errors import InputError, argument, argument_key, brief, suggestion, worded
from iterlearn.base.reading import notice
from iterlearn.base.tables import (
    Row,
    Sheet,
    best_matches,
    heading,
    is_number,
    read_table,
    trimmed,
)

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"
Names: TypeAlias = str | Sequence[str]
Where: TypeAlias = Mapping[str, object] | Names

_HEADER_SEARCH_ROWS = 30  # a title and notes may come before the header


def as_list(names: Names) -> list[str]:
    """Return one name, or a sequence of names, as a list."""
    return [names] if isinstance(names, str) else list(names)


def loose_value(text: str) -> str:
    """Simplify a cell for loose matching: ignore case and a last full stop, and read 2.0 as 2."""
    words = " ".join(unicodedata.normalize("NFKC", text).split()).removesuffix(".")
    return re.sub(r"^(\d+)\.0+$", r"\1", words).casefold()


def is_missing(text: str) -> bool:
    """Tell whether a cell holds a missing value, as spreadsheets, R and pandas write one."""
    return loose_value(text) in ("", "na", "nan")


def listed(rows_by_value: Counter[str]) -> str:
    """List the commonest values of a column for a notice, each with its number of rows."""
    return ", ".join(f"{brief(x, 30)} ({rows:,})" for x, rows in rows_by_value.most_common(8))


class Table:
    """A table with a header, reduced to the rows that the user selected with `where`.

    A name or a value that the user types is matched exactly if the table has that spelling, and
    otherwise loosely. It never stands for two spellings, which may be the variants under study.

    Args:
        source: A file's path, the name of a bundled table, or a pandas frame.
        sheet: The sheet to read from a workbook.
        names: The columns that the caller will read. They must exist, and be different columns.
        where: The conditions that a row must meet.

    Attributes:
        header: The row that names the columns.
        rows: The selected rows, without notes, repeated headers and a last row of totals.
        used_columns: The indices of the columns that `names` and `where` refer to.
    """

    def __init__(self, source: Source, sheet: str | None, names: list[str], where: Where) -> None:
        self.sheet = _read_sheet(source, sheet)
        conditions = _parse_where(where)
        self.header = _find_header(self.sheet, [*names, *conditions])
        named_columns = set(map(self.column_index, names))
        if len(named_columns) < len(names):
            raise InputError(f"a column is named twice among {', '.join(names)}. Name each once.")
        accepted_values: dict[int, list[str]] = {}
        for name, values in conditions.items():
            accepted_values.setdefault(self.column_index(name), []).extend(values)
        self.used_columns = named_columns | accepted_values.keys()
        self._all_rows = self._data_rows()
        self.rows = self._all_rows
        for column, values in accepted_values.items():
            spellings = self.match_values(column, values)
            self.warn_of_similar_values(column, spellings, "where")
            self.rows = [row for row in self.rows if row.cell(column) in spellings]

    def _data_rows(self) -> list[Row]:
        """Return the rows below the header that hold data, with a notice for each one skipped."""
        header, name = self.header, self.sheet.name
        rows = []
        for row in self.sheet.rows:
            if row.line <= header.line or row.cells == header.cells:
                continue
            if _is_note(row):
                notice(f"{name}, line {row.line}: {brief(row.cells[0], 40)} is taken for a note.")
            else:
                rows.append(row)
        if rows and _is_totals_row(rows[-1]):
            totals_row = rows.pop()
            notice(f"{name}, line {totals_row.line}: this row of totals is left out.")
        for row in rows:
            if len(row.cells) > max(len(header.cells), header.width):
                problem = "has more cells than the header. Quote cells that hold commas."
                raise self.sheet.error(row, problem)
        return rows

    def column_index(self, name: str) -> int:
        """Return the index of the one column that a name refers to."""
        titles = self.header.cells
        matches = best_matches(name, titles)
        if not matches:
            problem = f"has no column {name!r}. {suggestion(name, titles)}"
        elif len(set(matches)) > 1:
            problem = _ambiguity(f"the column {name!r}", matches)
        elif len(matches) > 1:
            problem = f"has two columns named {name!r}. Rename one."
        else:
            return titles.index(matches[0])
        raise self.sheet.error(self.header, problem)

    def match_values(self, column: int, values: Sequence[str]) -> set[str]:
        """Return the table's own spelling of each value, which some selected row must have."""
        # Unselected rows count too. If they alone hold muß, it must not be taken to mean muss.
        spellings = list(dict.fromkeys(row.cell(column) for row in self._all_rows))
        selected = dict.fromkeys(row.cell(column) for row in self.rows)
        title = self.header.cells[column]
        matched = set()
        for value in values:
            matches = best_matches(value, spellings, loose_value)
            if len(matches) > 1:
                raise self.sheet.error(None, _ambiguity(f"{title} = {value!r}", matches))
            if not matches or matches[0] not in selected:
                cure = suggestion(value, selected)
                raise self.sheet.error(None, f"no row has {title} = {value!r}. {cure}")
            matched.add(matches[0])
        return matched

    def warn_of_similar_values(self, column: int, named: set[str], name: str) -> None:
        """Give a notice of spellings that resemble a named one, since they may be typing slips.

        `name` is the argument that named them.
        """
        cure = worded(f"list both in {argument(name)}", f"give {argument(name)} once for each")
        named_by_loose_value = {loose_value(value): value for value in sorted(named)}
        for value, rows in Counter(row.cell(column) for row in self.rows).items():
            similar = named_by_loose_value.get(loose_value(value))
            if similar is not None and value not in named:
                notice(
                    f"In {self.header.cells[column]}, {brief(value, 30)} ({rows:,} of the rows) "
                    f"is kept apart from {brief(similar, 30)}. "
                    f"If they are the same, {cure}."
                )

    def count(self, row: Row, column: int) -> float:
        """Read a cell that must hold a whole number from 0 up."""
        text = row.cell(column)
        value = self.sheet.number(row, column, whole=True) if is_number(text) else -1
        if not 0 <= value < 1e12 or value % 1:
            shown = brief(text) if text else "an empty cell"
            problem = f"{self.header.cells[column]} needs a whole count from 0 up, not {shown}."
            raise self.sheet.error(row, problem)
        return value

    def total(self, row: Row, column: int, part: float) -> float:
        """Read a cell that holds a total, which must be at least the `part` that it includes."""
        total = self.count(row, column)
        self.check_total(row, part, total)
        return total

    def check_total(self, row: Row, part: float, total: float) -> None:
        """Refuse a row in which a count is above the total that includes it."""
        if part > total:
            problem = f"the count {part:g} is above its total, {total:g}. Mend it."
            raise self.sheet.error(row, problem)


def _ambiguity(subject: str, matches: list[str]) -> str:
    """Word the error for a name or a value that loosely matches several spellings."""
    choices = " or ".join(map(brief, dict.fromkeys(matches[:8])))
    return f"{subject} could be {choices}. Spell it as the table does."


def _find_header(sheet: Sheet, names: list[str]) -> Row:
    """Return the row near the top of the sheet that holds the most of these column names."""
    wanted = set(map(heading, names))

    def names_present(row: Row) -> int:
        return len(wanted.intersection(map(heading, row.cells)))

    return max(sheet.rows[:_HEADER_SEARCH_ROWS], key=names_present)


def _is_note(row: Row) -> bool:
    """Tell whether a row is a single cell of text, such as "Source: our notes"."""
    return len(row.cells) == 1 and not re.match(r"\d", row.cells[0])


def _is_totals_row(row: Row) -> bool:
    first_filled_cell = next(filter(None, row.cells), "")
    return heading(first_filled_cell) in ("total", "totals", "sum")


def _read_sheet(source: Source, sheet: str | None) -> Sheet:
    """Read a pandas frame, a bundled table or a file as rows of text."""
    if isinstance(source, pd.DataFrame):
        return _frame_as_sheet(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"the table should be a path or a pandas frame, not a {type(source).__name__}. "
            "Convert it with pandas.DataFrame."
        )
    is_bundled = os.fspath(source) in runs.TABLES and not Path(source).exists()
    return read_table(runs.path(os.fspath(source)) if is_bundled else Path(source), sheet)


def _frame_as_sheet(frame: pd.DataFrame) -> Sheet:
    """Turn a frame into rows of text, in which a missing value is an empty cell.

    A named index, such as `groupby` and `crosstab` leave, is read like any other column.
    """
    if frame.columns.nlevels > 1:
        raise InputError("the frame has several rows of column names. Give each column one name.")
    if levels := [x for x in frame.index.names if x is not None and x not in frame.columns]:
        frame = frame.reset_index(levels)
    lines = [frame.columns, *frame.astype(object).where(frame.notna(), "").itertuples(index=False)]
    rows = [
        Row(number, [trimmed(str(cell)) for cell in line])
        for number, line in enumerate(lines, start=1)
    ]
    return Sheet("the given table", [rows[0], *(x for x in rows[1:] if any(x.cells))], decimal=".")


def _parse_where(where: Where) -> dict[str, list[str]]:
    """Turn a mapping, or texts of the form COLUMN=VALUE, into the accepted values by column."""
    conditions: dict[str, list[str]] = {}
    if isinstance(where, Mapping):
        for name, accepted in where.items():
            values = accepted if isinstance(accepted, list | tuple | set) else [accepted]
            conditions[name] = [str(value) for value in values]
        return conditions
    for text in as_list(where):
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals):
            raise InputError(f"{brief(text)} needs the form COLUMN=VALUE.", argument_key("where"))
        conditions.setdefault(name, []).append(value)
    return conditions
