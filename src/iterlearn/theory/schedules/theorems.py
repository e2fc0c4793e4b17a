"""The lesson lengths of Chazelle and Wang's five theorems, which keep a language for ever.

The paper leaves its constants C, B and D open. The values here are sufficient.
"""

from typing import Annotated, Literal

import numpy as np

from iterlearn.agents.languages.capabilities import LinearNormal, Separated, Tabled
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.base.fields import AnyCase, Positive
from iterlearn.base.reading import notice
from iterlearn.models.schedules import schedule
from iterlearn.models.spec import Spec
from iterlearn.theory.normal import ratio


def theorem_for(spec: Spec, delta: float | None) -> int:
    """Return the number of Chazelle and Wang's theorem, from 1 to 5, that fits the spec."""
    if spec.language.offers(Separated):
        return 1 if delta is None else 2
    if language := spec.language.offers(LinearNormal):
        return 5 if language.random_inputs else 4 if spec.hops else 3
    raise InputError(
        "the theorems are about finite, gaussian and regression languages. Give a number of items."
    )


def gap_and_ratio(spec: Spec) -> tuple[float, float]:
    """Return Δ = |μ₀ − μ̄| and r = σ²/σ̄², each at its largest over founders and learner types.

    Δ is the distance from the founders' mean to the prior's, and r is the prior's worth in items.
    """
    language, types = spec.language.offering(LinearNormal), spec.opening.types
    starts = [group.belief.mean for group in spec.founders]
    gap = max(
        np.linalg.norm(start - learner_type.prior.mean)
        for start in starts
        for learner_type in types
    )
    return float(gap), max(ratio(language, learner_type) for learner_type in types)


@schedule(batched=True)
def sustain(
    t: Array,
    world: Spec,
    epsilon: Positive,
    delta: Positive | None = None,
    c: Positive = 0.5,
    bound: Annotated[Literal["paper", "tight"], AnyCase] = "paper",
) -> Array:
    """Return the lesson lengths of the theorem that fits the language and the network."""
    spec = world
    theorem, tight = theorem_for(spec, delta), bound == "tight"
    if theorem in (1, 2, 5) and epsilon >= 1:
        raise InputError("is a probability here. Keep it below 1.", "epsilon")
    if theorem in (3, 4) and delta is not None:
        raise InputError(f"is no part of Theorem {theorem}. Remove it.", "delta")
    _check_assumptions(spec, theorem)
    if theorem <= 2:
        return _finite_language_lengths(t, spec, epsilon, delta, tight)
    gap, r = gap_and_ratio(spec)
    if theorem == 3:
        return gap / epsilon * (1 + 1 / c) * r * t ** (1 + c)
    if theorem == 4:
        return np.asarray(max(1, 0.5 + 1 / c) * gap / epsilon * r * (1 + np.log(t)) ** (1 + c))
    if delta is None:
        raise InputError("is missing. Theorem 5 needs the drift to allow, as in 0.1.", "delta")
    d, pull = spec.language.offering(LinearNormal).dimensions, gap * r * t ** (1 + c) / delta
    if tight:
        margin = np.sqrt(2 * np.log(t * (t + 1) / epsilon))
        return np.asarray((np.sqrt((1 + 1 / c) * pull) + np.sqrt(d) + margin) ** 2)
    return np.asarray((11.25 + 1 / c) * (pull + d * np.log((t + 1) / epsilon)))


def _finite_language_lengths(
    t: Array, spec: Spec, epsilon: float, delta: float | None, tight: bool
) -> Array:
    """Return the lengths for generations `t` from Theorem 1 or, if `delta` is given, Theorem 2.

    With `tight` they come from the bound inside the proof, which is smaller than the stated one.
    """
    language = spec.language.offering(Separated)
    n, tabled = float(language.size), language.offers(Tabled)
    if delta is None and len(spec.founding) == n:
        raise InputError("the founders hold every grammar, so none can be lost. Start with fewer.")
    # With founders on a subset, the proof needs the least prior in it and its distance to the rest.
    needed = spec.founding if delta is None else slice(None)
    p = (
        min(learner_type.prior[needed].min() for learner_type in spec.opening.types)
        if tabled
        else 1 / n
    )
    if p == 0:
        raise InputError("the theorem needs a prior above 0 on these grammars. Raise it.")
    log_term = np.log(n * (1 - p) * t**4 / (epsilon**2 * p))
    if delta is not None:
        if tight:
            return np.asarray((n - 1) ** 2 / delta**2 * np.maximum(log_term, 0))
        s = float(language.sentence_count)
        constant = np.log(n * (1 - p) / p) / 4
        return np.asarray(8 * s * n**2 / delta**2 * np.maximum(np.log(t / epsilon) + constant, 0))
    distance = language.separation(spec.founding)
    if distance == 0:
        raise InputError("another grammar speaks just like the founders'. Add `delta` to allow it.")
    return np.asarray((log_term if tight else 4 * np.log(n * t / (epsilon * p))) / distance)


def _check_assumptions(spec: Spec, theorem: int) -> None:
    """Give the user a notice if the scenario breaks any assumption of the theorem."""
    shape = "hopped learning" if theorem == 4 else "a chain"
    now = spec.opening
    fits = spec.is_chain or (theorem == 4 and spec.seats == 1 and not spec.overlaps)
    tabled = spec.language.offers(Tabled)
    assumptions = {
        "Bayesian learners": all(learner_type.rule.bayesian for learner_type in now.types),
        "learners who sample": all(
            learner_type.policy.sharpness == 1 for learner_type in now.types
        ),
        "one type of learner": len(now.types) == 1,
        shape: fits and not (now.teachers.parent and spec.hops),
        "one teacher with one grammar a lesson": not now.teaching.mixes_grammars,
        "a language that is spoken and learned as its keys say": not (
            spec.language.overrides & {"speak", "speech", "hear", "posterior", "draw"}
        ),
        "speakers who speak as learners assume": not (
            tabled and tabled.spoken_table is not tabled.table
        ),
        "a language that does not change": spec.steady,
    }
    if broken := [text for text, holds in assumptions.items() if not holds]:
        notice(
            f"Theorem {theorem} assumes {' and '.join(broken)}, so its guarantee may not hold "
            "here. `iterlearn plan` computes what the schedule achieves."
        )
