"""Lets a pandas frame stand for a file in a scenario.

A scenario is plain data, so it holds the frame as `{ csv = "…" }`, with the frame as CSV text. The
scenario that a result saves can then be run again without the program that made the frame.
"""

import csv
import io
from typing import TYPE_CHECKING, TypeAlias, TypeGuard

from iterlearn.base import limits
from iterlearn.base.errors import InputError
from iterlearn.base.tables import Row, Sheet, read_table, trimmed

if TYPE_CHECKING:
    import pandas as pd

InlineTable: TypeAlias = dict[str, str]
# A key of this type holds a file's path, or a table that is written into the scenario.
TableSource: TypeAlias = str | InlineTable

INLINE_NAME = "the given table"  # what messages and pages call a table that has no file


def is_frame(value: object) -> "TypeGuard[pd.DataFrame]":
    """Return whether the value is a pandas frame, without the slow import of pandas."""
    return any(
        kind.__name__ == "DataFrame" and kind.__module__.startswith("pandas")
        for kind in type(value).__mro__
    )


def is_inline(value: object) -> TypeGuard[InlineTable]:
    """Return whether a scenario's value is a table that is written out as CSV text."""
    return isinstance(value, dict) and list(value) == ["csv"] and isinstance(value["csv"], str)


def as_inline(frame: "pd.DataFrame") -> InlineTable:
    """Write a frame as CSV text, in which a missing value is an empty cell.

    The index becomes the first column, unless it only numbers the rows.
    """
    if frame.columns.nlevels > 1:
        raise InputError("is a frame with several rows of column names. Give each column one name.")
    cure = "Save it with to_csv, and give the file's path."
    limits.within(frame.size, limits.SCENARIO_BYTES // 4, "cells in a frame", cure)
    index = frame.index
    is_square_matrix = len(index) == len(frame.columns) and set(index) == set(frame.columns)
    has_labels = is_square_matrix or any(index.names) or index.dtype.kind not in "iu"
    # A missing value turns a column of whole numbers into floats, but 7.0 still means the seat 7.
    text = frame.to_csv(
        index=has_labels,
        lineterminator="\n",
        float_format=lambda number: str(number).removesuffix(".0"),
    )
    # The saved scenario must be small enough to read, with room for escapes and for other keys.
    limits.within(len(text.encode()), limits.SCENARIO_BYTES // 4, "bytes in a frame", cure)
    return {"csv": text}


def read_source(source: TableSource) -> Sheet:
    """Read a file or an inline table. An inline table's first row is always its header."""
    if isinstance(source, str):
        return read_table(source)
    if not is_inline(source):
        raise InputError('needs a path, a pandas frame, or CSV text as { csv = "…" }.')
    rows = []
    reader = csv.reader(io.StringIO(source["csv"], newline=""), strict=True)
    try:
        for written in reader:
            cells = [trimmed(cell) for cell in written]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(Row(reader.line_num, cells, len(written)))
    except csv.Error as error:
        raise InputError(f"{INLINE_NAME}, line {reader.line_num}: {error}.") from None
    if len(rows) < 2:
        raise InputError(f"{INLINE_NAME} holds no rows below its header.")
    return Sheet(INLINE_NAME, rows, decimal=".")
