"""The one copy of the learners' state: arrays, which agents see a row at a time."""

import functools
import inspect
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from iterlearn.agents.beliefs import Belief
from iterlearn.agents.languages.base import Language
from iterlearn.agents.lesson_table import LessonTables
from iterlearn.base.arrays import Array

if TYPE_CHECKING:
    from iterlearn.agents.learner import Learner

_BELIEFS = ("posterior", "choice")


class Store:
    """An agent that reads a vector gets a copy on loan, so it never changes under its holder.

    `settle` writes the loans back, so an edit such as `learner.grammar[0] = 1` holds too.
    """

    def __init__(self, fields: dict[str, Array], language: Language) -> None:
        self.fields, self._language = fields, language
        self.traits = language.trait_names
        self.loans: dict[tuple[str, int], Belief] = {}
        self.tables: LessonTables | None = None  # only where no user's code can reach the agents

    def get(self, name: str, row: int) -> Any:
        values = self.fields[name]
        if values.ndim == 1:
            return values.item(row)
        if (name, row) not in self.loans:
            copy = values[row].copy()
            self.loans[name, row] = self._language.unpack(copy) if name in _BELIEFS else copy
        return self.loans[name, row]

    def settle(self) -> None:
        for (name, row), value in self.loans.items():
            self.fields[name][row] = value
        self.loans.clear()

    def hand_out(self, learners: "Sequence[Learner]", names: Sequence[str]) -> None:
        """Give the learners these fields, which their class has `shadowed`."""
        for name in (name for name in names if name in self.fields):
            for learner in learners:
                with suppress(AttributeError):  # a property that works it out for itself
                    setattr(learner, name, self.get(name, learner._row))
                self.loans.pop((name, learner._row), None)

    def collect(self, learners: "Sequence[Learner]", names: Sequence[str]) -> None:
        """The other way."""
        for name in (name for name in names if name in self.fields):
            for learner in learners:
                self.fields[name][learner._row] = getattr(learner, name)

    def copy(self) -> "Store":
        self.settle()
        return Store(
            {name: np.copy(values) for name, values in self.fields.items()}, self._language
        )


class Field:
    """An attribute of a learner that lives in its row of the store.

    A value that the row cannot hold, such as a posterior of a subclass's own design, stays on
    the agent. So does a field that this language does not have.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, learner: "Learner | None", owner: type | None = None) -> Any:
        if learner is None:
            return self
        if self._name in learner._unstored or self._name not in learner._store.fields:
            return learner._unstored.get(self._name)
        return learner._store.get(self._name, learner._row)

    def __set__(self, learner: "Learner", value: object) -> None:
        store, name = learner._store, self._name
        try:
            store.fields[name][learner._row] = value
        except (KeyError, TypeError, ValueError):
            if name == "grammar" and value is not None:  # None is a placeholder
                raise
            learner._unstored = {**learner._unstored, name: value}
            return
        if store.loans or learner._unstored:
            store.loans.pop((name, learner._row), None)
            learner._unstored = {k: v for k, v in learner._unstored.items() if k != name}


@functools.lru_cache(maxsize=64)
def shadowed(learner: type) -> tuple[str, ...]:
    """The fields for which a subclass has an attribute or a property of its own."""
    fields = {n for base in learner.__mro__ for n, x in vars(base).items() if isinstance(x, Field)}
    return tuple(
        n for n in sorted(fields) if not isinstance(inspect.getattr_static(learner, n), Field)
    )
