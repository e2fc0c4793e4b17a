"""Decide from a table's shape and headers whether it is an edge list or an adjacency matrix."""

from iterlearn.base.tables import Row, Sheet, counts_up
from iterlearn.networks.files import edge_lists, matrices
from iterlearn.networks.files.edge_lists import ColumnKeys
from iterlearn.networks.files.edges import Edges


def read(sheet: Sheet, layout: str | None, header: bool | None, keys: ColumnKeys) -> Edges:
    """Read a table as an edge list or as an adjacency matrix, and refuse it if it could be either.

    Args:
        sheet: The table.
        layout: "edges" or "matrix" if the scenario says which, and otherwise None.
        header: Whether the table has a header row, or None if the scenario does not say.
        keys: The columns that the scenario names.
    """
    may_have_header = header is not False
    if layout != "edges" and may_have_header and not any(keys):
        sheet.rows = matrices.without_totals_and_notes(sheet)
    # A row with a single cell is a title, a note, or a seat without edges.
    wide_rows = [row for row in sheet.rows if len(row.cells) > 1]
    # Seats may be called "teacher" and "child", so a matrix's labels can look like such a header.
    may_be_edge_list = layout == "edges" or (layout is None and not _has_matrix_labels(wide_rows))
    if (
        may_be_edge_list
        and may_have_header
        and (edges := edge_lists.by_header(sheet, header, keys))
    ):
        return edges

    title_rows = sheet.rows.index(wide_rows[0]) if wide_rows else 0
    rows = sheet.rows[title_rows:]
    both_numbered = all(key and key.isdecimal() for key in keys.ends)
    if may_be_edge_list and (both_numbered or (any(keys.ends) and may_have_header)):
        return edge_lists.by_number(sheet, rows, header, keys)

    matrix = matrices.as_matrix(rows if layout == "matrix" else wide_rows, header)
    matrix = matrix or matrices.as_matrix(rows, header)
    if layout == "matrix" and not matrix:
        raise sheet.error(None, "is no square matrix. Give a row and a column for each seat.")
    if not matrix or layout == "edges" or (layout is None and edge_lists.is_konect(sheet)):
        return edge_lists.by_position(sheet, rows, header, keys.weight)
    if layout is None and max(len(row.cells) for row in rows) <= 3 and rows[0].cells[0]:
        raise sheet.error(
            None, 'may be a matrix or an edge list. Set format = "matrix" or "edges".'
        )
    has_labels = bool(matrix.column_labels) or matrix.has_row_labels
    if header is None and not has_labels and len(rows) > 3 and counts_up(rows[0].cells):
        problem = "looks like the header of a matrix that lacks a row. If not, set header = false."
        raise sheet.error(rows[0], problem)
    return matrices.read_matrix(sheet, matrix, declared_as_matrix=layout == "matrix")


def _has_matrix_labels(rows: list[Row]) -> bool:
    """Tell whether the first row and the first column list the same labels, in any order."""
    if len(rows) <= 2:
        return False
    row_labels = [row.cells[0] for row in rows[1:]]
    column_labels = rows[0].cells[-len(row_labels) :]
    return sorted(column_labels) == sorted(row_labels)
