"""Adjacency matrices, in which the row teaches the column."""

import math
import re
from typing import NamedTuple

from iterlearn.base.reading import notice
from iterlearn.base.tables import Row, Sheet, counts_up, heading, is_number
from iterlearn.networks.files.edges import Edges, weight_in

_TOTALS = ("total", "totals", "sum", "all")
_TRUTHS = {"true": "1", "false": "0"}
TWO_MODE = (
    "If it is two-mode, with people in rows and groups in columns, write it as an edge list "
    "and set directed = false."
)


class Matrix(NamedTuple):
    """`columns` are their labels, if they have any. `labelled` rows start with their own."""

    rows: list[Row]
    columns: list[str]
    labelled: bool


def without_notes(sheet: Sheet) -> list[Row]:
    """The table's rows. Where they name columns too, any other columns of text are left out."""
    wide = [row for row in sheet.rows if len(row.cells) > 1]
    if len(wide) > 3 and _is_margin(sheet, wide):
        notice(f"{sheet.name}, line {wide.pop().line}: this row of totals is left out.")
        sheet.rows = wide
    labels = {row.cells[0] for row in wide[1:]}
    if len(labels) < max(len(wide) - 1, 2) or not labels <= set(wide[0].cells[1:]):
        return sheet.rows
    head, width = wide[0], max(len(row.cells) for row in wide)
    notes = [c for c in range(1, width) if head.cell(c) not in labels]
    for column in notes:
        numeric = all(is_number(row.cell(column)) for row in wide[1:])
        if numeric and heading(head.cell(column)) not in _TOTALS:
            return sheet.rows  # it may be a seat that only learns
    if not notes:
        return sheet.rows
    names = ", ".join(head.cell(c) or f"number {c + 1}" for c in notes[:5])
    notice(f"{sheet.name}: columns that name no row are taken for notes, and left out: {names}.")
    kept = [c for c in range(width) if c not in notes]
    return [Row(row.line, [row.cell(c) for c in kept], len(kept)) for row in wide]


def _is_margin(sheet: Sheet, rows: list[Row]) -> bool:
    """Whether the last row of a labelled matrix holds its totals, as in pandas' crosstab."""
    head, *body, last = rows
    if heading(last.cells[0]) not in _TOTALS or not {x.cells[0] for x in body} <= set(head.cells):
        return False
    given, *parts = (
        sum(sheet.number(row, c) for c in range(1, len(body) + 1) if is_number(row.cell(c)))
        for row in (last, *body)
    )
    return math.isclose(given, sum(parts), rel_tol=1e-3)


def as_matrix(rows: list[Row], header: bool | None) -> Matrix | None:
    """None if the table is not square."""
    if not rows:
        return None
    top, width = rows[0].cells, max(len(row.cells) for row in rows)
    size = len(rows) - 1
    # A narrow table of numbers is an edge list far more often than a matrix with numbered seats.
    narrow = width <= 3 and all(map(is_number, top))
    cells = (cell for row in rows[1:] for cell in row.cells[1:])
    numeric = width > 3 or all(
        not cell[:1].isalpha() or cell.lower() in ("na", *_TRUTHS) for cell in cells
    )
    if header is not False and size and not narrow and numeric:
        labels = [row.cells[0] for row in rows[1:]]
        columns = top[-size:]
        same = sorted(labels) == sorted(columns) and len(set(labels)) == size
        if len(top) in (size, size + 1) and width == size + 1:
            cornered = len(top) == size or not is_number(top[0])
            if (cornered and (same or width > 3 or not top[0])) or (
                same and not set(labels) <= {"0", "1"}
            ):
                return Matrix(rows[1:], columns, True)
        if len(top) == size == width and len(set(top)) == size:
            return Matrix(rows[1:], top, False)
    if width == len(rows) and all(is_number(cell) for cell in top):
        return Matrix(rows, [], False)
    if width == len(rows) + 1 and not is_number(top[0]) and all(map(is_number, top[1:])):
        return Matrix(rows, [], True)
    return None


def read_matrix(sheet: Sheet, matrix: Matrix, declared: bool) -> Edges:
    rows, columns, labelled = matrix
    numbers = [str(i + 1) for i in range(len(rows))]
    labels = [row.cells[0] for row in rows] if labelled else columns or numbers
    if set(columns) != set(labels) and _plain(columns) == _plain(labels):
        columns = labels
    if not set(columns) & set(labels):
        if columns and not declared:
            _check_one_mode(sheet, matrix, labels)
        columns = labels
    if len(set(labels)) < len(labels) or set(columns) != set(labels) or "" in labels:
        raise sheet.error(
            None, f"its rows and columns must name the same seats, once each. {TWO_MODE}"
        )
    edges = Edges()
    for label in labels:
        edges.seat(label)
    for teacher, row in zip(labels, rows, strict=True):
        row = row._replace(cells=[_TRUTHS.get(cell.lower(), cell) for cell in row.cells])
        if not labelled and len(row.cells) < len(rows):
            raise sheet.error(row, f"has {len(row.cells)} cells, not {len(rows)}. Fill it with 0.")
        for c in range(labelled, len(row.cells)):
            learner, cell = columns[c - labelled], row.cells[c]
            if cell not in ("", "0") and (learner != teacher or is_number(cell)):
                edges.add(teacher, learner, weight_in(sheet, row, c))
    return edges


def _plain(names: list[str]) -> list[str]:
    """R makes up V1 for a column, and turns 7 into X7 and "Ann B" into Ann.B."""
    return [re.sub(r"^[VX](?=\d)|[\W_]", "", name).casefold() for name in names]


def _check_one_mode(sheet: Sheet, matrix: Matrix, labels: list[str]) -> None:
    """The columns have other names than the rows."""
    if counts_up(_plain(matrix.columns)):
        return
    problem = (
        f"its rows ({labels[0]}, …) and its columns ({matrix.columns[0]}, …) have other names."
    )
    own = (row.cell(seat + 1) for seat, row in enumerate(matrix.rows))
    if any(is_number(cell) and cell.strip("0.,") for cell in own):  # few seats teach themselves
        cure = 'If they are the same seats in the same order, set format = "matrix".'
        raise sheet.error(None, f"{problem} {cure} {TWO_MODE}")
    notice(f"{sheet.name}: {problem} They are taken for the same seats, in order. {TWO_MODE}")
