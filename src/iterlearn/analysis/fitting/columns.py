"""A researcher's table, whose columns are found by name and whose rows may be selected."""

import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from iterlearn import runs
from iterlearn.base.errors import InputError, brief, suggestion
from iterlearn.base.reading import notice
from iterlearn.base.tables import Row, Sheet, heading, is_number, read_table

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"
Names: TypeAlias = str | Sequence[str]
Where: TypeAlias = Mapping[str, object] | Names


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def plain_value(text: object) -> str:
    """A cell as it is compared: in any letter case, without a last full stop, and 2.0 as 2."""
    words = " ".join(unicodedata.normalize("NFKC", str(text)).split()).removesuffix(".")
    return re.sub(r"^(\d+)\.0+$", r"\1", words).casefold()


class Columns:
    """`rows` are those below the header, without notes and totals, that match `where`."""

    def __init__(self, source: Source, sheet: str | None, names: list[str], where: Where) -> None:
        if len(set(map(heading, names))) < len(names):
            raise InputError(f"a column is named twice among {', '.join(names)}. Name each once.")
        self.sheet, conditions = _sheet(source, sheet), _conditions(where)
        wanted = set(map(heading, [*names, *conditions]))
        self.head = max(self.sheet.rows[:30], key=lambda x: len(wanted & {*map(heading, x.cells)}))
        self.used = {self.place(name) for name in (*names, *conditions)}
        self.rows = self._body()
        for name, values in conditions.items():
            column = self.place(name)
            self.check_values(column, values)
            kept = set(map(plain_value, values))
            self.rows = [row for row in self.rows if plain_value(row.cell(column)) in kept]

    def _body(self) -> list[Row]:
        head, name = self.head, self.sheet.name
        rows = [row for row in self.sheet.rows if row.line > head.line and row.cells != head.cells]
        for row in (row for row in rows if _is_note(row)):
            notice(f"{name}, line {row.line}: {brief(row.cells[0], 40)} is taken for a note.")
        rows = [row for row in rows if not _is_note(row)]
        if rows and heading(next(filter(None, rows[-1].cells))) in ("total", "totals", "sum"):
            notice(f"{name}, line {rows.pop().line}: this row of totals is left out.")
        for row in rows:
            if len(row.cells) > max(len(head.cells), head.width):
                problem = "has more cells than the header. Quote cells that hold commas."
                raise self.sheet.error(row, problem)
        return rows

    def place(self, name: str) -> int:
        cells = self.head.cells
        alike = [c for c, cell in enumerate(cells) if heading(cell) == heading(name)]
        found = [c for c in alike if cells[c] == name] or alike
        if len(found) > 1:
            raise self.sheet.error(self.head, f"has two columns named {name!r}. Rename one.")
        if not found:
            raise self.sheet.error(self.head, f"has no column {name!r}. {suggestion(name, cells)}")
        return found[0]

    def check_values(self, column: int, values: Sequence[str]) -> None:
        """Each must occur in some row."""
        known = {plain_value(row.cell(column)): row.cell(column) for row in self.rows}
        for value in (value for value in values if plain_value(value) not in known):
            cure = suggestion(value, known.values())
            raise self.sheet.error(
                None, f"no row has {self.head.cells[column]} = {value!r}. {cure}"
            )

    def count(self, row: Row, column: int) -> float:
        value = self.sheet.number(row, column, whole=True) if is_number(row.cell(column)) else -1
        if not 0 <= value < 1e12 or value % 1:
            found = brief(row.cell(column)) if row.cell(column) else "an empty cell"
            problem = f"{self.head.cells[column]} needs a whole count from 0 up, not {found}."
            raise self.sheet.error(row, problem)
        return value

    def total(self, row: Row, column: int, part: float) -> float:
        """A count that includes `part`."""
        if part > (whole := self.count(row, column)):
            raise self.sheet.error(
                row, f"the count {part:g} is above its total, {whole:g}. Mend it."
            )
        return whole


def _is_note(row: Row) -> bool:
    return len(row.cells) == 1 and not re.match(r"\d", row.cells[0])


def _sheet(source: Source, sheet: str | None) -> Sheet:
    if isinstance(source, pd.DataFrame):
        lines = [source.columns, *source.itertuples(index=False)]
        rows = [Row(i + 1, [str(cell) for cell in line]) for i, line in enumerate(lines)]
        return Sheet("the counts", rows, decimal=".")
    bundled = os.fspath(source) in runs.TABLES and not Path(source).exists()
    return read_table(runs.path(os.fspath(source)) if bundled else Path(source), sheet)


def _conditions(where: Where) -> dict[str, list[str]]:
    """By column, the values of which a row must have one."""
    if isinstance(where, Mapping):
        each = {k: x if isinstance(x, list | tuple | set) else [x] for k, x in where.items()}
        return {name: list(map(str, values)) for name, values in each.items()}
    found: dict[str, list[str]] = {}
    for text in listed(where):
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals):
            raise InputError(f"{brief(text)} needs the form COLUMN=VALUE.", "--where")
        found.setdefault(next((x for x in found if heading(x) == heading(name)), name), []).append(
            value
        )
    return found
