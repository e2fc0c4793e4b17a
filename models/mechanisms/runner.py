"""Calling a simulation's mechanisms, and reporting what goes wrong in them."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np

from iterlearn.base.arrays import Array, read_only
from iterlearn.base.errors import InputError, raised_at
from iterlearn.models.mechanisms import checks
from iterlearn.models.mechanisms.base import Mechanism, MechanismWithOwnKeys, defines, kind_of
from iterlearn.models.mechanisms.speakers import SeatLabels, Speakers
from iterlearn.models.priors import can_unpack_priors, priors_of_types
from iterlearn.models.state import Columns

if TYPE_CHECKING:
    from iterlearn.models.simulation import Simulation


class MechanismRunner:
    """Calls one method on each of the present mechanisms, in order.

    Attributes:
        previous: Read-only copies of the columns as the last generation ended.
    """

    def __init__(self, simulation: "Simulation") -> None:
        self.simulation = simulation
        self.trait_names = (*simulation.now.teaching.speech_model.traits, *simulation.spec.traits)
        self.previous: Columns = {}
        # By the mechanism's position and the replicate: the mechanism, and that replicate's copy.
        self._copies: dict[tuple[int, int], tuple[Mechanism, Mechanism]] = {}

    @cached_property
    def seat_labels(self) -> SeatLabels:
        return SeatLabels(self.simulation.now.network.labels)

    @property
    def can_resume(self) -> bool:
        """Whether all that the mechanisms remember is in the columns, and none in their `self`."""
        rewires = any(mechanism.rewires for mechanism in self.simulation.now.mechanisms)
        return not rewires and all(_holds_only_its_keys(*pair) for pair in self._copies.values())

    def remember(self) -> None:
        """Copy the columns of the generation that has just ended, for `speakers.previous`."""
        columns, learners = self.simulation.state.columns, self.simulation.learners
        names = ("grammar", "type", "born", "prior", *self.trait_names)
        self.previous = {name: read_only(columns[name].copy()) for name in names if name in columns}
        if learners.sets_own_priors and can_unpack_priors(self.simulation.spec):
            self.previous["prior"] = read_only(learners.priors())

    def apply(self, hook: str) -> None:
        """Call `on_start`, `on_birth` or `on_adulthood` on each mechanism that has it."""
        for position, mechanism in enumerate(self.simulation.now.mechanisms):
            if defines(mechanism, hook):
                self._call(position, mechanism, hook)

    def choose_leavers(self) -> Array:
        """Return, in ascending order, the rows that any mechanism says are to be refilled."""
        chosen = [
            self._call(position, mechanism, "choose_leavers")
            for position, mechanism in enumerate(self.simulation.now.mechanisms)
            if defines(mechanism, "choose_leavers")
        ]
        return np.unique(np.concatenate(chosen))

    def _call(self, position: int, mechanism: Mechanism, hook: str) -> Array:
        """Call one mechanism's method for every replicate, and return any rows that it chose."""
        simulation, seats = self.simulation, self.simulation.state.seats
        call, rng = HookCall(self, mechanism, hook), simulation.learners.rng
        leavers = [np.zeros(0, dtype=int)]
        simulation.learners.flush()
        if isinstance(mechanism, MechanismWithOwnKeys):
            everyone = slice(0, len(simulation.state.all_rows))
            getattr(mechanism, hook)(Speakers(call, simulation.replicates, everyone), rng)
        else:
            with call.blamed():
                grammars_before = simulation.state.columns["grammar"].copy()
                for first in simulation.state.live_rows[::seats].tolist():
                    replicate = simulation.replicates[first // seats]
                    alone, rows = range(replicate, replicate + 1), slice(first, first + seats)
                    method = getattr(self._copy_for(position, mechanism, replicate), hook)
                    answer = method(Speakers(call, alone, rows), rng)
                    if hook == "choose_leavers":
                        leavers.append(first + checks.as_seat_indices(answer, seats))
                call.accept_writes(grammars_before)
        simulation.learners.refresh()
        return np.concatenate(leavers)

    def _copy_for(self, position: int, mechanism: Mechanism, replicate: int) -> Mechanism:
        """Return a replicate's own copy, so that what it keeps on `self` reaches no other one.

        When a change gives the mechanism new keys, the attributes that its methods added carry on.
        """
        original, own = self._copies.get((position, replicate), (None, None))
        if own is None or original is not mechanism:
            kind = kind_of(mechanism)
            added = {k: x for k, x in vars(own).items() if k not in vars(original)} if own else {}
            own = copy.deepcopy(mechanism, {id(kind): kind})
            vars(own).update(added)
            self._copies[position, replicate] = mechanism, own
        return own


def _holds_only_its_keys(original: Mechanism, own: Mechanism) -> bool:
    """Say whether a replicate's copy has no attribute but its scenario keys, all unchanged."""
    keys = set(kind_of(original).keys)
    return set(vars(own)) <= keys | {"_kind"} and all(
        repr(vars(own).get(key)) == repr(vars(original).get(key)) for key in keys
    )


class HookCall:
    """One call of one mechanism's method, and what the `Speakers` of all its replicates share."""

    def __init__(self, runner: MechanismRunner, mechanism: Mechanism, hook: str) -> None:
        self._runner, self.mechanism, self.hook = runner, mechanism, hook
        self.simulation, self.trait_names = runner.simulation, runner.trait_names
        self._priors_before: Array | None = None

    @property
    def seat_labels(self) -> SeatLabels:
        return self._runner.seat_labels

    @property
    def newcomers(self) -> Array:
        """This generation's new rows. The founders are all new, and nobody is until some leave."""
        state = self.simulation.state
        special = {"on_start": state.all_rows, "choose_leavers": state.all_rows[:0]}
        return special.get(self.hook, state.newcomers)

    @property
    def previous_columns(self) -> Columns:
        if not self._runner.previous:
            raise InputError("read speakers.previous, but the founders have no generation before.")
        return self._runner.previous

    @cached_property
    def previous_priors(self) -> Array:
        self._require_packed_priors()
        columns, spec = self.previous_columns, self.simulation.spec
        if "prior" in columns:
            return columns["prior"]
        return read_only(priors_of_types(spec, columns["type"], columns["born"]))

    @cached_property
    def priors(self) -> Array:
        """Every row's packed prior, made only if the mechanism asks. It may write to them."""
        self._require_packed_priors()
        self._priors_before = self.simulation.learners.priors()
        return self._priors_before.copy()

    def _require_packed_priors(self) -> None:
        if not can_unpack_priors(self.simulation.spec):
            raise InputError(
                "used the speakers' `prior`, but this language's prior is not an array of numbers."
            )

    def accept_writes(self, grammars_before: Array) -> None:
        """Check what the mechanism wrote, and make the rest of the simulation agree with it."""
        simulation = self.simulation
        state, language = simulation.state, simulation.now.language
        checks.check_traits(state, simulation.spec.traits, language)
        changed = checks.changed_rows(grammars_before, state.columns["grammar"])
        if len(changed):
            grammars = state.columns["grammar"][changed]
            checks.check_grammars(grammars, language)
            # A speaker who redraws speaks by its choice, so that must follow a written grammar.
            beliefs = ["choice", "posterior"] if self.hook == "on_start" else ["choice"]
            for name in state.columns.keys() & beliefs:
                state.columns[name][changed] = language.point(grammars)
        if self._priors_before is not None:
            changed = checks.changed_rows(self._priors_before, self.priors)
            if len(changed):
                written = self.priors.take(changed, axis=0)
                checks.check_priors(written, simulation.now.types[0].prior, language)
                simulation.learners.set_priors(self.priors, changed)
        if self.mechanism.rewires:
            try:
                simulation.now = simulation.graph.read_edits()
            except InputError as error:
                raise InputError(f"left a faulty graph: {error.problem}") from None

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn any error into one that names the mechanism, the method and the generation."""
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:
            where = f"in {self.hook} of generation {self.simulation.state.generation}"
            explained = _explained(error, getattr(self.mechanism, self.hook, None))
            problem = f"the {kind_of(self.mechanism)}, {where}, {explained}"
            raise InputError(problem) from error


def _explained(error: Exception, method: object) -> str:
    """Say what a mechanism did wrong, as the end of a sentence that has it as the subject."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, nx.NetworkXError) and "Frozen" in str(error):
        return "edited speakers.graph. Add `rewires = True` to the class."
    if isinstance(error, ValueError) and "read-only" in str(error):
        return (
            "wrote to a read-only array. `previous`, `type` and `born` can only be read, so write "
            "to speakers.grammar, speakers.prior or speakers.traits."
        )
    return f"{raised_at(error, method, 300)}."
