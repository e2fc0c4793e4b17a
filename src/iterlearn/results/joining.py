"""Joins a run's pieces into its tables, one piece at a time and in a fixed order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, cast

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
    """One combination of swept values, and how its replicates are split into blocks.

    `index` is its position in the sweep, and `swept` holds its value of each swept key.
    `description` is its entry for `run.json`. Each of `blocks` is a range of replicates that are
    simulated together. `recorded` is its spec if its learners are recorded, and otherwise None.
    A recorded point also has the `influence` of each seat, where that is known.
    """

    index: int
    swept: dict[str, object]
    description: Info
    blocks: list[range]
    recorded: Spec | None
    influence: Array | None = None

    def key(self, block: range | None) -> str:
        """Return the name under which a block's piece is kept. None names the theory's piece."""
        return f"{self.index}-{'theory' if block is None else block.start}"


class Joined(NamedTuple):
    """What `join` returns besides the Parquet tables that it writes.

    `summary` is the table for `summary.csv`, and `points` holds each point's entry for `run.json`.
    `seconds` is the time spent simulating and `taught` the number of learners taught, both summed
    over all blocks.
    """

    summary: pd.DataFrame
    points: list[Info]
    seconds: float
    taught: int


class _Moments:
    """A running mean and variance over replicates, updated one block of replicates at a time.

    It uses the pairwise formula of Chan, Golub and LeVeque. Its arrays have the shape (generations,
    measures), as does `first`, which holds the first replicate's values. A NaN is left out of its
    cell.
    """

    def __init__(self, first: Array) -> None:
        # Values are taken relative to one replicate, so that a constant measure has an sd of 0.
        self.origin = np.nan_to_num(first)
        self.count, self.mean, self.squares = np.zeros((3, *first.shape))

    def add(self, values: Array) -> None:
        """Include a block of `values`, shaped (replicates, generations, measures)."""
        offsets = values - self.origin
        has_value = ~np.isnan(values)
        block_count = has_value.sum(axis=0)
        block_mean = offsets.sum(axis=0, where=has_value) / np.maximum(block_count, 1)
        total = self.count + block_count
        weight = block_count / np.maximum(total, 1)
        self.squares += ((offsets - block_mean) ** 2).sum(axis=0, where=has_value)
        self.squares += (block_mean - self.mean) ** 2 * self.count * weight
        self.mean += (block_mean - self.mean) * weight
        self.count = total

    def columns(self) -> dict[str, Array]:
        """Return the summary's "mean" and "sd", which are NaN where there are too few values."""
        return {
            "mean": np.where(self.count > 0, self.origin + self.mean, np.nan),
            "sd": np.sqrt(self.squares / np.where(self.count > 1, self.count - 1, np.nan)),
        }


def join(
    points: list[Point], piece: Callable[[str], Piece], write: Callable[[str, pa.Table], None]
) -> Joined:
    """Combine the pieces of a run into its tables, holding only one block at a time.

    `piece(key)` fetches the piece that `Point.key` names. `write(file_name, rows)` is called with
    each part of each Parquet table, in order. The summary is returned.
    """

    def block_of(point: Point, replicates: range) -> Block:
        return cast(Block, piece(point.key(replicates)))

    # Points may differ in their measures, so a first pass gathers every table's columns.
    schemas: dict[str, dict[str, pa.Field]] = {}
    for point in points if len(points) > 1 else ():
        for name, table in _block_tables(point, point.blocks[0], block_of(point, point.blocks[0])):
            schemas.setdefault(name, {}).update({field.name: field for field in table.schema})
    descriptions = []
    summaries = []
    seconds = 0.0
    taught = 0
    for point in points:
        for replicates in point.blocks:
            block = block_of(point, replicates)
            if replicates.start == 0:
                moments = _Moments(block.values[0].copy())
            moments.add(block.values)
            seconds = seconds + block.seconds
            taught = taught + block.taught
            for name, table in _block_tables(point, replicates, block):
                columns = schemas.setdefault(name, {field.name: field for field in table.schema})
                write(name, _padded(table, pa.schema(columns.values())))
        solved = cast(Solved, piece(point.key(None)))
        generations = point.description["generations"]
        theory, finite = (
            stacked(solved.columns.get(name, {}), block.names, generations)
            for name in ("theory", "finite")
        )
        summary = long_table(block.names, **moments.columns(), theory=theory)
        summaries.append(summary.assign(**point.swept, finite=finite.ravel()))
        if solved.laws:
            write("laws.parquet", _with_swept(pa.table(solved.laws), point))
        descriptions.append({"parameters": point.swept, **point.description, **solved.about})
    return Joined(pd.concat(summaries), descriptions, seconds, taught)


def _padded(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """Return `table` with exactly the columns of `schema`, filling missing ones with nulls."""
    columns = [
        table[field.name] if field.name in table.column_names else pa.nulls(len(table), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def _block_tables(point: Point, replicates: range, block: Block) -> Iterator[tuple[str, pa.Table]]:
    """Yield the file name and the rows of each Parquet table that a block adds to.

    A recorded point's first block also yields the seats and the edges of the founders' network.
    """
    generations = np.arange(block.values.shape[1], dtype=np.int32)
    columns_by_table: dict[str, dict[str, object]] = {
        "replicates": {
            "replicate": np.array(replicates, dtype=np.int32).repeat(len(generations)),
            "generation": np.tile(generations, len(replicates)),
            **{name: block.values[..., i].ravel() for i, name in enumerate(block.names)},
        }
    }
    if spec := point.recorded:
        network = spec.at(0).network
        tables = dict(block.tables)
        if replicates.start == 0:
            attributes = {
                f"attribute:{name}": list(labels) for name, labels in network.attributes.items()
            }
            columns_by_table["seats"] = {"seat": network.labels, **attributes}
            if point.influence is not None:
                columns_by_table["seats"]["influence"] = point.influence
            if network.arcs is not None:
                arcs = network.arcs.tocoo()
                tables["edges"] = {"teacher": arcs.col, "learner": arcs.row, "weight": arcs.data}
        for name, columns in tables.items():
            columns_by_table[name] = dict(
                _stored_column(spec, key, values) for key, values in columns.items()
            )
    for name, table_columns in columns_by_table.items():
        yield f"{name}.parquet", _with_swept(pa.table(table_columns), point)


def _with_swept(table: pa.Table, point: Point) -> pa.Table:
    """Return `table` with a column for each swept key, filled with this point's value."""
    for key, value in point.swept.items():
        table = table.append_column(key, pa.repeat(value, len(table)))
    return table


def _stored_column(spec: Spec, name: str, values: Array) -> tuple[str, pa.Array]:
    """Convert a recorded array into a column of a Parquet table, and return its name and values.

    `values` has one entry or one vector for each row. Indices of seats, types and discrete grammars
    become their names. A continuous grammar is stored as `value`, or as `weights` if it is a
    vector.
    """
    if name in ("seat", "teacher_seat", "teacher", "learner"):
        return name, _categorical(values, spec.at(0).network.labels)
    if name == "type":
        return name, _categorical(values, [learner_type.name for learner_type in spec.at(0).types])
    if name == "grammar" and (language := spec.language.offers(Discrete)):
        grammars, codes = np.unique(values, return_inverse=True)
        return name, _categorical(codes, [language.name(grammar) for grammar in grammars.tolist()])
    if name == "grammar":
        name = "value" if values.ndim == 1 else "weights"
    if values.ndim == 1:
        return name, pa.array(values, from_pandas=True)  # NaN becomes null
    starts = np.arange(len(values) + 1, dtype=np.int32) * values[0].size
    return name, pa.ListArray.from_arrays(starts, values.ravel().astype(float))


def _categorical(codes: Array, names: list[str]) -> pa.Array:
    """Return a categorical column that holds `names[code]` for each code, and null for −1."""
    return pa.DictionaryArray.from_arrays(
        codes.astype(np.int32), pa.array(names, pa.string()), mask=codes < 0
    )
