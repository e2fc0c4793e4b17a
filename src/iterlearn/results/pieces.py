"""The pieces of a run, and the compressed bytes that they are saved as until it is done."""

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
    """A point's theory, by column of the summary and then by measure. `about` is for its record."""

    about: dict[str, str | None]
    columns: dict[str, dict[str, Array]] = field(default_factory=dict)
    laws: dict[str, Array] = field(default_factory=dict)  # the columns of `laws.parquet`


Piece: TypeAlias = Block | Solved


def pack(piece: Piece) -> bytes:
    about: dict[str, object]
    if isinstance(piece, Block):
        about = {"names": piece.names, "seconds": piece.seconds, "taught": piece.taught}
        tables = {**piece.tables, "": {"values": piece.values}}
    else:
        about, tables = {"about": piece.about}, {**piece.columns, "": piece.laws}
    # Users' names go in the JSON, so that the archive's own are plain numbers.
    about["arrays"] = [(table, name) for table in tables for name in tables[table]]
    arrays = [array for table in tables.values() for array in table.values()]
    plain = io.BytesIO()
    np.savez(plain, *arrays, about=np.frombuffer(json.dumps(about).encode(), np.uint8))
    # Measures repeat a great deal, and zstd squeezes them far sooner than NumPy's own zip.
    return bytes(pa.compress(plain.getbuffer(), "zstd", asbytes=True))


def unpack(path: Path) -> Piece:
    tables: dict[str, dict[str, Array]] = {}
    with pa.input_stream(path, "zstd") as stream, np.load(io.BytesIO(stream.read())) as saved:
        about = json.loads(saved["about"].tobytes())
        for index, (table, name) in enumerate(about.pop("arrays")):
            tables.setdefault(table, {})[name] = saved[f"arr_{index}"]
    if "about" in about:
        laws = tables.pop("", {})
        return Solved(about["about"], tables, laws)
    return Block(values=tables.pop("")["values"], tables=tables, **about)
