"""Saves a long block halfway, so that a kill costs only the last half minute of it."""

import zipfile
from pathlib import Path
from time import monotonic

import numpy as np

from iterlearn.base import files
from iterlearn.models.engines.checkpoints import Snapshot

HALFWAY = ".halfway.npz"
INTERVAL = 30.0  # seconds


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self._path, self._interval, self._next = path, INTERVAL, 0.0

    def load(self) -> Snapshot | None:
        self._next = monotonic() + self._interval
        snapshot: Snapshot = {}
        try:
            with np.load(self._path) as saved:
                for key in saved.files:
                    part, _, name = key.partition("/")
                    snapshot.setdefault(part, {})[name] = saved[key]
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):  # missing or damaged
            return None
        return snapshot

    def is_due(self) -> bool:
        return monotonic() >= self._next

    def save(self, snapshot: Snapshot) -> None:
        started = monotonic()
        arrays = {f"{part}/{name}": x for part, own in snapshot.items() for name, x in own.items()}
        with files.replacing(self._path) as temporary, temporary.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
        # Saving never takes more than a twentieth of the time.
        self._next = monotonic() + max(self._interval, 20 * (monotonic() - started))
