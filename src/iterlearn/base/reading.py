"""What is gathered while a scenario is read: notices, its plug-ins, and its files' hashes."""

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
from typing import Any

from iterlearn.base import limits
from iterlearn.base.errors import InputError, Notice


@dataclass
class Reading:
    folder: Path
    notices: list[str] = field(default_factory=list)
    hashes: dict[str, str] = field(default_factory=dict)
    plugins: set[Any] = field(default_factory=set)


_current: ContextVar[Reading | None] = ContextVar("reading", default=None)


@contextmanager
def reading(folder: Path) -> Iterator[Reading]:
    """Gather notices and hashes, and resolve relative paths against `folder`."""
    gathered = Reading(folder)
    token = _current.set(gathered)
    try:
        yield gathered
    finally:
        _current.reset(token)


def notice(text: str) -> None:
    """Tell the user something, once the scenario being read has proved sound."""
    gathered = _current.get()
    if gathered is None:
        warnings.warn(text, Notice, stacklevel=3)
    elif text not in gathered.notices:
        gathered.notices.append(text)


def note_use(kind: Any) -> None:
    if (gathered := _current.get()) and not kind.built_in:
        gathered.plugins.add(kind)


def read_bytes(name: str | Path, limit: int = limits.FILE_BYTES) -> bytes:
    """The contents of a user's file, unpacked if it is gzipped."""
    gathered = _current.get()
    try:
        path = (gathered.folder if gathered else Path()) / Path(name).expanduser()
        if not path.is_file():
            raise InputError(f"there is no file {path}. Check the path.")
        limits.within(path.stat().st_size, limit, f"bytes in {path.name}", "Use a smaller file.")
        data = path.read_bytes()
    except (OSError, RuntimeError) as error:
        raise InputError(f"cannot read {name}: {error}.") from None
    if gathered:
        gathered.hashes[str(name)] = hashlib.sha256(data).hexdigest()
    return _unpacked(data, path.name, limit) if data.startswith(b"\x1f\x8b") else data


def _unpacked(data: bytes, name: str, limit: int) -> bytes:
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
    """Text as editors and spreadsheets save it: UTF-8, UTF-16 or Windows-1252."""
    from bs4.dammit import UnicodeDammit

    if not data:  # of which it would log a complaint
        return ""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def announce(notices: list[str]) -> None:
    """Give the notices that were gathered."""
    for text in dict.fromkeys(notices):
        warnings.warn(text, Notice, stacklevel=3)
