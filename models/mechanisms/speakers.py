"""`Speakers`: the population as a mechanism sees it."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike

from iterlearn.agents.languages.base import Language
from iterlearn.base.arrays import Array, read_only
from iterlearn.base.errors import InputError, brief, suggestion
from iterlearn.models.attribution import WhoTaughtWhom, lesson_parts
from iterlearn.models.history import LessonParts
from iterlearn.models.state import Columns

if TYPE_CHECKING:
    from iterlearn.models.mechanisms.runner import HookCall


class SeatLabels(tuple[str, ...]):
    """The seats' labels in order. It is a tuple that can also be indexed by an array."""

    def __getitem__(self, index):  # type: ignore[no-untyped-def]
        if isinstance(index, list | np.ndarray):
            return self._as_array[index]
        return super().__getitem__(index)

    @cached_property
    def _as_array(self) -> Array:
        return np.array(self, dtype=object)


def _assign(target: Array, values: ArrayLike, name: str) -> None:
    """Write `values` over a whole column, refusing any that do not fit its shape or its type."""
    try:
        given = np.asarray(values, dtype=None if target.dtype == object else float)
    except (TypeError, ValueError):
        raise InputError(f"set {name} to {brief(values)}, which is not numbers.") from None
    if given.shape not in ((), target.shape[1:], target.shape):
        raise InputError(f"set {name} to the shape {given.shape}, but it has {target.shape}.")
    if target.dtype.kind == "i" and not (given == np.rint(given)).all():
        raise InputError(f"set {name} to {brief(values)}, but it holds whole numbers.")
    target[...] = values


class Traits(MutableMapping[str, Array]):
    """The arrays of the declared traits, by name. Assigning to one writes into it."""

    def __init__(self, columns: Columns, names: Iterable[str], rows: slice) -> None:
        self._arrays = {name: columns[name][rows] for name in names}

    def __getitem__(self, name: str) -> Array:
        if name not in self._arrays:
            cure = suggestion(name, self._arrays) if self._arrays else ""
            declare = f"Declare it in the class, as in traits = {{{name!r}: 0.0}}."
            raise InputError(f"used the undeclared trait {name!r}. {cure} {declare}")
        return self._arrays[name]

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        _assign(self[name], values, f"the trait {name!r}")

    def __delitem__(self, name: str) -> NoReturn:
        raise InputError(f"tried to delete the trait {name!r}, which every speaker keeps.")

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)


class TeachersHeard(WhoTaughtWhom):
    """Who taught whom, with each teacher's `traits` as they were when it was heard."""

    traits: Mapping[str, Array]


class Previous:
    """Read-only arrays of `grammar`, `prior`, `traits`, `type` and `born`, with a row by seat.

    They are as the last generation ended, so a newcomer's row has the speaker that it replaced.
    """

    grammar: Array
    type: Array
    born: Array
    traits: Mapping[str, Array]
    _call: "HookCall"
    _rows: slice

    def __init__(self, call: "HookCall", columns: Columns, rows: slice) -> None:
        arrays = {name: columns[name][rows] for name in ("grammar", "type", "born")}
        vars(self).update(arrays, traits=Traits(columns, call.trait_names, rows))
        vars(self).update(_call=call, _rows=rows)

    @property
    def prior(self) -> Array:
        return self._call.previous_priors[self._rows]

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise InputError(f"wrote to speakers.previous.{name}, which is read-only.")


class Speakers:
    """The present holders of one replicate's seats, as arrays with a row for each seat.

    iterlearn makes one for each call of a mechanism's method. Do not keep it, or its arrays, from
    one call to the next.

    Args:
        call: The call of the method that it is made for.
        replicates: The numbers of the replicates that it shows.
        rows: Their rows of the state.

    Attributes:
        generation: The number of the generation, which is 0 for the founders.
        seats: The labels of the seats, which are the nodes of `graph`.
        language: The language.
        newcomers: The indices of the seats that were refilled in this generation.
        grammar: Each speaker's grammar: an index, a number or a vector. It may be written.
        prior: Each speaker's prior. It may be written, and is then that speaker's own.
        traits: An array for each declared trait, by name. They may be written.
        type: The position of each speaker's `[[learners]]` table, from 0.
        born: The generation in which each speaker took its seat.
        previous: `grammar`, `prior`, `traits`, `type` and `born` as they were when the last
            generation ended. A newcomer's row has the speaker that it replaced. It is read-only.
        graph: The NetworkX DiGraph, with arrows from teacher to learner.
    """

    __slots__ = ("_call", "_replicates", "_rows", "_traits", "simulation")

    def __init__(self, call: "HookCall", replicates: range, rows: slice) -> None:
        self._call, self._replicates, self._rows = call, replicates, rows
        self.simulation = call.simulation  # for built-in mechanisms, and no part of the public API
        self._traits = Traits(self.simulation.state.columns, call.trait_names, rows)

    @property
    def generation(self) -> int:
        return self.simulation.state.generation

    @property
    def seats(self) -> SeatLabels:
        return self._call.seat_labels

    @property
    def language(self) -> Language:
        return self.simulation.now.language

    @property
    def newcomers(self) -> Array:
        rows, first = self._call.newcomers, self._rows.start
        return np.asarray(rows[slice(*rows.searchsorted((first, self._rows.stop)))] - first)

    @property
    def grammar(self) -> Array:
        return self.simulation.state.columns["grammar"][self._rows]

    @grammar.setter
    def grammar(self, values: ArrayLike) -> None:
        _assign(self.grammar, values, "speakers.grammar")

    @property
    def prior(self) -> Array:
        return self._call.priors[self._rows]

    @prior.setter
    def prior(self, values: ArrayLike) -> None:
        _assign(self.prior, values, "speakers.prior")

    @property
    def traits(self) -> Traits:
        return self._traits

    @property
    def type(self) -> Array:
        return read_only(self.simulation.state.columns["type"][self._rows])

    @property
    def born(self) -> Array:
        return read_only(self.simulation.state.columns["born"][self._rows])

    @property
    def previous(self) -> Previous:
        return Previous(self._call, self._call.previous_columns, self._rows)

    @property
    def graph(self) -> nx.Graph:
        if self._call.mechanism.rewires:
            return self.simulation.graph.get()
        return self.simulation.now.network.frozen_graph

    @graph.setter
    def graph(self, graph: nx.Graph) -> None:
        if not (self._call.mechanism.rewires and isinstance(graph, nx.Graph)):
            raise InputError(
                "set speakers.graph, which needs `rewires = True` and a NetworkX graph."
            )
        self.simulation.graph.set(graph)

    def teachers(self) -> TeachersHeard:
        """Return who taught whom, as arrays `learner`, `teacher`, `generation` and `items`.

        Each has an entry for every pair of a learner and one of its teachers. `learner` and
        `teacher` are indices of seats. `generation` is the one in which the teacher was born, and
        `items` is how many it gave. `traits[NAME]` has each teacher's value of a trait, even if
        that teacher left its seat long ago. Call this in `on_adulthood`.
        """
        if self._call.hook != "on_adulthood":
            raise InputError("called teachers() before the lessons. Call it in on_adulthood.")
        history, first = self.simulation.history, self._rows.start
        pieces = [lesson_parts(self.simulation, replicate) for replicate in self._replicates]
        learner, elder, items = LessonParts.concatenated(pieces)
        teacher, born = elder % history.rows - first, history.columns["born"][elder]
        heard = TeachersHeard(learner - first, teacher, born, np.asarray(items))
        names = [name for name in self._call.trait_names if name in history.columns]
        heard.traits = Traits(history.elders(elder, names), names, slice(None))
        return heard
