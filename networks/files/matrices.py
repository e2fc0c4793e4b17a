"""Read adjacency matrices, in which the seat of each row teaches the seats of the columns."""

import math
import re
from typing import NamedTuple

from iterlearn.base.reading import notice
from iterlearn.base.tables import Row, Sheet, counts_up, heading, is_number
from iterlearn.networks.files.edges import Edges, read_weight

_TOTAL_HEADINGS = ("total", "totals", "sum", "all")
_BOOLEAN_WEIGHTS = {"true": "1", "false": "0"}
TWO_MODE_ADVICE = (
    "If it is two-mode, with people in rows and groups in columns, write it as an edge list "
    "and set directed = false."
)


class Matrix(NamedTuple):
    """A table that has been recognised as a square matrix, but whose weights are not yet read.

    Attributes:
        rows: The rows of weights, without the header.
        column_labels: The labels in the header. The list is empty if there is no header.
        has_row_labels: Whether each row starts with its label.
    """

    rows: list[Row]
    column_labels: list[str]
    has_row_labels: bool


def without_totals_and_notes(sheet: Sheet) -> list[Row]:
    """Return the rows of a labelled matrix without its totals and its columns of notes.

    The rows of any other table are returned unchanged.
    """
    rows = sheet.rows
    wide_rows = [row for row in rows if len(row.cells) > 1]
    if len(wide_rows) > 3 and _ends_with_totals(sheet, wide_rows):
        totals = wide_rows.pop()
        notice(f"{sheet.name}, line {totals.line}: this row of totals is left out.")
        rows = wide_rows
    body = wide_rows[1:]
    labels = {row.cells[0] for row in body}
    if len(labels) < max(len(body), 2) or not labels <= set(wide_rows[0].cells[1:]):
        return rows
    head, width = wide_rows[0], max(len(row.cells) for row in wide_rows)
    extra_columns = [column for column in range(1, width) if head.cell(column) not in labels]
    lone_labels = {row.cells[0] for row in rows if len(row.cells) == 1}
    for column in extra_columns:
        if head.cell(column) in lone_labels:
            return rows  # The column is a seat whose own row is empty.
        is_numeric = all(is_number(row.cell(column)) for row in body)
        if is_numeric and heading(head.cell(column)) not in _TOTAL_HEADINGS:
            return rows  # The column may be a seat that learns but never teaches.
    if not extra_columns:
        return rows
    names = ", ".join(head.cell(column) or f"number {column + 1}" for column in extra_columns[:5])
    notice(f"{sheet.name}: columns that name no row are taken for notes, and left out: {names}.")
    kept = [column for column in range(width) if column not in extra_columns]
    return [Row(row.line, [row.cell(column) for column in kept], len(kept)) for row in wide_rows]


def _ends_with_totals(sheet: Sheet, rows: list[Row]) -> bool:
    """Tell whether the last row of a labelled matrix holds its totals, as in pandas' crosstab."""
    head, *body, last = rows
    labels = {row.cells[0] for row in body}
    if heading(last.cells[0]) not in _TOTAL_HEADINGS or not labels <= set(head.cells):
        return False

    def row_sum(row: Row) -> float:
        columns = range(1, len(body) + 1)
        return sum(sheet.number(row, column) for column in columns if is_number(row.cell(column)))

    return math.isclose(row_sum(last), sum(map(row_sum, body)), rel_tol=1e-3)


def as_matrix(rows: list[Row], header: bool | None) -> Matrix | None:
    """Recognise a square matrix, with or without labels. Any other table gives None."""
    if not rows:
        return None
    first_row, width = rows[0].cells, max(len(row.cells) for row in rows)
    if header is not False and (matrix := _as_matrix_with_header(first_row, rows[1:], width)):
        return matrix
    if width == len(rows) and all(map(is_number, first_row)):
        return Matrix(rows, [], has_row_labels=False)
    starts_with_label = not is_number(first_row[0])
    if width == len(rows) + 1 and starts_with_label and all(map(is_number, first_row[1:])):
        return Matrix(rows, [], has_row_labels=True)
    return None


def _as_matrix_with_header(head: list[str], body: list[Row], width: int) -> Matrix | None:
    """Recognise a square matrix whose columns are labelled by `head`, or else return None."""
    size = len(body)
    if not size:
        return None
    # A table of up to three columns is an edge list far more often than it is a matrix.
    if width <= 3:
        cells = (cell for row in body for cell in row.cells[1:])
        has_words = any(
            cell[:1].isalpha() and cell.lower() not in ("na", *_BOOLEAN_WEIGHTS) for cell in cells
        )
        if has_words or all(map(is_number, head)):
            return None
    if len(head) in (size, size + 1) and width == size + 1:
        row_labels, column_labels = [row.cells[0] for row in body], head[-size:]
        labels_match = sorted(row_labels) == sorted(column_labels) and len(set(row_labels)) == size
        # The corner is the cell above the row labels. It may be missing, empty or a title.
        corner_fits = len(head) == size or not is_number(head[0])
        labels_may_be_weights = set(row_labels) <= {"0", "1"}
        if corner_fits and (labels_match or width > 3 or not head[0]):
            return Matrix(body, column_labels, has_row_labels=True)
        if labels_match and not labels_may_be_weights:
            return Matrix(body, column_labels, has_row_labels=True)
    if len(head) == size == width and len(set(head)) == size:
        return Matrix(body, head, has_row_labels=False)
    return None


def read_matrix(sheet: Sheet, matrix: Matrix, declared_as_matrix: bool) -> Edges:
    """Read an edge from each cell of a matrix that is neither empty nor 0.

    `declared_as_matrix` says that the scenario sets format = "matrix". Rows and columns with
    different labels are then taken for the same seats without any question.
    """
    rows, column_labels, has_row_labels = matrix
    if has_row_labels:
        labels = [row.cells[0] for row in rows]
    else:
        labels = column_labels or [str(number) for number in range(1, len(rows) + 1)]
    if set(column_labels) != set(labels) and _simplified(column_labels) == _simplified(labels):
        column_labels = labels
    if not set(column_labels) & set(labels):
        if column_labels and not declared_as_matrix:
            _check_same_seats(sheet, matrix, labels)
        column_labels = labels
    if len(set(labels)) < len(labels) or set(column_labels) != set(labels) or "" in labels:
        raise sheet.error(
            None, f"its rows and columns must name the same seats, once each. {TWO_MODE_ADVICE}"
        )
    edges = Edges()
    for label in labels:
        edges.add_seat(label)
    first_column = 1 if has_row_labels else 0
    for teacher, row in zip(labels, rows, strict=True):
        row = row._replace(cells=[_BOOLEAN_WEIGHTS.get(cell.lower(), cell) for cell in row.cells])
        if not has_row_labels and len(row.cells) < len(rows):
            raise sheet.error(row, f"has {len(row.cells)} cells, not {len(rows)}. Fill it with 0.")
        for column in range(first_column, len(row.cells)):
            learner, cell = column_labels[column - first_column], row.cells[column]
            # People often fill the diagonal with a mark such as "-" or "NA", which is no edge.
            if cell not in ("", "0") and (learner != teacher or is_number(cell)):
                edges.add(teacher, learner, read_weight(sheet, row, column))
    return edges


def _simplified(labels: list[str]) -> list[str]:
    """Strip labels of case, punctuation and R's prefixes, so that they can be compared.

    R calls an unnamed column V1, and turns the headings 7 into X7 and "Ann B" into Ann.B.
    """
    return [re.sub(r"^[VX](?=\d)|[\W_]", "", label).casefold() for label in labels]


def _check_same_seats(sheet: Sheet, matrix: Matrix, row_labels: list[str]) -> None:
    """Refuse, or warn of, a matrix whose columns share no label with its rows.

    Such a table may be two-mode, with people in its rows and groups in its columns. Few seats
    teach themselves, so it is refused if its diagonal holds a number other than 0.
    """
    if counts_up(_simplified(matrix.column_labels)):
        return
    problem = (
        f"its rows ({row_labels[0]}, …) and its columns ({matrix.column_labels[0]}, …) "
        "have other names."
    )
    diagonal = (row.cell(seat + 1) for seat, row in enumerate(matrix.rows))
    if any(is_number(cell) and cell.strip("0.,") for cell in diagonal):
        advice = 'If they are the same seats in the same order, set format = "matrix".'
        raise sheet.error(None, f"{problem} {advice} {TWO_MODE_ADVICE}")
    notice(
        f"{sheet.name}: {problem} They are taken for the same seats, in order. {TWO_MODE_ADVICE}"
    )
