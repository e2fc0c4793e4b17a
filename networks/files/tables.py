"""Edge lists and adjacency matrices, told apart by their shape and their headers."""

from iterlearn.base.errors import suggestion
from iterlearn.base.reading import notice
from iterlearn.base.tables import Row, Sheet, heading, is_number
from iterlearn.networks.files.edges import Edges

_TEACHER = ("source", "from", "teacher", "sender", "src", "node1", "parent")
_LEARNER = ("target", "to", "learner", "pupil", "student", "receiver", "dst", "node2", "child")
_WEIGHT = ("weight", "weights", "strength")
Names = tuple[str | None, str | None, str | None]


def read(sheet: Sheet, kind: str | None, header: bool | None, names: Names) -> Edges:
    wide = [row for row in sheet.rows if len(row.cells) > 1]
    # Seats may well be called teacher and child, so a labelled matrix is known first.
    mirrored = len(wide) > 2 and sorted(wide[0].cells[1 - len(wide) :]) == sorted(
        row.cells[0] for row in wide[1:]
    )
    if kind != "matrix" and header is not False and (kind or not mirrored):
        for top, row in enumerate(sheet.rows[:30]):
            source, target = _column(row, names[0], _TEACHER), _column(row, names[1], _LEARNER)
            if source is None or target is None or source == target:
                continue
            if header or all(names[:2]) or not _is_edge(sheet, top, source, target):
                return _named_list(sheet, top, source, target, names[2])
        if names[0] or names[1]:
            wanted = " and ".join(repr(name) for name in names[:2] if name)
            raise sheet.error(
                None, f"no row has the headers {wanted}. Check `source` and `target`."
            )
    first = next((i for i, row in enumerate(sheet.rows) if len(row.cells) > 1), 0)
    rows = sheet.rows[first:]  # rows of one cell above the table are its title
    matrix = _as_matrix([row for row in rows if len(row.cells) > 1 or kind == "matrix"], header)
    matrix = matrix or _as_matrix(rows, header)
    if kind == "matrix" and not matrix:
        raise sheet.error(None, "is no square matrix. Give a row and a column for each seat.")
    if matrix and kind != "edges":
        if kind is None and max(len(row.cells) for row in rows) <= 3 and rows[0].cells[0]:
            raise sheet.error(
                None, 'may be a matrix or an edge list. Set format = "matrix" or "edges".'
            )
        counting = [[str(i + start) for i in range(len(rows))] for start in (0, 1)]
        if header is None and not any(matrix[1:]) and len(rows) > 3 and rows[0].cells in counting:
            raise sheet.error(
                rows[0],
                "looks like the header of a matrix that lacks a row. If not, set header = false.",
            )
        return _matrix(sheet, *matrix)
    return _unnamed_list(sheet, rows, header, names[2])


def _is_edge(sheet: Sheet, top: int, source: int, target: int) -> bool:
    """Whether a row that reads like a header is one more edge between seats of those names."""
    head = sheet.rows[top].cells
    others = [row.cells for row in sheet.rows[:1000] if row.cells != head]
    recurs = any({head[source], head[target]} & set(cells) for cells in others)
    return len(head) <= 3 and (recurs or is_number(head[-1]))


def _column(row: Row, given: str | None, usual: tuple[str, ...]) -> int | None:
    headings = [heading(cell) for cell in row.cells]
    wanted = usual if given is None else (heading(given),)
    return next((headings.index(name) for name in wanted if name in headings), None)


def _named_list(sheet: Sheet, top: int, source: int, target: int, weight: str | None) -> Edges:
    head = sheet.rows[top]
    body = [row for row in sheet.rows[top + 1 :] if row.cells != head.cells]
    column = _column(head, weight, _WEIGHT)
    if column is None and weight is not None:
        raise sheet.error(head, f"has no column {weight!r}. {suggestion(weight, head.cells)}")
    headings = [heading(cell) for cell in head.cells]
    for used in (source, target, column):
        if used is not None and headings.count(headings[used]) > 1:
            raise sheet.error(head, f"has two columns named {head.cells[used]!r}. Rename one.")
    for c, name in enumerate(head.cells if column is None and body else []):
        if (
            c not in (source, target)
            and heading(name) not in ("", "id")
            and any(is_number(row.cell(c)) for row in body[:1000])
        ):
            notice(
                f'{sheet.name}: its column {name!r} is not used. Set weight = "{name}" to use it.'
            )
    for row in body:
        if len(row.cells) > max(len(head.cells), head.width):
            raise sheet.error(row, "has more cells than the header. Quote cells that hold commas.")
    return _edge_list(sheet, body, source, target, column, _column(head, None, ("type",)))


def _unnamed_list(sheet: Sheet, rows: list[Row], header: bool | None, weight: str | None) -> Edges:
    first, width = rows[0], max(len(row.cells) for row in rows)
    if header:
        return _named_list(sheet, sheet.rows.index(first), 0, 1, weight)
    if not 2 <= width <= 3:
        raise sheet.error(
            first,
            "is neither a square matrix nor an edge list with known headers. "
            "Keep a matrix's labels in its first row and column, with nothing beside it, or name "
            "an edge list's columns with `source` and `target`.",
        )
    later = {cell for row in rows[1:] for cell in row.cells[:2]}
    familiar = any(cell in later or is_number(cell) for cell in first.cells[:2])
    if header is None and not (is_number(first.cell(2)) if width == 3 else familiar):
        raise sheet.error(
            first,
            f"{', '.join(first.cells)} may be a header or an edge. Set header = false if it is an "
            "edge, or name the teacher's and learner's columns with `source` and `target`.",
        )
    return _edge_list(sheet, rows, 0, 1, 2 if width == 3 else None, None)


def _edge_list(
    sheet: Sheet, rows: list[Row], source: int, target: int, weight: int | None, kind: int | None
) -> Edges:
    edges, alone = Edges(), []
    for row in rows:
        teacher, learner = row.cell(source), row.cell(target)
        if teacher and learner:
            value = 1.0 if weight is None else _weight(sheet, row, weight)
            edges.add(
                teacher, learner, value, kind is None or row.cell(kind).lower() != "undirected"
            )
        elif weight is not None and row.cell(weight) not in ("", "0"):
            raise sheet.error(row, "has a weight, but not both a teacher and a learner. Remove it.")
        elif teacher or learner:
            alone.append((row, teacher or learner))
    spaced = any(" " in label for label in edges.seats)
    for row, label in alone:
        if " " in label and not spaced:
            raise sheet.error(row, f"{label!r} may be a note or a seat. Remove it, or use `nodes`.")
        edges.seat(label)
    if alone:
        notice(f"{sheet.name}: rows with one label, such as {alone[0][1]!r}, are kept as seats.")
    return edges


def _weight(sheet: Sheet, row: Row, column: int) -> float:
    value = sheet.number(row, column)
    if not 0 <= value < 1e100:
        raise sheet.error(row, f"has the weight {value:g}. Use finite weights from 0 up.")
    return value


def _as_matrix(rows: list[Row], header: bool | None) -> tuple[list[Row], list[str], bool] | None:
    """The body, the column labels, and whether rows have labels, if the table is square."""
    if not rows:
        return None
    top, width = rows[0].cells, max(len(row.cells) for row in rows)
    size = len(rows) - 1
    # A narrow table of numbers is an edge list far more often than a matrix with numbered seats.
    narrow = width <= 3 and all(map(is_number, top))
    cells = (cell for row in rows[1:] for cell in row.cells[1:])
    numeric = width > 3 or all(not cell[:1].isalpha() or cell == "NA" for cell in cells)
    if header is not False and size and not narrow and numeric:
        labels = [row.cells[0] for row in rows[1:]]
        columns = top[-size:]
        same = sorted(labels) == sorted(columns) and len(set(labels)) == size
        if len(top) in (size, size + 1) and width == size + 1:
            cornered = len(top) == size or not is_number(top[0])
            if (cornered and (same or width > 3 or not top[0])) or (
                same and not set(labels) <= {"0", "1"}
            ):
                return rows[1:], columns, True
        if len(top) == size == width and len(set(top)) == size:
            return rows[1:], top, False
    if width == len(rows) and all(is_number(cell) for cell in top):
        return rows, [], False
    if width == len(rows) + 1 and not is_number(top[0]) and all(map(is_number, top[1:])):
        return rows, [], True
    return None


def _matrix(sheet: Sheet, rows: list[Row], columns: list[str], labelled: bool) -> Edges:
    numbers = [str(i + 1) for i in range(len(rows))]
    labels = [row.cells[0] for row in rows] if labelled else columns or numbers
    if not set(columns) & set(labels):
        columns = labels  # R writes V1, V2, … above rows 1, 2, …
    if len(set(labels)) < len(labels) or set(columns) != set(labels) or "" in labels:
        raise sheet.error(None, "its rows and columns must name the same seats, once each.")
    edges = Edges()
    for label in labels:
        edges.seat(label)
    for teacher, row in zip(labels, rows, strict=True):
        if not labelled and len(row.cells) < len(rows):
            raise sheet.error(row, f"has {len(row.cells)} cells, not {len(rows)}. Fill it with 0.")
        for c in range(labelled, len(row.cells)):
            learner, cell = columns[c - labelled], row.cells[c]
            if cell not in ("", "0") and (learner != teacher or is_number(cell)):
                edges.add(teacher, learner, _weight(sheet, row, c))
    return edges
