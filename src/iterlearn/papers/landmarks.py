"""Tests seven landmark models of the field, each from its bundled example.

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
from iterlearn.papers.evidence import (
    Claim,
    Evidence,
    Paper,
    final_evidence,
    predicted_values,
    simulated_values,
)
from iterlearn.running.result import Result
from iterlearn.running.runner import run
from iterlearn.scenario.data import Scenario

_SECOND_IMPLEMENTATION = "The value is from a second implementation, and not from the paper."
_ROUNDING = 1e-4  # the expected values are given to four decimal places


def _example(name: str, changes: dict[str, object]) -> Scenario:
    """Read a bundled example without its sweep or its recording, and set keys by dotted name."""
    return Scenario.read(name).set({"sweep": None, "record.replicates": 0}).set(changes)


def _value_claim(
    where: str, statement: str, evidence: Evidence, value: float, source: str
) -> Claim:
    """Make a claim that holds if theory gives `value`, to four decimal places."""
    return Claim(where, statement, evidence, abs(evidence.theory - value) <= _ROUNDING, source)


def _griffiths_kalish() -> Iterator[Claim]:
    """Yield the claims that samplers converge to their prior, and MAP learners exaggerate it."""
    source = f"The model follows second-hand notes. {_SECOND_IMPLEMENTATION}"
    for policy, value, statement in (
        ("sample", 0.5, "Samplers settle on their prior, 0.5."),
        ("map", 0.9977, "MAP learners go far past it, to 0.9977."),
    ):
        scenario = _example(
            "griffiths-kalish-2007", {"learners.0.policy": policy, "generations": 1500}
        )
        evidence = final_evidence(
            scenario, "class:compositional", "compositional share in the long run; 3 items"
        )
        yield _value_claim("260 hypotheses", statement, evidence, value, source)


def _kirby_2007() -> Iterator[Claim]:
    """Yield the claims that regularity under MAP does not depend on the strength of the bias."""
    for items, charted_share in ((3, 0.2090), (6, 0.1750)):
        for alpha in (1, 40):
            changes: dict[str, object] = {"teaching.items": items, "generations": 400}
            scenario = _example("kirby-2007", changes | {"learners.0.prior.regularity": alpha})
            # The class holds the four regular languages, which are equally likely.
            all_four = final_evidence(
                scenario, "class:aaaa", f"one aaaa language; {items} items, α = {alpha}"
            )
            replicates = None if all_four.replicates is None else all_four.replicates / 4
            evidence = Evidence(all_four.quantity, all_four.theory / 4, replicates)
            statement = (
                f"Under MAP each regular language has {charted_share:.4f}, "
                "whatever the bias's strength."
            )
            holds = abs(evidence.theory - charted_share) < 5e-4  # the chart has three digits
            yield Claim("Regularity", statement, evidence, holds, "Kirby's own chart of the model.")


def _stable_share_claims(
    where: str, scenario: Scenario, values: list[float], source: str
) -> Iterator[Claim]:
    """Yield a claim for each stable share of the favoured grammar that `values` expects.

    Theory gives the fixed points of an infinite population. A simulation starts at each, to check
    that it stays there.
    """
    points = [share for share, stable in fixed_points(scenario) if stable]
    for value in values:
        point = min(points, key=lambda share: abs(share - value))
        start = {"shares": {"rival": 1 - point, "favoured": point}}
        large = scenario.set({"start": start, "network.size": 20_000, "replicates": 12})
        agents = simulated_values(large.set({"generations": 20}), "share:favoured")[:, -1]
        evidence = Evidence("that stable share of the favoured grammar", point, agents)
        count = "The one stable share is" if len(values) == 1 else "One of two stable shares is"
        holds = len(points) == len(values) and abs(point - value) <= _ROUNDING
        yield Claim(where, f"{count} {value:.4f}, where the prior is 0.6.", evidence, holds, source)


def _smith() -> Iterator[Claim]:
    """Yield the claims that many teachers lead to two stable shares, and not to the prior."""
    source = f"The model follows course slides, with our parameters. {_SECOND_IMPLEMENTATION}"
    scenario = _example("smith-2009", {"start.grammar": "rival"})
    yield from _stable_share_claims("Many teachers", scenario, [0.0318, 0.9826], source)


def _burkett_griffiths() -> Iterator[Claim]:
    """Yield the claims about the stable shares at each concentration α of the learners' prior."""
    source = f"The model is our reading of a summary. {_SECOND_IMPLEMENTATION}"
    for alpha, values in ((0.1, [0.0269, 0.9824]), (1, [0.7104]), (10, [0.6008])):
        scenario = _example("burkett-griffiths-2010", {"learners.0.rule.concentration": alpha})
        yield from _stable_share_claims(f"α = {alpha}", scenario, values, source)


def _reali_griffiths() -> Iterator[Claim]:
    """Yield the claims that compare a chain of frequency learners with Wright–Fisher drift."""
    source = "The abstract gives the equivalence. The derivation and the values are ours."
    changes = {"language.variants": ["a", "b"], "start.rates": [0.5, 0.5], "learners.0.prior": 1}
    scenario, copies = _example("reali-griffiths-2010", changes), np.arange(11)
    mutation = 1 / 12  # a/(N + Ka)
    wright_fisher = stats.binom.pmf(
        copies, 10, mutation + (1 - 2 * mutation) * copies[:, None] / 10
    )
    for policy, learners, value in (
        ("mean", "averaging learners", 0.0653),
        ("sample", "samplers", 2 / 11),
    ):
        with_policy = scenario.set({"learners.0.policy": policy})
        matrix = transition_matrix(with_policy)
        gap = Evidence("largest gap between the two matrices", np.abs(matrix - wright_fisher).max())
        verb = "is" if policy == "mean" else "is not"
        statement = f"A chain of {learners} {verb} a Wright–Fisher population."
        yield Claim(
            "Equivalence", statement, gap, (gap.theory < 1e-12) == (policy == "mean"), source
        )
        one_variant_left = Evidence(
            "long-run chance; 10 items", stationary_laws(matrix)[0, [0, -1]].sum()
        )
        statement = f"Among {learners}, one variant has every item with chance {value:.4f}."
        yield _value_claim("Drift", statement, one_variant_left, value, source)
    evidence = final_evidence(
        _example("reali-griffiths-2010", {}), "entropy", "entropy in generation 40, in bits"
    )
    statement = "Variation is lost, as alleles are."
    yield Claim(
        "Drift",
        statement,
        evidence,
        evidence.theory < stats.entropy([0.6, 0.3, 0.1], base=2),
        source,
    )


def _kirby_2015() -> Iterator[Claim]:
    """Yield the claims about the languages that learning, conversation or both produce."""
    model_note = "This is the authors' teaching model, and not the paper's learner."

    def shares(measure: str, changes: dict[str, object]) -> Array:
        """Simulate one class's share, and return it with shape (replicates, generations + 1)."""
        return simulated_values(_example("kirby-2015", changes), f"class:{measure}")

    def majority(where: str, statement: str, quantity: str, values: Array) -> Claim:
        """Make a claim that holds if the mean of `values` exceeds ½ by four standard errors."""
        evidence = Evidence(quantity, np.nan, values)
        source = f"{model_note} The outcome is the paper's, and the share is ours."
        return Claim(where, statement, evidence, evidence.agents - 4 * evidence.error > 0.5, source)

    learning_only = shares("degenerate", {"generations": 60})[:, -1]
    yield majority(
        "Learning",
        "Learning alone makes a language degenerate.",
        "share in generation 60",
        learning_only,
    )
    careful: dict[str, object] = {"language.speaker": "careful"}
    closed_pair = shares(
        "holistic", careful | {"changes.0.set.teaching.turnover": 0, "generations": 20}
    )
    yield majority(
        "Talk", "A closed pair keeps it holistic.", "share in generation 20", closed_pair[:, -1]
    )
    learning_and_talk = shares("compositional", careful)
    yield majority(
        "Both",
        "Both together make it compositional.",
        "share over generations 51 to 100",
        learning_and_talk[:, 51:].mean(axis=1),
    )
    early = Evidence("compositional share in generation 10", np.nan, learning_and_talk[:, 10])
    holds = abs(early.agents - 0.30) < 3 * np.hypot(early.error, 0.05)
    source = f"{model_note} The value is from a run of their 2019 course code."
    source += " We could not reproduce the paper's own 0.86."
    yield Claim("Both", "After ten generations the share is 0.30 ± 0.05.", early, holds, source)

    our_finding = f"{model_note} The finding is ours."
    no_conversation: dict[str, object] = {
        "conversation": None,
        "changes": None,
        "teaching.teachers": "many",
    }
    without_talk = shares("compositional", careful | no_conversation | {"teaching.redraw": "item"})[
        :, 51:
    ].mean(axis=1)
    evidence = Evidence("share over generations 51 to 100; no conversation", np.nan, without_talk)
    statement = "Careful speakers make it compositional, at 0.92, with no conversation at all."
    yield Claim(
        "Speakers",
        statement,
        evidence,
        abs(evidence.agents - 0.92) < 0.01 + 4 * evidence.error,
        our_finding,
    )
    knows_speaker = {
        "language.speaker": {"ambiguity": 2},
        "language.assume": "speaker",
        "network": "chain",
    }
    chain = _example(
        "kirby-2015", no_conversation | knows_speaker | {"teaching.items": 5, "replicates": 2000}
    )
    evidence = final_evidence(chain, "class:degenerate", "degenerate share in the long run; γ = 2")
    yield _value_claim(
        "Speakers",
        "Samplers who know how speakers speak settle on the prior, 0.9984.",
        evidence,
        0.9984,
        our_finding,
    )


def _nowak() -> Iterator[Claim]:
    """Yield the claims about how accurate learning must be for one of ten grammars to dominate."""
    source = (
        "Their Figure 1, read by eye, with a baseline of 1. The digits are from our derivation."
    )

    def scenario_with(accuracy: float, leading_share: float, generations: int) -> Scenario:
        """Make a scenario in which grammar 0 has `leading_share` and nine share the rest."""
        shares = {
            str(grammar): leading_share if grammar == 0 else (1 - leading_share) / 9
            for grammar in range(10)
        }
        changes = {"language.noise": (1 - accuracy) / 0.9, "start": {"shares": shares}}
        return _example("nowak-2001", changes | {"generations": generations})

    def growth(accuracy: float, leading_share: float) -> float:
        """Return how much the leading grammar's share grows in one generation, by theory."""
        return float(
            predicted_values(scenario_with(accuracy, leading_share, 1), "share:0")[1]
            - leading_share
        )

    def best_growth(accuracy: float) -> float:
        """Return the greatest growth of the leading grammar from any share between 0.3 and 0.9."""
        return -float(
            optimize.minimize_scalar(lambda share: -growth(accuracy, share), bounds=(0.3, 0.9)).fun
        )

    for statement, growth_at, value in (
        ("One grammar can keep the lead above an accuracy of 0.9294.", best_growth, 0.9294),
        (
            "The even mixture is unstable above 0.9719.",
            partial(growth, leading_share=0.1 + 1e-7),
            0.9719,
        ),
    ):
        evidence = Evidence(
            "that accuracy; ten grammars", optimize.brentq(growth_at, 0.9, 0.99, xtol=1e-7)
        )
        yield _value_claim("Figure 1", statement, evidence, value, source)
    large = scenario_with(0.95, 1, 150).set({"network.size": 20_000, "replicates": 8})
    evidence = final_evidence(large, "share:0", "its share in the long run")
    yield _value_claim(
        "Figure 1", "At an accuracy of 0.95 the leader has 0.7474.", evidence, 0.7474, source
    )


def _paper(
    title: str, name: str, claims: Callable[[], Iterator[Claim]], draw: Callable[[Result], Figure]
) -> tuple[str, Paper]:
    """Make the (name, paper) entry for a paper whose one figure is `draw` of the example `name`."""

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
