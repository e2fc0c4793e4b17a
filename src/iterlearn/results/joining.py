"""Joins a run's pieces into its tables, one piece at a time and in a fixed order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from iterlearn.agents.languages.capabilities import Discrete
from iterlearn.base.arrays import Array
from iterlearn.models.engines.base import Block
from iterlearn.models.spec import Spec
from iterlearn.results.format import Info
from iterlearn.results.pieces import Piece, Solved
from iterlearn.results.tables import long_table, stacked


@dataclass
class Point:
    """One point of a run. `recorded` is its spec, if its learners are recorded."""

    index: int
    swept: dict[str, object]
    description: Info
    blocks: list[range]
    recorded: Spec | None

    def key(self, block: range | None) -> str:
        """The name of a block's piece, or with None that of the theory."""
        return f"{self.index}-{'theory' if block is None else block.start}"


class Joined(NamedTuple):
    summary: pd.DataFrame
    points: list[Info]
    seconds: float
    taught: int


class _Moments:
    """Mean and spread over replicates, merged block by block (Chan, Golub and LeVeque).

    A replicate whose value is NaN is left out of that cell.
    """

    def __init__(self, first: Array) -> None:
        self.origin = np.nan_to_num(first)  # measuring from one replicate keeps constants exact
        self.count, self.mean, self.squares = np.zeros((3, *first.shape))

    def add(self, values: Array) -> None:
        gaps, known = values - self.origin, ~np.isnan(values)
        count = known.sum(axis=0)
        mean, total = gaps.sum(axis=0, where=known) / np.maximum(count, 1), self.count + count
        weight = count / np.maximum(total, 1)
        self.squares += ((gaps - mean) ** 2).sum(axis=0, where=known)
        self.squares += (mean - self.mean) ** 2 * self.count * weight
        self.mean += (mean - self.mean) * weight
        self.count = total

    def columns(self) -> dict[str, Array]:
        return {
            "mean": np.where(self.count > 0, self.origin + self.mean, np.nan),
            "sd": np.sqrt(self.squares / np.where(self.count > 1, self.count - 1, np.nan)),
        }


def join(
    points: list[Point], piece: Callable[[str], Piece], write: Callable[[str, pa.Table], None]
) -> Joined:
    """Hands `write` each part of each Parquet table, and returns the summary."""

    def block_of(point: Point, replicates: range) -> Block:
        block = piece(point.key(replicates))
        assert isinstance(block, Block)
        return block

    # Points may differ in their measures, so a first pass gathers every table's columns.
    schemas: dict[str, dict[str, pa.Field]] = {}
    for point in points if len(points) > 1 else ():
        for name, table in _tables(point, point.blocks[0], block_of(point, point.blocks[0])):
            schemas.setdefault(name, {}).update({field.name: field for field in table.schema})
    described, summaries, seconds, taught = [], [], 0.0, 0
    for point in points:
        for replicates in point.blocks:
            block = block_of(point, replicates)
            if not replicates.start:
                moments = _Moments(block.values[0].copy())
            moments.add(block.values)
            seconds, taught = seconds + block.seconds, taught + block.taught
            for name, table in _tables(point, replicates, block):
                columns = schemas.setdefault(name, {field.name: field for field in table.schema})
                write(name, _padded(table, pa.schema(columns.values())))
        solved = piece(point.key(None))
        assert isinstance(solved, Solved)
        generations = point.description["generations"]
        theory, finite = (
            stacked(solved.columns.get(name, {}), block.names, generations)
            for name in ("theory", "finite")
        )
        summary = long_table(block.names, **moments.columns(), theory=theory)
        summaries.append(summary.assign(**point.swept, finite=finite.ravel()))
        if solved.laws:
            write("laws.parquet", _with_swept(pa.table(solved.laws), point))
        described.append({"parameters": point.swept, **point.description, **solved.about})
    return Joined(pd.concat(summaries), described, seconds, taught)


def _padded(table: pa.Table, schema: pa.Schema) -> pa.Table:
    columns = [
        table[f.name] if f.name in table.column_names else pa.nulls(len(table), f.type)
        for f in schema
    ]
    return pa.table(columns, schema=schema)


def _tables(point: Point, replicates: range, block: Block) -> Iterator[tuple[str, pa.Table]]:
    generations = np.arange(block.values.shape[1], dtype=np.int32)
    found: dict[str, dict[str, object]] = {
        "replicates": {
            "replicate": np.array(replicates, dtype=np.int32).repeat(len(generations)),
            "generation": np.tile(generations, len(replicates)),
            **{name: block.values[..., i].ravel() for i, name in enumerate(block.names)},
        }
    }
    if spec := point.recorded:
        network = spec.at(0).network
        tables = dict(block.tables)
        if not replicates.start:
            attributes = {f"attribute:{name}": list(x) for name, x in network.attributes.items()}
            found["seats"] = {"seat": network.labels, **attributes}
            if network.arcs is not None:
                arcs = network.arcs.tocoo()
                tables["edges"] = {"teacher": arcs.col, "learner": arcs.row, "weight": arcs.data}
        for name, columns in tables.items():
            found[name] = dict(_column(spec, key, values) for key, values in columns.items())
    for name, named in found.items():
        yield f"{name}.parquet", _with_swept(pa.table(named), point)


def _with_swept(table: pa.Table, point: Point) -> pa.Table:
    for key, value in point.swept.items():
        table = table.append_column(key, pa.repeat(value, len(table)))
    return table


def _column(spec: Spec, name: str, values: Array) -> tuple[str, pa.Array]:
    """A recorded column under its name in the file, with labels in place of numbers."""
    if name in ("seat", "teacher_seat", "teacher", "learner"):
        return name, _named(values, spec.at(0).network.labels)
    if name == "type":
        return name, _named(values, [each.name for each in spec.at(0).types])
    if name == "grammar" and (language := spec.language.offers(Discrete)):
        held, codes = np.unique(values, return_inverse=True)
        return name, _named(codes, [language.name(grammar) for grammar in held.tolist()])
    if name == "grammar":
        name = "value" if values.ndim == 1 else "weights"
    if values.ndim == 1:
        return name, pa.array(values, from_pandas=True)  # NaN becomes null
    starts = np.arange(len(values) + 1, dtype=np.int32) * values[0].size
    return name, pa.ListArray.from_arrays(starts, values.ravel().astype(float))


def _named(codes: Array, names: list[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(
        codes.astype(np.int32), pa.array(names, pa.string()), mask=codes < 0
    )
