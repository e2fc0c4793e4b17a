"""Edge lists: which columns hold the teacher, the learner and the weight."""

import re
from typing import NamedTuple

from iterlearn.base.errors import suggestion
from iterlearn.base.reading import notice
from iterlearn.base.tables import Row, Sheet, counts_up, heading, is_number
from iterlearn.networks.files import times
from iterlearn.networks.files.edges import Edges, weight_in
from iterlearn.networks.files.forms import CONVERSIONS
from iterlearn.networks.files.matrices import TWO_MODE

_TEACHER = ("source", "from", "teacher", "sender", "src", "node1", "parent")
_LEARNER = ("target", "to", "learner", "pupil", "student", "receiver", "dst", "node2", "child")
_WEIGHT = ("weight", "weights", "strength")
_BY_NUMBER = "give the columns' names or numbers, from 1, as `source`, `target` and `weight`"


class Names(NamedTuple):
    """The scenario's keys: each a header, a column's number, or absent."""

    source: str | None
    target: str | None
    weight: str | None


def _named(row: Row, given: str | None, usual: tuple[str, ...]) -> int | None:
    headings = [heading(cell) for cell in row.cells]
    wanted = usual if given is None else (heading(given),)
    return next((headings.index(name) for name in wanted if name in headings), None)


def _numbered(given: str | None, width: int) -> int | None:
    fits = given and given.isdecimal() and len(given) < 9 and 1 <= int(given) <= width
    return int(str(given)) - 1 if fits else None


def _width(rows: list[Row]) -> int:
    return max(len(row.cells) for row in rows)


def by_header(sheet: Sheet, header: bool | None, names: Names) -> Edges | None:
    """None if no row names both the teacher's and the learner's column."""
    width = _width(sheet.rows)
    numbers = all(_numbered(name, width) is not None for name in names[:2])
    # Numbers name a header only in a row that is surely one, since a seat may have the same.
    wide = [top for top, row in enumerate(sheet.rows[:30]) if len(row.cells) > 1]
    for top in wide[: bool(header)] if numbers else wide:
        row = sheet.rows[top]
        source, target = _named(row, names.source, _TEACHER), _named(row, names.target, _LEARNER)
        if source is None or target is None or source == target:
            continue
        if header or all(names[:2]) or not _is_edge(sheet, top, source, target):
            return _below_header(sheet, top, source, target, names.weight)
    return None


def _is_edge(sheet: Sheet, top: int, source: int, target: int) -> bool:
    """Whether a row that reads like a header is one more edge between seats of those names."""
    head = sheet.rows[top].cells
    others = [row.cells for row in sheet.rows[:1000] if row.cells != head]
    recurs = any({head[source], head[target]} & set(cells) for cells in others)
    return len(head) <= 3 and (recurs or is_number(head[-1]))


def _below_header(sheet: Sheet, top: int, source: int, target: int, weight: str | None) -> Edges:
    head = sheet.rows[top]
    body = [row for row in sheet.rows[top + 1 :] if row.cells != head.cells]
    column = _named(head, weight, _WEIGHT)
    column = _numbered(weight, len(head.cells)) if column is None else column
    if column is None and weight is not None:
        raise sheet.error(head, f"has no column {weight!r}. {suggestion(weight, head.cells)}")
    headings = [heading(cell) for cell in head.cells]
    for used in (c for c in (source, target, column) if c is not None and head.cell(c)):
        if headings.count(headings[used]) > 1:
            raise sheet.error(head, f"has two columns named {head.cells[used]!r}. Rename one.")
    for c, name in enumerate(head.cells if column is None and body else []):
        numeric = any(is_number(row.cell(c)) for row in body[:1000])
        if c in (source, target) or headings[c] in ("", "id") or not numeric:
            continue
        if re.search("time|date|year", headings[c]) or times.is_unix_time(body, c):
            notice(f"{sheet.name}: its column {name!r} looks like a time, and is not used.")
        else:
            notice(
                f'{sheet.name}: its column {name!r} is not used. Set weight = "{name}" to use it.'
            )
    for row in body:
        if len(row.cells) > max(len(head.cells), head.width):
            raise sheet.error(row, "has more cells than the header. Quote cells that hold commas.")
    return _edge_list(sheet, body, source, target, column, _named(head, None, ("type",)))


def by_number(sheet: Sheet, rows: list[Row], header: bool | None, names: Names) -> Edges:
    """`source` and `target` are given, and no row has them as headers."""
    first, width = rows[0], _width(rows)
    source, target, weight = (_numbered(name, width) for name in names)
    if source is None or target is None or source == target:
        wanted = " and ".join(repr(name) for name in names[:2] if name)
        cure = f"Give both `source` and `target`, as headers or as numbers from 1 to {width}."
        raise sheet.error(None, f"no row has the headers {wanted}. {cure}")
    if header is None:
        usual = {heading(first.cell(source)), heading(first.cell(target))} <= {*_TEACHER, *_LEARNER}
        named = names.weight is not None and not is_number(
            first.cell(weight) if weight is not None else ""
        )
        if not (header := usual or named or _has_index(rows)):
            _check_is_edge(sheet, rows, source, target, weight)
    if header:
        return _below_header(sheet, sheet.rows.index(first), source, target, names.weight)
    if weight is None and names.weight is not None:
        raise sheet.error(None, f"has no header, so `weight` needs a number from 1 to {width}.")
    return _edge_list(sheet, rows, source, target, weight, None)


def _has_index(rows: list[Row]) -> bool:
    """R and pandas number the rows in a first column, under an empty header."""
    names = [row.cells[0] for row in rows[1:]]
    distinct = all(map(str.isdecimal, names)) and len(set(names)) == len(names)
    return rows[0].cells[0] in ("", "Unnamed: 0") and len(rows[0].cells) > 2 and distinct


def _check_is_edge(
    sheet: Sheet, rows: list[Row], source: int, target: int, weight: int | None
) -> None:
    """If the first row is unlike the others, only the user can tell what it is."""
    first, later = rows[0], {row.cell(c) for row in rows[1:] for c in (source, target)}
    familiar = any(first.cell(c) in later or is_number(first.cell(c)) for c in (source, target))
    familiar = familiar if weight is None else is_number(first.cell(weight))
    if first.cells in (["0", "1"], ["0", "1", "2"]) and later:  # what pandas calls its columns
        familiar = any(map(is_number, later))
        repeated = any(row.cells[:2] == ["0", "1"] for row in rows[1:])
        if familiar and (repeated or not {"0", "1"} & later):
            cure = "If it is pandas' header, set header = true."
            notice(f"{sheet.name}, line {first.line}: this row is read as an edge. {cure}")
    if not familiar:
        raise sheet.error(
            first,
            f"{', '.join(first.cells)} may be a header or an edge. Set header = false if it is an "
            "edge. If not, set header = true, or name the columns with `source` and `target`.",
        )


def by_position(sheet: Sheet, rows: list[Row], header: bool | None, weight: str | None) -> Edges:
    """With no names, the columns are teacher, learner and weight, unless that is in doubt."""
    first, width, top = rows[0], _width(rows), sheet.rows.index(rows[0])
    if header is not False and _has_index(rows):
        if not header and not counts_up([re.sub("^[VX]", "", x) for x in first.cells[1:]]):
            raise sheet.error(
                first,
                f"has row numbers and unknown headers, so {_BY_NUMBER}. {TWO_MODE}",
            )
        return _below_header(sheet, top, 1, 2, weight)
    if header:
        if width > 2 and len(rows) > 1 and weight is None:
            _check_first_column(sheet, rows[1:])
        return _below_header(sheet, top, 0, 1, weight)
    if is_konect(sheet):
        column = _numbered(weight, width) if weight else 2 if width > 2 else None
        return _edge_list(sheet, rows, 0, 1, column, None)
    _check_shape(sheet, rows, weight)
    column = (
        _numbered(weight, width) if weight and weight.isdecimal() else 2 if width == 3 else None
    )
    if header is None:
        _check_is_edge(sheet, rows, 0, 1, column)
    if width == 3 and not weight:
        _check_first_column(sheet, rows)
        _check_third_column(sheet, rows)
    return _edge_list(sheet, rows, 0, 1, column, None)


def _check_shape(sheet: Sheet, rows: list[Row], weight: str | None) -> None:
    if not weight and _is_line_of_sizes(rows):
        problem = "looks like Matrix Market's line of sizes. If it is, delete it."
        raise sheet.error(rows[0], f"{problem} If it is an edge, set weight = 3.")
    links = [row for row in rows if sum(map(bool, row.cells)) > 1]
    widths = {len(row.cells) for row in links}
    if len(widths) > 1 and rows[0].cells[0]:
        odd = next(row for row in links if len(row.cells) != len(links[0].cells))
        raise sheet.error(
            odd,
            "its rows differ in length. In an edge list, fill in the missing cells, and put # "
            f"before a title. An adjacency list is not read. {CONVERSIONS['adjacency list']}",
        )
    if not widths or (max(widths) > 3 and _numbered(weight, max(widths)) is None):
        timed = [str(c + 1) for c in range(min(_width(rows), 9)) if times.may_be_time(rows, c)]
        hint = f" (column {timed[0]} looks like a time)" if timed else ""
        raise sheet.error(
            rows[0],
            "is neither a square matrix nor an edge list with known headers. For an edge list, "
            f"{_BY_NUMBER}{hint}. A matrix needs its labels in its first row and column. "
            f"{TWO_MODE}",
        )


def _check_first_column(sheet: Sheet, rows: list[Row]) -> None:
    cure = "set source = 2 and target = 3."
    if times.starts_with_time(rows):
        otherwise = "If not, set source = 1, target = 2, and weight = 3 if there is one."
        raise sheet.error(None, f"its first column looks like a time. If it is, {cure} {otherwise}")
    second, third = ({row.cell(c) for row in rows} for c in (1, 2))
    if len(third & second) > max(len(third) / 2, 1) and counts_up([row.cells[0] for row in rows]):
        problem = "its first column is read as the teacher, but only counts the rows."
        notice(f"{sheet.name}: {problem} If it is an index, {cure}")


def _check_third_column(sheet: Sheet, rows: list[Row]) -> None:
    problem = "its third column looks like a time. If it is, set source = 1 and target = 2."
    if times.is_unix_time(rows, 2):
        raise sheet.error(None, f"{problem} If it is a weight, set weight = 3.")
    if times.may_be_time(rows, 2):
        notice(f"{sheet.name}: {problem} It is read as a weight.")


def _is_line_of_sizes(rows: list[Row]) -> bool:
    """Twice the number of seats, and then the number of rows that follow."""
    size, again, count = (rows[0].cell(c) for c in range(3))
    if size != again or count != str(len(rows) - 1) or len(rows) < 3:
        return False
    labels = {row.cell(c) for row in rows for c in (0, 1)}
    return all(x.isdecimal() and len(x) < 9 for x in labels) and max(map(int, labels)) == int(size)


def is_konect(sheet: Sheet) -> bool:
    """Whether it declares KONECT's form: teacher, learner, and perhaps weight and time."""
    return any(re.match(r"% ?(sym|asym|bip)\b", text) for text in sheet.comments[:1])


def _declared_undirected(sheet: Sheet) -> bool:
    """In a comment, as KONECT and SNAP do."""
    if any(re.match(r"% ?bip\b", text) for text in sheet.comments[:1]):
        raise sheet.error(
            None,
            "is two-mode (`% bip`), so one number is two different nodes. Put a letter before "
            "each number of one column, and change `bip` to `sym`.",
        )
    return any(re.match(r"[#%] ?(sym|undirected)\b", x, re.IGNORECASE) for x in sheet.comments)


def _edge_list(
    sheet: Sheet, rows: list[Row], source: int, target: int, weight: int | None, kind: int | None
) -> Edges:
    edges, alone, usual = Edges(), [], not _declared_undirected(sheet)
    for row in rows:
        teacher, learner = row.cell(source), row.cell(target)
        if teacher and learner:
            value = 1.0 if weight is None else weight_in(sheet, row, weight)
            edges.add(
                teacher,
                learner,
                value,
                usual if kind is None else row.cell(kind).lower() != "undirected",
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
