"""Contract checks for plug-ins. Each raises InputError or AssertionError, saying what is wrong.

Pass a registered name, function or object, or a table with `kind` and its keys.
"""

import warnings
from typing import Any

import cloudpickle
import numpy as np

from iterlearn.base.errors import NoTheory, Notice
from iterlearn.models.history import History
from iterlearn.models.simulation import Recording, simulate
from iterlearn.models.theory.solve import solve
from iterlearn.scenario import Scenario

__all__ = ["check_language", "check_policy", "check_rule", "check_schedule", "check_topology"]

_TWO = {"kind": "finite", "grammars": ["a", "b"], "likelihood": [[0.5, 0.3, 0.2], [0, 0.4, 0.6]]}
_THREE = {
    "kind": "finite",
    "grammars": ["a", "b", "c"],
    "likelihood": [[0.6, 0.4, 0], [0.3, 0.5, 0.2], [0.1, 0.2, 0.7]],
}
_ERRORS = 5  # standard errors


def _scenario(language: Any, start: Any, **keys: Any) -> Scenario:
    usual = {"generations": 3, "seed": 0, "teaching": {"items": 3}}
    return Scenario(**usual | keys, language=language, start=start or {"grammar": "a"})


def _require(condition: Any, complaint: str) -> None:
    if not condition:
        raise AssertionError(complaint)


def check_policy(policy: Any, language: Any = None, start: Any = None, prior: Any = None) -> None:
    """Choices are probabilities, the same alone and in a batch, and engines and theory agree.

    By default the language is a table of three grammars. For another, give its `[start]` too.
    """
    _check(_scenario(language or _THREE, start, learners=[{"policy": policy, "prior": prior}]))


def check_rule(rule: Any, language: Any = None, start: Any = None, prior: Any = None) -> None:
    """As `check_policy`. By default the language is a table of two grammars."""
    scenario = _scenario(language or _TWO, start, learners=[{"rule": rule, "prior": prior}])
    _check(scenario)
    _agree(
        scenario.set(
            {
                "network": {"kind": "complete", "size": 10},
                "teaching.teachers": "many",
                "generations": 1,
            }
        )
    )


def check_language(language: Any, start: Any, prior: Any = None) -> None:
    """It can be learned from one teacher or many, however often they choose a grammar."""
    scenario = _scenario(language, start, learners=[{"prior": prior}])
    _check(scenario)
    for teachers, redraw in (("many", "never"), ("many", "lesson"), ("one", "item")):
        teaching = {"items": 3, "teachers": teachers, "redraw": redraw}
        _agree(scenario.set({"network": {"kind": "ring", "size": 3}, "teaching": teaching}), 40)


def check_topology(topology: Any) -> None:
    """The same seed gives the same network, and learners can be taught on it."""
    first, second = (_scenario(_THREE, None, network=topology) for _ in range(2))
    a, b = first._world.network, second._world.network
    same = a.labels == b.labels and (a.arcs is None or not (a.arcs != b.arcs).nnz)
    _require(same, "the same seed gave two networks. Take `seed` or `rng` as an argument.")
    _agree(first, max(400 // a.size, 5))


def check_schedule(schedule: Any, language: Any = None, start: Any = None) -> None:
    """Every generation gets a whole number of items, and the same one each time."""
    keys = {"generations": 20, "teaching": {"items": schedule}}
    first, second = (_scenario(language or _THREE, start, **keys)._world.items for _ in range(2))
    _require(np.array_equal(first, second), f"it gave {first[1:]}, and then {second[1:]}.")


def _check(scenario: Scenario) -> None:
    world, rng = scenario._world, np.random.default_rng(0)
    kind, history = world.types[0], History(world, range(12), rng, keep=False)
    language = history.language
    lessons = language.speak(history.cohort.voices(world), 3, rng)
    before = lessons.copy(), np.array(kind.prior)
    together = kind.learn(language, lessons, 1, rng)
    unchanged = np.array_equal(before[0], lessons) and np.array_equal(before[1], kind.prior)
    _require(unchanged, f"learning changed the lesson or the prior. They were {before}.")
    for name, beliefs in zip(("posterior", "choice"), together, strict=True):
        if isinstance(beliefs, np.ndarray):
            sound = beliefs.min() >= 0 and np.allclose(beliefs.sum(axis=-1), 1)
        else:
            sound = beliefs.valid()
        _require(sound, f"after the lessons {lessons}, the {name} is no distribution: {beliefs}.")
    for row in range(0 if kind.rule.online else len(lessons)):
        alone = language.summarise(kind.learn(language, lessons[row], 1, rng)[1])
        batched = language.summarise(together[1][row])
        _require(
            np.allclose(alone, batched),
            f"after the lesson {lessons[row]}, one learner chose {alone}, a batch {batched}.",
        )
    _agree(scenario)


def _agree(scenario: Scenario, replicates: int = 200) -> None:
    with warnings.catch_warnings(action="ignore", category=Notice):
        world = cloudpickle.loads(cloudpickle.dumps(scenario._world))  # as a worker would get it
    agents, arrays = (
        simulate(world, range(count), engine, Recording())
        for engine, count in (("mesa", replicates), ("array", 20 * replicates))
    )
    try:
        theory = solve(world)
        means = theory.means if theory.kind == "exact" or world.generations == 1 else {}
    except NoTheory:
        means = {}
    for column, name in enumerate(agents.names):
        few, many = agents.values[..., column], arrays.values[..., column]
        _require(np.isfinite(few).all() and np.isfinite(many).all(), f"{name} is not finite.")
        # The second term allows for outcomes too rare to have shown their spread.
        sd, reach = many.std(axis=0), np.ptp(many) + 1e-9 * (1 + np.abs(many).max())
        rivals = {"the Mesa engine": (few.mean(axis=0), len(few))}
        rivals |= {"theory": (means[name], len(many))} if name in means else {}
        for rival, (mean, count) in rivals.items():
            _require(
                (
                    np.abs(mean - many.mean(axis=0)) <= _ERRORS * (sd / count**0.5 + reach / count)
                ).all(),
                f"{rival} gives {name} = {mean}, but the array engine gives {many.mean(axis=0)}.",
            )
