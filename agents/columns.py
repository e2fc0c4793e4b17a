"""How a Mesa agent reads and writes its own row of the state's columns.

There is one copy of each learner's grammar, posterior, choice and traits, and it is in the arrays
that the engine uses. The agent's attributes of those names are windows onto its row.
"""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from iterlearn.agents.beliefs import Belief
from iterlearn.agents.languages.base import Language
from iterlearn.agents.lesson_table import LessonTables
from iterlearn.base.arrays import Array
from iterlearn.base.overrides import cached_per_class

_BELIEFS = ("posterior", "choice")


class AgentColumns:
    """The state's columns, as agents see them.

    An agent that reads a vector gets a cached copy, so that a posterior which it has kept does not
    change when the row is written again. `flush` writes the copies back, so that an edit such as
    `learner.grammar[0] = 1` still takes effect.

    Attributes:
        arrays: The columns themselves, by name.
        trait_names: The columns that are traits of a mechanism or of the agents' class.
        cached: The copies that have been handed out since the last flush, by name and row.
        lesson_tables: Where agents may look up what a lesson teaches. It is None if a user's code
            could have changed how they learn.
    """

    def __init__(
        self, arrays: dict[str, Array], language: Language, trait_names: Sequence[str]
    ) -> None:
        self.arrays, self._language, self.trait_names = arrays, language, trait_names
        self.cached: dict[tuple[str, int], Belief] = {}
        self.lesson_tables: LessonTables | None = None

    def get(self, name: str, row: int) -> float | Belief:
        """Return one learner's value: a plain number, or a cached copy of a vector."""
        values = self.arrays[name]
        if values.ndim == 1:
            number: float = values.item(row)
            return number
        if (name, row) not in self.cached:
            copy = values[row].copy()
            self.cached[name, row] = self._language.unpack(copy) if name in _BELIEFS else copy
        return self.cached[name, row]

    def flush(self) -> None:
        """Write the cached copies, which agents may have edited, back into the columns."""
        for (name, row), value in self.cached.items():
            self.arrays[name][row] = value
        self.cached.clear()

    def copy_to_agents(self, agents: Sequence["StoredAgent"], names: Sequence[str]) -> None:
        """Copy these columns into the attributes that a subclass keeps under the same names."""
        for name in (name for name in names if name in self.arrays):
            for agent in agents:
                with suppress(AttributeError):  # a read-only property works it out for itself
                    setattr(agent, name, self.get(name, agent._row))
                self.cached.pop((name, agent._row), None)

    def copy_from_agents(self, agents: Sequence["StoredAgent"], names: Sequence[str]) -> None:
        """Copy a subclass's own attributes of these names back into the columns."""
        for name in (name for name in names if name in self.arrays):
            for agent in agents:
                self.arrays[name][agent._row] = getattr(agent, name)

    def copy(self) -> "AgentColumns":
        """Return a copy of the columns as they are now."""
        self.flush()
        arrays = {name: np.copy(values) for name, values in self.arrays.items()}
        return AgentColumns(arrays, self._language, self.trait_names)

    def reset_to(self, earlier: "AgentColumns", agents: Sequence["StoredAgent"]) -> None:
        """Undo all that these agents have written since the `earlier` copy, except to traits."""
        self.flush()
        for name in earlier.arrays.keys() - self.trait_names:
            self.arrays[name][:] = earlier.arrays[name]
        for agent in agents:
            agent._unstored = {k: x for k, x in agent._unstored.items() if k not in self.arrays}


class StoredAgent:
    """The part of an agent that ties it to its row of the columns."""

    _columns: AgentColumns
    _row: int
    _unstored: dict[str, object]  # values of `Column` attributes that no column can hold


def row_of(agent: StoredAgent) -> int:
    """Return the agent's row of the state, which is the index of its seat."""
    return agent._row


def stored_columns(agent: StoredAgent) -> dict[str, Array]:
    """Return every column cut down to this agent's row, keeping a first axis of length 1."""
    agent._columns.flush()
    return {k: x[agent._row : agent._row + 1] for k, x in agent._columns.arrays.items()}


class Column:
    """An attribute of an agent that is stored in its row of the column with the same name.

    A value that the row cannot hold, such as a posterior of a subclass's own design, stays on
    the agent. So does a value for a column that this run does not have.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    # What a column holds depends on the language, so users' code may treat it as any type.
    def __get__(self, agent: StoredAgent | None, owner: type | None = None) -> Any:
        if agent is None:
            return self
        if self._name in agent._unstored or self._name not in agent._columns.arrays:
            return agent._unstored.get(self._name)
        return agent._columns.get(self._name, agent._row)

    def __set__(self, agent: StoredAgent, value: object) -> None:
        columns, name = agent._columns, self._name
        try:
            columns.arrays[name][agent._row] = value
        except (KeyError, TypeError, ValueError):
            if name == "grammar" and value is not None:  # None is a placeholder
                raise
            agent._unstored = {**agent._unstored, name: value}
            return
        if columns.cached or agent._unstored:
            columns.cached.pop((name, agent._row), None)
            agent._unstored = {k: v for k, v in agent._unstored.items() if k != name}


@cached_per_class
def shadowed_columns(agent_class: type) -> tuple[str, ...]:
    """Return the `Column` attributes that a subclass has replaced with attributes of its own."""
    members = (item for base in agent_class.__mro__ for item in vars(base).items())
    names = sorted({name for name, member in members if isinstance(member, Column)})
    return tuple(x for x in names if not isinstance(inspect.getattr_static(agent_class, x), Column))
