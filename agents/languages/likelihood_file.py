"""A likelihood table read from a file: a row for each grammar, a column for each sentence."""

import re
from collections.abc import Sequence

from iterlearn.base.tables import Row, Sheet, is_number, read_table


def read_likelihood(
    path: str, grammars: Sequence[str], sentences: Sequence[str]
) -> tuple[list[str], list[str], list[list[float]]]:
    """The grammars, sentences and rows. Names in the file are matched to those in the scenario."""
    sheet = read_table(path)
    rows = [row for row in sheet.rows if len(row.cells) > 1]  # the others are titles and notes
    first = next((i for i, row in enumerate(rows) if _holds_chances(sheet, row)), None)
    if first is None:
        raise sheet.error(None, "has no row of probabilities. Give one for each grammar.")
    body = rows[first:]
    width = max(len(row.cells) for row in body)
    # Names like 0 and 1 look like numbers, so a first column is also known by its company.
    labelled = (
        any(not is_number(row.cells[0]) for row in body)
        or sorted(row.cells[0] for row in body) == sorted(grammars)
        or (
            not any(_sums_to_one(sheet, row, 0) for row in body)
            and all(_sums_to_one(sheet, row, 1) for row in body)
        )
    )
    columns = range(int(labelled), width)
    table = [[sheet.number(row, column) for column in columns] for row in body]
    names = [row.cells[0] for row in body] if labelled else []
    names = list(grammars) if grammars and _says_nothing(names, grammars) else names
    header = rows[first - 1].cells[-len(columns) :] if first else []
    if len(header) != len(columns) or not all(header) or _says_nothing(header, sentences):
        header = list(sentences)
    if grammars and len(names) == len(table):
        table = [table[i] for i in _order(sheet, "grammars", names, grammars)]
    if header and sentences:
        order = _order(sheet, "sentences", header, sentences)
        table = [[row[i] for i in order] for row in table] if len(order) == len(columns) else table
    return list(grammars or names), list(sentences or header), table


def _holds_chances(sheet: Sheet, row: Row) -> bool:
    if not any(map(is_number, row.cells[1:])):
        return False
    numbered = _counts_up(row.cells) or _counts_up(row.cells[1:])
    header = numbered and (not row.cells[0] or row.cells[-1] != "1")
    return not header


def _counts_up(cells: Sequence[str]) -> bool:
    return any(list(cells) == [str(i + first) for i in range(len(cells))] for first in (0, 1))


def _says_nothing(found: Sequence[str], wanted: Sequence[str]) -> bool:
    """Whether the file's names are only the numbers that pandas and R give rows and columns."""
    return _counts_up([re.sub(r"^[VX](?=\d)", "", name) for name in found]) and set(found) != set(
        wanted
    )


def _sums_to_one(sheet: Sheet, row: Row, start: int) -> bool:
    columns = range(start, len(row.cells))
    numeric = all(is_number(row.cells[column]) for column in columns)
    return numeric and abs(sum(sheet.number(row, column) for column in columns) - 1) < 0.05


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
