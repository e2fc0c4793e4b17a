"""Lessons that are drawn, with replacement, from what the last generation said to each other."""

from dataclasses import dataclass, field

import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.teaching.base import Sitting
from iterlearn.models.teaching.plain import ManyTeachers
from iterlearn.models.transmission import Lessons, Sources, Transmission
from iterlearn.networks.teachers import running_sums, share_out


@dataclass(frozen=True, eq=False)
class Overheard(ManyTeachers):
    """Where nothing was said, as among the founders, the `usual` way holds. It gives sources."""

    usual: ManyTeachers = field(kw_only=True)

    @property
    def features(self) -> frozenset[str]:
        return self.usual.features | {"overheard"}

    @property
    def needs(self) -> frozenset[str]:
        return self.voice.needs | {"said"}

    def open(self, past: Transmission, language: Language, before: Sitting | None) -> Sitting:
        return self.usual.open(past, language, before)

    def assign(self, sitting: Sitting, rows: Array, items: int, rng: Rng) -> Sources:
        return self.usual.assign(sitting, rows, items, rng)

    def chances(self, sitting: Sitting, seat: int) -> tuple[Array, Array]:
        return self.usual.chances(sitting, seat)

    def is_spoken(self, sitting: Sitting) -> bool:
        return not _said(sitting.past, np.arange(sitting.past.rows)).any()

    def lessons(self, sitting: Sitting, rows: Array, items: int, rng: Rng) -> Lessons:
        past, replicate = sitting.past, rows // sitting.past.seats
        lowest = replicate[0] * past.seats
        said = _said(past, np.arange(lowest, (replicate[-1] + 1) * past.seats))
        sums, cells = running_sums(said.ravel()), past.seats * said.shape[1]
        first = (replicate - replicate[0]) * cells
        talked = sums[first + cells] > sums[first]
        pupil, cell, counts = share_out(first, first + cells, items * talked, sums, rng)
        speaker, sentence = np.divmod(cell, said.shape[1])
        heard = np.zeros((len(rows), said.shape[1]))
        np.add.at(heard, (pupil, sentence), counts)
        parts = [Sources(rows[pupil], past.place(0, lowest + speaker), counts)]
        if not talked.all():
            _, heard[~talked], sources = self.usual.lessons(sitting, rows[~talked], items, rng)
            parts += [sources] if sources else []
        return Lessons(rows, heard, Sources(*map(np.concatenate, zip(*parts, strict=True))))


def _said(past: Transmission, rows: Array) -> Array:
    """By row and sentence, in the last generation."""
    return past.elders(past.place(0, rows), ["said"])["said"]
