"""Calling a user's policy or rule, and checking everything that it returns."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from iterlearn.agents.beliefs import Belief, Distribution
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Listed
from iterlearn.base.arrays import Array, normalised
from iterlearn.base.errors import brief
from iterlearn.base.registry import Kind


def learner_axes(belief: Belief) -> tuple[int, ...]:
    """Return the shape of the leading axes of a belief: () for one learner, and (n,) for n."""
    own_axes = belief.axes if isinstance(belief, Distribution) else 1
    return np.shape(belief)[:-own_axes]


@dataclass
class PluginFunction:
    """A function that was registered as a policy or a rule, with the values of its keys."""

    kind: Kind
    keys: Mapping[str, object]

    @property
    def slowness(self) -> int:
        """What theory is charged for one learner. A Python call is worth many vectorised steps."""
        return 1 if self.kind.batched else 1500

    def beliefs(
        self,
        language: Language,
        learners: tuple[int, ...],
        per_learner: Mapping[str, Belief | None],
        shared: Mapping[str, object],
        traits: Mapping[str, Array] | None = None,
    ) -> Belief:
        """Call the function for some learners, and return their beliefs.

        A batched function is called once with a row for each learner, and any other once for
        each learner. It gets only the inputs that it names.

        Args:
            language: The language that they learn.
            learners: The shape of their leading axes, which is () for a single learner.
            per_learner: The inputs that lead with those axes, such as the posterior.
            shared: The inputs that are the same for all of them, such as the prior.
            traits: The learners' traits, which lead with the same axes.
        """
        inputs: dict[str, object] = {"language": language, **shared, **per_learner}
        by_row = {
            name: np.array(_with_one_learner_axis(values, learners))  # a copy, which may be written
            for name, values in (traits or {}).items()
            if "traits" in self.kind.wants
        }

        def with_traits(rows: int | slice) -> dict[str, object]:
            return inputs | {"traits": {name: values[rows] for name, values in by_row.items()}}

        if not learners and not self.kind.batched:
            return language.unpack(self._call(with_traits(0), language, ()))
        count = math.prod(learners)
        rows = {
            name: _with_one_learner_axis(values, learners)
            for name, values in per_learner.items()
            if values is not None
        }
        if self.kind.batched:
            packed = self._call(with_traits(slice(None)) | rows, language, (count,))
        else:
            one_by_one = (
                with_traits(row) | {name: values[row] for name, values in rows.items()}
                for row in range(count)
            )
            packed = np.array([self._call(one, language, ()) for one in one_by_one])
        return language.unpack(packed.reshape(*learners, *packed.shape[1:]))

    def _call(
        self, inputs: Mapping[str, object], language: Language, learners: tuple[int, ...]
    ) -> Array:
        wanted = {name: inputs[name] for name in self.kind.wants}
        return call_and_check(
            self.kind,
            lambda copies: self.kind.call(copies, self.keys),
            wanted,
            language,
            learners,
            inputs.get("posterior"),
        )


def _with_one_learner_axis(values: Belief, learners: tuple[int, ...]) -> Belief:
    """Flatten the leading axes, whose shape is `learners`, into one."""
    packed = np.asarray(values)
    rows = packed.reshape(math.prod(learners), *packed.shape[len(learners) :])
    return values.unpack(rows) if isinstance(values, Distribution) else rows


def call_and_check(
    kind: Kind,
    call: Callable[[Mapping[str, object]], object],
    inputs: Mapping[str, object],
    language: Language,
    learners: tuple[int, ...],
    posterior: object = None,
) -> Array:
    """Call a plug-in on copies of its inputs, and return its answer as a packed belief.

    It is an error if the plug-in raises, changes an input, or returns something that is not a
    belief for each of the `learners`. Where grammars are numbers, the answer must be of the same
    class and shape as the `posterior`.
    """
    shown = {name: value for name, value in inputs.items() if name not in ("language", "rng")}
    copies = {
        name: _copy(value)
        for name, value in inputs.items()
        if isinstance(value, np.ndarray | Distribution)
    }
    with kind.blamed(shown), np.errstate(all="ignore"):
        answer = call({**inputs, **copies})
    for name, value in copies.items():
        if np.asarray(value).tobytes() != np.asarray(inputs[name]).tobytes():
            raise kind.fault(f"changed its {name}, which it may only read", shown)
    try:
        if isinstance(posterior, Distribution):
            return _as_distribution(answer, posterior)
        return _as_probabilities(answer, (*learners, language.offering(Listed).size))
    except (ValueError, TypeError) as error:
        raise kind.fault(f"returned {brief(answer)}: {error}", shown) from None


def _copy(value: Belief) -> Belief:
    return value.unpack(value.packed.copy()) if isinstance(value, Distribution) else value.copy()


def _as_probabilities(answer: object, shape: tuple[int, ...]) -> Array:
    """Check that an answer has that shape, and holds probabilities along its last axis."""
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


def _as_distribution(answer: object, posterior: Distribution) -> Array:
    """Check that an answer is a grammar or a distribution like the `posterior`, and pack it."""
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
