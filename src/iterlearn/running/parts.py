"""A saved piece of a run: a JSON description and some arrays, as compressed bytes."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from iterlearn.base.arrays import Array

ENDING = ".npz.zst"


def pack(about: dict[str, Any], arrays: dict[str, Any]) -> bytes:
    # Measures repeat a great deal, and zstd squeezes them far sooner than NumPy's own zip.
    plain = io.BytesIO()
    np.savez(plain, about=np.frombuffer(json.dumps(about).encode(), np.uint8), **arrays)
    return bytes(pa.compress(plain.getbuffer(), "zstd", asbytes=True))


def unpack(path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    with pa.input_stream(path, "zstd") as stream, np.load(io.BytesIO(stream.read())) as saved:
        arrays = dict(saved)
    return json.loads(arrays.pop("about").tobytes()), arrays
