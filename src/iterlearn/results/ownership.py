"""Which files in a result's folder are the run's own. No other is ever removed or written over."""

import itertools
from collections.abc import Mapping
from pathlib import Path

from iterlearn.base import files
from iterlearn.base.reading import notice
from iterlearn.results.format import RECORD, STAGED, Info, info_in, read_info, write_info


def _hashes(info: Info | None) -> dict[str, str]:
    listed = (info or {}).get("files", {}) | (info or {}).get("pictures", {})
    return {name: digest for name, digest in listed.items() if Path(name).name == name}


def _is_own(path: Path, hashes: Mapping[str, str]) -> bool:
    return path.name in hashes and path.is_file() and files.digest(path) == hashes[path.name]


def _make_room(path: Path, hashes: Mapping[str, str]) -> None:
    """Move aside a file that iterlearn did not write, or that was edited since."""
    if path.exists() and not _is_own(path, hashes):
        names = (f"{path.stem}-kept{n if n > 1 else ''}{path.suffix}" for n in itertools.count(1))
        free = next(name for name in names if not path.with_name(name).exists())
        path.rename(path.with_name(free))
        notice(f"{path} is not recorded as this result's own, so it was kept as {free}.")


def publish(folder: Path) -> None:
    """Move a staged result into place, the record last. After a kill, it can be called again."""
    staged = folder / STAGED
    if (staged / RECORD).exists():
        old, new = info_in(folder), read_info(staged / RECORD)
        hashes = _hashes(old)
        for name in sorted(set(hashes) - set(new["files"])):
            if _is_own(folder / name, hashes):
                (folder / name).unlink()
        for name in (name for name in new["files"] if (staged / name).exists()):
            _make_room(folder / name, hashes)
            (staged / name).replace(folder / name)
        if old is None:
            _make_room(folder / RECORD, {})
        (staged / RECORD).replace(folder / RECORD)
    if staged.exists():
        staged.rmdir()


def add_pictures(folder: Path, pictures: Mapping[str, bytes]) -> Info:
    """Write files beside a result, and record them as its own. Returns the new record."""
    publish(folder)
    info = read_info(folder / RECORD)
    hashes, written = _hashes(info), info.setdefault("pictures", {})
    try:
        for name, data in pictures.items():
            with files.replacing(path := folder / name) as temporary:
                temporary.write_bytes(data)
                digest = files.digest(temporary)
                _make_room(path, {name: digest} if _is_own(path, {name: digest}) else hashes)
            written[name] = digest
    finally:
        write_info(folder, info)
    return info
