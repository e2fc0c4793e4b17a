"""The lesson lengths of Chazelle and Wang's five theorems, which keep a language for ever.

The paper leaves its constants C, B and D open. The values here are sufficient.
"""

from typing import Annotated, Any, Literal

import numpy as np

from iterlearn.agents.languages.finite import Finite
from iterlearn.agents.languages.gaussian import Gaussian
from iterlearn.agents.languages.rafferty import Rafferty
from iterlearn.agents.languages.regression import Regression
from iterlearn.agents.rules import Bayes
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.base.fields import AnyCase, Positive
from iterlearn.base.reading import notice
from iterlearn.models.schedules import schedule
from iterlearn.models.theory.normal import ratio
from iterlearn.models.world import World


def theorem_for(world: World, delta: float | None) -> int:
    language = world.language
    if isinstance(language, Finite | Rafferty):
        return 1 if delta is None else 2
    if isinstance(language, Gaussian):
        return 4 if world.hops else 3
    if isinstance(language, Regression):
        return 5
    raise InputError(
        "the theorems are about finite, gaussian and regression languages. Give a number of items."
    )


def gap_and_ratio(world: World) -> tuple[float, float]:
    """Δ = |μ₀ − μ̄| and r = σ²/σ̄², at their worst over founders and learner types."""
    starts = [group.belief.mean for group in world.founders]
    gap = max(np.linalg.norm(start - kind.prior.mean) for start in starts for kind in world.types)
    return float(gap), max(ratio(world.language, kind) for kind in world.types)


@schedule(batched=True)
def sustain(
    t: Array,
    world: Any,
    epsilon: Positive,
    delta: Positive | None = None,
    c: Positive = 0.5,
    bound: Annotated[Literal["paper", "tight"], AnyCase] = "paper",
) -> Array:
    """The schedule of the theorem that fits the language and the network."""
    theorem, tight = theorem_for(world, delta), bound == "tight"
    if theorem in (1, 2, 5) and epsilon >= 1:
        raise InputError("is a probability here. Keep it below 1.", "epsilon")
    if theorem in (3, 4) and delta is not None:
        raise InputError(f"is no part of Theorem {theorem}. Remove it.", "delta")
    _check_assumptions(world, theorem)
    if theorem <= 2:
        return _finite(t, world, epsilon, delta, tight)
    gap, r = gap_and_ratio(world)
    if theorem == 3:
        return gap / epsilon * (1 + 1 / c) * r * t ** (1 + c)
    if theorem == 4:
        return np.asarray(max(1, 0.5 + 1 / c) * gap / epsilon * r * (1 + np.log(t)) ** (1 + c))
    if delta is None:
        raise InputError("is missing. Theorem 5 needs the drift to allow, as in 0.1.", "delta")
    d, pull = world.language.dimensions, gap * r * t ** (1 + c) / delta
    if tight:
        margin = np.sqrt(2 * np.log(t * (t + 1) / epsilon))
        return np.asarray((np.sqrt((1 + 1 / c) * pull) + np.sqrt(d) + margin) ** 2)
    return np.asarray((11.25 + 1 / c) * (pull + d * np.log((t + 1) / epsilon)))


def _finite(t: Array, world: World, epsilon: float, delta: float | None, tight: bool) -> Array:
    language: Any = world.language
    n, tabled = float(language.size), isinstance(language, Finite)
    if delta is None and len(world.founding) == n:
        raise InputError("the founders hold every grammar, so none can be lost. Start with fewer.")
    # With founders on a subset, the proof needs the least prior in it and its distance to the rest.
    needed = world.founding if delta is None else slice(None)
    p = min(kind.prior[needed].min() for kind in world.types) if tabled else 1 / n
    if p == 0:
        raise InputError("the theorem needs a prior above 0 on these grammars. Raise it.")
    proof = np.log(n * (1 - p) * t**4 / (epsilon**2 * p))
    if delta is not None:
        if tight:
            return np.asarray((n - 1) ** 2 / delta**2 * np.maximum(proof, 0))
        s = len(language.sentences) if tabled else float(language.sentence_count)
        constant = np.log(n * (1 - p) / p) / 4
        return np.asarray(8 * s * n**2 / delta**2 * np.maximum(np.log(t / epsilon) + constant, 0))
    distance = language.separation(world.founding)
    if distance == 0:
        raise InputError("another grammar speaks just like the founders'. Add `delta` to allow it.")
    return np.asarray((proof if tight else 4 * np.log(n * t / (epsilon * p))) / distance)


def _check_assumptions(world: World, theorem: int) -> None:
    shape = "hopped learning" if theorem == 4 else "a chain"
    fits = world.is_chain or (theorem == 4 and world.seats == 1 and world.turnover == 1)
    assumptions = {
        "Bayesian learners": all(isinstance(kind.rule, Bayes) for kind in world.types),
        "learners who sample": all(kind.policy.sharpness == 1 for kind in world.types),
        "one type of learner": len(world.types) == 1,
        shape: fits and not (world.teachers.parent and world.hops),
        "one teacher with one grammar a lesson": not world.many and not world.blends,
        "a language that does not change": world.steady,
    }
    if broken := [text for text, holds in assumptions.items() if not holds]:
        notice(
            f"Theorem {theorem} assumes {' and '.join(broken)}, so its guarantee may not hold "
            "here. `iterlearn plan` computes what the schedule achieves."
        )
