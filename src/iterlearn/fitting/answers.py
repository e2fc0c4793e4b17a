"""What people heard and then said, and the chance of that under a scenario's learners."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.capabilities import Counted, Listed, Proportions
from iterlearn.base.arrays import Array, Rng, pick
from iterlearn.base.errors import InputError, NoTheory
from iterlearn.base.tables import best_matches
from iterlearn.fitting.columns import Table
from iterlearn.fitting.likelihood import MARGIN
from iterlearn.models.spec import Spec
from iterlearn.models.theory.numerics.seats import Groups


def counted_language(spec: Spec) -> Counted:
    language = spec.at(1).language.offers(Counted)
    if not language or not (language.offers(Listed) or language.offers(Proportions)):
        cure = "Use variants, frequency or a table of grammars."
        raise NoTheory(f"has no sentences to count. {cure}", "language")
    if own := language.overrides & {"speak", "hear", "draw"}:
        raise NoTheory(
            f"has its own `{min(own)}`, so the chance of an answer is unknown.", "language"
        )
    return language


def sentences_of(language: Counted, columns: list[str], total: str | None, flag: str) -> list[int]:
    """The sentence that each column counts. With a `total`, the one left over comes last."""
    names, given = language.sentence_names, len(columns)
    matches = [best_matches(column, names) for column in columns]
    named = [names.index(match[0]) for match in matches if len(match) == 1]
    if len(set(named)) == len(named) == given and given + (total is not None) >= len(names):
        return [*named, *(s for s in range(len(names)) if s not in named)]
    if given == len(names):
        return list(range(given))
    if given == len(names) - 1 and total is not None:
        return [1, 0] if given == 1 and language.marked_sentence == 1 else list(range(len(names)))
    raise InputError(
        f"needs a column for each of the language's {len(names)} variants or sentences, in its "
        f"order ({', '.join(names[:8])}), or for all but the last with {flag}-total.",
        flag,
    )


def read_counts(table: Table, names: Sequence[str], total: str | None, order: list[int]) -> Array:
    """By row and sentence."""
    places, found = list(map(table.column_index, names)), np.empty((len(table.rows), len(order)))
    whole = None if total is None else table.column_index(total)
    for counts, row in zip(found, table.rows, strict=True):
        own = [table.count(row, place) for place in places]
        rest = 0 if whole is None else table.total(row, whole, sum(own)) - sum(own)
        if rest and len(own) == len(order):
            problem = f"the counts sum to {sum(own):g}, and not to their {total}. Mend it."
            raise table.sheet.error(row, problem)
        counts[order] = [*own, rest][: len(order)]
    return found


@dataclass
class Answers:
    """`heard` and `said` are counts, by row and sentence. `lines` are the rows' in their table."""

    heard: Array
    said: Array
    lines: Array

    @cached_property
    def lessons(self) -> tuple[Array, Array]:
        """The different lessons, and each row's among them."""
        lessons, place = np.unique(self.heard, return_inverse=True, axis=0)
        return lessons, place

    def best_possible(self, said: Array) -> float:
        """The log-likelihood of a model that gives each answer to a lesson its own frequency."""
        asked = np.column_stack([self.lessons[1], said.sum(axis=1)])
        tallies = (
            np.unique(x, return_counts=True, axis=0)[1] for x in (np.hstack([asked, said]), asked)
        )
        answers, questions = (special.xlogy(each, each).sum() for each in tallies)
        return float(answers - questions)


class _Speakers(NamedTuple):
    """One type's share, and its adult for each row. `anew` ones choose for every item."""

    share: float
    adults: Adults
    anew: bool


class Pupils:
    """The scenario's learners of generation 1, after the lessons that people heard.

    P(said | heard) = Σ over types of share · Σ or ∫ choice(grammar | heard) · P(said | grammar)
    """

    def __init__(self, spec: Spec, answers: Answers) -> None:
        self._language = counted_language(spec)
        self._types = list(self._speakers(spec, *answers.lessons))

    def _speakers(self, spec: Spec, lessons: Array, place: Array) -> Iterator[_Speakers]:
        now, groups, language = spec.at(1), Groups.of(spec), self._language
        lengths, unused = lessons.sum(axis=1), np.random.default_rng(0)
        traits, voice = language.learned_traits(lessons), now.teaching.voice
        for each, share in zip(now.types, groups.mean(groups.types(now)), strict=True):
            if each.rule.online:
                problem = (
                    "depends on the order of the items, which counts do not tell. Use another."
                )
                raise NoTheory(problem, f"learners.{each.index}.rule")
            # A rule may take all its lessons to be of one length.
            parts = [np.flatnonzero(lengths == length) for length in np.unique(lengths)]
            choices = [np.asarray(each.learn(language, lessons[x], 1, unused)[1]) for x in parts]
            choice = np.concatenate(choices)[np.concatenate(parts).argsort()]
            adults = Adults(np.zeros(len(lessons), dtype=int), choice, **traits).take(place)
            yield _Speakers(share, adults, voice.redraw == "item" or voice.mixing[each.index])

    def log_likelihood(self, said: Array) -> float:
        orders = special.gammaln(said.sum(axis=1) + 1) - special.gammaln(said + 1).sum(axis=1)
        return float((orders + self._by_row(said, MARGIN)).sum())

    def impossible(self, said: Array) -> Array:
        """Whether each row has a chance only because rates are kept away from 0."""
        return np.asarray(self._by_row(said, MARGIN) - self._by_row(said, MARGIN / 100) > 1)

    def _by_row(self, said: Array, margin: float) -> Array:
        logs = np.array([self._log_chances(each, said, margin) for each in self._types])
        shares = np.array([[each.share] for each in self._types])
        return np.asarray(special.logsumexp(logs, axis=0, b=shares))

    def _log_chances(self, speakers: _Speakers, said: Array, margin: float) -> Array:
        """By row, of saying these items in one particular order."""
        language, adults = self._language, speakers.adults
        assert adults.choice is not None

        def item_by_item(speaking: Adults) -> Array:
            return np.asarray((said * np.log(np.maximum(language.speech(speaking), margin))).sum(1))

        if speakers.anew:
            return item_by_item(adults)
        if rates := language.offers(Proportions):
            drawn = rates.dirichlet(adults.choice)
            return np.where(drawn.is_point, item_by_item(adults), drawn.log_chances(said))
        possible = np.flatnonzero(adults.choice.any(axis=0))
        held = (Adults(np.full(len(said), g), None, **adults.traits) for g in possible)
        logs = np.column_stack([item_by_item(each) for each in held])
        return np.asarray(special.logsumexp(logs, axis=1, b=adults.choice[:, possible]))

    def answer(self, items: Array, rng: Rng) -> Array:
        """What they might have said, in that many `items` for each row."""
        language, said = self._language, []
        for _, adults, anew in self._types:
            if not anew:
                assert adults.choice is not None
                adults = Adults(
                    language.draw(language.unpack(adults.choice), rng), None, **adults.traits
                )
            said.append(language.speak(adults, items, rng))
        types = pick(np.tile([each.share for each in self._types], (len(items), 1)), rng)
        return np.asarray(np.array(said)[types, np.arange(len(items))])
