"""Tests the five theorems of Chazelle and Wang (2017), and their applications."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy import stats

from iterlearn.agents import Rafferty, root_sine, total_variation
from iterlearn.papers.evidence import (
    Claim,
    Evidence,
    final_evidence,
    predicted_values,
    simulated_values,
)
from iterlearn.plots import style
from iterlearn.plots.words import axis_label
from iterlearn.results.measures import Name
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, keys_of
from iterlearn.theory.budget import Budget
from iterlearn.theory.numerics.matrices import Matrices

_EPSILON = 0.1
_ON_MESA = {"engine": "mesa", "replicates": 300}
_MEANINGS = {
    "kind": "meanings",
    "grammars": ["a", "b", "c"],
    "meanings": [0.7, 0.3],
    "likelihood": [[[1, 0], [0.2, 0.8]], [[0.5, 0.5], [0.5, 0.5]], [[0.1, 0.9], [0.2, 0.8]]],
}
# Equation (17) describes the variance within a large population with many teachers.
_POPULATION = {
    "network": {"kind": "complete", "size": 100_000},
    "teaching.teachers": "many",
    "teaching.redraw": "item",
}


def _example(name: str, **changes: object) -> Scenario:
    """Read a bundled example, and set the given top-level keys."""
    return Scenario.read(name).set(changes)


def claims() -> Iterator[Claim]:
    """Yield every claim of the paper that we test."""
    yield from _finite_claims()
    yield from _mixing_claims()
    yield from _formula_claims()
    yield from _continuous_claims()


def _finite_claims() -> Iterator[Claim]:
    """Yield the claims about languages with finitely many grammars (Theorems 1 and 2)."""
    chain = _example("chain", replicates=1000)
    prior = build(chain).spec.opening.types[0].prior[0]
    evidence = final_evidence(
        chain, "share:SOV", "share of the founder's grammar after 25 generations; its prior is 0.2"
    )
    yield Claim(
        "§1",
        "Lessons of a fixed length take a chain to its prior.",
        evidence,
        abs(evidence.theory - prior) < 1e-3,
    )
    theorem_1 = _example("theorem-1", **_ON_MESA)
    rafferty = {
        "language": {"kind": "rafferty", "bits": 20, "hidden": 3},
        "learners": [{}],
        "start.grammar": "01" * 10,
    }
    sustained = [
        (
            "Theorem 1",
            "Lessons that grow as ln t keep a grammar with chance 1 − ε.",
            theorem_1,
            "survival",
        ),
        (
            "Theorem 2",
            "They keep every learner within δ, however close the grammars.",
            _example("theorem-2", **_ON_MESA),
            "within",
        ),
        (
            "§2.2",
            "Founders on a subset of the grammars keep learners in it.",
            theorem_1.set({"start": {"shares": {"a": 0.5, "b": 0.5}}}),
            "within",
        ),
        (
            "§2.3",
            "Theorem 1 sustains Rafferty's language (20 bits, 3 hidden).",
            theorem_1.set(rafferty),
            "survival",
        ),
        (
            "§2.3",
            "It sustains a language of meanings and utterances.",
            theorem_1.set({"language": _MEANINGS, "generations": 20}),
            "survival",
        ),
    ]
    for where, statement, scenario, measure in sustained:
        evidence = final_evidence(
            scenario,
            measure,
            f"chance that nobody strays in {keys_of(scenario).generations} generations; ε = 0.1",
        )
        yield Claim(where, statement, evidence, evidence.theory >= 1 - _EPSILON)


def _mixing_claims() -> Iterator[Claim]:
    """Yield the claim that fixed lessons soon lose Rafferty's language, for two lesson lengths.

    With n = 2^bits grammars, the paper's O(log n log log n) generations are O(bits · ln bits). No
    computation proves a rate of growth, so the verdict is whether the mixing time grows by no more
    than that from 15 bits to 60.
    """
    few, many = 15, 60
    allowed_growth = many * np.log(many) / (few * np.log(few))
    for items, lesson in ((1, "one item"), (2, "two items")):
        short, long = (_mixing_time(bits, items) for bits in (few, many))
        yield Claim(
            "§2.3",
            f"With {lesson} a lesson, Rafferty's language is lost in O(log n log log n) steps.",
            Evidence(
                f"mixing time with {many} bits, one hidden; {short} with {few} bits, "
                f"so that rate allows {short * allowed_growth:.0f}",
                long,
            ),
            long <= short * allowed_growth,
            "§2.3 reports this from Rafferty et al., whom we have not read. The test is ours.",
        )


def _mixing_time(bits: int, items: int) -> int:
    """Return the first generation in which a chain is within ¼ of its prior, in total variation.

    The language is Rafferty's, with one bit hidden. It must have more than eight `bits`, so that
    theory's states are the numbers of bits that differ from the founder's. Grammars at the same
    distance are equally likely, so those states give the same total variation as the grammars do.
    """
    chain = Scenario(
        generations=1,
        language={"kind": "rafferty", "bits": bits, "hidden": 1},
        teaching={"items": items},
        start={"grammar": "0" * bits},
    )
    matrices = Matrices(build(chain).spec, Budget())
    matrix, chances = matrices.at(1)[0], matrices.start(0)[0]
    prior = stats.binom.pmf(np.arange(bits + 1), bits, 0.5)
    generation = 0
    while total_variation(chances, prior) > 0.25:
        chances, generation = chances @ matrix, generation + 1
    return generation


def _formula_claims() -> Iterator[Claim]:
    """Yield the claims about distances between grammars, which need no simulation."""
    a, b = np.random.default_rng(0).dirichlet([0.5] * 4, (2, 100_000))
    evidence = Evidence(
        "largest d_TV/d_RS among 100,000 random pairs; the paper allows 2.83",
        (total_variation(a, b) / root_sine(a, b)).max(),
    )
    yield Claim("(4)", "d_TV ≤ √(2s)·d_RS.", evidence, evidence.theory <= np.sqrt(2 * a.shape[1]))
    evidence = Evidence("d₁² with 3 of 4 bits hidden", Rafferty(4, 3).separation(np.zeros(1)))
    yield Claim(
        "§2.3",
        "d₁² > ½ in Rafferty's language, which the paper takes to hide few bits.",
        evidence,
        evidence.theory > 0.5,
    )
    meanings, grammar = np.array(_MEANINGS["meanings"]), np.array(_MEANINGS["likelihood"])[0]
    evidence = Evidence(
        "its value between a grammar and itself",
        1 - np.sqrt(grammar * grammar * meanings[:, None]).sum() ** 2,
    )
    yield Claim(
        "(14)",
        "With μ(x) under the root, (14) is a distance.",
        evidence,
        abs(evidence.theory) < 1e-9,
    )


def _continuous_claims() -> Iterator[Claim]:
    """Yield the claims about Gaussian and regression languages (Theorems 3 to 5)."""
    chain, hopped, line = (_example(f"theorem-{n}", replicates=20_000) for n in (3, 4, 5))
    evidence = final_evidence(
        chain.set({"teaching.items": 10}),
        "estimate",
        "mean estimate after 100 generations; the prior's is 0",
    )
    yield Claim(
        "§3.1",
        "Fixed lessons take a Gaussian chain to its prior.",
        evidence,
        abs(evidence.theory) < 1e-3,
    )
    for where, statement, scenario, measure in [
        ("Theorem 3", "Lessons that grow as t^1.5 keep the mean within ε.", chain, "estimate"),
        ("Theorem 4", "With hopped teachers, (ln t)^1.5 is enough.", hopped, "estimate"),
        ("Theorem 5", "Growing lessons keep a line's mean slope within δ.", line, "estimate:0"),
    ]:
        means = predicted_values(scenario, measure)
        evidence = final_evidence(
            scenario,
            measure,
            f"mean after 100 generations, from {means[0]:g}; the tolerance is 0.1",
        )
        yield Claim(where, statement, evidence, np.abs(means - means[0]).max() <= _EPSILON)
    short = chain.set({"generations": 10})
    paper_variance = predicted_values(short.set(_POPULATION), "spread")[-1]
    evidence = _variance(
        short, f"variance of the estimate in generation 10; (17) gives {paper_variance:.5f}"
    )
    yield Claim(
        "(17), Theorem 3",
        "The variance of a chain's estimate vanishes.",
        evidence,
        evidence.theory < 2 * paper_variance,
    )
    evidence = _variance(hopped, "variance of the estimate in generation 100; the founder's is 1")
    yield Claim(
        "Theorem 4",
        "With hopped teachers the variance stays bounded.",
        evidence,
        predicted_values(hopped.set({"generations": 3000}), "estimate", "sd").max() ** 2 < 2,
    )
    evidence = final_evidence(
        _example("descending-line", **_ON_MESA, generations=9),
        "estimate:0",
        "mean slope after nine generations, from −1",
    )
    yield Claim(
        "§1",
        "Twenty points a lesson turn a descending line into an ascending one.",
        evidence,
        evidence.theory > 0,
    )


def _variance(scenario: Scenario, quantity: str) -> Evidence:
    """Compute the variance of the last generation's estimate, by theory and by simulation."""
    estimates = simulated_values(scenario, "estimate")[:, -1]
    return Evidence(
        quantity,
        predicted_values(scenario, "estimate", "sd")[-1] ** 2,
        (estimates - estimates.mean()) ** 2,
    )


def figures() -> Iterator[tuple[str, str, Figure]]:
    """Yield one figure, with a panel for each theorem and one for the variance of a chain."""
    figure = style.figure(11, 9.5)
    panels = figure.subplots(3, 2).ravel()
    measures = ("survival", "within", "estimate", "estimate", "estimate:0")
    for number, (ax, measure) in enumerate(zip(panels, measures, strict=False), start=1):
        style.axes(ax)
        growing = _example(f"theorem-{number}", replicates=4000)
        if measure == "within":  # the fixed lesson has no δ of its own
            growing = growing.set({"record.delta": build(growing).spec.delta})
        lines = [
            _plot_simulation_and_theory(ax, scenario, measure, i)
            for i, scenario in enumerate((growing, growing.set({"teaching.items": 10})))
        ]
        style.legend(ax, lines, ["its schedule", "10 items"])
        ax.set(ylabel=axis_label(Name.parse(measure, ())), xlabel="generation")
        style.title(ax, f"Theorem {number}")
    chain, ax = _example("theorem-3", replicates=4000), style.axes(panels[-1])[1]
    generations = np.arange(1, build(chain).spec.generations + 1)
    lines = ax.plot(
        generations,
        simulated_values(chain, "estimate").var(axis=0)[1:],
        color=style.colour(0),
        linewidth=2.4,
    )
    ax.plot(
        generations,
        predicted_values(chain, "estimate", "sd")[1:] ** 2,
        "--",
        color=style.INK,
        linewidth=1,
    )
    lines += ax.plot(
        generations,
        predicted_values(chain.set(_POPULATION), "spread")[1:],
        color=style.colour(1),
        linewidth=2.4,
    )
    style.legend(ax, lines, ["a chain", "equation (17)"])
    ax.set(yscale="log", ylabel="variance of the estimate", xlabel="generation")
    style.title(ax, "The variance that does not vanish")
    yield (
        "chazelle-wang",
        "Each theorem's schedule beside a fixed lesson. Dashed lines are exact theory, and "
        "solid ones the means of 4,000 simulated chains.",
        figure,
    )


def _plot_simulation_and_theory(ax: Axes, scenario: Scenario, measure: str, index: int) -> Line2D:
    """Plot a measure's simulated mean in colour number `index`, and its theory dashed.

    Returns the simulated line, for the legend.
    """
    (line,) = ax.plot(
        simulated_values(scenario, measure).mean(axis=0), color=style.colour(index), linewidth=2.4
    )
    ax.plot(predicted_values(scenario, measure), "--", color=style.INK, linewidth=1)
    return line
