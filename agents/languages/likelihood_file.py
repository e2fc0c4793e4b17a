"""Reads a likelihood file, which has a row for each grammar and a column for each sentence."""

import re
from collections.abc import Sequence

from iterlearn.base.frames import TableSource, read_source
from iterlearn.base.reading import notice
from iterlearn.base.tables import Row, Sheet, counts_up, heading, is_number

_TOTALS = ("total", "sum")  # a row or column with such a heading is left out
# A row that starts with one of these words is a header.
_CORNERS = ("grammar", "grammars", "language", "hypothesis", "name", "id", "sentence")


def read_likelihood(
    source: TableSource, grammars: Sequence[str], sentences: Sequence[str], weights: bool = False
) -> tuple[list[str], list[str], list[list[float]]]:
    """Read a file, and return the grammars' names, the sentences' names and the table's rows.

    `grammars` and `sentences` are the names that the scenario gives, and may be empty. If the file
    has names too, its rows and columns are put in the scenario's order. `weights` says that the
    rows need not sum to 1.
    """
    sheet = read_source(source)
    rows = [row for row in sheet.rows if len(row.cells) > 1]  # the others are titles and notes
    if rows and heading(rows[-1].cells[0]) in _TOTALS and rows[-1].cells[0] not in grammars:
        totals = rows.pop()
        notice(f"{sheet.name}, line {totals.line}: this row of totals is left out.")
    first: int | None
    if weights:
        rows = [row._replace(cells=_with_truth_as_numbers(row.cells)) for row in rows]
    if not isinstance(source, str):
        first = 1  # a frame always has a header
    elif weights:
        first = _first_row_of_weights(sheet, rows)
    else:
        first = next((i for i, row in enumerate(rows) if _holds_chances(row)), None)
    if first is None or first >= len(rows):
        raise sheet.error(None, "has no row of probabilities. Give one for each grammar.")
    body = rows[first:]
    width = max(len(row.cells) for row in body)
    header = rows[first - 1].cells if first else []
    # R writes a header without a corner cell, so a short header is aligned at the right.
    header = [""] * (width - len(header)) + header

    name_columns, number_columns = _columns(sheet, body, header, weights)
    table = [[sheet.number(row, column) for column in number_columns] for row in body]
    file_grammars = [row.cell(column) for row in body for column in name_columns]
    file_sentences = [header[column] for column in number_columns]
    if grammars and not _lacks_real_names(file_grammars, grammars):
        table = [table[i] for i in _order(sheet, "grammars", file_grammars, grammars)]
    if sentences and not _lacks_real_names(file_sentences, sentences):
        order = _order(sheet, "sentences", file_sentences, sentences)
        table = [[row[i] for i in order] for row in table]
    if not sentences and all(file_sentences):
        sentences = file_sentences
    return list(grammars or file_grammars), list(sentences), table


def _holds_chances(row: Row) -> bool:
    """Say whether a row holds probabilities. A header does not, even if its names are numbers."""
    consecutive = counts_up(row.cells) or counts_up(row.cells[1:])
    # The cells 0, 1 are consecutive, but could also be a grammar's probabilities.
    numbers_the_columns = consecutive and (not row.cells[0] or row.cells[-1] != "1")
    zero_padded = any(re.fullmatch(r"0\d+", cell) for cell in row.cells[1:])  # as in 00, 01
    has_corner_word = heading(row.cells[0]) in _CORNERS
    is_header = has_corner_word or zero_padded or numbers_the_columns
    return any(map(is_number, row.cells)) and not is_header


def _with_truth_as_numbers(cells: list[str]) -> list[str]:
    """Write TRUE as 1 and FALSE as 0, as a table of which grammar allows what may have them."""
    return [{"true": "1", "false": "0"}.get(cell.lower(), cell) for cell in cells]


def _first_row_of_weights(sheet: Sheet, rows: list[Row]) -> int | None:
    """Return the index of the first row of weights, which unlike probabilities may be 1, 2, 3."""
    for index, row in enumerate(rows):
        has_corner = heading(row.cells[0]) in ("", *_CORNERS)
        has_words = not all(is_number(cell) for cell in row.cells[1:] if cell)
        if has_corner or not any(map(is_number, row.cells)) or (has_words and not index):
            continue
        if not index and not _holds_chances(row):
            problem = "may be a header or a grammar's weights. Name the sentences in a header"
            raise sheet.error(row, f"{problem} whose first cell is `grammar`, and name each row.")
        return index
    return None


def _columns(
    sheet: Sheet, body: list[Row], header: list[str], weights: bool
) -> tuple[list[int], list[int]]:
    """Find which column holds the grammars' names, and which hold probabilities.

    Both results are lists of column indices. The first has one entry, or none if the file does not
    name its grammars.
    """
    cells = {
        c: [row.cell(c) for row in body]
        for c in range(len(header))
        if heading(header[c]) not in _TOTALS
    }
    numeric = [c for c, column in cells.items() if any(map(is_number, column))]
    distinct = [c for c, column in cells.items() if len(set(column) - {""}) == len(body)]
    if weights:
        # Any number may be a weight, so only the header can show that numbers are names.
        if any(header) and heading(header[0]) in ("", *_CORNERS) and 0 in distinct:
            words = [c for c in distinct if c not in numeric]  # better names than row numbers
            return words[:1] or [0], [c for c in numeric if c]
    elif numeric[:1] == distinct[:1] == [0]:
        # Names such as 0 and 1 look like probabilities. The first column is taken for names if
        # the other columns already hold most of each row's probability.
        sums_without_first = [sum(sheet.number(row, c) for c in numeric[1:]) for row in body]
        could_be_names = all(cell.isdecimal() or not is_number(cell) for cell in cells[0])
        if min(sums_without_first) > 0.5 and could_be_names:
            return [0], numeric[1:]
    return [c for c in distinct if c not in numeric][:1], numeric


def _lacks_real_names(in_file: Sequence[str], in_scenario: Sequence[str]) -> bool:
    """Say whether a file's names are missing, or are just the numbering that pandas and R add."""
    numbers = [re.sub(r"^[VX](?=\d)", "", name) for name in in_file]
    return not all(in_file) or (counts_up(numbers) and set(in_file) != set(in_scenario))


def _order(sheet: Sheet, key: str, in_file: Sequence[str], in_scenario: Sequence[str]) -> list[int]:
    """Return the position in the file of each of the scenario's names, or raise an error.

    Names are matched exactly if possible, and otherwise without regard to case. `key` is "grammars"
    or "sentences", for the error message.
    """
    for normalise in (str, str.casefold):
        names = [normalise(name) for name in in_file]
        if sorted(names) == sorted(map(normalise, in_scenario)) and len(set(names)) == len(names):
            return [names.index(normalise(name)) for name in in_scenario]
    raise sheet.error(
        None,
        f"its {key} are {', '.join(in_file[:12])}, "
        f"but the scenario's are {', '.join(in_scenario[:12])}. "
        f"Make them agree, or leave `{key}` out.",
    )
