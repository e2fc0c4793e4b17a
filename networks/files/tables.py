"""Edge lists and adjacency matrices, told apart by their shape and their headers."""

from iterlearn.base.tables import Sheet, counts_up
from iterlearn.networks.files import edge_lists, matrices
from iterlearn.networks.files.edge_lists import Names
from iterlearn.networks.files.edges import Edges


def read(sheet: Sheet, kind: str | None, header: bool | None, names: Names) -> Edges:
    if kind != "edges" and header is not False and not any(names):
        sheet.rows = matrices.without_notes(sheet)
    wide = [row for row in sheet.rows if len(row.cells) > 1]
    # Seats may well be called teacher and child, so a labelled matrix is known first.
    mirrored = len(wide) > 2 and sorted(wide[0].cells[1 - len(wide) :]) == sorted(
        row.cells[0] for row in wide[1:]
    )
    listed = kind != "matrix" and (kind or not mirrored)
    if listed and header is not False and (edges := edge_lists.by_header(sheet, header, names)):
        return edges
    rows = sheet.rows[sheet.rows.index(wide[0]) if wide else 0 :]  # those above are its title
    numbered = all(name and name.isdecimal() for name in names[:2])
    if listed and (numbered or (any(names[:2]) and header is not False)):
        return edge_lists.by_number(sheet, rows, header, names)
    matrix = matrices.as_matrix(rows if kind == "matrix" else wide, header)
    matrix = matrix or matrices.as_matrix(rows, header)
    if kind == "matrix" and not matrix:
        raise sheet.error(None, "is no square matrix. Give a row and a column for each seat.")
    if not matrix or kind == "edges" or (kind is None and edge_lists.is_konect(sheet)):
        return edge_lists.by_position(sheet, rows, header, names.weight)
    if kind is None and max(len(row.cells) for row in rows) <= 3 and rows[0].cells[0]:
        raise sheet.error(
            None, 'may be a matrix or an edge list. Set format = "matrix" or "edges".'
        )
    bare = not (matrix.columns or matrix.labelled)
    if header is None and bare and len(rows) > 3 and counts_up(rows[0].cells):
        problem = "looks like the header of a matrix that lacks a row. If not, set header = false."
        raise sheet.error(rows[0], problem)
    return matrices.read_matrix(sheet, matrix, kind == "matrix")
