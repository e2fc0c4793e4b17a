"""The result folder while a run holds it: its lock, its identity and its saved pieces."""

import json
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from iterlearn.base import files
from iterlearn.base.errors import InputError
from iterlearn.reporting import PICTURES
from iterlearn.results import TABLES, read_info

_LOCK, _PARTS = ".iterlearn.lock", ".iterlearn-parts"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its process dies, so a kill leaves none behind."""
        made = [p for p in (self.path, *self.path.parents) if not p.exists()]
        lock = filelock.FileLock(files.make_folder(self.path) / _LOCK)
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(
                f"another run is writing to {self.path}. Wait, or choose another --out."
            ) from None
        try:
            yield
        finally:
            with suppress(OSError):
                (self.path / _LOCK).unlink()
            lock.release()
            with suppress(OSError):  # only what is still empty goes
                for folder in made:
                    folder.rmdir()

    def earlier(self, identity: str, force: bool) -> dict[str, Any] | None:
        """The record of the same run, if the folder holds one. Anything else needs `force`."""
        held = [p.name for p in self.path.iterdir() if not p.name.startswith(".")]
        try:
            info = read_info(self.path)
        except InputError:
            info = None
        if force:
            for name in (*TABLES, *PICTURES, "run.json") if info else ():
                (self.path / name).unlink(missing_ok=True)
        elif info and info["identity"] == identity:
            return info
        elif held:
            what = (
                "the results of a different scenario"
                if info
                else f"other files, such as {min(held)}"
            )
            raise InputError(
                f"{self.path} holds {what}. Choose another --out, or add --force to replace "
                "the files that iterlearn writes."
            )
        self.drop_parts()
        return None

    def write_info(self, info: dict[str, Any]) -> None:
        # JSON has no infinity, which an exponent may be.
        spelt = json.loads(
            json.dumps(info), parse_constant=lambda word: word.lower().replace("inity", "")
        )
        files.write(self.path / "run.json", json.dumps(spelt, indent=1, ensure_ascii=False) + "\n")

    def part(self, point: int, first: int) -> Path:
        return self.path / _PARTS / f"{point}-{first}.npz"

    def has(self, point: int, first: int) -> bool:
        try:
            with zipfile.ZipFile(self.part(point, first)) as part:
                return part.testzip() is None
        except (OSError, zipfile.BadZipFile):
            return False

    def save(self, point: int, first: int, data: bytes) -> None:
        (self.path / _PARTS).mkdir(exist_ok=True)
        files.write(self.part(point, first), data)

    def abandon_if_empty(self) -> None:
        if not (self.path / _PARTS).exists():
            (self.path / "run.json").unlink(missing_ok=True)

    def drop_parts(self) -> None:
        shutil.rmtree(self.path / _PARTS, ignore_errors=True)
        for leftover in self.path.glob(f".*{files.UNFINISHED}"):
            leftover.unlink()
