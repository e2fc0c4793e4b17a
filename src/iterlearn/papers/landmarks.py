"""Seven landmark models of the field, each from its bundled example.

These papers were not read in full. So each claim says what its expected value rests on, and none
of our own numbers is given as a paper's.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from scipy import optimize, stats

from iterlearn import plots
from iterlearn.analysis.predict import fixed_points, transition_matrix
from iterlearn.base.arrays import Array
from iterlearn.models import stationary_laws
from iterlearn.papers.evidence import Claim, Evidence, Paper, last, series, simulated
from iterlearn.running.result import Result
from iterlearn.running.runner import run
from iterlearn.scenario.data import Scenario

_SECOND = "The value is from a second implementation, and not from the paper."
_ROUNDING = 1e-4  # of the expected values


def _example(name: str, changes: dict[str, object]) -> Scenario:
    return Scenario.read(name).set({"sweep": None, "record.replicates": 0}).set(changes)


def _reaches(where: str, says: str, found: Evidence, value: float, source: str) -> Claim:
    return Claim(where, says, found, abs(found.theory - value) <= _ROUNDING, source)


def _griffiths_kalish() -> Iterator[Claim]:
    source = f"The model follows second-hand notes. {_SECOND}"
    for policy, value, says in (
        ("sample", 0.5, "Samplers settle on their prior, 0.5."),
        ("map", 0.9977, "MAP learners go far past it, to 0.9977."),
    ):
        given = _example(
            "griffiths-kalish-2007", {"learners.0.policy": policy, "generations": 1500}
        )
        found = last(given, "class:compositional", "compositional share in the long run; 3 items")
        yield _reaches("260 hypotheses", says, found, value, source)


def _kirby_2007() -> Iterator[Claim]:
    for items, chart in ((3, 0.2090), (6, 0.1750)):
        for alpha in (1, 40):
            changes: dict[str, object] = {"teaching.items": items, "generations": 400}
            given = _example("kirby-2007", changes | {"learners.0.prior.regularity": alpha})
            all_four = last(given, "class:aaaa", f"one aaaa language; {items} items, α = {alpha}")
            assert all_four.replicates is not None
            found = Evidence(all_four.quantity, all_four.theory / 4, all_four.replicates / 4)
            says = f"Under MAP each regular language has {chart:.4f}, whatever the bias's strength."
            holds = abs(found.theory - chart) < 5e-4  # the chart has three digits
            yield Claim("Regularity", says, found, holds, "Kirby's own chart of the model.")


def _stable(where: str, given: Scenario, values: list[float], source: str) -> Iterator[Claim]:
    """Each stable share, by the infinite population's map and by agents who start there."""
    points = [share for share, stable in fixed_points(given) if stable]
    for value in values:
        point = min(points, key=lambda share: abs(share - value))
        start = {"shares": {"rival": 1 - point, "favoured": point}}
        large = given.set({"start": start, "network.size": 20_000, "replicates": 12})
        agents = simulated(large.set({"generations": 20}), "share:favoured")[:, -1]
        found = Evidence("that stable share of the favoured grammar", point, agents)
        count = "The one stable share is" if len(values) == 1 else "One of two stable shares is"
        holds = len(points) == len(values) and abs(point - value) <= _ROUNDING
        yield Claim(where, f"{count} {value:.4f}, where the prior is 0.6.", found, holds, source)


def _smith() -> Iterator[Claim]:
    source = f"The model follows course slides, with our parameters. {_SECOND}"
    given = _example("smith-2009", {"start.grammar": "rival"})
    yield from _stable("Many teachers", given, [0.0318, 0.9826], source)


def _burkett_griffiths() -> Iterator[Claim]:
    source = f"The model is our reading of a summary. {_SECOND}"
    for alpha, values in ((0.1, [0.0269, 0.9824]), (1, [0.7104]), (10, [0.6008])):
        given = _example("burkett-griffiths-2010", {"learners.0.rule.concentration": alpha})
        yield from _stable(f"α = {alpha}", given, values, source)


def _reali_griffiths() -> Iterator[Claim]:
    source = "The abstract gives the equivalence. The derivation and the values are ours."
    changes = {"language.variants": ["a", "b"], "start.rates": [0.5, 0.5], "learners.0.prior": 1}
    given, copies = _example("reali-griffiths-2010", changes), np.arange(11)
    mutation = 1 / 12  # a/(N + Ka)
    wright_fisher = stats.binom.pmf(
        copies, 10, mutation + (1 - 2 * mutation) * copies[:, None] / 10
    )
    for policy, who, value in (
        ("mean", "averaging learners", 0.0653),
        ("sample", "samplers", 2 / 11),
    ):
        own = given.set({"learners.0.policy": policy})
        matrix = transition_matrix(own)
        gap = Evidence("largest gap between the two matrices", np.abs(matrix - wright_fisher).max())
        equal = "is" if policy == "mean" else "is not"
        says = f"A chain of {who} {equal} a Wright–Fisher population."
        yield Claim("Equivalence", says, gap, (gap.theory < 1e-12) == (policy == "mean"), source)
        alone = Evidence("long-run chance; 10 items", stationary_laws(matrix)[0, [0, -1]].sum())
        says = f"Among {who}, one variant has every item with chance {value:.4f}."
        yield _reaches("Drift", says, alone, value, source)
    found = last(
        _example("reali-griffiths-2010", {}), "entropy", "entropy in generation 40, in bits"
    )
    says = "Variation is lost, as alleles are."
    yield Claim("Drift", says, found, found.theory < stats.entropy([0.6, 0.3, 0.1], base=2), source)


def _kirby_2015() -> Iterator[Claim]:
    model = "This is the authors' teaching model, and not the paper's learner."

    def shares(measure: str, changes: dict[str, object]) -> Array:
        return simulated(_example("kirby-2015", changes), f"class:{measure}")

    def majority(where: str, says: str, quantity: str, values: Array) -> Claim:
        found = Evidence(quantity, np.nan, values)
        source = f"{model} The outcome is the paper's, and the share is ours."
        return Claim(where, says, found, found.agents - 4 * found.error > 0.5, source)

    literal = shares("degenerate", {"generations": 60})[:, -1]
    yield majority(
        "Learning", "Learning alone makes a language degenerate.", "share in generation 60", literal
    )
    careful: dict[str, object] = {"language.speaker": "careful"}
    closed = shares("holistic", careful | {"changes.0.set.teaching.turnover": 0, "generations": 20})
    yield majority(
        "Talk", "A closed pair keeps it holistic.", "share in generation 20", closed[:, -1]
    )
    both = shares("compositional", careful)
    yield majority(
        "Both",
        "Both together make it compositional.",
        "share over generations 51 to 100",
        both[:, 51:].mean(axis=1),
    )
    early = Evidence("compositional share in generation 10", np.nan, both[:, 10])
    holds = abs(early.agents - 0.30) < 3 * np.hypot(early.error, 0.05)
    source = f"{model} The value is from a run of their 2019 course code."
    source += " We could not reproduce the paper's own 0.86."
    yield Claim("Both", "After ten generations the share is 0.30 ± 0.05.", early, holds, source)

    ours = f"{model} The finding is ours."
    silent: dict[str, object] = {"conversation": None, "changes": None, "teaching.teachers": "many"}
    alone = shares("compositional", careful | silent | {"teaching.redraw": "item"})[:, 51:].mean(
        axis=1
    )
    found = Evidence("share over generations 51 to 100; no conversation", np.nan, alone)
    says = "Careful speakers make it compositional, at 0.92, with no conversation at all."
    yield Claim("Speakers", says, found, abs(found.agents - 0.92) < 0.01 + 4 * found.error, ours)
    knowing = {
        "language.speaker": {"ambiguity": 2},
        "language.assume": "speaker",
        "network": "chain",
    }
    chain = _example("kirby-2015", silent | knowing | {"teaching.items": 5, "replicates": 2000})
    found = last(chain, "class:degenerate", "degenerate share in the long run; γ = 2")
    yield _reaches(
        "Speakers",
        "Samplers who know how speakers speak settle on the prior, 0.9984.",
        found,
        0.9984,
        ours,
    )


def _nowak() -> Iterator[Claim]:
    source = (
        "Their Figure 1, read by eye, with a baseline of 1. The digits are from our derivation."
    )

    def at(accuracy: float, lead: float, generations: int) -> Scenario:
        shares = {str(g): lead if g == 0 else (1 - lead) / 9 for g in range(10)}
        changes = {"language.noise": (1 - accuracy) / 0.9, "start": {"shares": shares}}
        return _example("nowak-2001", changes | {"generations": generations})

    def growth(accuracy: float, lead: float) -> float:
        return float(series(at(accuracy, lead, 1), "share:0")[1] - lead)

    def best_growth(accuracy: float) -> float:
        return -float(
            optimize.minimize_scalar(lambda x: -growth(accuracy, x), bounds=(0.3, 0.9)).fun
        )

    for says, test, value in (
        ("One grammar can keep the lead above an accuracy of 0.9294.", best_growth, 0.9294),
        ("The even mixture is unstable above 0.9719.", partial(growth, lead=0.1 + 1e-7), 0.9719),
    ):
        found = Evidence("that accuracy; ten grammars", optimize.brentq(test, 0.9, 0.99, xtol=1e-7))
        yield _reaches("Figure 1", says, found, value, source)
    large = at(0.95, 1, 150).set({"network.size": 20_000, "replicates": 8})
    found = last(large, "share:0", "its share in the long run")
    yield _reaches(
        "Figure 1", "At an accuracy of 0.95 the leader has 0.7474.", found, 0.7474, source
    )


def _paper(
    title: str, name: str, claims: Callable[[], Iterator[Claim]], draw: Callable[[Result], Figure]
) -> tuple[str, Paper]:
    def figures() -> list[tuple[str, str, Figure]]:
        return [(name, f"From `iterlearn run {name}`.", draw(run(name)))]

    return name, Paper(title, claims, figures)


PAPERS = dict(
    [
        _paper(
            "Griffiths and Kalish 2007",
            "griffiths-kalish-2007",
            _griffiths_kalish,
            plots.trajectories,
        ),
        _paper("Kirby, Dowman and Griffiths 2007", "kirby-2007", _kirby_2007, plots.classes),
        _paper("Smith 2009", "smith-2009", _smith, plots.trajectories),
        _paper(
            "Burkett and Griffiths 2010",
            "burkett-griffiths-2010",
            _burkett_griffiths,
            plots.trajectories,
        ),
        _paper(
            "Reali and Griffiths 2010", "reali-griffiths-2010", _reali_griffiths, plots.distribution
        ),
        _paper("Kirby, Tamariz, Cornish and Smith 2015", "kirby-2015", _kirby_2015, plots.classes),
        _paper("Nowak, Komarova and Niyogi 2001", "nowak-2001", _nowak, plots.sweep),
    ]
)
