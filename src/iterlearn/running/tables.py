"""Joins a run's saved pieces into its tables, one piece at a time and in a fixed order."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from iterlearn.base import files
from iterlearn.base.arrays import Array
from iterlearn.frames import csv_text, long_table
from iterlearn.running.parts import unpack


@dataclass
class Point:
    swept: dict[str, Any]
    parts: list[Path]


class _Moments:
    """Mean and spread over replicates, merged block by block (Chan, Golub and LeVeque)."""

    def __init__(self, first: Array) -> None:
        self.count, self.origin = 0, first  # measuring from one replicate keeps constants exact
        self.mean, self.squares = np.zeros_like(first), np.zeros_like(first)

    def add(self, values: Array) -> None:
        mean, total = (values - self.origin).mean(axis=0), self.count + len(values)
        self.squares += ((values - self.origin - mean) ** 2).sum(axis=0)
        self.squares += (mean - self.mean) ** 2 * self.count * len(values) / total
        self.mean += (mean - self.mean) * len(values) / total
        self.count = total

    def columns(self) -> dict[str, Array]:
        sd = np.sqrt(self.squares / (self.count - 1)) if self.count > 1 else self.squares * np.nan
        return {"mean": self.origin + self.mean, "sd": sd}


def write_tables(folder: Path, points: list[Point]) -> dict[str, Any]:
    """Returns each point's description, the time spent, and the hash of each file."""
    # Points may differ in their measures, so a first pass gathers every table's columns.
    schemas: dict[str, dict[str, Any]] = {}
    for point in points if len(points) > 1 else ():
        first = unpack(point.parts[0])
        for name, table in _tables(point, first[0], *first):
            schemas.setdefault(name, {}).update({field.name: field for field in table.schema})
    described, summaries, seconds, taught = [], [], 0.0, 0
    with ExitStack() as stack:
        writers: dict[str, Any] = {}
        for point in points:
            head, opening = unpack(point.parts[0])
            moments = _Moments(opening["values"][0].copy())
            for path in point.parts:
                about, arrays = (head, opening) if path == point.parts[0] else unpack(path)
                moments.add(arrays["values"])
                seconds, taught = seconds + about["seconds"], taught + about["taught"]
                for name, table in _tables(point, head, about, arrays):
                    if name not in writers:
                        schema = pa.schema(schemas[name].values()) if schemas else table.schema
                        temporary = stack.enter_context(files.replacing(folder / name))
                        writers[name] = stack.enter_context(pq.ParquetWriter(temporary, schema))
                    writers[name].write_table(_padded(table, writers[name].schema))
            summary = long_table(head["names"], **moments.columns(), theory=opening["theory"])
            summaries.append(summary.assign(**point.swept))
            described.append({"parameters": point.swept, **head["point"]})
    files.write(folder / "summary.csv", csv_text(pd.concat(summaries)))
    hashes = {name: files.digest(folder / name) for name in ("summary.csv", *writers)}
    return {"points": described, "files": hashes, "seconds": seconds, "taught": taught}


def _padded(table: Any, schema: Any) -> Any:
    columns = [
        table[f.name] if f.name in table.column_names else pa.nulls(len(table), f.type)
        for f in schema
    ]
    return pa.table(columns, schema=schema)


def _named(codes: Array, names: list[str]) -> Any:
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32), pa.array(names, pa.string()))


def _vectors(rows: Array) -> Any:
    return pa.ListArray.from_arrays(
        np.arange(len(rows) + 1, dtype=np.int32) * rows.shape[1], rows.ravel().astype(float)
    )


def _tables(
    point: Point, head: dict[str, Any], about: dict[str, Any], arrays: dict[str, Array]
) -> Iterator[tuple[str, Any]]:
    replicates, generations, _ = arrays["values"].shape
    found: dict[str, dict[str, Any]] = {
        "replicates": {
            "replicate": np.repeat(
                np.arange(replicates, dtype=np.int32) + about["first"], generations
            ),
            "generation": np.tile(np.arange(generations, dtype=np.int32), replicates),
            **{name: arrays["values"][..., i].ravel() for i, name in enumerate(about["names"])},
        }
    }
    for key, column in arrays.items():
        table, _, name = key.partition(".")
        if name in ("seat", "teacher_seat", "teacher", "learner"):
            column = _named(column, head["seats"]["labels"])
        elif name == "type":
            column = _named(column, [kind["name"] for kind in head["point"]["types"]])
        elif name == "grammar" and "grammars" in about:
            column = _named(column, about["grammars"])
        elif name == "marked":
            column = pa.array(column, mask=column < 0)
        elif name == "grammar":
            name = "value" if column.ndim == 1 else "weights"
        if name:
            wide = isinstance(column, np.ndarray) and column.ndim > 1
            found.setdefault(table, {})[name] = _vectors(column) if wide else column
    if "seats" in about:
        attributes = {f"attribute:{k}": v for k, v in about["seats"]["attributes"].items()}
        found["seats"] = {"seat": about["seats"]["labels"], **attributes}
    for name, columns in found.items():
        rows = len(next(iter(columns.values())))
        swept = {key: pa.repeat(value, rows) for key, value in point.swept.items()}
        yield f"{name}.parquet", pa.table(columns | swept)
