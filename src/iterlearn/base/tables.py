"""Reads users' CSV, TSV and xlsx tables as rows of text, with line numbers for errors."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from iterlearn.base import limits
from iterlearn.base.errors import InputError, brief
from iterlearn.base.reading import decoded, read_bytes

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
# A number with its thousands marked. The groups are that mark, any more thousands, and decimals.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,' ])\d{3}(\1\d{3})*([.,]\d+)?")
_SAMPLE_CHARACTERS = 30_000  # how much of a file is read to detect its separator
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Row(NamedTuple):
    """One row of a table, with its line number in the file."""

    line: int
    cells: list[str]  # empty cells at the end are dropped
    width: int = 0  # the number of cells before any were dropped

    def cell(self, column: int) -> str:
        """Return the text in this column, or "" if the row is shorter."""
        return self.cells[column] if column < len(self.cells) else ""


@dataclass
class Sheet:
    """The rows of a table that hold anything, without empty columns at either side."""

    name: str
    rows: list[Row]
    decimal: str | None = None  # the decimal mark, if the user has stated it
    semicolons: bool = False  # whether semicolons separate cells, which hints at a decimal comma
    comments: list[str] = field(default_factory=list)  # the comment lines above the first row

    def error(self, row: Row | None, problem: str) -> InputError:
        """Make an error that names this file and, if a row is given, its line."""
        return InputError(f"{self.name}{f', line {row.line}' if row else ''}: {problem}")

    def number(self, row: Row, column: int, whole: bool = False) -> float:
        """Read a cell as a number, allowing either decimal mark, grouped thousands and "%".

        `whole` says that a count is expected. That rules out "%" and helps to interpret "1,234".
        """
        text = _plain_digits(row.cell(column))
        scale = 0.01 if text.endswith("%") and not whole else 1.0
        text = text.removesuffix("%").strip() if scale != 1 else text
        if grouped := _GROUPED.fullmatch(text):
            mark = grouped[1]
            # A lone comma or point before three digits may be a decimal mark as well.
            ambiguous = mark in ".," and not grouped[2] and not grouped[3]
            if not ambiguous or self._groups_thousands(row, text, mark, whole):
                text = text.replace(mark, "")
        if not _NUMBER.fullmatch(text):
            contents = brief(row.cell(column)) if text else "an empty cell"
            raise self.error(row, f"column {column + 1} needs a number, not {contents}.")
        return float(text.replace(",", ".")) * scale

    def _groups_thousands(self, row: Row, text: str, mark: str, whole: bool) -> bool:
        """Decide whether the `mark` in a number such as "1,234" separates thousands.

        The table's decimal mark settles this where it is known. A number that stays ambiguous
        raises an error.
        """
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
        """The decimal mark of the unambiguous numbers, or None if they use neither or both."""
        marks = {
            mark
            for row in self.rows
            for cell in row.cells
            for mark in ".,"
            if mark in cell and _NUMBER.fullmatch(cell) and not _GROUPED.fullmatch(cell)
        }
        return marks.pop() if len(marks) == 1 else None


def _plain_digits(text: str) -> str:
    """Replace typographic digits, spaces and minus signs with their ASCII forms."""
    return unicodedata.normalize("NFKC", text).replace("−", "-")


def is_number(text: str) -> bool:
    """Return whether the text is a number or a percentage in any notation that `Sheet` reads."""
    text = _plain_digits(text).removesuffix("%").strip()
    return bool(_NUMBER.fullmatch(text) or _GROUPED.fullmatch(text))


def heading(text: str) -> str:
    """Reduce a column's name for comparison, removing case, spaces, hyphens and underscores."""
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
    """Put an apostrophe before a label that a spreadsheet would run as a formula.

    `read_table` removes the apostrophe again.
    """
    return f"'{label}" if label.startswith(_FORMULA_STARTS) and not is_number(label) else label


def read_table(path: str | Path, sheet: str | None = None) -> Sheet:
    """Read a CSV, TSV or xlsx file. `sheet` picks one sheet of a workbook that has several."""
    return table_in(read_bytes(path), Path(path).name, sheet)


def table_in(data: bytes, name: str, sheet: str | None = None) -> Sheet:
    """Parse the bytes of a CSV, TSV or xlsx file, dropping comments and empty rows.

    The format is detected from the contents. `name` is what errors call the file.
    """
    separator, text = "", ""
    if data.startswith(b"PK\x03\x04"):  # an xlsx file is a zip archive
        lines = _read_workbook(data, name, sheet)
    elif data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is in Excel's old format. Save it as xlsx or CSV.")
    else:
        text = re.sub(r"\r\n?", "\n", decoded(data)).rstrip("\x1a")
        separator, lines = _read_delimited(text, name)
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
    first_filled = (next(i for i, cell in enumerate(row.cells) if cell) for row in rows)
    if margin := min(first_filled):
        rows = [Row(row.line, row.cells[margin:], row.width - margin) for row in rows]
    if separator:
        _add_missing_corner_cell(rows, text.split("\n", rows[:30][-1].line), separator)
    return Sheet(name, rows, semicolons=separator == ";", comments=comments)


def _is_comment(row: list[str], leading: bool, separator: str) -> bool:
    """Return whether a row of cells is a comment. `leading` says that no data row precedes it."""
    if len(row) == 1:
        return row[0].startswith(("# ", "% ", "```")) or (leading and row[0].startswith(("#", "%")))
    if separator == " ":
        return row[0] in ("#", "%") or (leading and row[0].startswith(("# ", "%")))
    # Below the header, "# 1" followed by more cells is data. A header may have a "% marked".
    return leading and (row[0].startswith("# ") or (row[0].startswith("% ") and len(row) < 3))


def _add_missing_corner_cell(rows: list[Row], lines: list[str], separator: str) -> None:
    """Insert an empty first cell in a header that has none above the column of row names.

    R's write.table writes such headers. `rows` is changed in place, and `lines` holds the first
    lines of the file's text.
    """
    header_index = next((i for i, row in enumerate(rows[:30]) if len(row.cells) > 1), 0)
    header, body = rows[header_index], rows[header_index + 1 :]
    if not body or any(row.width != header.width + 1 or not row.cells[0] for row in body):
        return
    names = [row.cells[0] for row in body]
    quoted = lines[header.line - 1].startswith('"') and len(set(names)) == len(names)
    numbered = counts_up(names) and not any(map(is_number, header.cells))
    # Between commas, a cell too many is more often half of a decimal number.
    if (quoted and numbered) if separator == "," else (quoted or numbered):
        rows[header_index] = Row(header.line, ["", *header.cells], header.width + 1)


def counts_up(cells: Sequence[str]) -> bool:
    """Return whether the cells are 0, 1, 2, … or 1, 2, 3, …, like automatic row numbers."""
    return any(all(cell == str(i) for i, cell in enumerate(cells, first)) for first in (0, 1))


def _cleaned(cell: str) -> str:
    """Trim a cell, and remove the apostrophe that `as_text` puts before a formula."""
    cell = trimmed(cell)
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def _read_delimited(text: str, name: str) -> tuple[str, Iterable[tuple[int, list[str]]]]:
    """Return the separator of delimited text, and its rows as (line number, cells)."""
    if "\0" in text:
        raise InputError(f"{name} is not a text file. Unpack it, or save it as CSV or xlsx.")
    text = re.sub(r'\A"?sep=."?\n', "\n", text)  # Excel may name the separator on a first line
    separator, quote = _detect_dialect(text)
    cells = text.count(separator) + text.count("\n")
    limits.within(cells, limits.FILE_CELLS, f"cells in {name}", "Use a smaller table.")
    if quote == "'" or separator == "\t":
        text = _with_stray_quotes_escaped(text, separator, quote)
    return separator, _split(text, name, separator, quote)


def _split(text: str, name: str, separator: str, quote: str) -> Iterable[tuple[int, list[str]]]:
    """Yield (line number, cells) for each row, refusing a quotation that swallows other rows."""
    parse = partial(csv.reader, delimiter=separator, quotechar=quote, skipinitialspace=True)
    lines = io.StringIO(text).readlines()
    reader, start = parse(lines), 0
    try:
        for cells in reader:
            if any("\n" in cell for cell in cells):
                # A cell of several lines must end at its closing mark, or this raises an error.
                next(parse(lines[start : reader.line_num], strict=True))
            start = reader.line_num
            yield start, cells
    except csv.Error:
        raise InputError(
            f"{name}, line {start + 1}: a quotation mark is never closed, or a cell is too long. "
            "Close or remove the mark, or save the table as TSV or xlsx."
        ) from None


def _with_stray_quotes_escaped(text: str, separator: str, quote: str) -> str:
    """Quote each cell that starts with a quotation mark but is not enclosed in a pair of them.

    Such a mark is part of the text, as in a concordance or the name 't Hooft. A pair never spans
    a tab, and a pair of single marks never spans a line break either.
    """
    ends = re.escape(separator) + r"\n"
    never_inside = r"\t\n" if quote == "'" else r"\t"
    enclosed = rf"{quote}(?:[^{quote}{never_inside}]|{quote}{quote})*+{quote} *(?![^{ends}])"
    padding = "" if separator == " " else " *+"
    return re.sub(
        rf"(?<![^{ends}]){padding}(?:{enclosed}|({quote}[^{ends}]*))",
        lambda cell: quote + cell[1].replace(quote, 2 * quote) + quote if cell[1] else cell[0],
        text,
    )


def _detect_dialect(text: str) -> tuple[str, str]:
    """Detect the separator and the quotation mark with CleverCSV, from the first rows of data."""
    import clevercsv

    lines = [line.strip(" ") for line in text[:_SAMPLE_CHARACTERS].split("\n")[:200]]
    data_lines = [
        line for line in lines if line.strip() and not line.startswith(("# ", "%", "```"))
    ]
    # Spaces that only align the columns would be mistaken for separators.
    sample = re.sub(r" *([\t;|,]) *| +", lambda gap: gap[1] or " ", "\n".join(data_lines))
    candidates = [mark for mark in "\t;|, " if mark in sample] or [","]
    # Names such as "Lee, Ann" split as evenly at their commas, so a rarer mark in every row wins.
    in_every_row = [mark for mark in "\t;|" if all(mark in line for line in sample.split("\n"))]
    candidates = in_every_row or candidates
    dialect = clevercsv.Detector().detect(sample, candidates, method="consistency")
    separator = str(dialect.delimiter) if dialect and dialect.delimiter else candidates[0]
    # CleverCSV sees only the first rows, so double quotes anywhere in the file overrule it.
    has_double_quotes = re.search(rf'(?:^|{re.escape(separator)}) ?"', text, re.MULTILINE)
    is_single = dialect and dialect.quotechar == "'" and not has_double_quotes
    return separator, "'" if is_single else '"'


def _read_workbook(data: bytes, name: str, sheet: str | None) -> Iterable[tuple[int, list[str]]]:
    """Return the non-empty rows of one sheet of an xlsx file, as (line number, cells).

    `sheet` may be None if only one sheet holds anything.
    """
    import openpyxl

    try:
        unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist())
        limits.within(unpacked, 2 * limits.FILE_BYTES, f"unpacked bytes in {name}", "Use CSV.")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        rows_by_sheet = {}
        for worksheet in book.worksheets:
            worksheet.reset_dimensions()  # some programs write wrong ones
            rows = enumerate(worksheet.iter_rows(values_only=True), start=1)
            lines = [
                (line, [_cell_text(value) for value in row])
                for line, row in rows
                if any(map(_cell_text, row))
            ]
            if lines:
                rows_by_sheet[worksheet.title] = lines
    except InputError:
        raise
    except Exception as error:  # openpyxl raises many types on damaged files
        cure = "If it is a zip archive, unpack it. If it is a spreadsheet, save it as xlsx or CSV."
        raise InputError(f"{name} is no readable xlsx file ({error}). {cure}") from None
    chosen = list(rows_by_sheet) if sheet is None else best_matches(sheet, list(rows_by_sheet))
    if rows_by_sheet and len(chosen) != 1:
        raise InputError(
            f"{name} has the sheets {', '.join(rows_by_sheet)}. Name one with `sheet`."
        )
    return rows_by_sheet[chosen[0]] if rows_by_sheet else []


def _cell_text(value: object) -> str:
    """Convert the value of a spreadsheet cell to text that `Sheet.number` reads back exactly."""
    if isinstance(value, float):
        # An exponent keeps 1.234 from being taken for a grouped thousand.
        text = str(int(value)) if value.is_integer() else repr(value)
        return f"{text}e0" if _GROUPED.fullmatch(text) else text
    return "" if value is None else str(value)
