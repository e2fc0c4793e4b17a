"""A language given as a table: each grammar's chance of each sentence."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field

from iterlearn.agents import distances
from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.base import Language, language
from iterlearn.agents.languages.capabilities import Tabled
from iterlearn.agents.languages.likelihood_file import read_likelihood
from iterlearn.base import limits
from iterlearn.base.arrays import (
    TIE,
    Array,
    Rng,
    fold,
    normalised,
    pick,
    probabilities,
    read_only,
    softmax,
)
from iterlearn.base.errors import InputError, at, suggestion
from iterlearn.base.fields import Label, Probability

if TYPE_CHECKING:
    from iterlearn.agents.languages._kernels import Kernels

_FEW_SENTENCES = 8
_REMEMBERED = 2000  # posteriors
_ROUNDING = 8 * np.finfo(float).eps
_LONG_LESSON = -1e5  # below this log posterior, rounding could reach a tie's tolerance


@language
@dataclass(eq=False)
class Finite(Tabled):
    """A language given as a table.

    Args:
        grammars: Their names.
        likelihood: A row for each grammar, with its chance of each sentence. Or a file's path.
        sentences: Their names: s1, s2, … by default.
        noise: Mixes each grammar with the uniform distribution, in speech and in belief.
        marked: A sentence whose chance is measured as `rate`.
        spoken: A second table, of how the grammars really speak. Its scenario key is `speech`.

    Example:
        >>> import numpy as np
        >>> coin = Finite(["fair", "bent"], [[0.5, 0.5], [0.25, 0.75]])
        >>> coin.posterior(prior=np.array([0.5, 0.5]), lesson=np.array([0, 1])).round(3)
        array([0.4, 0.6])
    """

    grammars: Sequence[Label] = ()
    likelihood: Any = None
    sentences: Sequence[Label] = ()
    noise: Probability = 0.0
    marked: Label | None = None
    spoken: Annotated[Any, Field(alias="speech")] = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.likelihood is None:
            raise InputError(
                "is missing. Give a row for each grammar, or a CSV path.", "likelihood"
            )
        if isinstance(self.likelihood, str):
            with at("likelihood"):
                read = read_likelihood(self.likelihood, self.grammars, self.sentences)
            self.grammars, self.sentences, self.likelihood = read
        rows = probabilities(self.likelihood, 2, "likelihood")
        cells = len(rows) * max(rows.shape)
        limits.within(cells, limits.TABLE_CELLS, "table cells", "Use fewer.", "likelihood")
        self.sentences = list(self.sentences) or [f"s{i + 1}" for i in range(rows.shape[1])]
        _check_names("grammars", self.grammars, len(rows), "rows")
        _check_names("sentences", self.sentences, rows.shape[1], "columns")
        if self.marked is not None and self.marked not in self.sentences:
            raise InputError(f"is no sentence. {suggestion(self.marked, self.sentences)}", "marked")
        self.table = read_only((1 - self.noise) * rows + self.noise / rows.shape[1])
        if self.spoken is not None:
            self._spoken_table = self._read_speech(rows.shape)
        self.parses = read_only(self.table > 0)
        # Items that a grammar cannot parse are counted apart, so that 0·log 0 never arises.
        self._logs = np.ascontiguousarray(np.log(np.where(self.parses, self.table, 1)).T)
        self._gaps = None if self.parses.all() else (~self.parses).T.astype(float)
        self._log_priors: dict[bytes, Array] = {}
        self._posteriors: dict[tuple[object, ...], Array] = {}
        self._kernels: Kernels | None = None

    def _read_speech(self, shape: tuple[int, ...]) -> Array:
        with at("speech"):
            if isinstance(self.spoken, str):
                self.spoken = read_likelihood(self.spoken, self.grammars, self.sentences)[2]
            rows = probabilities(self.spoken, 2, "")
            if rows.shape != shape:
                raise InputError(f"needs {shape[0]} rows of {shape[1]}, as the likelihood has.")
        return read_only((1 - self.noise) * rows + self.noise / shape[1])

    @property
    def spoken_table(self) -> Array:
        return self.table if self.spoken is None else self._spoken_table

    @property
    def sentence_names(self) -> Sequence[str]:
        return self.sentences

    @property
    def marked_sentence(self) -> int | None:
        return None if self.marked is None else self.sentences.index(self.marked)

    def prior(self, given: Any) -> Array:
        if given is None or given == "uniform":
            return read_only(np.full(self.size, 1 / self.size))
        if isinstance(given, Mapping):
            named = {self.index(name): chance for name, chance in given.items()}
            given = [named.get(grammar, 0) for grammar in range(self.size)]
        prior = probabilities(given, 1, "")
        if len(prior) != self.size:
            raise InputError(
                f"has {len(prior)} entries. Give one for each of {self.size} grammars."
            )
        return prior

    def speech(self, adults: Adults) -> Array:
        if adults.choice is None:
            return self.spoken_table[adults.grammar]
        return np.minimum(adults.choice @ self.spoken_table, 1)  # type: ignore[no-any-return]

    def speak(self, adults: Adults, items: int | Array, rng: Rng) -> Array:
        if self._kernels and adults.choice is None and self._kernels.suit(items):
            return self._kernels.speak(adults.grammar, int(items), rng)
        return self.hear(self.speech(adults), items, rng)

    def draw(self, choice: Any, rng: Rng) -> Array:
        if self._kernels and choice.ndim == 2:
            return self._kernels.draw(choice, rng)
        return pick(choice, rng)

    def posterior(self, prior: Any, lesson: Array) -> Array:
        """Bayes' rule. If no grammar parses the lesson, those that miss fewest items compete."""
        if lesson.ndim > 1 or len(lesson) > _FEW_SENTENCES:
            return self._posterior(prior, lesson)
        # Short lessons repeat, and an agent asks for one at a time.
        key = (prior.tobytes(), *lesson.tolist())
        if (known := self._posteriors.get(key)) is None:
            known = self._posterior(prior, lesson)
            if len(self._posteriors) < _REMEMBERED:
                self._posteriors[key] = known
        return known.copy()

    def _posterior(self, prior: Array, lesson: Array) -> Array:
        log_prior = self._log_prior(prior)
        if self._kernels and lesson.ndim == 2:
            posterior, lowest = self._kernels.posterior(log_prior, lesson)
            if lowest > _LONG_LESSON:
                return posterior
        scores = lesson.dot(self._logs) + log_prior
        if self._gaps is not None:
            missed = self.unparsed(prior, lesson)
            scores[missed > fold(np.minimum, missed)] = -np.inf
        if scores.ndim == 1:
            lowest = best = scores[scores.argmax()]
        else:
            best = fold(np.maximum, scores)
            lowest = best.min(initial=0)
        if lowest <= _LONG_LESSON:
            return softmax(self._against_the_best(scores, lesson) + log_prior)
        return normalised(np.exp(scores - best))

    def _against_the_best(self, scores: Array, lesson: Array) -> Array:
        """Log likelihood ratios to each learner's best grammar, summed sentence by sentence.

        A long lesson's log likelihoods are so large that their differences are lost, and the
        prior with them. In a ratio, whatever two grammars share cancels before it is summed.
        """
        table = np.where(self.parses, self.table, 1)
        leaders, ratios = scores.argmax(axis=-1), np.empty_like(scores)
        for leader in np.unique(leaders):
            gaps = (table - table[leader]) / table[leader]
            logs = np.where(
                np.abs(gaps) < 0.5,
                np.log1p(np.clip(gaps, -0.5, 0.5)),
                self._logs.T - self._logs[:, leader],
            )
            logs[np.abs(gaps) <= _ROUNDING] = 0
            heard = lesson[leaders == leader]
            sums = heard @ logs.T
            sums[np.abs(sums) <= _ROUNDING * (heard @ np.abs(logs).T)] = 0
            ratios[leaders == leader] = sums
        return np.where(np.isneginf(scores), -np.inf, ratios)

    def unparsed(self, prior: Array, lesson: Array) -> Array:
        gaps = self._gaps if self._gaps is not None else np.zeros_like(self._logs)
        return np.where(prior > 0, lesson.dot(gaps), np.inf)

    def may_fail(self, prior: Any, mixed: bool) -> bool:
        allowed, says = self.parses[prior > 0], self.spoken_table > 0
        if mixed:
            return not allowed[:, says.any(axis=0)].all(axis=1).any()
        strange = (prior == 0) | (says & ~self.parses).any(axis=1)
        return any(not allowed[:, said].all(axis=1).any() for said in says[strange])

    def unexplained(self, prior: Any, lesson: Array, posterior: Any) -> Array:
        return np.asarray(self.unparsed(prior, lesson).min(axis=-1) > 0)

    def _log_prior(self, prior: Array) -> Array:
        key = prior.tobytes()
        logs = self._log_priors.get(key)
        if logs is None:
            with np.errstate(divide="ignore"):
                logs = np.log(prior)
            if len(self._log_priors) < 256:  # a subclassed learner may have a prior of its own
                self._log_priors[key] = logs
        return logs

    def measures(self, adults: Adults, posterior: Any) -> dict[str, Array]:
        if self.marked is None:
            return {}
        rates = self.speech(Adults(np.arange(self.size)))[:, self.marked_sentence]
        each = rates[adults.grammar] if adults.choice is None else adults.choice @ rates
        return {"rate": each.mean(axis=1)}

    def effort(self, items: int, choosing_by_item: bool) -> int:
        return max(self.table.shape)  # type: ignore[no-any-return]

    def compiled(self) -> Language:
        return self._compiled

    @cached_property
    def _compiled(self) -> Language:
        if self.overrides & {"speak", "speech", "hear", "posterior", "draw"}:
            return self  # a subclass with science of its own
        from iterlearn.agents.languages._kernels import Kernels

        fast = copy.copy(self)
        fast._kernels = Kernels(self.spoken_table, self._logs, ~self.parses)
        return fast

    def near(self, grammars: Array, targets: Array, delta: float) -> Array:
        key = (targets.tobytes(), delta)
        if key not in self._nearness:
            table = self.spoken_table
            gaps = [distances.total_variation(table, table[t]) for t in targets]
            close = np.min(gaps, axis=0) <= delta * (1 + TIE)
            self._nearness[key] = close if delta else np.isin(np.arange(self.size), targets)
        return self._nearness[key][grammars]

    @cached_property
    def _nearness(self) -> dict[tuple[bytes, float], Array]:
        return {}

    def separation(self, kept: Array) -> float:
        others = np.delete(self.table, kept, axis=0)
        return float(min(distances.root_sine(others, self.table[g]).min() for g in kept) ** 2)


def _check_names(key: str, names: Sequence[str], count: int, lines: str) -> None:
    if len(names) != count:
        raise InputError(
            f"has {len(names)} names, but likelihood has {count} {lines}. Give one for each.", key
        )
    if len(set(names)) != count or not all(name.strip() for name in names):
        raise InputError("has a repeated or empty name. Give each its own.", key)


@language(name="meanings")
def meanings_and_utterances(
    grammars: list[Label], meanings: list[float], likelihood: Any, noise: Probability = 0.0
) -> Finite:
    """A finite language over pairs, with likelihood μ(meaning)·P(utterance | meaning, grammar)."""
    frequencies = probabilities(meanings, 1, "meanings")
    given = probabilities(likelihood, 3, "likelihood")
    if given.shape[1] != len(frequencies):
        raise InputError(
            f"has {given.shape[1]} rows a grammar. Give one for each of the "
            f"{len(frequencies)} meanings.",
            "likelihood",
        )
    pairs = [f"m{x + 1}:u{y + 1}" for x, y in np.ndindex(given.shape[1:])]
    joint = frequencies[:, None] * given
    return Finite(grammars, joint.reshape(len(given), -1), pairs, noise)
