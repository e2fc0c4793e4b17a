"""Manages the result folder during a run: locks it, resumes work in it and saves pieces to it."""

import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from iterlearn.base import files, versions
from iterlearn.base.errors import InputError, argument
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
from iterlearn.running.checkpoint import CHECKPOINT_ENDING

_LOCK = ".iterlearn.lock"


def _cure() -> str:
    """Advise a user whose folder holds something other than this run."""
    out, force = argument("out"), argument("force", True)
    return f"Choose another {out}, or add {force} to replace the files that iterlearn wrote."


class Folder:
    """The folder that a run writes to.

    It also stores the finished pieces of an unfinished run in its subfolder `parts`: `folder[key] =
    piece` saves one, and `folder[key]` reads it back.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.parts = path, path / PARTS

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Create the folder and keep other runs out of it for the duration of the block.

        The system frees the lock when its process dies, so a killed run leaves none behind.
        """
        new_folders = [folder for folder in (self.path, *self.path.parents) if not folder.exists()]
        lock = filelock.FileLock(files.make_folder(self.path) / _LOCK)
        try:
            lock.acquire(timeout=0)
        except (OSError, NotImplementedError) as error:
            if isinstance(error, filelock.Timeout) and _can_lock(self.path):
                cure = f"Wait, or choose another {argument('out')}."
                raise InputError(f"another run is writing to {self.path}. {cure}") from None
            notice(f"{self.path} cannot be locked, so take care that no other run writes to it.")
        try:
            ownership.publish(self.path)  # in case a run was killed as it finished
            yield
        finally:
            with suppress(OSError):
                (self.path / _LOCK).unlink()
            lock.release()
            with suppress(OSError):  # rmdir removes only folders that are still empty
                for folder in new_folders:
                    folder.rmdir()

    def holds(self, info: Info, unverifiable: str) -> bool:
        """Return whether the folder already holds the finished run that `info` describes.

        `unverifiable` is the reason why a plug-in may have changed unnoticed, or "". If there is
        such a reason, the answer is False.
        """
        saved = info_in(self.path)
        if unverifiable or not saved or not _is_finished_run(saved, info):
            return False
        for name in set(saved["files"]) & set(TABLES):
            verified(self.path, name, saved)
        if other_versions := versions.differences(saved["versions"]):
            notice(f"The result in {self.path} was made with other versions: {other_versions}.")
        return True

    def begin(self, info: Info, force: bool, unverifiable: str) -> int:
        """Prepare to resume the same run or to start afresh, and return the seed to use.

        A folder with other contents is refused unless `force` is set. Saved work is not reused if
        `unverifiable` gives a reason. An earlier result stays in place until `finish`.
        """
        unfinished = info_in(self.parts)
        saved = unfinished or info_in(self.path)
        same_run = saved is not None and saved["identity"] == info["identity"]
        other_versions = versions.differences(unfinished["versions"]) if unfinished else ""
        if (
            saved
            and same_run
            and not other_versions
            and (unfinished or (unverifiable and not force))
        ):
            if not unverifiable:
                return int(saved["seed"])
            notice(f"Earlier work is done again, since {unverifiable} and so may have changed.")
            info = info | {"seed": saved["seed"]}
        elif not force and (saved or self._visible_files()):
            contents = (
                f"a run begun with other versions: {other_versions}"
                if same_run and other_versions
                else None
            )
            raise InputError(
                f"{self.path} holds {contents or self._describe_contents(saved, info)}. {_cure()}"
            )
        self._remove_unfinished_work()
        self.parts.mkdir()
        write_info(self.parts, info)
        return int(info["seed"])

    def _visible_files(self) -> list[str]:
        return [path.name for path in self.path.iterdir() if not path.name.startswith(".")]

    def _describe_contents(self, saved: Info | None, info: Info) -> str:
        """Say, for an error message, how the folder's contents differ from the run in `info`.

        `saved` is the record of the run in the folder, or None if there is none.
        """
        if saved is None:
            return f"other files, such as {min(self._visible_files())}"
        for key, thing in (("plugins", "plug-ins"), ("inputs", "files")):
            if set(saved.get(key, ())) == set(info[key]) and saved.get(key) != info[key]:
                return f"a run from before its {thing} changed"
        return "a different scenario's run"

    @contextmanager
    def resumable(self, reusable: bool) -> Iterator[None]:
        """If the block fails, keep any saved work and add a note on resuming to the error.

        Where nothing was saved, or the work is not `reusable`, the temporary files are removed.
        """
        try:
            yield
        except BaseException as error:
            endings = (pieces.ENDING, CHECKPOINT_ENDING)
            if reusable and any(any(self.parts.glob(f"*{ending}")) for ending in endings):
                error.add_note("Finished work is saved. Repeat the command to resume.")
            else:
                self._remove_unfinished_work()
            raise

    @contextmanager
    def staging(self) -> Iterator[TableWriter]:
        """Yield a writer that puts new tables in a subfolder, leaving the old ones whole."""
        shutil.rmtree(self.parts / STAGED, ignore_errors=True)
        (self.parts / STAGED).mkdir()
        try:
            with writing(self.parts / STAGED) as writer:
                yield writer
        except BaseException:
            shutil.rmtree(self.parts / STAGED, ignore_errors=True)  # the disk may be full
            raise

    def finish(self, info: Info, force: bool) -> None:
        """Replace the folder's result with the tables that were written in `staging`.

        Without `force`, this is refused if the same run gave different numbers before.
        """
        saved = info_in(self.path)
        is_repeat = saved and _is_finished_run(saved, info)
        if (
            saved
            and is_repeat
            and not force
            and saved["files"].get(SUMMARY) != info["files"][SUMMARY]
        ):
            raise InputError(
                f"{self.path} holds a run that gave other numbers, so its plug-ins changed, or "
                f"what they read. {_cure()}"
            )
        write_info(self.parts / STAGED, info)
        (self.parts / STAGED).rename(self.path / STAGED)  # from here on, readers see the new one
        ownership.publish(self.path)
        if info["status"] == "done":
            self._remove_unfinished_work()

    def __contains__(self, key: str) -> bool:
        """Return whether a piece is saved under this key and can be read."""
        try:
            return bool(self[key])
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):  # missing or damaged
            return False

    def __getitem__(self, key: str) -> Piece:
        return pieces.unpack(self.parts / f"{key}{pieces.ENDING}")

    def __setitem__(self, key: str, piece: Piece) -> None:
        """Save a finished piece, and remove the checkpoint that it supersedes."""
        files.write(self.parts / f"{key}{pieces.ENDING}", pieces.pack(piece))
        (self.parts / f"{key}{CHECKPOINT_ENDING}").unlink(missing_ok=True)

    def _remove_unfinished_work(self) -> None:
        """Delete the saved pieces, the checkpoints and any half-written files."""
        shutil.rmtree(self.parts, ignore_errors=True)
        for leftover in self.path.glob(f".*{files.UNFINISHED}"):
            leftover.unlink()


def _is_finished_run(saved: Info, info: Info) -> bool:
    """Return whether the record `saved` is of a completed run of what `info` describes."""
    return bool(saved["identity"] == info["identity"] and saved["status"] == "done")


def _can_lock(folder: Path) -> bool:
    """Return whether files in this folder can be locked at all.

    Some file systems refuse every lock, which looks just like a lock that another run holds.
    """
    probe = folder / f"{_LOCK}-{os.getpid()}"
    try:
        with filelock.FileLock(probe, timeout=0):
            return True
    except (OSError, NotImplementedError):
        return False
    finally:
        probe.unlink(missing_ok=True)
