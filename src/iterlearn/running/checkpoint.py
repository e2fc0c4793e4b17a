"""Saves a block of replicates as it runs, so that a killed run loses only half a minute."""

import zipfile
from pathlib import Path
from time import monotonic

import numpy as np

from iterlearn.base import files
from iterlearn.models.engines.checkpoints import Snapshot

CHECKPOINT_ENDING = ".halfway.npz"
INTERVAL = 30.0  # seconds


class Checkpoint:
    """The file that holds the latest snapshot of one unfinished block of replicates."""

    def __init__(self, path: Path) -> None:
        self._path, self._interval, self._next_save = path, INTERVAL, 0.0

    def load(self) -> Snapshot | None:
        """Start the timer for saves, and return the saved snapshot, or None if it is unreadable."""
        self._next_save = monotonic() + self._interval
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
        """Return whether it is time to save another snapshot."""
        return monotonic() >= self._next_save

    def save(self, snapshot: Snapshot) -> None:
        """Replace the saved snapshot atomically, and set the time of the next save."""
        started = monotonic()
        arrays = {
            f"{part}/{name}": array
            for part, part_arrays in snapshot.items()
            for name, array in part_arrays.items()
        }
        with files.replacing(self._path) as temporary, temporary.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
        # Saving never takes more than a twentieth of the time.
        self._next_save = monotonic() + max(self._interval, 20 * (monotonic() - started))
