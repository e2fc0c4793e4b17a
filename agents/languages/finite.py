"""A language given as a table: each grammar's chance of each sentence."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from iterlearn.agents import distances
from iterlearn.agents.beliefs import Belief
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
    rectangular,
    softmax,
)
from iterlearn.base.errors import InputError, at, brief, suggestion
from iterlearn.base.fields import Label, Probability, plain
from iterlearn.base.frames import TableSource, as_inline, is_frame, is_inline

if TYPE_CHECKING:
    from iterlearn.agents.languages._kernels import Kernels

_ROUNDING = 8 * np.finfo(float).eps  # a relative difference this small is only rounding error
# Below this log posterior, rounding errors are large enough to make or break a tie.
_LONG_LESSON = -1e5
_MOST_CACHED_PRIORS = 256  # a subclass of Learner may give every agent a different prior


@language
@dataclass(eq=False)
class Finite(Tabled):
    """A language given as a table.

    Args:
        grammars: The names of the grammars.
        likelihood: A row for each grammar with its probability of each sentence. It may also be
            a file's path or a pandas frame.
        sentences: The names of the sentences, which are s1, s2, … by default.
        noise: The share of the uniform distribution that is mixed into each grammar's row. Learners
            know of this noise.
        marked: A sentence whose chance is measured as `rate`.
        spoken: A second table, of how the grammars really speak. Its scenario key is `speech`.
        parameter_values: A list of 0s and 1s for each grammar, which the rule `trigger` can flip
            one at a time. Its scenario key is `parameters`.
        normalise: Whether the rows of `likelihood` and `spoken` are weights, such as 1 for each
            sentence that a grammar allows. Each row is then divided by its sum.

    Example:
        >>> import numpy as np
        >>> coin = iterlearn.agents.Finite(["fair", "bent"], [[0.5, 0.5], [0.25, 0.75]])
        >>> coin.posterior(prior=np.array([0.5, 0.5]), lesson=np.array([0, 1])).round(3)
        array([0.4, 0.6])
    """

    grammars: Sequence[Label] = ()
    likelihood: object = None
    sentences: Sequence[Label] = ()
    noise: Probability = 0.0
    marked: Label | None = None
    spoken: Annotated[object, Field(alias="speech")] = field(default=None, kw_only=True)
    # The field has another name than its key, so that a subclass may use `parameters` as it likes.
    parameter_values: Annotated[object, Field(alias="parameters")] = field(
        default=None, kw_only=True
    )
    normalise: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        if self.likelihood is None:
            raise InputError(
                "is missing. Give a row for each grammar, or a CSV path.", "likelihood"
            )
        with at("likelihood"):
            if source := self._table_source(self.likelihood):
                self.grammars, self.sentences, self.likelihood = read_likelihood(
                    source, self.grammars, self.sentences, self.normalise
                )
        rows = self._probabilities(self.likelihood, "likelihood")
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
        if "parameters" in self.__dataclass_fields__:  # the key belongs to a subclass's own field
            self.parameter_values = None
        if self.parameter_values is not None:
            with at("parameters"):
                self._parameter_table = _read_parameters(self.parameter_values, self.grammars)
        self.parses = read_only(self.table > 0)
        # `_logs` holds the log likelihoods, and `_gaps` is 1 where a grammar cannot parse a
        # sentence. Both have the shape (sentences, grammars). Unparsable items are counted
        # separately, with 0 in `_logs`, so that 0·log 0 never arises.
        self._logs = np.ascontiguousarray(np.log(np.where(self.parses, self.table, 1)).T)
        self._gaps = None if self.parses.all() else (~self.parses).T.astype(float)
        self._log_priors: dict[bytes, Array] = {}
        self._kernels: Kernels | None = None

    def _table_source(self, table: object) -> TableSource | None:
        """Return a table in the form that `read_likelihood` takes, or None if it is plain numbers.

        A frame that comes with `grammars` is plain numbers, in their order, as any array is.
        """
        if is_frame(table) and not len(self.grammars):
            return as_inline(table)
        return table if isinstance(table, str) or is_inline(table) else None

    def _probabilities(self, table: object, key: str) -> Array:
        """Check the table under `key`, and return it with the shape (grammars, sentences)."""
        rows = rectangular(table, 2, key)
        if (rows < 0).any():
            return probabilities(rows, 2, key)  # which refuses it
        if not rows.any(axis=1).all():
            problem = f"row {rows.any(axis=1).argmin() + 1} sums to 0."
            raise InputError(f"{problem} Give every grammar a sentence that it can say.", key)
        if self.normalise:
            rows = rows / rows.max(axis=1, keepdims=True)  # so that no sum overflows
            rows = rows / np.array([[math.fsum(row)] for row in rows])
        try:
            return probabilities(rows, 2, key)
        except InputError as error:
            cure = "If the rows are weights, set normalise = true."
            raise InputError(f"{error.problem} {cure}", key) from None

    def _read_speech(self, shape: tuple[int, ...]) -> Array:
        """Read and check the `speech` table, which must have this `shape`, and add the noise."""
        with at("speech"):
            if source := self._table_source(self.spoken):
                _, _, self.spoken = read_likelihood(
                    source, self.grammars, self.sentences, self.normalise
                )
            rows = self._probabilities(self.spoken, "")
            if rows.shape != shape:
                raise InputError(f"needs {shape[0]} rows of {shape[1]}, as the likelihood has.")
        return read_only((1 - self.noise) * rows + self.noise / shape[1])

    @property
    def spoken_table(self) -> Array:
        return self.table if self.spoken is None else self._spoken_table

    @property
    def parameter_table(self) -> Array | None:
        return None if self.parameter_values is None else self._parameter_table

    @property
    def sentence_names(self) -> Sequence[str]:
        return self.sentences

    @property
    def marked_sentence(self) -> int | None:
        return None if self.marked is None else self.sentences.index(self.marked)

    def prior(self, given: object) -> Array:
        """Build a vector over grammars from "uniform", a list, or a table keyed by their names."""
        if given is None or given == "uniform":
            return read_only(np.full(self.size, 1 / self.size))
        if isinstance(given, Mapping):
            by_index = {self.index(name): chance for name, chance in given.items()}
            given = [by_index.get(grammar, 0) for grammar in range(self.size)]
        prior = probabilities(given, 1, "")
        if len(prior) != self.size:
            raise InputError(
                f"has {len(prior)} entries. Give one for each of {self.size} grammars."
            )
        return prior

    def speech(self, adults: Adults) -> Array:
        if adults.choice is None:
            return self.spoken_table[adults.grammar]
        # Rounding can carry a mixture of probabilities just above 1.
        mixture: Array = np.minimum(adults.choice @ self.spoken_table, 1)
        return mixture

    def speak(self, adults: Adults, items: int | Array, rng: Rng) -> Array:
        if self._kernels and adults.choice is None and self._kernels.suit(items):
            return self._kernels.speak(adults.grammar, int(items), rng)
        return self.hear(self.speech(adults), items, rng)

    def draw(self, choice: Array, rng: Rng) -> Array:
        if self._kernels and choice.ndim == 2:
            return self._kernels.draw(choice, rng)
        return pick(choice, rng)

    def posterior(self, prior: Array, lesson: Array) -> Array:
        """Apply Bayes' rule to a `lesson` of shape (..., sentences), giving (..., grammars).

        If no grammar that the `prior` allows can parse the whole lesson, the posterior is shared
        among those that fail on the fewest items.
        """
        log_prior = self._log_prior(prior)
        if self._kernels and lesson.ndim == 2 and prior.ndim == 1:
            posterior, lowest_best = self._kernels.posterior(log_prior, lesson)
            if lowest_best > _LONG_LESSON:
                return posterior
        scores = lesson.dot(self._logs) + log_prior
        if self._gaps is not None:
            missed = self.unparsed(prior, lesson)
            scores[missed > fold(np.minimum, missed)] = -np.inf
        if scores.ndim == 1:
            lowest_best = best = scores[scores.argmax()]
        else:
            best = fold(np.maximum, scores)
            lowest_best = best.min(initial=0)
        if lowest_best <= _LONG_LESSON:
            return softmax(self._against_the_best(scores, lesson) + log_prior)
        return normalised(np.exp(scores - best))

    def _against_the_best(self, scores: Array, lesson: Array) -> Array:
        """Return each grammar's log likelihood minus that of the learner's best grammar.

        `scores` holds the unnormalised log posteriors. It and the result have the shape
        (..., grammars).

        A long lesson's log likelihoods are so large that their differences are lost, and the
        prior with them. In a ratio, whatever two grammars share cancels before it is summed.
        """
        table = np.where(self.parses, self.table, 1)
        best_grammars, ratios = scores.argmax(axis=-1), np.empty_like(scores)
        for best in np.unique(best_grammars):
            differences = (table - table[best]) / table[best]
            # Where two probabilities are close, log1p is more accurate than subtracting logs.
            log_ratios = np.where(
                np.abs(differences) < 0.5,
                np.log1p(np.clip(differences, -0.5, 0.5)),
                self._logs.T - self._logs[:, best],
            )
            log_ratios[np.abs(differences) <= _ROUNDING] = 0
            heard = lesson[best_grammars == best]
            sums = heard @ log_ratios.T
            sums[np.abs(sums) <= _ROUNDING * (heard @ np.abs(log_ratios).T)] = 0
            ratios[best_grammars == best] = sums
        return np.where(np.isneginf(scores), -np.inf, ratios)

    def unparsed(self, prior: Array, lesson: Array) -> Array:
        gaps = self._gaps if self._gaps is not None else np.zeros_like(self._logs)
        return np.where(prior > 0, lesson.dot(gaps), np.inf)

    def may_fail(self, prior: Array, mixed: bool) -> bool:
        allowed_parses = self.parses[prior > 0]
        can_say = self.spoken_table > 0

        def some_grammar_parses(sentences: Array) -> bool:
            """Say whether one allowed grammar parses every sentence that this mask selects."""
            return bool(allowed_parses[:, sentences].all(axis=1).any())

        if mixed:
            return not some_grammar_parses(np.asarray(can_say.any(axis=0)))
        # An allowed grammar that parses all of its own speech explains every lesson that it gives.
        doubtful = (prior == 0) | (can_say & ~self.parses).any(axis=1)
        return not all(some_grammar_parses(sentences) for sentences in can_say[doubtful])

    def unexplained(self, prior: Array, lesson: Array, posterior: Belief) -> Array:
        return np.asarray(self.unparsed(prior, lesson).min(axis=-1) > 0)

    def _log_prior(self, prior: Array) -> Array:
        """Return the logarithm of a prior vector, which is cached because every lesson needs it."""
        key = prior.tobytes() if prior.ndim == 1 else None  # a prior for each learner never recurs
        logs = self._log_priors.get(key) if key else None
        if logs is None:
            with np.errstate(divide="ignore"):
                logs = np.log(prior)
            if key and len(self._log_priors) < _MOST_CACHED_PRIORS:
                self._log_priors[key] = logs
        return logs

    def measures(self, adults: Adults, posterior: Belief) -> dict[str, Array]:
        if self.marked is None:
            return {}
        grammar_rates = self.speech(Adults(np.arange(self.size)))[:, self.marked_sentence]
        if adults.choice is None:
            adult_rates = grammar_rates[adults.grammar]
        else:
            adult_rates = adults.choice @ grammar_rates
        return {"rate": adult_rates.mean(axis=1)}

    def effort(self, items: int, choosing_by_item: bool) -> int:
        return int(max(self.table.shape))

    def compiled(self) -> Language:
        return self._compiled

    @cached_property
    def _compiled(self) -> Language:
        """A copy of the language that uses compiled kernels, made once and then reused."""
        if self.overrides & {"speak", "speech", "hear", "posterior", "draw"}:
            return self  # the kernels would skip the subclass's own methods
        from iterlearn.agents.languages._kernels import Kernels

        compiled = copy.copy(self)
        compiled._kernels = Kernels(self.spoken_table, self._logs, ~self.parses)
        return compiled

    def near(self, grammars: Array, targets: Array, delta: float) -> Array:
        key = (targets.tobytes(), delta)
        if key not in self._nearness:
            table = self.spoken_table
            to_targets = [distances.total_variation(table, table[t]) for t in targets]
            close = np.min(to_targets, axis=0) <= delta * (1 + TIE)
            self._nearness[key] = close if delta else np.isin(np.arange(self.size), targets)
        return self._nearness[key][grammars]

    @cached_property
    def _nearness(self) -> dict[tuple[bytes, float], Array]:
        """The cached answers of `near`: for some targets and `delta`, which grammars are near."""
        return {}

    def separation(self, kept: Array) -> float:
        others = np.delete(self.table, kept, axis=0)
        return float(min(distances.root_sine(others, self.table[g]).min() for g in kept) ** 2)


def _check_names(key: str, names: Sequence[str], count: int, lines: str) -> None:
    """Raise InputError unless the scenario's `key` gives `count` different, non-empty names.

    `lines` is "rows" or "columns", whichever part of the table the names label.
    """
    if len(names) != count:
        raise InputError(
            f"has {len(names)} names, but likelihood has {count} {lines}. Give one for each.", key
        )
    if len(set(names)) != count or not all(name.strip() for name in names):
        raise InputError("has a repeated or empty name. Give each its own.", key)


def _read_parameters(given: object, grammars: Sequence[str]) -> Array:
    """Check the grammars' parameters, and return them with the shape (grammars, parameters)."""
    rows = plain(given)
    if not isinstance(rows, list) or not all(isinstance(row, list) and row for row in rows):
        raise InputError(
            f"needs a list of 0s and 1s for each grammar, as in [[0, 0], [0, 1]], "
            f"not {brief(rows)}."
        )
    if len(rows) != len(grammars):
        raise InputError(f"has {len(rows)} lists. Give one for each of {len(grammars)} grammars.")
    owners: dict[tuple[int, ...], str] = {}
    for name, row in zip(grammars, rows, strict=True):
        if len(row) != len(rows[0]):
            raise InputError(
                f"has lists of length {len(rows[0])} for {brief(grammars[0])} and {len(row)} for "
                f"{brief(name)}. Give every grammar the same number of parameters."
            )
        if wrong := [value for value in row if value not in (0, 1)]:
            raise InputError(f"has {brief(wrong[0])} for {brief(name)}. Use only 0 and 1.")
        if (owner := owners.setdefault(tuple(row), name)) != name:
            raise InputError(
                f"is the same for {brief(owner)} and {brief(name)}. Give each grammar its own list."
            )
    return read_only(np.array(rows, int))


@language(name="meanings")
def meanings_and_utterances(
    grammars: list[Label], meanings: list[float], likelihood: object, noise: Probability = 0.0
) -> Finite:
    """Build a finite language whose sentences are pairs of a meaning and an utterance.

    `meanings` holds each meaning's probability. `likelihood` holds P(utterance | meaning, grammar),
    and has the shape (grammars, meanings, utterances). A pair's probability is the product of the
    two.
    """
    frequencies = probabilities(meanings, 1, "meanings")
    conditional = probabilities(likelihood, 3, "likelihood")
    if conditional.shape[1] != len(frequencies):
        raise InputError(
            f"has {conditional.shape[1]} rows a grammar. Give one for each of the "
            f"{len(frequencies)} meanings.",
            "likelihood",
        )
    pairs = [
        f"m{meaning + 1}:u{utterance + 1}"
        for meaning, utterance in np.ndindex(conditional.shape[1:])
    ]
    joint = frequencies[:, None] * conditional
    return Finite(grammars, joint.reshape(len(conditional), -1), pairs, noise)
