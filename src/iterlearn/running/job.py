"""A run before it starts: every point checked, and its work laid out as tasks."""

import hashlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter

from iterlearn.base import limits
from iterlearn.base.errors import at
from iterlearn.base.fingerprint import fingerprint
from iterlearn.base.registry import Kind
from iterlearn.base.versions import versions
from iterlearn.models.measures.plan import measure_plan
from iterlearn.results.format import FORMAT, Info, described
from iterlearn.results.joining import Point
from iterlearn.results.tables import swept_columns
from iterlearn.running import preflight
from iterlearn.running.checkpoint import HALFWAY, Checkpoint
from iterlearn.running.description import (
    describe_kind,
    describe_learner,
    describe_numbers,
    kinds_used,
)
from iterlearn.running.tasks import Simulate, Solve, Task
from iterlearn.running.workers import ship_by_value
from iterlearn.scenario.build import Built, build
from iterlearn.scenario.data import Scenario, keys_of, resolved

_SLOW_MESA_LESSONS = 2_000_000


class Job:
    """Builds every point once, so that a wrong one stops the run before it starts."""

    def __init__(self, scenario: Scenario, learner: type | None, threads: int) -> None:
        started = perf_counter()
        self.scenario, self._learner, self.settings = scenario, learner, scenario.points()
        with at(source=scenario.source):
            keys = [keys_of(scenario.at(setting)) for setting in self.settings]
            self._engines = [preflight.engine_for(each, learner, threads) for each in keys]
        self.points: list[Point] = []
        self.notices: list[str] = []
        self.inputs: dict[str, str] = {}
        self.cells = 0  # about how many numbers the result will hold
        self.weighs_misses = True  # whether every rule does, where a lesson fits no grammar
        self._kinds: set[Kind] = set()
        self._named_kinds: dict[Kind, None] = {}  # built-in ones too, in the order of first use
        self._first_numbers: Info = {}
        self._summary_rows = self._recorded_rows = self._mesa_lessons = 0.0
        for setting in self.settings:
            point = scenario.at(setting)
            self._latest = build(point)
            self._named_kinds |= dict.fromkeys(kinds_used(point, self._latest.keys))
            self._first_numbers = self._first_numbers or describe_numbers(self._latest.spec)
            with at(source=scenario.source):
                self._add(setting, self._latest)
        if self._mesa_lessons > _SLOW_MESA_LESSONS and learner is None:
            self.notices.append("This is a large run. With --engine array it is many times faster.")
        if learner:
            from iterlearn.models.learners.agents import (
                notices_about,  # Mesa takes a second to import
            )

            self.notices += notices_about(learner)
        names = {each.engine for each in keys}
        self.engine = names.pop() if len(names) == 1 else "swept"
        code: dict[str, object] = {str(k): k.maker for k in sorted(self._kinds, key=str)}
        code |= {f"learner {learner.__name__!r}": learner} if learner else {}
        self.fingerprints = {name: fingerprint(definition) for name, definition in code.items()}
        ship_by_value(code.values())
        self.setup_seconds = perf_counter() - started

    def _add(self, setting: dict[str, object], built: Built) -> None:
        keys, spec, index = built.keys, built.spec, len(self.points)
        engine = self._engines[index] = preflight.quickest(
            self._engines[index], spec, keys.replicates
        )
        preflight.check_runnable(spec, engine)
        recording, recorded = preflight.recording(keys, spec, bool(setting))
        rows = (spec.generations + 1) * measure_plan(spec).width
        self._summary_rows += rows
        self._recorded_rows += recorded
        limits.within(
            self._summary_rows, limits.SUMMARY_ROWS, "rows of summary", "Use fewer.", "generations"
        )
        limits.within(
            self._recorded_rows, limits.RECORDED_ROWS, "recorded rows", "Record less.", "record"
        )
        if not setting:  # in a sweep, a plug-in that fails at one point must not stop the rest
            preflight.rehearse(spec, built.plugins)
        size, total = engine.block_size(spec), keys.replicates
        self.points.append(
            Point(
                index=index,
                swept=swept_columns(self.scenario.sweep, setting),
                description=described(spec, total),
                blocks=[range(start, min(start + size, total)) for start in range(0, total, size)],
                recorded=spec if recording.replicates else None,
            )
        )
        self.weighs_misses &= all(each.rule.weighs_misses for each in spec.opening.types)
        self.cells += rows * total
        self.notices += built.notices
        self.inputs |= built.inputs
        self._kinds |= built.plugins
        if keys.engine == "mesa":
            self._mesa_lessons += total * (spec.seats + 5) * spec.generations

    @property
    def doubt(self) -> str:
        """Why an unchanged hash would not prove that the plug-ins are unchanged, if so."""
        doubts = (f"the {name} uses {x.doubt}" for name, x in self.fingerprints.items() if x.doubt)
        return next(doubts, "")

    def info(self) -> Info:
        """The record of the run as it begins."""
        plugins = {name: found.digest for name, found in self.fingerprints.items()}
        decisive = [self.scenario.to_dict() | {"engine": self.engine}, self.inputs, plugins]
        return {
            "format": FORMAT,
            "status": "running",
            "identity": hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest(),
            "name": self.scenario.name,
            "scenario": resolved(self.scenario),
            "seed": self.scenario.seed,
            "engine": self.engine,
            "versions": dict(versions()),
            "inputs": self.inputs,
            "plugins": plugins,
            "model": {
                "kinds": [describe_kind(kind) for kind in self._named_kinds],
                "learner": describe_learner(self._learner),
                **self._first_numbers,
            },
            "notices": list(dict.fromkeys(self.notices)),
        }

    def tasks(
        self, point: Point, wanted: Callable[[str], bool], halfway: Path | None
    ) -> Iterator[tuple[str, Task]]:
        """A point's tasks by the keys of their pieces. `wanted` is asked just before each.

        A long one saves itself now and then in the folder `halfway`.
        """
        built, setting = None, self.settings[point.index]
        for block in (*point.blocks, None):
            if not wanted(point.key(block)):
                continue
            # Only the last point's spec was kept, since each may hold a large network.
            built = built or (
                self._latest if point is self.points[-1] else build(self.scenario.at(setting))
            )
            if block is None:
                yield point.key(None), Solve(built.spec, self._learner is not None)
            else:
                recording = preflight.recording(built.keys, built.spec, bool(setting))[0]
                engine = self._engines[point.index]
                checkpoints = (
                    Checkpoint(halfway / f"{point.key(block)}{HALFWAY}") if halfway else None
                )
                yield point.key(block), Simulate(built.spec, block, engine, recording, checkpoints)
