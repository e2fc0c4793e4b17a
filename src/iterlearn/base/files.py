"""Write files either whole or not at all, so that an interrupted run leaves no partial file."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from iterlearn.base.errors import InputError

UNFINISHED = ".unfinished"  # This ends the name of a file that is still being written.


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` unless the block fails."""
    temporary = path.with_name(f".{path.name}{UNFINISHED}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write(path: Path, data: bytes | str) -> None:
    """Replace a file's contents in one step. Text is written as UTF-8."""
    with replacing(path) as temporary:
        temporary.write_bytes(data.encode() if isinstance(data, str) else data)


def csv_files(name: str, text: str) -> dict[str, bytes]:
    """Return a CSV file's contents by file name, with a copy for Excel if the text is not ASCII.

    Excel reads UTF-8 only after a byte-order mark, which most programs take for part of the
    first column's name. So the mark goes in a file of its own.
    """
    contents = {name: text.encode()}
    if not text.isascii():
        contents[f"{name.removesuffix('.csv')}-excel.csv"] = text.encode("utf-8-sig")
    return contents


def make_folder(path: str | os.PathLike[str]) -> Path:
    """Create a folder and any missing parents, or raise an InputError that says why not."""
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot make the folder {path}: {error.strerror}. Choose another."
        ) from None
    return Path(path)


def digest(path: Path) -> str:
    """Return the SHA-256 hash of a file's contents, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
