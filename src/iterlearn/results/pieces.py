"""Saves and loads the pieces of an unfinished run, so that the run can be resumed.

A piece is the output of one task: a `Block` of simulated replicates, or the `Solved` theory of one
point.
"""

import io
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from iterlearn.base.arrays import Array
from iterlearn.models.engines.base import Block

ENDING = ".npz.zst"


@dataclass
class Solved:
    """The theory of one point of a run.

    `about` is added to the point's entry in `run.json`, and says which theory applies or why none
    does. `columns[column][measure]` holds a value for each generation, where the column is "theory"
    or "finite". `laws` holds the columns of `laws.parquet`, which is the exact distribution of each
    measure.
    """

    about: dict[str, str | None]
    columns: dict[str, dict[str, Array]] = field(default_factory=dict)
    laws: dict[str, Array] = field(default_factory=dict)


Piece: TypeAlias = Block | Solved


def pack(piece: Piece) -> bytes:
    """Serialise a piece as a zstd-compressed NumPy archive, which `unpack` reads."""
    header: dict[str, object]
    # Arrays that belong to no table are kept under the table name "".
    if isinstance(piece, Block):
        header = {"names": piece.names, "seconds": piece.seconds, "taught": piece.taught}
        tables = {**piece.tables, "": {"values": piece.values}}
    else:
        header = {"about": piece.about}
        tables = {**piece.columns, "": piece.laws}
    # The archive numbers its arrays and the header names them, since a user's name may be any text.
    header["arrays"] = [(table, name) for table in tables for name in tables[table]]
    arrays = [array for table in tables.values() for array in table.values()]
    archive = io.BytesIO()
    np.savez(archive, *arrays, about=np.frombuffer(json.dumps(header).encode(), np.uint8))
    # Measures repeat a great deal, and zstd compresses them much faster than NumPy's own zip.
    return bytes(pa.compress(archive.getbuffer(), "zstd", asbytes=True))


def unpack(path: Path) -> Piece:
    """Load a piece from a file that holds the output of `pack`."""
    tables: dict[str, dict[str, Array]] = {}
    with pa.input_stream(path, "zstd") as stream, np.load(io.BytesIO(stream.read())) as archive:
        header = json.loads(archive["about"].tobytes())
        for index, (table, name) in enumerate(header.pop("arrays")):
            tables.setdefault(table, {})[name] = archive[f"arr_{index}"]
    if "about" in header:  # only theory has this key
        laws = tables.pop("", {})
        return Solved(header["about"], tables, laws)
    return Block(values=tables.pop("")["values"], tables=tables, **header)
