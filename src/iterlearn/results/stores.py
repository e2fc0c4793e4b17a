"""The two places where a result's tables can be kept: in memory, or in a folder."""

import io
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from iterlearn.base import files
from iterlearn.results.format import RECORD, SUMMARY, TABLES, Info, located, verified, write_info
from iterlearn.results.tables import csv_text


class TableWriter:
    """Writes a result's tables into a folder, a part at a time. `writing` makes one.

    Each table goes to a temporary file, which takes its real name when `finish` is called.
    """

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self._folder, self._stack = folder, stack
        self._writers: dict[str, pq.ParquetWriter] = {}

    def write(self, name: str, table: pa.Table) -> None:
        """Append the rows of `table` to the Parquet file `name`, such as "learners.parquet"."""
        if name not in self._writers:
            temporary = self._stack.enter_context(files.replacing(self._folder / name))
            writer = pq.ParquetWriter(temporary, table.schema)
            self._writers[name] = self._stack.enter_context(writer)
        self._writers[name].write_table(table)

    def finish(self, summary: pd.DataFrame) -> dict[str, str]:
        """Close the Parquet files, write the summary, and return each file's hash by its name."""
        self._stack.close()
        summary_files = files.csv_files(SUMMARY, csv_text(summary))
        for name, data in summary_files.items():
            files.write(self._folder / name, data)
        return {
            name: files.digest(self._folder / name) for name in (*summary_files, *self._writers)
        }


@contextmanager
def writing(folder: Path) -> Iterator[TableWriter]:
    """Open a `TableWriter` on `folder`. If the block raises, unfinished tables are discarded."""
    with ExitStack() as stack:
        yield TableWriter(folder, stack)


class Scratch:
    """A temporary folder that is deleted when this object is garbage collected."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="iterlearn-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class OnDisk:
    """The tables of a result that is stored in a folder.

    Each file is checked against its hash in `info` when it is read. If the folder is temporary,
    holding its `scratch` keeps it from being deleted.
    """

    def __init__(self, folder: Path, info: Info, scratch: Scratch | None = None) -> None:
        self.folder = folder
        self._info = info
        self._scratch = scratch

    def has(self, name: str) -> bool:
        """Return whether the result has this file, such as "learners.parquet"."""
        return name in self._info["files"]

    def summary(self) -> Path | IO[str]:
        """Return the path of `summary.csv`, after checking its hash."""
        return verified(self.folder, SUMMARY, self._info)

    def table(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        """Read the Parquet file `name`, or only some `columns`, after checking its hash."""
        return pd.read_parquet(verified(self.folder, name, self._info), columns=columns)

    def column_names(self, name: str) -> list[str]:
        """List the columns of the Parquet file `name`, after checking its hash."""
        return list(pq.read_schema(verified(self.folder, name, self._info)).names)

    def save(self, target: Path) -> None:
        """Copy the tables and `run.json` into the folder `target`."""
        for name in (*(name for name in TABLES if self.has(name)), RECORD):
            with files.replacing(target / name) as temporary:
                shutil.copyfile(located(self.folder, name), temporary)


class InMemory:
    """The tables of a result that has no folder, with the same methods as `OnDisk`.

    `parts` maps the name of each Parquet file to the blocks of rows that it would hold.
    """

    def __init__(self, summary: pd.DataFrame, parts: dict[str, list[pa.Table]], info: Info) -> None:
        self._summary = summary
        self._parts = parts
        self._info = info
        self._scratch: Scratch | None = None

    def has(self, name: str) -> bool:
        """Return whether the result has this file, such as "learners.parquet"."""
        return name in self._parts

    def summary(self) -> Path | IO[str]:
        """Return the summary as CSV text, so that it is rounded exactly as a saved one is."""
        return io.StringIO(csv_text(self._summary))

    def table(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        """Join the blocks of the Parquet file `name`, or only some `columns`, into one frame."""
        table = pa.concat_tables(self._parts[name])
        return table.select(columns or table.column_names).to_pandas()

    def column_names(self, name: str) -> list[str]:
        """List the columns of the Parquet file `name`."""
        return list(self._parts[name][0].column_names)

    def save(self, target: Path) -> None:
        """Write the tables into the folder `target`, and then `run.json` with their hashes."""
        with writing(target) as writer:
            for name, parts in self._parts.items():
                for part in parts:
                    writer.write(name, part)
            self._info["files"] = writer.finish(self._summary)
        write_info(target, self._info)

    @property
    def folder(self) -> Path:
        """A temporary folder that holds a copy of the result, written on first use."""
        if self._scratch is None:
            scratch = Scratch()
            self.save(scratch.path)
            self._scratch = scratch
        return self._scratch.path
