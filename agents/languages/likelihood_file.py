"""A likelihood table read from a file: a row for each grammar, a column for each sentence."""

import re
from collections.abc import Sequence

from iterlearn.base.reading import notice
from iterlearn.base.tables import Row, Sheet, counts_up, heading, is_number, read_table

_TOTALS = ("total", "sum")
_CORNERS = ("grammar", "grammars", "language", "hypothesis", "name", "id", "sentence")


def read_likelihood(
    path: str, grammars: Sequence[str], sentences: Sequence[str]
) -> tuple[list[str], list[str], list[list[float]]]:
    """The grammars, sentences and rows. Names in the file are matched to those in the scenario."""
    sheet = read_table(path)
    rows = [row for row in sheet.rows if len(row.cells) > 1]  # the others are titles and notes
    if rows and heading(rows[-1].cells[0]) in _TOTALS and rows[-1].cells[0] not in grammars:
        notice(f"{sheet.name}, line {rows.pop().line}: this row of totals is left out.")
    first = next((i for i, row in enumerate(rows) if _holds_chances(row)), None)
    if first is None:
        raise sheet.error(None, "has no row of probabilities. Give one for each grammar.")
    body = rows[first:]
    width = max(len(row.cells) for row in body)
    # A header without a corner cell, as R writes it, is aligned at the right.
    top = (
        [""] * width
        if not first
        else [""] * (width - len(rows[first - 1].cells)) + rows[first - 1].cells
    )
    label, columns = _columns(sheet, body, top)
    table = [[sheet.number(row, column) for column in columns] for row in body]
    names, header = [row.cell(c) for row in body for c in label], [top[c] for c in columns]
    if grammars and not _says_nothing(names, grammars):
        table = [table[i] for i in _order(sheet, "grammars", names, grammars)]
    if sentences and not _says_nothing(header, sentences):
        order = _order(sheet, "sentences", header, sentences)
        table = [[row[i] for i in order] for row in table]
    return list(grammars or names), list(sentences or (header if all(header) else [])), table


def _holds_chances(row: Row) -> bool:
    numbered = counts_up(row.cells) or counts_up(row.cells[1:])
    padded = any(re.fullmatch(r"0\d+", cell) for cell in row.cells[1:])  # as in 00, 01
    cornered = heading(row.cells[0]) in _CORNERS
    header = cornered or padded or (numbered and (not row.cells[0] or row.cells[-1] != "1"))
    return any(map(is_number, row.cells)) and not header


def _columns(sheet: Sheet, body: list[Row], top: list[str]) -> tuple[list[int], list[int]]:
    """The column of grammars' names, if there is one, and those of probabilities."""
    cells = {
        c: [row.cell(c) for row in body] for c in range(len(top)) if heading(top[c]) not in _TOTALS
    }
    numeric = [c for c, column in cells.items() if any(map(is_number, column))]
    distinct = [c for c, column in cells.items() if len(set(column) - {""}) == len(body)]
    if numeric[:1] == distinct[:1] == [0]:
        # Names such as 0 and 1 look like numbers, so the first column is known by its company.
        rest = [sum(sheet.number(row, c) for c in numeric[1:]) for row in body]
        if min(rest) > 0.5 and all(cell.isdecimal() or not is_number(cell) for cell in cells[0]):
            return [0], numeric[1:]
    return [c for c in distinct if c not in numeric][:1], numeric


def _says_nothing(found: Sequence[str], wanted: Sequence[str]) -> bool:
    """Whether the file has no names, or only the numbers that pandas and R make up."""
    numbers = [re.sub(r"^[VX](?=\d)", "", name) for name in found]
    return not all(found) or (counts_up(numbers) and set(found) != set(wanted))


def _order(sheet: Sheet, key: str, found: Sequence[str], wanted: Sequence[str]) -> list[int]:
    for fold in (str, str.casefold):
        folded = [fold(name) for name in found]
        if sorted(folded) == sorted(map(fold, wanted)) and len(set(folded)) == len(folded):
            return [folded.index(fold(name)) for name in wanted]
    raise sheet.error(
        None,
        f"its {key} are {', '.join(found[:12])}, but the scenario's are {', '.join(wanted[:12])}. "
        f"Make them agree, or leave `{key}` out.",
    )
