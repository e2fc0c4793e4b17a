"""Read edge lists, working out which columns hold the teacher, the learner and the weight.

`tables.py` tries `by_header`, `by_number` and `by_position` in that order. In all three, `header`
says whether the table has a header row, and is None if the scenario does not say. Columns are
numbered from 1 in scenarios and messages, and from 0 in the code.
"""

import re
from typing import NamedTuple

from iterlearn.base.errors import InputError, suggestion
from iterlearn.base.reading import notice
from iterlearn.base.tables import Row, Sheet, counts_up, heading, is_number
from iterlearn.networks.files import times
from iterlearn.networks.files.edges import (
    UNWEIGHTED_ADVICE,
    Edges,
    WeightKey,
    read_weight,
    unit_weight,
)
from iterlearn.networks.files.formats import CONVERSION_ADVICE
from iterlearn.networks.files.matrices import TWO_MODE_ADVICE

_TEACHER_HEADINGS = ("source", "from", "teacher", "sender", "src", "node1", "parent")
_LEARNER_HEADINGS = (
    "target",
    "to",
    "learner",
    "pupil",
    "student",
    "receiver",
    "dst",
    "node2",
    "child",
)
_WEIGHT_HEADINGS = ("weight", "weights", "strength")
_MISSING_VALUES = ("NA", "<NA>", "N/A", "#N/A", "NaN", "nan", "NULL")
_COLUMN_ADVICE = "give the columns' names or numbers, from 1, as `source`, `target` and `weight`"


class ColumnKeys(NamedTuple):
    """The scenario's keys that pick columns. Each is a heading, a column's number, or None."""

    source: str | None
    target: str | None
    weight: WeightKey

    @property
    def ends(self) -> tuple[str | None, str | None]:
        """The keys for the two ends of an edge, which are the teacher and the learner."""
        return self.source, self.target


def _column_by_heading(row: Row, key: WeightKey, defaults: tuple[str, ...]) -> int | None:
    """Find the column headed `key` or, if no key is given, one headed by any of the `defaults`."""
    headings = [heading(cell) for cell in row.cells]
    candidates = defaults if key is None or key is False else (heading(key),)
    return next((headings.index(name) for name in candidates if name in headings), None)


def _column_by_number(key: WeightKey, width: int) -> int | None:
    """Turn a column number from 1 to `width` into an index. Any other key gives None."""
    if key and key.isdecimal() and len(key) < 9 and 1 <= int(key) <= width:
        return int(key) - 1
    return None


def _width(rows: list[Row]) -> int:
    return max(len(row.cells) for row in rows)


def by_header(sheet: Sheet, header: bool | None, keys: ColumnKeys) -> Edges | None:
    """Read an edge list whose header names the teacher's and the learner's columns.

    Returns None if none of the first 30 rows is such a header.
    """
    width = _width(sheet.rows)
    candidates = [index for index, row in enumerate(sheet.rows[:30]) if len(row.cells) > 1]
    if all(_column_by_number(key, width) is not None for key in keys.ends):
        # A seat's label may be a number too, so only a declared header is searched for numbers.
        candidates = candidates[:1] if header else []
    for index in candidates:
        row = sheet.rows[index]
        source = _column_by_heading(row, keys.source, _TEACHER_HEADINGS)
        target = _column_by_heading(row, keys.target, _LEARNER_HEADINGS)
        if source is None or target is None or source == target:
            continue
        if header or all(keys.ends) or not _is_edge(sheet, row, source, target):
            return _read_below_header(sheet, index, source, target, keys.weight)
    return None


def _is_edge(sheet: Sheet, row: Row, source: int, target: int) -> bool:
    """Tell whether a row such as "parent, child" is an edge between such seats, and no header."""
    names = {row.cells[source], row.cells[target]}
    other_rows = [other for other in sheet.rows[:1000] if other.cells != row.cells]
    names_recur = any(names & set(other.cells) for other in other_rows)
    return len(row.cells) <= 3 and (names_recur or is_number(row.cells[-1]))


def _read_below_header(
    sheet: Sheet, header_index: int, source: int, target: int, weight_key: WeightKey
) -> Edges:
    """Read the rows under a header as edges, given the teacher's and the learner's columns."""
    head = sheet.rows[header_index]
    body = [row for row in sheet.rows[header_index + 1 :] if row.cells != head.cells]
    weight = _column_by_heading(head, weight_key, _WEIGHT_HEADINGS)
    if weight is None:
        weight = _column_by_number(weight_key, len(head.cells))
    if weight is None and isinstance(weight_key, str):
        advice = suggestion(weight_key, head.cells)
        raise sheet.error(head, f"has no column {weight_key!r}. {advice}")
    headings = [heading(cell) for cell in head.cells]
    for column in (source, target, weight):
        if column is not None and head.cell(column) and headings.count(headings[column]) > 1:
            raise sheet.error(head, f"has two columns named {head.cells[column]!r}. Rename one.")
    if weight is None and weight_key is None:
        _report_unused_columns(sheet, head, body, used=(source, target))
    for row in body:
        if len(row.cells) > max(len(head.cells), head.width):
            cure = "Quote cells that hold commas, and remove any tab from inside a cell."
            raise sheet.error(row, f"has more cells than the header. {cure}")
    direction = _column_by_heading(head, None, ("type",))
    return _read_edges(sheet, body, source, target, weight, weight_key, direction)


def _report_unused_columns(sheet: Sheet, head: Row, body: list[Row], used: tuple[int, int]) -> None:
    """Give a notice for each unused column of numbers, since it may be meant as the weight."""
    for column, name in enumerate(head.cells):
        has_numbers = any(is_number(row.cell(column)) for row in body[:1000])
        if column in used or heading(name) in ("", "id") or not has_numbers:
            continue
        if re.search("time|date|year", heading(name)) or times.is_unix_time(body, column):
            notice(f"{sheet.name}: its column {name!r} looks like a time, and is not used.")
        else:
            notice(
                f'{sheet.name}: its column {name!r} is not used. Set weight = "{name}" to use it.'
            )


def by_number(sheet: Sheet, rows: list[Row], header: bool | None, keys: ColumnKeys) -> Edges:
    """Read an edge list whose teacher's and learner's columns the scenario gives by number."""
    first, width = rows[0], _width(rows)
    source, target, weight = (_column_by_number(key, width) for key in keys)
    if source is None or target is None or source == target:
        wanted = " and ".join(repr(key) for key in keys.ends if key)
        advice = f"Give both `source` and `target`, as headers or as numbers from 1 to {width}."
        raise sheet.error(None, f"no row has the headers {wanted}. {advice}")
    if header is None:
        end_headings = {heading(first.cell(source)), heading(first.cell(target))}
        headings_are_known = end_headings <= {*_TEACHER_HEADINGS, *_LEARNER_HEADINGS}
        starts_with_weight = weight is not None and is_number(first.cell(weight))
        weight_has_heading = isinstance(keys.weight, str) and not starts_with_weight
        header = headings_are_known or weight_has_heading or _has_row_numbers(rows)
        if not header:
            _check_first_row_is_edge(sheet, rows, source, target, weight)
    if header:
        return _read_below_header(sheet, sheet.rows.index(first), source, target, keys.weight)
    if weight is None and isinstance(keys.weight, str):
        raise sheet.error(None, f"has no header, so `weight` needs a number from 1 to {width}.")
    return _read_edges(sheet, rows, source, target, weight, keys.weight)


def _has_row_numbers(rows: list[Row]) -> bool:
    """Tell whether the first column is an unnamed index of the rows, as R and pandas write."""
    cells = [row.cells[0] for row in rows[1:]]
    are_distinct_numbers = all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)
    is_unnamed = rows[0].cells[0] in ("", "Unnamed: 0")
    return is_unnamed and len(rows[0].cells) > 2 and are_distinct_numbers


def _check_first_row_is_edge(
    sheet: Sheet, rows: list[Row], source: int, target: int, weight: int | None
) -> None:
    """Refuse a table whose first row is so unlike the others that it may be a header."""
    first = rows[0]
    later_labels = {row.cell(column) for row in rows[1:] for column in (source, target)}
    if weight is None:
        ends = first.cell(source), first.cell(target)
        looks_like_edge = any(label in later_labels or is_number(label) for label in ends)
    else:
        looks_like_edge = is_number(first.cell(weight))
    # By default, pandas heads its columns 0, 1 and 2.
    if first.cells in (["0", "1"], ["0", "1", "2"]) and later_labels:
        looks_like_edge = any(map(is_number, later_labels))
        is_repeated = any(row.cells[:2] == ["0", "1"] for row in rows[1:])
        if looks_like_edge and (is_repeated or not {"0", "1"} & later_labels):
            advice = "If it is pandas' header, set header = true."
            notice(f"{sheet.name}, line {first.line}: this row is read as an edge. {advice}")
    if not looks_like_edge:
        raise sheet.error(
            first,
            f"{', '.join(first.cells)} may be a header or an edge. Set header = false if it is an "
            "edge. If not, set header = true, or name the columns with `source` and `target`.",
        )


def by_position(sheet: Sheet, rows: list[Row], header: bool | None, weight_key: WeightKey) -> Edges:
    """Read the columns as teacher, learner and weight, or refuse the table if that is in doubt."""
    first, width = rows[0], _width(rows)
    first_index = sheet.rows.index(first)
    if header is not False and _has_row_numbers(rows):
        # R heads unnamed columns V1, V2 or X1, X2, and pandas heads them 0, 1.
        has_default_headings = counts_up([re.sub("^[VX]", "", cell) for cell in first.cells[1:]])
        if not header and not has_default_headings:
            raise sheet.error(
                first,
                f"has row numbers and unknown headers, so {_COLUMN_ADVICE}. {TWO_MODE_ADVICE}",
            )
        return _read_below_header(sheet, first_index, 1, 2, weight_key)
    if header:
        if width > 2 and len(rows) > 1 and not weight_key:
            _check_first_column(sheet, rows[1:])
        return _read_below_header(sheet, first_index, 0, 1, weight_key)
    if is_konect(sheet):
        weight = _column_by_number(weight_key or "3", width)
        return _read_edges(sheet, rows, 0, 1, weight, weight_key)
    _check_shape(sheet, rows, weight_key)
    if weight_key and weight_key.isdecimal():
        weight = _column_by_number(weight_key, width)
    else:
        weight = 2 if width == 3 else None
    if header is None:
        _check_first_row_is_edge(sheet, rows, 0, 1, None if weight_key is False else weight)
    if width == 3 and not weight_key:
        _check_first_column(sheet, rows)
    if width == 3 and weight_key is None:
        _check_third_column(sheet, rows)
    return _read_edges(sheet, rows, 0, 1, weight, weight_key)


def _check_shape(sheet: Sheet, rows: list[Row], weight_key: WeightKey) -> None:
    """Refuse a table without a header if its rows are uneven, too wide, or of another format."""
    if not weight_key and _starts_with_matrix_sizes(rows):
        problem = "looks like Matrix Market's line of sizes. If it is, delete it."
        raise sheet.error(rows[0], f"{problem} If it is an edge, set weight = 3.")
    edge_rows = [row for row in rows if sum(map(bool, row.cells)) > 1]
    widths = {len(row.cells) for row in edge_rows}
    if len(widths) > 1 and rows[0].cells[0]:
        uneven_row = next(row for row in edge_rows if len(row.cells) != len(edge_rows[0].cells))
        advice = CONVERSION_ADVICE["adjacency list"]
        raise sheet.error(
            uneven_row,
            "its rows differ in length. In an edge list, fill in the missing cells, and put # "
            f"before a title. An adjacency list is not read. {advice}",
        )
    if not widths or (max(widths) > 3 and _column_by_number(weight_key, max(widths)) is None):
        time_columns = [c for c in range(min(_width(rows), 9)) if times.may_be_time(rows, c)]
        hint = f" (column {time_columns[0] + 1} looks like a time)" if time_columns else ""
        raise sheet.error(
            rows[0],
            "is neither a square matrix nor an edge list with known headers. For an edge list, "
            f"{_COLUMN_ADVICE}{hint}. A matrix needs its labels in its first row and column. "
            f"{TWO_MODE_ADVICE}",
        )


def _check_first_column(sheet: Sheet, rows: list[Row]) -> None:
    """Refuse a first column that looks like times, and warn of one that looks like row numbers."""
    advice = "set source = 2 and target = 3."
    if times.starts_with_time(rows):
        otherwise = "If not, set source = 1, target = 2, and weight = 3 if there is one."
        raise sheet.error(
            None, f"its first column looks like a time. If it is, {advice} {otherwise}"
        )
    second, third = ({row.cell(column) for row in rows} for column in (1, 2))
    third_holds_seats = len(third & second) > max(len(third) / 2, 1)
    if third_holds_seats and counts_up([row.cells[0] for row in rows]):
        problem = "its first column is read as the teacher, but only counts the rows."
        notice(f"{sheet.name}: {problem} If it is an index, {advice}")


def _check_third_column(sheet: Sheet, rows: list[Row]) -> None:
    """Refuse a third column of Unix times, and warn of one that may hold other times."""
    problem = "its third column looks like a time. If it is, set source = 1 and target = 2."
    if times.is_unix_time(rows, 2):
        raise sheet.error(None, f"{problem} If it is a weight, set weight = 3.")
    if times.may_be_time(rows, 2):
        notice(f"{sheet.name}: {problem} It is read as a weight.")


def _starts_with_matrix_sizes(rows: list[Row]) -> bool:
    """Tell whether the first row is Matrix Market's count of rows, columns and entries."""
    row_count, column_count, entry_count = (rows[0].cell(column) for column in range(3))
    if row_count != column_count or entry_count != str(len(rows) - 1) or len(rows) < 3:
        return False
    labels = {row.cell(column) for row in rows for column in (0, 1)}
    are_numbers = all(label.isdecimal() and len(label) < 9 for label in labels)
    return are_numbers and max(map(int, labels)) == int(row_count)


def is_konect(sheet: Sheet) -> bool:
    """Tell whether the first comment marks a file from the KONECT collection of networks.

    The columns of such a file are teacher, learner, and perhaps weight and time.
    """
    return any(re.match(r"% ?(sym|asym|bip)\b", comment) for comment in sheet.comments[:1])


def _is_declared_undirected(sheet: Sheet) -> bool:
    """Tell whether a comment calls the network undirected, as in the KONECT and SNAP collections.

    A comment that calls it bipartite is refused.
    """
    if any(re.match(r"% ?bip\b", comment) for comment in sheet.comments[:1]):
        raise sheet.error(
            None,
            "is two-mode (`% bip`), so one number is two different nodes. Put a letter before "
            "each number of one column, and change `bip` to `sym`.",
        )
    return any(
        re.match(r"[#%] ?(sym|undirected)\b", comment, re.IGNORECASE) for comment in sheet.comments
    )


def _read_edges(
    sheet: Sheet,
    rows: list[Row],
    source: int,
    target: int,
    weight: int | None,
    weight_key: WeightKey,
    direction: int | None = None,
) -> Edges:
    """Read one edge from each row. A row with a single label adds a seat without an edge.

    `source`, `target`, `weight` and `direction` are column indices. The last is that of Gephi's
    "Type" column, which says "Directed" or "Undirected".
    """
    edges = Edges()
    lone_labels: list[tuple[Row, str]] = []
    directed = not _is_declared_undirected(sheet)
    for row in rows:
        teacher, learner = row.cell(source), row.cell(target)
        if teacher and learner:
            edge_weight = 1.0 if weight is None else _edge_weight(sheet, row, weight, weight_key)
            if direction is not None:
                directed = row.cell(direction).lower() != "undirected"
            edges.add(teacher, learner, edge_weight, directed)
        elif weight is not None and weight_key is not False and row.cell(weight) not in ("", "0"):
            raise sheet.error(row, "has a weight, but not both a teacher and a learner. Remove it.")
        elif teacher or learner:
            lone_labels.append((row, teacher or learner))
    labels_have_spaces = any(" " in label for label in edges.seats)
    for row, label in lone_labels:
        if " " in label and not labels_have_spaces:
            raise sheet.error(row, f"{label!r} may be a note or a seat. Remove it, or use `nodes`.")
        edges.add_seat(label)
    if lone_labels:
        _, example = lone_labels[0]
        notice(f"{sheet.name}: rows with one label, such as {example!r}, are kept as seats.")
    _report_missing_values(sheet, edges)
    return edges


def _edge_weight(sheet: Sheet, row: Row, column: int, weight_key: WeightKey) -> float:
    """Read the weight in this column, unless the scenario says that every tie counts as 1."""
    if weight_key is False:
        return unit_weight(row.cell(column))
    try:
        return read_weight(sheet, row, column)
    except InputError as error:
        raise InputError(f"{error.problem} {UNWEIGHTED_ADVICE}") from None


def _report_missing_values(sheet: Sheet, edges: Edges) -> None:
    """Give a notice of a seat whose label is what programs write for a missing value."""
    for label in _MISSING_VALUES:
        if (seat := edges.seats.get(label)) is not None:
            rows = sum(seat in row[:2] for row in edges.rows)
            notice(
                f"{sheet.name}: {label!r} is read as a seat, in {rows:,} of the edges. If it marks "
                'a missing answer, leave those cells empty, as write.csv(na = "") does in R.'
            )
