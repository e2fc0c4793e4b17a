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
from iterlearn.results import PARTS, TABLES, read_info, verified
from iterlearn.running import parts

_LOCK = ".iterlearn.lock"
_DRAW_NUMBERS = ("iterlearn", "numpy", "networkx")


def _info(folder: Path) -> dict[str, Any] | None:
    try:
        return read_info(folder)
    except InputError:
        return None


def _write_info(folder: Path, info: dict[str, Any]) -> None:
    # JSON has no infinity, which an exponent may be, so it is spelt as the text "inf".
    spelt = json.loads(json.dumps(info), parse_constant=lambda word: str(float(word)))
    files.write(folder / "run.json", json.dumps(spelt, indent=1, ensure_ascii=False) + "\n")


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

    def is_done(self, identity: str) -> bool:
        info = _info(self.path)
        if not (info and info["identity"] == identity and info["status"] == "done"):
            return False
        for name in set(info["files"]) & set(TABLES):
            verified(self.path, name, info)
        return True

    def begin(self, info: dict[str, Any], force: bool) -> int:
        """Resume the same run, or start afresh, and return the seed. Old results stay for now."""
        begun = _info(self.path / PARTS)
        same = begun is not None and begun["identity"] == info["identity"]
        if (
            begun
            and same
            and all(begun["versions"][n] == info["versions"][n] for n in _DRAW_NUMBERS)
        ):
            return int(begun["seed"])
        held = [path.name for path in self.path.iterdir() if not path.name.startswith(".")]
        if (held or begun) and not force:
            what = f"other files, such as {min(held, default='')}"
            if old := begun or _info(self.path):
                what = "a run begun with other versions" if same else "a different scenario's run"
                for key, thing in (("inputs", "files"), ("plugins", "plug-ins")):
                    if set(old.get(key, ())) == set(info[key]) and old.get(key) != info[key]:
                        what = f"a run from before its {thing} changed"
            raise InputError(
                f"{self.path} holds {what}. Choose another --out, or add --force to replace "
                "the files that iterlearn writes."
            )
        self.drop_parts()
        (self.path / PARTS).mkdir()
        _write_info(self.path / PARTS, info)
        return int(info["seed"])

    def finish(self, info: dict[str, Any]) -> None:
        """Publish the new record, and clear away what is left of the result that it replaces."""
        for name in {*TABLES, *PICTURES} - set(info["files"]) if _info(self.path) else ():
            (self.path / name).unlink(missing_ok=True)
        _write_info(self.path, info)
        if info["status"] == "done":
            self.drop_parts()

    def abandon_if_empty(self) -> None:
        if not any((self.path / PARTS).glob(f"*{parts.ENDING}")):
            self.drop_parts()

    def part(self, point: int, first: int) -> Path:
        return self.path / PARTS / f"{point}-{first}{parts.ENDING}"

    def has(self, point: int, first: int) -> bool:
        try:
            return bool(parts.unpack(self.part(point, first)))
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):  # missing or damaged
            return False

    def save(self, point: int, first: int, data: bytes) -> None:
        files.write(self.part(point, first), data)

    def drop_parts(self) -> None:
        shutil.rmtree(self.path / PARTS, ignore_errors=True)
        for leftover in self.path.glob(f".*{files.UNFINISHED}"):
            leftover.unlink()
