"""The result folder while a run holds it: its lock, its identity and its saved pieces."""

import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from iterlearn.base import files, versions
from iterlearn.base.errors import InputError
from iterlearn.base.reading import notice
from iterlearn.results import ownership, pieces
from iterlearn.results.format import (
    PARTS,
    STAGED,
    SUMMARY,
    TABLES,
    Info,
    info_in,
    verified,
    write_info,
)
from iterlearn.results.pieces import Piece
from iterlearn.results.stores import TableWriter, writing
from iterlearn.running.checkpoint import HALFWAY

_LOCK = ".iterlearn.lock"
_CURE = "Choose another --out, or add --force to replace the files that iterlearn wrote."


class Folder:
    """It is also the shelf of finished pieces: `folder[key]` is saved under that key."""

    def __init__(self, path: Path) -> None:
        self.path, self.parts = path, path / PARTS

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its process dies, so a kill leaves none behind."""
        made = [p for p in (self.path, *self.path.parents) if not p.exists()]
        lock = filelock.FileLock(files.make_folder(self.path) / _LOCK)
        try:
            lock.acquire(timeout=0)
        except (OSError, NotImplementedError) as error:
            if isinstance(error, filelock.Timeout) and _can_lock(self.path):
                problem = f"another run is writing to {self.path}. Wait, or choose another --out."
                raise InputError(problem) from None
            notice(f"{self.path} cannot be locked, so take care that no other run writes to it.")
        try:
            ownership.publish(self.path)  # in case a run was killed as it finished
            yield
        finally:
            with suppress(OSError):
                (self.path / _LOCK).unlink()
            lock.release()
            with suppress(OSError):  # only what is still empty goes
                for folder in made:
                    folder.rmdir()

    def holds(self, info: Info, doubt: str) -> bool:
        """Whether this very run is done here. With `doubt` about a plug-in, nobody can say."""
        old = info_in(self.path)
        if doubt or not (old and old["identity"] == info["identity"] and old["status"] == "done"):
            return False
        for name in set(old["files"]) & set(TABLES):
            verified(self.path, name, old)
        if others := versions.differences(old["versions"]):
            notice(f"The result in {self.path} was made with other versions: {others}.")
        return True

    def begin(self, info: Info, force: bool, doubt: str) -> int:
        """Resume the same run, or start afresh, and return the seed. Old results stay for now."""
        begun = info_in(self.parts)
        old = begun or info_in(self.path)
        same = old is not None and old["identity"] == info["identity"]
        others = versions.differences(begun["versions"]) if begun else ""
        if old and same and not others and (begun or (doubt and not force)):
            if not doubt:
                return int(old["seed"])
            notice(f"Earlier work is done again, since {doubt} and so may have changed.")
            info = info | {"seed": old["seed"]}
        elif not force and (old or self._visible()):
            what = f"a run begun with other versions: {others}" if same and others else None
            raise InputError(f"{self.path} holds {what or self._contents(old, info)}. {_CURE}")
        self._drop_parts()
        self.parts.mkdir()
        write_info(self.parts, info)
        return int(info["seed"])

    def _visible(self) -> list[str]:
        return [path.name for path in self.path.iterdir() if not path.name.startswith(".")]

    def _contents(self, old: Info | None, info: Info) -> str:
        if old is None:
            return f"other files, such as {min(self._visible())}"
        for key, thing in (("plugins", "plug-ins"), ("inputs", "files")):
            if set(old.get(key, ())) == set(info[key]) and old.get(key) != info[key]:
                return f"a run from before its {thing} changed"
        return "a different scenario's run"

    @contextmanager
    def resumable(self, reusable: bool) -> Iterator[None]:
        """If the work fails, say whether any is saved, and leave nothing that is of no use."""
        try:
            yield
        except BaseException as error:
            if reusable and any(any(self.parts.glob(f"*{x}")) for x in (pieces.ENDING, HALFWAY)):
                error.add_note("Finished work is saved. Repeat the command to resume.")
            else:
                self._drop_parts()
            raise

    @contextmanager
    def staging(self) -> Iterator[TableWriter]:
        """Write the new tables out of sight, so that the old ones stay whole."""
        shutil.rmtree(self.parts / STAGED, ignore_errors=True)
        (self.parts / STAGED).mkdir()
        try:
            with writing(self.parts / STAGED) as writer:
                yield writer
        except BaseException:
            shutil.rmtree(self.parts / STAGED, ignore_errors=True)  # the disk may be full
            raise

    def finish(self, info: Info, force: bool) -> None:
        """Put the staged result in the place of the old one."""
        old = info_in(self.path)
        again = old and old["identity"] == info["identity"] and old["status"] == "done"
        if old and again and not force and old["files"].get(SUMMARY) != info["files"][SUMMARY]:
            raise InputError(
                f"{self.path} holds a run that gave other numbers, so its plug-ins changed, or "
                f"what they read. {_CURE}"
            )
        write_info(self.parts / STAGED, info)
        (self.parts / STAGED).rename(self.path / STAGED)  # from here on, readers see the new one
        ownership.publish(self.path)
        if info["status"] == "done":
            self._drop_parts()

    def __contains__(self, key: str) -> bool:
        try:
            return bool(self[key])
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):  # missing or damaged
            return False

    def __getitem__(self, key: str) -> Piece:
        return pieces.unpack(self.parts / f"{key}{pieces.ENDING}")

    def __setitem__(self, key: str, piece: Piece) -> None:
        files.write(self.parts / f"{key}{pieces.ENDING}", pieces.pack(piece))
        (self.parts / f"{key}{HALFWAY}").unlink(missing_ok=True)

    def _drop_parts(self) -> None:
        shutil.rmtree(self.parts, ignore_errors=True)
        for leftover in self.path.glob(f".*{files.UNFINISHED}"):
            leftover.unlink()


def _can_lock(folder: Path) -> bool:
    """Some file systems refuse every lock, which looks just like one that is taken."""
    probe = folder / f"{_LOCK}-{os.getpid()}"
    try:
        with filelock.FileLock(probe, timeout=0):
            return True
    except (OSError, NotImplementedError):
        return False
    finally:
        probe.unlink(missing_ok=True)
