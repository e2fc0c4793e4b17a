"""Calls the methods that a user's language may add, and checks what they return.

They are `join_lessons`, `grammar_name`, `grammar_colour`, and a `posterior` that takes `rng`.
"""

import inspect
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from iterlearn.agents.beliefs import Belief
from iterlearn.agents.languages.base import Language, Prior
from iterlearn.agents.languages.capabilities import Discrete
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError, brief, raised_at

NAME_COLUMN, COLOUR_COLUMN = "grammar:name", "grammar:colour"  # of `learners.parquet`
_LONGEST_NAME = 500  # characters, since every recorded learner has one


def call(language: Language, method: str, given: object, *others: object) -> object:
    """Call a user's method on `given`, and name the method in any error that it raises."""
    try:
        return getattr(language, method)(given, *others)
    except (InputError, MemoryError):
        raise
    except Exception as error:
        problem = f"{raised_at(error, getattr(language, method))}."
        raise fault(language, method, problem, given) from error


def fault(language: Language, method: str, problem: str, given: object) -> InputError:
    """Make the error that says what a user's method did wrong with the input `given`."""
    name = f"{type(language).__name__}.{method}"
    return InputError(f"{name} {problem} Its input was {brief(given, 300)}.")


def finite_numbers(answer: object, shape: tuple[int, ...]) -> Array | None:
    """Return a user's answer as an array, or None unless it is finite numbers in that shape."""
    try:
        numbers = np.asarray(answer)
    except ValueError:  # its parts differ in shape
        return None
    is_sound = numbers.dtype.kind in "biuf" and numbers.shape == shape
    return numbers if is_sound and np.isfinite(numbers).all() else None


def learns_at_random(language: Language) -> bool:
    """Say whether the language's `posterior` has a parameter `rng` with no default value."""
    method = language.posterior
    return _requires_rng(getattr(method, "__func__", method))


@lru_cache(maxsize=256)
def _requires_rng(function: Callable[..., object]) -> bool:
    parameter = inspect.signature(function).parameters.get("rng")
    return parameter is not None and parameter.default is parameter.empty


def posterior_of(language: Language, prior: Prior, lesson: Array, rng: Rng) -> Belief:
    """Return the language's posterior after each `lesson`, giving it `rng` if it asks for it."""
    if learns_at_random(language):
        return language.posterior(prior, lesson, rng=rng)  # type: ignore[call-arg]
    return language.posterior(prior, lesson)


def joined(language: Language, parts: Array, rng: Rng) -> Array:
    """Join one learner's `parts`, of shape (parts, ...), into a lesson of shape (...)."""
    if "join_lessons" not in language.overrides:
        return np.asarray(np.add.reduce(parts))
    if len(parts) == 1:
        return np.asarray(parts[0])
    answer, shape = call(language, "join_lessons", parts, rng), parts.shape[1:]
    if parts.dtype == object and isinstance(answer, np.ndarray) and answer.shape == shape:
        return answer
    if (lesson := finite_numbers(answer, shape)) is None:
        problem = f"returned {brief(answer)}. Return finite numbers in one part's shape, {shape}."
        raise fault(language, "join_lessons", problem, parts)
    return lesson


def joined_by_learner(language: Language, parts: Array, starts: Array, rng: Rng) -> Array:
    """Join many learners' `parts` into a lesson each. `starts` has each learner's first index."""
    if "join_lessons" not in language.overrides:
        return np.asarray(np.add.reduceat(parts, starts))
    return np.array([joined(language, own, rng) for own in np.split(parts, starts[1:])])


def extended(language: Language, lessons: Array, items: Array, rng: Rng) -> Array:
    """Join each of the `lessons` with its row of `items`. Both have the shape (learners, ...)."""
    if "join_lessons" not in language.overrides:
        return np.asarray(lessons + items)
    return np.array([joined(language, pair, rng) for pair in np.stack([lessons, items], axis=1)])


def name_of(language: Language, grammar: Array) -> str:
    """Return the name of one grammar that is a number or a vector."""
    if "grammar_name" not in language.overrides:
        return Language.grammar_name(language, grammar)
    name = call(language, "grammar_name", grammar.copy())
    if not isinstance(name, str) or not 0 < len(name) <= _LONGEST_NAME:
        problem = f"returned {brief(name)}. Return text of 1 to {_LONGEST_NAME} characters."
        raise fault(language, "grammar_name", problem, grammar)
    return name


def _colour_of(language: Language, grammar: Array) -> float:
    answer = call(language, "grammar_colour", grammar.copy())
    if (number := finite_numbers(answer, ())) is None:
        problem = f"returned {brief(answer)}. Return one finite number, to be put on a scale."
        raise fault(language, "grammar_colour", problem, grammar)
    return float(number)


def names_and_colours(language: Language, grammars: Array) -> dict[str, Array]:
    """Return the columns that record the name and colour value of each of the `grammars`.

    There are none unless the language writes one of the two methods, and its grammars are numbers.
    """
    if language.offers(Discrete) or not language.overrides & {"grammar_name", "grammar_colour"}:
        return {}
    columns = {NAME_COLUMN: np.array([name_of(language, grammar) for grammar in grammars])}
    if "grammar_colour" in language.overrides:
        columns[COLOUR_COLUMN] = np.array([_colour_of(language, grammar) for grammar in grammars])
    return columns
