"""Lessons from teachers who are weighted by their grammars: the key `teaching.prefer`."""

import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Listed
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.teaching.base import Pool, Sitting, Teaching
from iterlearn.models.teaching.offers import Lines, Offers
from iterlearn.models.teaching.plain import ManyTeachers, OneTeacher, PooledTeachers
from iterlearn.models.transmission import Lessons, Sources, Transmission


class _Preferring(Teaching):
    """The preference weighs those whom the network offers. A parent's own chance stays."""

    @property
    def features(self) -> frozenset[str]:
        return frozenset({self.name, "prefer"})

    def open(self, past: Transmission, language: Language, before: Sitting | None) -> Sitting:
        assert self.preference is not None
        network, ages = self.teachers.network, past.ages(self.teachers.depth)
        lines = before.offers.lines if before and before.offers else None
        if not lines or lines.network is not network or lines.ages != ages:
            lines = Lines.of(network, past.rows // past.seats, ages)
        places = past.place(np.arange(ages), np.arange(past.rows)[:, None])
        held = past.fields["grammar"].take(places).astype(int)
        appeal = lines.appeal(held, self.preference, language.offering(Listed), past.generation)
        return Sitting(past, language, offers=Offers(lines, places.ravel(), appeal))

    def chances(self, sitting: Sitting, seat: int) -> tuple[Array, Array]:
        offers, parent = _offers(sitting), self.teachers.parent
        line = int(offers.lines.line_of(np.array(seat)))
        own = slice(*offers.lines.starts[line : line + 2])
        places = np.append(offers.place[own], sitting.past.place(0, np.array(seat)))
        places, index = np.unique(places, return_inverse=True)
        return places, np.bincount(index, np.append((1 - parent) * offers.chance[own], parent))


def _offers(sitting: Sitting) -> Offers:
    assert sitting.offers is not None
    return sitting.offers


def _shared_out(
    sitting: Sitting,
    rows: Array,
    items: Array,
    parent: Array | float,
    rng: Rng,
    factors: Array | None = None,
) -> Sources:
    own = rng.binomial(items, parent)
    parents = rows[own > 0], sitting.past.place(0, rows[own > 0]), own[own > 0]
    pairs = zip(_offers(sitting).split(rows, items - own, rng, factors), parents, strict=True)
    return Sources(*map(np.concatenate, pairs))


class PreferredOne(_Preferring, OneTeacher):
    def assign(self, sitting: Sitting, rows: Array, items: int, rng: Rng) -> Sources:
        place = _offers(sitting).draw(rows, rng)
        if parent := self.teachers.parent:
            place = np.where(rng.random(len(rows)) < parent, sitting.past.place(0, rows), place)
        return Sources(rows, place, items)


class PreferredMany(_Preferring, ManyTeachers):
    def assign(self, sitting: Sitting, rows: Array, items: int, rng: Rng) -> Sources:
        lengths = np.full(len(rows), items)
        return sitting.past.merged(_shared_out(sitting, rows, lengths, self.teachers.parent, rng))


class PreferredPool(PreferredMany, PooledTeachers):
    def open(self, past: Transmission, language: Language, before: Sitting | None) -> Sitting:
        sitting, everyone = super().open(past, language, before), np.arange(past.rows)
        each = self._speech(past, language, np.arange(past.ages(past.depth) * past.rows))
        speech = _offers(sitting).mean(each, everyone)
        if parent := self.teachers.parent:
            speech = parent * each[past.place(0, everyone)] + (1 - parent) * speech
        by_seat = speech.reshape(-1, past.seats, speech.shape[-1])
        return sitting._replace(pool=Pool(by_seat, each, 0, self.voice))

    def credit(self, sitting: Sitting, lessons: Lessons, rng: Rng) -> list[Sources]:
        assert sitting.pool is not None
        past, rows, found = sitting.past, lessons.rows, []
        each, whole = sitting.pool.total, sitting.pool.speech[np.divmod(rows, past.seats)]
        own = self.teachers.parent * each[past.place(0, rows)] / np.where(whole > 0, whole, 1)
        for s in np.flatnonzero(lessons.heard.any(axis=0)):
            items, parent = lessons.heard[:, s].astype(np.int64), np.minimum(own[:, s], 1)
            found.append(_shared_out(sitting, rows, items, parent, rng, each[:, s]))
        return found
