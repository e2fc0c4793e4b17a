"""Users' tables, from CSV, TSV or xlsx, as rows of text that remember their line."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from iterlearn.base import limits
from iterlearn.base.errors import InputError, brief
from iterlearn.base.reading import decoded, read_bytes

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,' ])\d{3}(\1\d{3})*([.,]\d+)?")
_SAMPLE = 30_000  # characters
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


class Row(NamedTuple):
    line: int
    cells: list[str]  # without the empty ones at the end
    width: int = 0  # with them

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass
class Sheet:
    """The rows of a table that hold anything, without empty columns at either side."""

    name: str
    rows: list[Row]
    decimal: str | None = None
    semicolons: bool = False  # which hint at a decimal comma
    comments: list[str] = field(default_factory=list)  # those above the first row

    def error(self, row: Row | None, problem: str) -> InputError:
        return InputError(f"{self.name}{f', line {row.line}' if row else ''}: {problem}")

    def number(self, row: Row, column: int, whole: bool = False) -> float:
        """A cell as a number, with either decimal mark and any grouping of thousands."""
        text = _plain_digits(row.cell(column))
        scale = 0.01 if text.endswith("%") and not whole else 1.0
        text = text.removesuffix("%").strip() if scale != 1 else text
        if grouped := _GROUPED.fullmatch(text):
            mark = grouped[1]
            # A lone comma or point before three digits may be a decimal mark as well.
            unsure = mark in ".," and not grouped[2] and not grouped[3]
            if not unsure or self._groups_thousands(row, text, mark, whole):
                text = text.replace(mark, "")
        if not _NUMBER.fullmatch(text):
            found = brief(row.cell(column)) if text else "an empty cell"
            raise self.error(row, f"column {column + 1} needs a number, not {found}.")
        return float(text.replace(",", ".")) * scale

    def _groups_thousands(self, row: Row, text: str, mark: str, whole: bool) -> bool:
        if decimal := self.decimal or self._evident_decimal:
            return mark != decimal
        if mark == "." and not whole:
            return False
        if whole and self.semicolons == (mark == "."):  # the mark that this dialect groups with
            return True
        raise self.error(
            row,
            f"{text!r} may hold a decimal mark or a thousands separator. "
            "Save the numbers without separators and with a decimal point"
            + ("." if whole else ", or for a network set `decimal`."),
        )

    @cached_property
    def _evident_decimal(self) -> str | None:
        marks = {
            mark
            for row in self.rows
            for cell in row.cells
            for mark in ".,"
            if mark in cell and _NUMBER.fullmatch(cell) and not _GROUPED.fullmatch(cell)
        }
        return marks.pop() if len(marks) == 1 else None


def _plain_digits(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-")


def is_number(text: str) -> bool:
    text = _plain_digits(text).removesuffix("%").strip()
    return bool(_NUMBER.fullmatch(text) or _GROUPED.fullmatch(text))


def heading(text: str) -> str:
    """A column's name without case, spacing or punctuation between words."""
    return re.sub(r"[\s_\-]+", "", text).casefold()


def trimmed(text: str) -> str:
    """Remove the differences that nobody can see: outer spaces, and how accents are encoded."""
    return unicodedata.normalize("NFC", text.replace("\u00a0", " ").strip())


def best_matches(
    typed: str, candidates: Sequence[str], simplify: Callable[[str], str] = heading
) -> list[str]:
    """Return the candidates that a user may mean by what they typed.

    These are the ones spelt exactly so, or else those that differ only in case, or else those that
    `simplify` makes equal to it. More than one result means that the text is ambiguous.
    """
    for form in (str, str.lower, simplify):
        wanted = form(trimmed(typed))
        if matches := [text for text in candidates if form(trimmed(text)) == wanted]:
            return matches
    return []


def as_text(label: str) -> str:
    """A label that a spreadsheet will not run as a formula. `read_table` undoes this."""
    return f"'{label}" if label.startswith(_FORMULA) and not is_number(label) else label


def read_table(path: str | Path, sheet: str | None = None) -> Sheet:
    return table_in(read_bytes(path), Path(path).name, sheet)


def table_in(data: bytes, name: str, sheet: str | None = None) -> Sheet:
    separator, text = "", ""
    if data.startswith(b"PK\x03\x04"):
        lines = _workbook(data, name, sheet)
    elif data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is in Excel's old format. Save it as xlsx or CSV.")
    else:
        text = re.sub(r"\r\n?", "\n", decoded(data)).rstrip("\x1a")
        separator, lines = _delimited(text, name)
    rows: list[Row] = []
    comments = []
    for line, raw in lines:
        row = [_cleaned(cell) for cell in raw]
        while row and not row[-1]:
            row.pop()
        if row and not _is_comment(row, not rows, separator):
            rows.append(Row(line, row, len(raw)))
        elif row and not rows:
            comments.append(" ".join(row))
    if not rows:
        raise InputError(f"{name} holds no rows.")
    if margin := min(next(i for i, cell in enumerate(row.cells) if cell) for row in rows):
        rows = [Row(row.line, row.cells[margin:], row.width - margin) for row in rows]
    if separator:
        _add_corner(rows, text.split("\n", rows[:30][-1].line), separator)
    return Sheet(name, rows, semicolons=separator == ";", comments=comments)


def _is_comment(row: list[str], leading: bool, separator: str) -> bool:
    if len(row) == 1:
        return row[0].startswith(("# ", "% ", "```")) or (leading and row[0].startswith(("#", "%")))
    if separator == " ":
        return row[0] in ("#", "%") or (leading and row[0].startswith(("# ", "%")))
    # Below the header, "# 1" followed by more cells is data. A header may have a "% marked".
    return leading and (row[0].startswith("# ") or (row[0].startswith("% ") and len(row) < 3))


def _add_corner(rows: list[Row], lines: list[str], separator: str) -> None:
    """R's write.table gives the column of row names no header, not even an empty one."""
    top = next((i for i, row in enumerate(rows[:30]) if len(row.cells) > 1), 0)
    head, body = rows[top], rows[top + 1 :]
    if not body or any(row.width != head.width + 1 or not row.cells[0] for row in body):
        return
    names = [row.cells[0] for row in body]
    quoted = lines[head.line - 1].startswith('"') and len(set(names)) == len(names)
    numbered = counts_up(names) and not any(map(is_number, head.cells))
    # Between commas, a cell too many is more often half of a decimal number.
    if (quoted and numbered) if separator == "," else (quoted or numbered):
        rows[top] = Row(head.line, ["", *head.cells], head.width + 1)


def counts_up(cells: Sequence[str]) -> bool:
    """Whether they are 0, 1, 2, … or 1, 2, 3, …, as programs number rows and columns."""
    return any(all(x == str(i) for i, x in enumerate(cells, first)) for first in (0, 1))


def _cleaned(cell: str) -> str:
    cell = trimmed(cell)
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA) else cell


def _delimited(text: str, name: str) -> tuple[str, Iterable[tuple[int, list[str]]]]:
    if "\0" in text:
        raise InputError(f"{name} is not a text file. Unpack it, or save it as CSV or xlsx.")
    text = re.sub(r'\A"?sep=."?\n', "\n", text)  # Excel's hint

    unbalanced = text.count('"') % 2

    def split(separator: str) -> Iterable[tuple[int, list[str]]]:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            for cells in reader:
                if any("\n" in cell for cell in cells) and unbalanced:
                    raise csv.Error("a quotation mark is never closed")
                yield reader.line_num, cells
        except csv.Error as error:
            raise InputError(f"{name}, line {reader.line_num}: {error}.") from None

    separator = _separator(text)
    cells = text.count(separator) + text.count("\n")
    limits.within(cells, limits.FILE_CELLS, f"cells in {name}", "Use a smaller table.")
    return separator, split(separator)


def _separator(text: str) -> str:
    """CleverCSV's choice, from the first rows that are no comments."""
    import clevercsv

    lines = [line.strip(" ") for line in text[:_SAMPLE].split("\n")[:200]]
    sample = "\n".join(x for x in lines if x.strip() and not x.startswith(("# ", "%", "```")))
    sample = re.sub(r" *([\t;|,]) *| +", lambda gap: gap[1] or " ", sample)  # without alignment
    present = [mark for mark in "\t;|, " if mark in sample] or [","]
    # Names such as "Lee, Ann" split as evenly at their commas, so a rarer mark in every row wins.
    present = [x for x in "\t;|" if all(x in line for line in sample.split("\n"))] or present
    dialect = clevercsv.Detector().detect(sample, present, method="consistency")
    return str(dialect.delimiter) if dialect and dialect.delimiter else present[0]


def _workbook(data: bytes, name: str, sheet: str | None) -> Iterable[tuple[int, list[str]]]:
    import openpyxl

    try:
        unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist())
        limits.within(unpacked, 2 * limits.FILE_BYTES, f"unpacked bytes in {name}", "Use CSV.")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        filled = {}
        for page in book.worksheets:
            page.reset_dimensions()  # some programs write wrong ones
            rows = enumerate(page.iter_rows(values_only=True), start=1)
            lines = [
                (line, [_shown(v) for v in row]) for line, row in rows if any(map(_shown, row))
            ]
            if lines:
                filled[page.title] = lines
    except InputError:
        raise
    except Exception as error:  # openpyxl raises many types on damaged files
        cure = "If it is a zip archive, unpack it. If it is a spreadsheet, save it as xlsx or CSV."
        raise InputError(f"{name} is no readable xlsx file ({error}). {cure}") from None
    chosen = list(filled) if sheet is None else best_matches(sheet, list(filled))
    if filled and len(chosen) != 1:
        raise InputError(f"{name} has the sheets {', '.join(filled)}. Name one with `sheet`.")
    return filled[chosen[0]] if filled else []


def _shown(value: object) -> str:
    if isinstance(value, float):
        # An exponent keeps 1.234 from being taken for a grouped thousand.
        text = str(int(value)) if value.is_integer() else repr(value)
        return f"{text}e0" if _GROUPED.fullmatch(text) else text
    return "" if value is None else str(value)
