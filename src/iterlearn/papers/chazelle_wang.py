"""Chazelle and Wang (2017): the five theorems and their applications."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from iterlearn.agents import Rafferty, root_sine, total_variation
from iterlearn.papers.evidence import Claim, Evidence, last, series, simulated
from iterlearn.plots import style
from iterlearn.plots.words import axis_label
from iterlearn.results.measures import Name
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, keys_of

_EPSILON = 0.1
_AGENTS = {"engine": "mesa", "replicates": 300}
_MEANINGS = {
    "kind": "meanings",
    "grammars": ["a", "b", "c"],
    "meanings": [0.7, 0.3],
    "likelihood": [[[1, 0], [0.2, 0.8]], [[0.5, 0.5], [0.5, 0.5]], [[0.1, 0.9], [0.2, 0.8]]],
}
_POPULATION = {
    "network": {"kind": "complete", "size": 100_000},
    "teaching.teachers": "many",
    "teaching.redraw": "item",
}


def _example(name: str, **changes: object) -> Scenario:
    return Scenario.read(name).set(changes)


def claims() -> Iterator[Claim]:
    yield from _finite()
    yield from _formulas()
    yield from _continuous()


def _finite() -> Iterator[Claim]:
    chain = _example("chain", replicates=1000)
    prior, found = (
        build(chain).spec.opening.types[0].prior[0],
        last(
            chain,
            "share:SOV",
            "share of the founder's grammar after 25 generations; its prior is 0.2",
        ),
    )
    yield Claim(
        "§1",
        "Lessons of a fixed length take a chain to its prior.",
        found,
        abs(found.theory - prior) < 1e-3,
    )
    first = _example("theorem-1", **_AGENTS)
    rafferty = {
        "language": {"kind": "rafferty", "bits": 20, "hidden": 3},
        "learners": [{}],
        "start.grammar": "01" * 10,
    }
    sustained = [
        (
            "Theorem 1",
            "Lessons that grow as ln t keep a grammar with chance 1 − ε.",
            first,
            "survival",
        ),
        (
            "Theorem 2",
            "They keep every learner within δ, however close the grammars.",
            _example("theorem-2", **_AGENTS),
            "within",
        ),
        (
            "§2.2",
            "Founders on a subset of the grammars keep learners in it.",
            first.set({"start": {"shares": {"a": 0.5, "b": 0.5}}}),
            "within",
        ),
        (
            "§2.3",
            "Theorem 1 sustains Rafferty's language (20 bits, 3 hidden).",
            first.set(rafferty),
            "survival",
        ),
        (
            "§2.3",
            "It sustains a language of meanings and utterances.",
            first.set({"language": _MEANINGS, "generations": 20}),
            "survival",
        ),
    ]
    for where, says, scenario, measure in sustained:
        found = last(
            scenario,
            measure,
            f"chance that nobody strays in {keys_of(scenario).generations} generations; ε = 0.1",
        )
        yield Claim(where, says, found, found.theory >= 1 - _EPSILON)


def _formulas() -> Iterator[Claim]:
    a, b = np.random.default_rng(0).dirichlet([0.5] * 4, (2, 100_000))
    found = Evidence(
        "largest d_TV/d_RS among 100,000 random pairs; the paper allows 2.83",
        (total_variation(a, b) / root_sine(a, b)).max(),
    )
    yield Claim("(4)", "d_TV ≤ √(2s)·d_RS.", found, found.theory <= np.sqrt(2 * a.shape[1]))
    found = Evidence("d₁² with 3 of 4 bits hidden", Rafferty(4, 3).separation(np.zeros(1)))
    yield Claim(
        "§2.3",
        "d₁² > ½ in Rafferty's language, which the paper takes to hide few bits.",
        found,
        found.theory > 0.5,
    )
    meanings, grammar = np.array(_MEANINGS["meanings"]), np.array(_MEANINGS["likelihood"])[0]
    found = Evidence(
        "its value between a grammar and itself",
        1 - np.sqrt(grammar * grammar * meanings[:, None]).sum() ** 2,
    )
    yield Claim(
        "(14)", "With μ(x) under the root, (14) is a distance.", found, abs(found.theory) < 1e-9
    )


def _continuous() -> Iterator[Claim]:
    chain, hopped, line = (_example(f"theorem-{n}", replicates=20_000) for n in (3, 4, 5))
    found = last(
        chain.set({"teaching.items": 10}),
        "estimate",
        "mean estimate after 100 generations; the prior's is 0",
    )
    yield Claim(
        "§3.1", "Fixed lessons take a Gaussian chain to its prior.", found, abs(found.theory) < 1e-3
    )
    for where, says, scenario, measure in [
        ("Theorem 3", "Lessons that grow as t^1.5 keep the mean within ε.", chain, "estimate"),
        ("Theorem 4", "With hopped teachers, (ln t)^1.5 is enough.", hopped, "estimate"),
        ("Theorem 5", "Growing lessons keep a line's mean slope within δ.", line, "estimate:0"),
    ]:
        means = series(scenario, measure)
        found = last(
            scenario,
            measure,
            f"mean after 100 generations, from {means[0]:g}; the tolerance is 0.1",
        )
        yield Claim(where, says, found, np.abs(means - means[0]).max() <= _EPSILON)
    short = chain.set({"generations": 10})
    printed = series(short.set(_POPULATION), "spread")[-1]
    found = _variance(short, f"variance of the estimate in generation 10; (17) gives {printed:.5f}")
    yield Claim(
        "(17), Theorem 3",
        "The variance of a chain's estimate vanishes.",
        found,
        found.theory < 2 * printed,
    )
    found = _variance(hopped, "variance of the estimate in generation 100; the founder's is 1")
    yield Claim(
        "Theorem 4",
        "With hopped teachers the variance stays bounded.",
        found,
        series(hopped.set({"generations": 3000}), "estimate", "sd").max() ** 2 < 2,
    )
    found = last(
        _example("descending-line", **_AGENTS, generations=9),
        "estimate:0",
        "mean slope after nine generations, from −1",
    )
    yield Claim(
        "§1",
        "Twenty points a lesson turn a descending line into an ascending one.",
        found,
        found.theory > 0,
    )


def _variance(scenario: Scenario, quantity: str) -> Evidence:
    estimates = simulated(scenario, "estimate")[:, -1]
    return Evidence(
        quantity, series(scenario, "estimate", "sd")[-1] ** 2, (estimates - estimates.mean()) ** 2
    )


def figures() -> Iterator[tuple[str, str, Figure]]:
    whole = style.figure(11, 9.5)
    panels = whole.subplots(3, 2).ravel()
    measures = ("survival", "within", "estimate", "estimate", "estimate:0")
    for number, (ax, measure) in enumerate(zip(panels, measures, strict=False), start=1):
        style.axes(ax)
        growing = _example(f"theorem-{number}", replicates=4000)
        if measure == "within":  # the fixed lesson has no δ of its own
            growing = growing.set({"record.delta": build(growing).spec.delta})
        lines = [
            _beside(ax, scenario, measure, i)
            for i, scenario in enumerate((growing, growing.set({"teaching.items": 10})))
        ]
        style.legend(ax, lines, ["its schedule", "10 items"])
        ax.set(ylabel=axis_label(Name.parse(measure, ())), xlabel="generation")
        style.title(ax, f"Theorem {number}")
    chain, ax = _example("theorem-3", replicates=4000), style.axes(panels[-1])[1]
    t = np.arange(1, build(chain).spec.generations + 1)
    lines = ax.plot(
        t, simulated(chain, "estimate").var(axis=0)[1:], color=style.colour(0), linewidth=2.4
    )
    ax.plot(t, series(chain, "estimate", "sd")[1:] ** 2, "--", color=style.INK, linewidth=1)
    lines += ax.plot(
        t, series(chain.set(_POPULATION), "spread")[1:], color=style.colour(1), linewidth=2.4
    )
    style.legend(ax, lines, ["a chain", "equation (17)"])
    ax.set(yscale="log", ylabel="variance of the estimate", xlabel="generation")
    style.title(ax, "The variance that does not vanish")
    yield (
        "chazelle-wang",
        "Each theorem's schedule beside a fixed lesson. Dashed lines are exact theory, and "
        "solid ones the means of 4,000 simulated chains.",
        whole,
    )


def _beside(ax: Axes, scenario: Scenario, measure: str, index: int) -> Line2D:
    (line,) = ax.plot(
        simulated(scenario, measure).mean(axis=0), color=style.colour(index), linewidth=2.4
    )
    ax.plot(series(scenario, measure), "--", color=style.INK, linewidth=1)
    return line
