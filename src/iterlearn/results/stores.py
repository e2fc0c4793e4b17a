"""Where a result's tables are: in memory, or in a folder."""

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
    """Writes a result's tables into a folder, and keeps their hashes for its record."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self._folder, self._stack = folder, stack
        self._writers: dict[str, pq.ParquetWriter] = {}

    def write(self, name: str, table: pa.Table) -> None:
        if name not in self._writers:
            temporary = self._stack.enter_context(files.replacing(self._folder / name))
            writer = pq.ParquetWriter(temporary, table.schema)
            self._writers[name] = self._stack.enter_context(writer)
        self._writers[name].write_table(table)

    def finish(self, summary: pd.DataFrame) -> dict[str, str]:
        """Close the tables, add the summary, and return the hash of each file."""
        self._stack.close()
        texts = files.csv_files(SUMMARY, csv_text(summary))
        for name, data in texts.items():
            files.write(self._folder / name, data)
        return {name: files.digest(self._folder / name) for name in (*texts, *self._writers)}


@contextmanager
def writing(folder: Path) -> Iterator[TableWriter]:
    with ExitStack() as stack:
        yield TableWriter(folder, stack)


class Scratch:
    """A temporary folder, which lasts as long as this object."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="iterlearn-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class OnDisk:
    def __init__(self, folder: Path, info: Info, scratch: Scratch | None = None) -> None:
        self.folder, self._info, self._scratch = folder, info, scratch

    def has(self, name: str) -> bool:
        return name in self._info["files"]

    def summary(self) -> Path | IO[str]:
        return verified(self.folder, SUMMARY, self._info)

    def table(self, name: str) -> pd.DataFrame:
        return pd.read_parquet(verified(self.folder, name, self._info))

    def save(self, target: Path) -> None:
        for name in (*(name for name in TABLES if self.has(name)), RECORD):
            with files.replacing(target / name) as temporary:
                shutil.copyfile(located(self.folder, name), temporary)


class InMemory:
    def __init__(self, summary: pd.DataFrame, parts: dict[str, list[pa.Table]], info: Info) -> None:
        self._summary, self._parts, self._info = summary, parts, info
        self._scratch: Scratch | None = None

    def has(self, name: str) -> bool:
        return name in self._parts

    def summary(self) -> Path | IO[str]:
        """As text, so that the frame is the same to the last digit as one that was saved."""
        return io.StringIO(csv_text(self._summary))

    def table(self, name: str) -> pd.DataFrame:
        return pa.concat_tables(self._parts[name]).to_pandas()

    def save(self, target: Path) -> None:
        with writing(target) as writer:
            for name, parts in self._parts.items():
                for part in parts:
                    writer.write(name, part)
            self._info["files"] = writer.finish(self._summary)
        write_info(target, self._info)

    @property
    def folder(self) -> Path:
        """A temporary copy on disk, made when someone first asks for it."""
        if self._scratch is None:
            scratch = Scratch()
            self.save(scratch.path)
            self._scratch = scratch
        return self._scratch.path
