"""Calls a user's policy or rule, and checks everything that it returns."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from iterlearn.agents.beliefs import Belief, Distribution
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Listed
from iterlearn.base.arrays import Array, normalised
from iterlearn.base.errors import brief
from iterlearn.base.registry import Kind

_BY_LEARNER = ("lesson", "items")


@dataclass
class Call:
    """A registered function with the values of its scenario keys."""

    kind: Kind
    keys: dict[str, Any]

    @property
    def slowness(self) -> int:
        """One learner's cost to theory. A Python call is worth many vectorised steps."""
        return 1 if self.kind.batched else 1500

    def belief(self, first: Any, offered: dict[str, Any]) -> Belief:
        """The function's answer for each learner in `first`, a posterior or a lesson."""
        language: Language = offered["language"]
        extras = {name: offered[name] for name in self.kind.wants[1:]}
        if "prior" in extras and language.offers(Listed):
            extras["prior"] = np.asarray(extras["prior"])
        packed = np.asarray(first)
        own_axes = first.axes if isinstance(first, Distribution) else 1
        learners = packed.shape[: packed.ndim - own_axes]
        if not learners and not self.kind.batched:
            return language.unpack(self._once(first, extras, language, ()))

        def rows(array: Array) -> Array:
            return array.reshape(-1, *array.shape[len(learners) :])

        flat = first.unpack(rows(packed)) if isinstance(first, Distribution) else rows(packed)
        varying = {n: rows(extras[n]) for n in _BY_LEARNER if extras.get(n) is not None}
        count = len(rows(packed))
        if self.kind.batched:
            result = self._once(flat, extras | varying, language, (count,))
        else:
            if "rng" in extras:
                distinct = places = np.arange(count)
            else:
                # Short lessons repeat, and the function need only see each case once.
                cases = np.hstack([a.reshape(count, -1) for a in (packed, *varying.values())])
                _, distinct, places = np.unique(cases, True, True, axis=0)
            answers = [
                self._once(flat[i], extras | {n: v[i] for n, v in varying.items()}, language, ())
                for i in distinct
            ]
            result = np.array(answers)[places]
        return language.unpack(result.reshape(*learners, *result.shape[1:]))

    def _once(
        self, first: Any, extras: dict[str, Any], language: Language, learners: tuple[int, ...]
    ) -> Array:
        given = {self.kind.wants[0]: first, **extras}
        function = functools.partial(self.kind.maker, **self.keys)
        return checked(self.kind, lambda inputs: function(**inputs), given, language, learners)


def checked(
    kind: Kind,
    call: Callable[[dict[str, Any]], Any],
    given: dict[str, Any],
    language: Language,
    learners: tuple[int, ...],
) -> Array:
    """Call a plug-in on copies of its inputs, of which the first is a posterior or a lesson."""
    shown = {name: value for name, value in given.items() if name not in ("language", "rng")}
    copies = {n: _copy(v) for n, v in given.items() if isinstance(v, np.ndarray | Distribution)}
    with kind.blamed(shown), np.errstate(all="ignore"):
        answer = call(given | copies)
    for name, value in copies.items():
        if np.asarray(value).tobytes() != np.asarray(given[name]).tobytes():
            raise kind.fault(f"changed its {name}, which it may only read", shown)
    try:
        if listed := language.offers(Listed):
            return _chances(answer, (*learners, listed.size))
        return _distribution(answer, next(iter(given.values())))
    except (ValueError, TypeError) as error:
        raise kind.fault(f"returned {brief(answer)}: {error}", shown) from None


def _copy(value: Belief) -> Belief:
    return value.unpack(value.packed.copy()) if isinstance(value, Distribution) else value.copy()


def _chances(answer: Any, shape: tuple[int, ...]) -> Array:
    chances = np.array(answer, dtype=float)
    if chances.shape != shape:
        raise ValueError(f"the shape must be {shape}, with a probability for each grammar")
    if not np.isfinite(chances).all():
        raise ValueError("probabilities cannot be NaN or infinite")
    if chances.min() < 0:
        raise ValueError("probabilities cannot be negative")
    if np.abs(chances.sum(axis=-1) - 1).max() > 1e-6:
        raise ValueError("probabilities must sum to 1")
    return normalised(chances)


def _distribution(answer: Any, posterior: Distribution) -> Array:
    if not isinstance(answer, Distribution):
        point = np.array(answer, dtype=float)
        if point.shape != posterior.mean.shape:
            raise ValueError(f"a grammar must have the shape {posterior.mean.shape}")
        answer = posterior.point(point)
    if type(answer) is not type(posterior) or answer.packed.shape != posterior.packed.shape:
        raise ValueError(f"it must be a grammar, or a {type(posterior).__name__} like its input")
    if not answer.valid():
        raise ValueError("it is NaN, or outside the range of grammars")
    return answer.packed
