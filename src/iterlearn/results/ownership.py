"""Tracks which files in a folder iterlearn wrote. No other is ever removed or written over."""

import itertools
import json
import os
from collections.abc import Mapping
from pathlib import Path

from iterlearn.base import files
from iterlearn.base.reading import notice
from iterlearn.results.format import RECORD, STAGED, Info, info_in, read_info, write_info

_OUTPUT_HASHES = ".iterlearn-outputs.json"  # the hash of each file that `write_outputs` wrote


def _recorded_hashes(info: Info | None) -> dict[str, str]:
    """Return the hash of each file that a `run.json` lists, ignoring paths outside its folder."""
    listed = (info or {}).get("files", {}) | (info or {}).get("pictures", {})
    return {name: digest for name, digest in listed.items() if Path(name).name == name}


def _is_unchanged(path: Path, hashes: Mapping[str, str]) -> bool:
    """Return whether the file exists and has the hash that `hashes` records for its name."""
    return path.name in hashes and path.is_file() and files.digest(path) == hashes[path.name]


def _make_room(path: Path, hashes: Mapping[str, str]) -> None:
    """Move aside a file that iterlearn did not write, or that was edited since."""
    if path.exists() and not _is_unchanged(path, hashes):
        numbers = (str(number) if number > 1 else "" for number in itertools.count(1))
        names = (f"{path.stem}-kept{number}{path.suffix}" for number in numbers)
        new_name = next(name for name in names if not path.with_name(name).exists())
        path.rename(path.with_name(new_name))
        notice(f"{path} is not recorded as this result's own, so it was kept as {new_name}.")


def _write(path: Path, data: bytes, hashes: Mapping[str, str]) -> str:
    """Write a file and return its hash.

    An existing file with other contents is first moved aside, unless it matches `hashes`.
    """
    with files.replacing(path) as temporary:
        temporary.write_bytes(data)
        digest = files.digest(temporary)
        if not _is_unchanged(path, {path.name: digest}):
            _make_room(path, hashes)
    return digest


def publish(folder: Path) -> None:
    """Move a new result from the staging subfolder into `folder`, replacing the old result.

    `run.json` moves last, so calling this again completes a move that was interrupted.
    """
    staged = folder / STAGED
    if (staged / RECORD).exists():
        old_info, new_info = info_in(folder), read_info(staged / RECORD)
        hashes = _recorded_hashes(old_info)
        for name in sorted(set(hashes) - set(new_info["files"])):
            if _is_unchanged(folder / name, hashes):
                (folder / name).unlink()
        for name in (name for name in new_info["files"] if (staged / name).exists()):
            _make_room(folder / name, hashes)
            (staged / name).replace(folder / name)
        if old_info is None:
            _make_room(folder / RECORD, {})
        (staged / RECORD).replace(folder / RECORD)
    if staged.exists():
        staged.rmdir()


def add_pictures(folder: Path, pictures: Mapping[str, bytes]) -> Info:
    """Write files beside a result, list their hashes in its `run.json`, and return that record."""
    publish(folder)
    info = read_info(folder / RECORD)
    hashes, written = _recorded_hashes(info), info.setdefault("pictures", {})
    try:
        for name, data in pictures.items():
            written[name] = _write(folder / name, data, hashes)
    finally:
        write_info(folder, info)
    return info


def write_outputs(out: str | os.PathLike[str], contents: Mapping[str, bytes]) -> None:
    """Write files by name into a folder, for a command that has no run.json to list them in.

    A hidden file records their hashes, so that a later call replaces them only if unchanged.
    """
    folder = files.make_folder(out)
    hashes = _output_hashes(folder)
    try:
        for name, data in contents.items():
            hashes[name] = _write(folder / name, data, hashes)
    finally:
        files.write(folder / _OUTPUT_HASHES, json.dumps(hashes, indent=1) + "\n")


def _output_hashes(folder: Path) -> dict[str, str]:
    """Read the hashes that `write_outputs` recorded, or none if that file is missing or damaged."""
    try:
        return dict(json.loads((folder / _OUTPUT_HASHES).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
