"""Checks every point of a run before it starts, and divides its work into tasks."""

import hashlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter

from iterlearn.base import limits
from iterlearn.base.errors import NoTheory, at
from iterlearn.base.fingerprint import fingerprint
from iterlearn.base.registry import Kind
from iterlearn.base.versions import versions
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.spec import Spec
from iterlearn.results.format import FORMAT, Info, described
from iterlearn.results.joining import Point
from iterlearn.results.tables import swept_columns
from iterlearn.running import preflight
from iterlearn.running.checkpoint import CHECKPOINT_ENDING, Checkpoint
from iterlearn.running.description import (
    describe_kind,
    describe_learner,
    describe_numbers,
    kinds_used,
)
from iterlearn.running.shipping import ship_by_value
from iterlearn.running.tasks import Simulate, Solve, Task
from iterlearn.scenario.build import Built, build
from iterlearn.scenario.data import Scenario, keys_of, resolved
from iterlearn.theory.influence import influence_of

_SLOW_MESA_LESSONS = 2_000_000


class Job:
    """The plan of one run: its points, their engines and their blocks of replicates.

    Making it builds every point once, so that a wrong one stops the run before it starts.
    `settings` has the values of the swept keys at each point.
    """

    def __init__(self, scenario: Scenario, learner: type | None, threads: int) -> None:
        started = perf_counter()
        self.scenario, self._learner, self.settings = scenario, learner, scenario.points()
        self._swept_points = len(self.settings) if scenario.sweep else 0
        with at(source=scenario.source):
            keys = [keys_of(scenario.at(setting)) for setting in self.settings]
            self._engines = [
                preflight.engine_for(point_keys, learner, threads) for point_keys in keys
            ]
        self.points: list[Point] = []
        self.notices: list[str] = []
        self.inputs: dict[str, str] = {}
        self.cells = 0  # about how many numbers the result will hold
        self.weighs_misses = True  # whether all rules prefer grammars that miss fewer items
        self._plugins: set[Kind] = set()
        self._named_kinds: dict[Kind, None] = {}  # built-in ones too, in the order of first use
        self._agent_classes = [learner] if learner else []  # in the order of first use
        self._first_numbers: Info = {}
        self._summary_rows = self._recorded_rows = self._mesa_lessons = 0.0
        for setting in self.settings:
            point = scenario.at(setting)
            self._last_built = build(point)
            self._named_kinds |= dict.fromkeys(kinds_used(point, self._last_built.keys))
            self._first_numbers = self._first_numbers or describe_numbers(self._last_built.spec)
            with at(source=scenario.source):
                self._add_point(setting, self._last_built)
        if self._mesa_lessons > _SLOW_MESA_LESSONS and not self._agent_classes:
            self.notices.append(
                "This is a large run. With --engine array (in Python, `engine='array'`) "
                "it is many times faster."
            )
        for agent_class in self._agent_classes:
            # This is imported late because Mesa takes a second to import.
            from iterlearn.models.learners.agents import notices_about

            self.notices += notices_about(agent_class)
        engine_names = {point_keys.engine for point_keys in keys}
        self.engine = engine_names.pop() if len(engine_names) == 1 else "swept"
        user_code: dict[str, object] = {
            str(kind): kind.maker for kind in sorted(self._plugins, key=str)
        }
        if learner and learner not in user_code.values():
            user_code[f"learner {learner.__name__!r}"] = learner
        self.fingerprints = {
            name: fingerprint(definition) for name, definition in user_code.items()
        }
        ship_by_value(user_code.values())
        self.setup_seconds = perf_counter() - started

    def _add_point(self, setting: dict[str, object], built: Built) -> None:
        """Check that a built point fits the limits, and add it to `points` and the totals."""
        keys, spec, index = built.keys, built.spec, len(self.points)
        engine = self._engines[index] = preflight.quickest(
            self._engines[index], spec, keys.replicates
        )
        preflight.check_runnable(spec, engine)
        recording, recorded_rows = preflight.recording(keys, spec, self._swept_points)
        rows = (spec.generations + 1) * measure_plan(spec).width
        self._summary_rows += rows
        self._recorded_rows += recorded_rows
        limits.within(
            self._summary_rows, limits.SUMMARY_ROWS, "rows of summary", "Use fewer.", "generations"
        )
        limits.within(
            self._recorded_rows, limits.RECORDED_ROWS, "recorded rows", "Record less.", "record"
        )
        if not setting:  # in a sweep, a plug-in that fails at one point must not stop the rest
            preflight.try_one_lesson(spec, built.plugins)
        block_size, replicates = engine.block_size(spec), keys.replicates
        self.points.append(
            Point(
                index=index,
                swept=swept_columns(self.scenario.sweep, setting),
                description=described(spec, replicates),
                blocks=[
                    range(start, min(start + block_size, replicates))
                    for start in range(0, replicates, block_size)
                ],
                recorded=spec if recording.replicates else None,
            )
        )
        if recording.replicates:
            self._add_influence(self.points[-1], spec)
        self.weighs_misses &= all(
            learner_type.rule.weighs_misses for learner_type in spec.opening.types
        )
        if (named := spec.at(0).agent) and named.agent_class not in self._agent_classes:
            self._agent_classes.append(named.agent_class)
        self.cells += rows * replicates
        self.notices += built.notices
        self.inputs |= built.inputs
        self._plugins |= built.plugins
        if keys.engine == "mesa":
            self._mesa_lessons += replicates * (spec.seats + 5) * spec.generations

    def _add_influence(self, point: Point, spec: Spec) -> None:
        """Give a recorded point its seats' influence, or else the reason why there is none."""
        reason = "influence is not known for a subclass of Learner." if self._learner else None
        try:
            point.influence = None if reason else influence_of(spec)
        except NoTheory as error:
            reason = str(error)
        point.description["no_influence"] = reason

    @property
    def unverifiable(self) -> str:
        """The reason why a plug-in could change without its hash changing, or "" if none could."""
        for name, plugin in self.fingerprints.items():
            if plugin.doubt:
                return f"the {name} uses {plugin.doubt}"
        return ""

    def info(self) -> Info:
        """Return the contents of `run.json` as the run begins.

        Its "identity" is a hash of the scenario, input files and plug-ins, by which a later call
        recognises the same run.
        """
        plugins = {name: plugin.digest for name, plugin in self.fingerprints.items()}
        identifying = [self.scenario.to_dict() | {"engine": self.engine}, self.inputs, plugins]
        return {
            "format": FORMAT,
            "status": "running",
            "identity": hashlib.sha256(
                json.dumps(identifying, sort_keys=True).encode()
            ).hexdigest(),
            "name": self.scenario.name,
            "scenario": resolved(self.scenario),
            "seed": self.scenario.seed,
            "engine": self.engine,
            "versions": dict(versions()),
            "inputs": self.inputs,
            "plugins": plugins,
            "model": {
                "kinds": [describe_kind(kind) for kind in self._named_kinds],
                "learner": describe_learner(next(iter(self._agent_classes), None)),
                **self._first_numbers,
            },
            "notices": list(dict.fromkeys(self.notices)),
        }

    def tasks(
        self, point: Point, wanted: Callable[[str], bool], checkpoint_folder: Path | None
    ) -> Iterator[tuple[str, Task]]:
        """Yield (key, task) for each block of a point's replicates, and then for its theory.

        A task is skipped if `wanted(key)` is false when its turn comes. Long simulations save
        checkpoints in `checkpoint_folder`, if one is given.
        """
        built, setting = None, self.settings[point.index]
        for block in (*point.blocks, None):
            if not wanted(point.key(block)):
                continue
            # Only the last point's spec was kept, since each may hold a large network.
            built = built or (
                self._last_built if point is self.points[-1] else build(self.scenario.at(setting))
            )
            if block is None:
                yield point.key(None), Solve(built.spec, self._learner is not None)
            else:
                recording = preflight.recording(built.keys, built.spec, self._swept_points)[0]
                engine = self._engines[point.index]
                key, checkpoint = point.key(block), None
                if checkpoint_folder:
                    checkpoint = Checkpoint(checkpoint_folder / f"{key}{CHECKPOINT_ENDING}")
                yield key, Simulate(built.spec, block, engine, recording, checkpoint)
