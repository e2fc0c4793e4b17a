"""Checks for your own plug-ins, to call from a script or a test suite.

A check returns nothing if all is well. Otherwise it raises an `InputError` or an `AssertionError`
that says what is wrong. Give it a registered function or class, its name, an object of that class,
or a dict with its `kind` and keys.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import cloudpickle
import numpy as np

from iterlearn.agents.languages.optional import names_and_colours
from iterlearn.agents.lesson_table import learn_for_reuse
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, NoTheory, Notice
from iterlearn.models.engines.agents import MesaEngine
from iterlearn.models.engines.arrays import ArrayEngine
from iterlearn.models.engines.base import Block, simulate
from iterlearn.models.engines.recording import Recording
from iterlearn.models.founders import make_founders, needed_columns
from iterlearn.models.spec import Spec
from iterlearn.running.shipping import pickled
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, ScenarioLike, as_scenario
from iterlearn.theory.budget import Budget
from iterlearn.theory.solve import solve, solve_finite

__all__ = [
    "check_language",
    "check_measure",
    "check_mechanism",
    "check_policy",
    "check_preference",
    "check_rule",
    "check_schedule",
    "check_topology",
]

_TWO = {"kind": "finite", "grammars": ["a", "b"], "likelihood": [[0.5, 0.3, 0.2], [0, 0.4, 0.6]]}
_THREE = {
    "kind": "finite",
    "grammars": ["a", "b", "c"],
    "likelihood": [[0.6, 0.4, 0], [0.3, 0.5, 0.2], [0.1, 0.2, 0.7]],
}
_ERRORS = 5  # how many standard errors two means may differ by
_QUICK = 3e7  # the budget for finite theory, which is a fraction of a second


def _scenario(language: object, start: object, **keys: object) -> Scenario:
    """Return a scenario of three generations with lessons of three items, and these other keys."""
    usual = {"generations": 3, "seed": 0, "teaching": {"items": 3}}
    return Scenario(**usual | keys, language=language, start=start or {"grammar": "a"})


@contextmanager
def _naming_the_default(is_default: bool) -> Iterator[None]:
    """Add to a plug-in's error that it was tried on a language that the user did not choose."""
    try:
        yield
    except InputError as error:
        if is_default:
            error.add_note(
                "The check used a small table of grammars of its own. If your code needs another "
                "language, give the check `language=` and `start=`."
            )
        raise


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise AssertionError(complaint)


def check_policy(
    policy: object, language: object = None, start: object = None, prior: object = None
) -> None:
    """Check that choices are probabilities, alone or in a batch, and that engines and theory agree.

    Args:
        policy: The policy to check. By default it is tried on a table of three grammars.
        language: A language to try it on, as you would give it in a scenario.
        start: The keys of `[start]` for that language.
        prior: The learners' prior.
    """
    learners = [{"policy": policy, "prior": prior}]
    with _naming_the_default(language is None):
        _check_learning(_scenario(language or _THREE, start, learners=learners))


def check_rule(
    rule: object, language: object = None, start: object = None, prior: object = None
) -> None:
    """Check that beliefs are probabilities, and engines and theory agree, for one teacher or many.

    Args:
        rule: The rule to check. By default it is tried on a table of two grammars.
        language: A language to try it on, as you would give it in a scenario.
        start: The keys of `[start]` for that language.
        prior: The learners' prior.
    """
    scenario = _scenario(language or _TWO, start, learners=[{"rule": rule, "prior": prior}])
    with _naming_the_default(language is None):
        _check_learning(scenario)
    _require_agreement(
        scenario.set(
            {
                "network": {"kind": "complete", "size": 10},
                "teaching.teachers": "many",
                "generations": 1,
            }
        )
    )


def check_language(language: object, start: object, prior: object = None) -> None:
    """Check that a language can be learned from one teacher or many, however often they redraw.

    Args:
        language: The language to check.
        start: The keys of its `[start]`.
        prior: The learners' prior.
    """
    scenario = _scenario(language, start, learners=[{"prior": prior}])
    _check_learning(scenario)
    for teachers, redraw in (("many", "never"), ("many", "lesson"), ("one", "item")):
        teaching = {"items": 3, "teachers": teachers, "redraw": redraw}
        _require_agreement(
            scenario.set({"network": {"kind": "ring", "size": 3}, "teaching": teaching}), 40
        )


def check_measure(measure: object, language: object = None, start: object = None) -> None:
    """Check that a measure is finite, for a subset of seats too, and engines and theory agree.

    Args:
        measure: The measure to check. By default it is tried on a table of three grammars.
        language: A language to try it on, as you would give it in a scenario.
        start: The keys of `[start]` for that language.
    """
    nodes, halves = list("pqrs"), {"half": list("xxyy")}
    ring = {"kind": "graph", "edges": list(zip(nodes, "qrsp", strict=True)), "attributes": halves}
    record = {"measures": [measure], "by": ["half"]}
    with _naming_the_default(language is None):
        _require_agreement(_scenario(language or _THREE, start, network=ring, record=record), 40)


def check_mechanism(
    mechanism: object,
    language: object = None,
    start: object = None,
    scenario: ScenarioLike | None = None,
) -> None:
    """Check that what a mechanism writes is sound, that a seed repeats it, and that engines agree.

    Args:
        mechanism: The mechanism to check. By default it is tried on a ring of six seats and a table
            of two grammars, with one teacher a lesson and with many.
        language: A language to try it on, as you would give it in a scenario.
        start: The keys of `[start]` for that language.
        scenario: A scenario to try it in instead, for three generations. The mechanism takes the
            place of any that the scenario lists under the same name.
    """
    table = Scenario(mechanisms=[mechanism]).to_dict()["mechanisms"][0]
    if scenario is None:
        start = start or {"shares": {"a": 0.5, "b": 0.5}}
        ring = _scenario(language or _TWO, start, network={"kind": "ring", "size": 6})
        trials = [ring, ring.set({"teaching.teachers": "many", "teaching.turnover": 0.7})]
    else:
        given = as_scenario(scenario)
        trials = [given.at(given.points()[0]).set({"generations": 3})]
    for trial in trials:
        listed = trial.to_dict().get("mechanisms", [])
        tables = [table if other["kind"] == table["kind"] else other for other in listed]
        trial = trial.set({"mechanisms": tables if table in tables else [*tables, table]})
        with _naming_the_default(language is None and scenario is None):
            _check_mechanism_in(trial, table["kind"])


def _check_mechanism_in(scenario: Scenario, name: str) -> None:
    spec = _spec_as_on_a_worker(scenario)
    for engine in (MesaEngine(), ArrayEngine()):
        first, second = (simulate(spec, range(3), engine, Recording(3)) for _ in range(2))
        _require(
            _same_run(first, second),
            f"the mechanism {name!r} gave two different runs for one seed. Draw from "
            "the `rng` that its methods are given, and keep nothing in a global variable.",
        )
    _require_agreement(scenario, max(200 // spec.seats, 8))


def _same_run(first: Block, second: Block) -> bool:
    """Say whether two blocks have the same measures and the same recorded tables."""
    return first.tables.keys() == second.tables.keys() and all(
        np.array_equal(ours, theirs, equal_nan=ours.dtype.kind == "f")
        for ours, theirs in [
            (first.values, second.values),
            *((x, second.tables[t][n]) for t in first.tables for n, x in first.tables[t].items()),
        ]
    )


def check_preference(preference: object, language: object = None, start: object = None) -> None:
    """Check that weights are sound, and engines and theory agree, with one teacher or many.

    Args:
        preference: The preference to check. It is tried on a star, by default with a table of three
            grammars. If it reads the seats' attributes, run it on its own network instead.
        language: A language to try it on, as you would give it in a scenario.
        start: The keys of `[start]` for that language.
    """
    start = start or {"shares": {"a": 0.5, "b": 0.3, "c": 0.2}}
    for teachers in ("one", "many"):
        teaching = {"items": 3, "teachers": teachers, "prefer": preference}
        star = {"kind": "star", "size": 4}
        _require_agreement(
            _scenario(language or _THREE, start, network=star, teaching=teaching), 60
        )


def check_topology(topology: object) -> None:
    """Check that the same seed gives the same network, and that learners can be taught on it.

    Args:
        topology: The topology to check.
    """
    first, second = (_scenario(_THREE, None, network=topology) for _ in range(2))
    a, b = (build(each).spec.opening.network for each in (first, second))
    same = a.labels == b.labels and (a.arcs is None or not (a.arcs != b.arcs).nnz)
    _require(same, "the same seed gave two networks. Take `seed` or `rng` as an argument.")
    _require_agreement(first, max(400 // a.size, 5))


def check_schedule(schedule: object, language: object = None, start: object = None) -> None:
    """Check that every generation gets a whole number of items, and the same one each time.

    Args:
        schedule: The schedule to check.
        language: A language to try it on, as you would give it in a scenario.
        start: The keys of `[start]` for that language.
    """
    keys = {"generations": 20, "teaching": {"items": schedule}}
    first, second = (
        build(_scenario(language or _THREE, start, **keys)).spec.items for _ in range(2)
    )
    _require(np.array_equal(first, second), f"it gave {first[1:]}, and then {second[1:]}.")


def _check_learning(scenario: Scenario) -> None:
    """Teach a few learners together and one by one, check their beliefs, and compare engines."""
    spec, rng = build(scenario).spec, np.random.default_rng(0)
    now = spec.opening
    language, learner_type = now.language, now.types[0]
    founders = make_founders(spec, 12, rng, needed_columns(spec)).columns
    names_and_colours(language, founders["grammar"])  # this refuses a bad name or colour
    lessons = language.speak(now.teaching.speech_model.on_average(language, founders), 3, rng)
    before = lessons.copy(), np.array(learner_type.prior)
    state_before = rng.bit_generator.state
    together = learner_type.learn(language, lessons, 1, rng)
    unchanged = np.array_equal(before[0], lessons) and np.array_equal(before[1], learner_type.prior)
    _require(unchanged, f"learning changed the lesson or the prior. They were {before}.")
    for name, beliefs in zip(("posterior", "choice"), together, strict=True):
        if isinstance(beliefs, np.ndarray):
            sound = beliefs.min() >= 0 and np.allclose(beliefs.sum(axis=-1), 1)
        else:
            sound = beliefs.valid()
        _require(sound, f"after the lessons {lessons}, the {name} is no distribution: {beliefs}.")
    drew = rng.bit_generator.state != state_before
    if not (drew or learner_type.policy.names_rng or learner_type.rule.online):
        with suppress(NoTheory):
            learn_for_reuse(language, learner_type, lessons, 1)  # refuses secret randomness
    for row in range(0 if drew else len(lessons)):
        alone = language.summarise(learner_type.learn(language, lessons[row], 1, rng)[1])
        batched = language.summarise(together[1][row])
        _require(
            np.allclose(alone, batched),
            f"after the lesson {lessons[row]}, one learner chose {alone}, a batch {batched}.",
        )
    _require_agreement(scenario)


def _spec_as_on_a_worker(scenario: Scenario) -> Spec:
    """Build a spec and pass it through pickling, which shows up a plug-in that cannot travel."""
    with warnings.catch_warnings(action="ignore", category=Notice):
        spec: Spec = cloudpickle.loads(pickled(build(scenario).spec))
    return spec


def _require_agreement(scenario: Scenario, replicates: int = 200) -> None:
    """Compare the means of many replicates on arrays with fewer on Mesa, and with any theory."""
    spec = _spec_as_on_a_worker(scenario)
    agents, arrays = (
        simulate(spec, range(count), engine)
        for engine, count in ((MesaEngine(), replicates), (ArrayEngine(), 20 * replicates))
    )
    means: dict[str, Array] = {}
    with suppress(NoTheory):
        theory = solve(spec)
        means |= theory.means if theory.label == "exact" or spec.generations == 1 else {}
    with suppress(NoTheory):
        means |= solve_finite(spec, Budget(_QUICK)).means
    for column, name in enumerate(agents.names):
        few, many = agents.values[..., column], arrays.values[..., column]
        if spec.outcomes.named and np.isnan(many).any():
            continue  # a user's measure may leave replicates out
        _require(np.isfinite(few).all() and np.isfinite(many).all(), f"{name} is not finite.")
        # The second term allows for outcomes too rare to have shown their spread.
        sd, reach = many.std(axis=0), np.ptp(many) + 1e-9 * (1 + np.abs(many).max())
        if np.isin(many, (0, 1)).all():  # a chance, of which only one side may have been seen
            reach = 1.0
        rivals = {"the Mesa engine": (few.mean(axis=0), len(few))}
        rivals |= {"theory": (means[name], len(many))} if name in means else {}
        for rival, (mean, count) in rivals.items():
            _require(
                (
                    np.abs(mean - many.mean(axis=0)) <= _ERRORS * (sd / count**0.5 + reach / count)
                ).all(),
                f"{rival} gives {name} = {mean}, but the array engine gives {many.mean(axis=0)}.",
            )
