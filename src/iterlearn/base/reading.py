"""Read users' files, and collect the notices, plug-ins and file hashes of a scenario."""

import gzip
import hashlib
import io
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from iterlearn.base import limits
from iterlearn.base.errors import InputError, Notice

if TYPE_CHECKING:
    from iterlearn.base.registry import Kind

_GZIP_SIGNATURE = b"\x1f\x8b"


@dataclass
class Reading:
    """Holds what has been collected so far while one scenario is being read.

    Attributes:
        folder: The folder against which the scenario's relative paths are resolved.
        notices: The warnings that wait to be shown to the user.
        hashes: The SHA-256 hash of each file that was read, by the name the scenario gave it.
        plugins: The kinds that the scenario uses and that are not built in.
    """

    folder: Path
    notices: list[str] = field(default_factory=list)
    hashes: dict[str, str] = field(default_factory=dict)
    plugins: set["Kind"] = field(default_factory=set)


_current: ContextVar[Reading | None] = ContextVar("reading", default=None)


@contextmanager
def reading(folder: Path) -> Iterator[Reading]:
    """Collect the notices, plug-ins and file hashes of a `with` block in the `Reading` it yields.

    Inside the block, `read_bytes` resolves relative paths against `folder`.
    """
    current = Reading(folder)
    token = _current.set(current)
    try:
        yield current
    finally:
        _current.reset(token)


def notice(text: str) -> None:
    """Warn the user of something that is not an error.

    While a scenario is being read the warning is held back, so that it appears only if the
    scenario turns out to be valid. At other times it is issued at once.
    """
    current = _current.get()
    if current is None:
        warnings.warn(text, Notice, stacklevel=3)
    elif text not in current.notices:
        current.notices.append(text)


def note_use(kind: "Kind") -> None:
    """Record that the scenario being read uses this kind, if the kind is a plug-in."""
    if (current := _current.get()) and not kind.built_in:
        current.plugins.add(kind)


def read_bytes(name: str | Path, limit: int = limits.FILE_BYTES) -> bytes:
    """Read a user's file of at most `limit` bytes, and unpack it if it is gzipped.

    If a scenario is being read, the path is relative to its folder, and the file's hash is kept.
    """
    current = _current.get()
    try:
        path = (current.folder if current else Path()) / Path(name).expanduser()
        if not path.is_file():
            raise InputError(f"there is no file {path}. Check the path.")
        limits.within(path.stat().st_size, limit, f"bytes in {path.name}", "Use a smaller file.")
        data = path.read_bytes()
    except (OSError, RuntimeError) as error:
        raise InputError(f"cannot read {name}: {error}.") from None
    if current:
        current.hashes[str(name)] = hashlib.sha256(data).hexdigest()
    return _unpacked(data, path.name, limit) if data.startswith(_GZIP_SIGNATURE) else data


def _unpacked(data: bytes, name: str, limit: int) -> bytes:
    """Decompress gzip data, and refuse it if it is damaged or expands past `limit` bytes."""
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{name} is a damaged gzip file ({error}). Fetch or pack it anew."
        ) from None
    if len(data) > limit:
        raise InputError(
            f"{name} unpacks to past the limit of {limit:,} bytes. Use a smaller file."
        )
    return data


def decoded(data: bytes) -> str:
    """Decode text that an editor or spreadsheet saved as UTF-8, UTF-16 or Windows-1252."""
    from bs4.dammit import UnicodeDammit

    if not data:  # UnicodeDammit would log a warning about empty input.
        return ""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def announce(notices: list[str]) -> None:
    """Issue notices that were held back as warnings, showing each distinct text once."""
    for text in dict.fromkeys(notices):
        warnings.warn(text, Notice, stacklevel=3)
