"""Files are written whole or not at all."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from iterlearn.base.errors import InputError

UNFINISHED = ".unfinished"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that takes the file's place if the block ends well."""
    temporary = path.with_name(f".{path.name}{UNFINISHED}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write(path: Path, data: bytes | str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(data.encode() if isinstance(data, str) else data)


def csv_files(name: str, text: str) -> dict[str, bytes]:
    """A CSV file by its name and, if it is not plain ASCII, a copy for Excel.

    Excel reads UTF-8 only after a byte-order mark, which most programs take for part of the
    first column's name. So the mark goes in a file of its own.
    """
    found = {name: text.encode()}
    if not text.isascii():
        found[f"{name.removesuffix('.csv')}-excel.csv"] = text.encode("utf-8-sig")
    return found


def make_folder(path: str | os.PathLike[str]) -> Path:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot make the folder {path}: {error.strerror}. Choose another."
        ) from None
    return Path(path)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
