"""Tests the claims of Lai (2008) about her model and those she reviews, and draws her figures."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.figure import Figure

from iterlearn import plots
from iterlearn.agents import Clitics
from iterlearn.analysis.predict import fixed_points, flip_generation, tipping_point
from iterlearn.papers.evidence import (
    Claim,
    Evidence,
    final_evidence,
    predicted_values,
    simulated_values,
)
from iterlearn.plots import style
from iterlearn.scenario.data import Scenario, keys_of

_Keys = Mapping[str, object]  # a table of a scenario

_HORIZON = 300  # the length of her simulations
_ENCLISIS = {"kind": "finite", "grammars": ["CIP", "EP"], "likelihood": [[0.95, 0.05], [0, 1]]}


def _community(
    language: str | _Keys, learner: _Keys, items: int, start: _Keys, generations: int, size: int
) -> Scenario:
    """Make a scenario of `size` learners of one type, who each hear the whole last generation."""
    return Scenario(
        generations=generations,
        replicates=12,
        seed=1,
        engine="array",
        language=language,
        learners=[learner],
        network={"kind": "complete", "size": size},
        teaching={"items": items, "teachers": "many"},
        start=start,
    )


def _lai_scenario(
    rate: float, items: int = 100, generations: int = _HORIZON, size: int = 10_000
) -> Scenario:
    """Make a scenario of Lai's own model, whose founders use enclisis at this `rate`."""
    return _community("clitics", {"policy": "utility"}, items, {"rate": rate}, generations, size)


def _reviewed_scenario(
    language: str | _Keys,
    rule: str | _Keys,
    share: float = 0.5,
    items: int = 10,
    generations: int = 40,
) -> Scenario:
    """Make a scenario of a model that Lai reviews, in which `share` of the founders speak EP."""
    start = {"shares": {"CIP": 1 - share, "EP": share}}
    return _community(language, {"rule": rule}, items, start, generations, 5000)


def _niyogi(p: float, q: float) -> _Keys:
    """Return the `[language]` table of Niyogi's model with the parameters p and q."""
    return {"kind": "niyogi", "p": p, "q": q}


def _final_ep_share(scenario: Scenario, conditions: str) -> Evidence:
    """Compute the share of EP in the last generation. `conditions` is text for its description."""
    return final_evidence(
        scenario,
        "share:EP",
        f"share of EP in generation {keys_of(scenario).generations}; {conditions}",
    )


def _flip_evidence(scenario: Scenario, conditions: str) -> Evidence:
    """Compute the first generation in which most speak EP, by theory and in each replicate.

    If that never happens, theory gives infinity and a replicate gives the generation after the
    last. `conditions` is text for the description.
    """
    flipped = simulated_values(scenario, "share:EP") > 0.5
    flips = np.where(flipped.any(axis=1), flipped.argmax(axis=1), flipped.shape[1])
    # Generations are whole, so even a tight cluster of flips is uncertain by half of one.
    return Evidence(
        f"generation of the flip; {conditions}", flip_generation(scenario) or np.inf, flips, 0.5
    )


def claims() -> Iterator[Claim]:
    """Yield every claim of the paper that we test, and then our own about its extensions."""
    yield from _lai_model_claims()
    yield from _short_lesson_claims()
    yield from _misprint_claims()
    yield from _batch_learner_claims()
    yield from _other_learner_claims()
    yield from _extension_claims()


def _lai_model_claims() -> Iterator[Claim]:
    """Yield the claims of section 5, about Lai's own model."""
    evidence = _flip_evidence(
        _lai_scenario(0.64, size=40_000, generations=330), "64 enclitics in 100"
    )
    yield Claim(
        "§5, Figure 4",
        "From 64%, enclisis rises sharply at about generation 200.",
        evidence,
        abs(evidence.theory - 200) <= 20,
    )
    evidence = _flip_evidence(
        _lai_scenario(0.63, size=40_000, generations=800), "63 enclitics in 100"
    )
    yield Claim(
        "§5, Figure 4", "From 63%, the population stays CIP.", evidence, np.isinf(evidence.theory)
    )
    evidence = final_evidence(
        _lai_scenario(0.05), "rate", "rate of enclisis in generation 300, from 0.05"
    )
    yield Claim(
        "§5",
        "Classical Portuguese, at 5% enclisis, is stable.",
        evidence,
        abs(evidence.theory - 0.05) < 0.01,
    )
    surge_needed = tipping_point(_lai_scenario(0.05), "start.shares.EP")
    surge = _lai_scenario(0.05, generations=50).set({"start.shares": {"CIP": 0.4, "EP": 0.6}})
    evidence = final_evidence(
        surge,
        "rate",
        f"rate 50 generations after a surge of 60%; a flip by 300 takes {surge_needed:.1%}",
    )
    yield Claim(
        "§5",
        "At 5% enclisis, only a surge of over 60% EP speakers brings a change.",
        evidence,
        0.6 < surge_needed < 0.65,
    )
    unstable = next(
        point for point, stable in fixed_points(_lai_scenario(0.05), 0.05) if not stable
    )
    evidence = Evidence("the unstable fixed point with CIP's rate frozen at 0.05", unstable)
    yield Claim(
        "§5, Figure 2",
        "That threshold can be read from the diagram with p fixed.",
        evidence,
        abs(unstable - 0.6) < 0.05,
    )
    evidence = _final_ep_share(_lai_scenario(0.8, generations=10), "from a rate of 0.8")
    yield Claim("§5", "At 80% enclisis the change is inevitable.", evidence, evidence.theory > 0.99)
    evidence = final_evidence(
        _lai_scenario(0.5), "rate", "rate in generation 300, from 0.5, with 100 items"
    )
    yield Claim(
        "§5, Figure 3",
        "50% enclisis drives no change.",
        evidence,
        abs(evidence.theory - 0.5) < 0.01,
    )


def _short_lesson_claims() -> Iterator[Claim]:
    """Yield the claim that 50% enclisis is stable, for three shorter lessons of her Figure 3."""
    # Over thousands of generations, chance would swamp the slow rise in any population that we
    # could simulate. So the last of these has theory alone.
    late_flip = flip_generation(_lai_scenario(0.5, 50, 10_000)) or np.inf
    for items, evidence in (
        (10, _flip_evidence(_lai_scenario(0.5, 10, 40), "from 0.5")),
        (20, _flip_evidence(_lai_scenario(0.5, 20, 80), "from 0.5")),
        (50, Evidence("generation of the flip; from 0.5; her runs end at 300", late_flip)),
    ):
        yield Claim(
            "§5, Figure 3",
            f"Nor does it with lessons of {items} items.",
            evidence,
            np.isinf(evidence.theory),
        )


def _misprint_claims() -> Iterator[Claim]:
    """Yield the claims that two formulas of section 4 work as they are printed."""
    evidence = Evidence(
        "the largest E[α|k] under it; EP needs more than ½", _largest_alpha_as_printed(100)
    )
    yield Claim(
        "§4.2",
        "The likelihood as printed lets a learner choose EP.",
        evidence,
        evidence.theory > 0.5,
    )
    once, twice = Clitics.threshold(100), Clitics.threshold(100, 2.0)
    evidence = Evidence(f"its threshold at 100 items; with the prior once, {once}", twice)
    yield Claim(
        "§4.5",
        "The rule as printed, with the prior twice, gives her decisions.",
        evidence,
        once == twice,
    )


def _largest_alpha_as_printed(items: int) -> float:
    """Return the largest posterior mean of α that any lesson gives under the misprinted likelihood.

    A lesson has k enclitics among its `items`. A learner chooses EP only if that mean exceeds ½.
    """
    prior = Clitics.joint_posterior(0, 0, resolution=600)
    alpha, p = (np.indices(prior.shape) + 0.5) / len(prior)
    posteriors = (
        prior * ((1 - alpha) * (1 + p)) ** k * ((1 - alpha) * (1 - p)) ** (items - k)
        for k in range(items + 1)
    )
    return float(max((weights * alpha).sum() / weights.sum() for weights in posteriors))


def _batch_learner_claims() -> Iterator[Claim]:
    """Yield the claims about Galves's and Niyogi's learners, who judge a whole lesson at once."""
    galves = _reviewed_scenario({"kind": "galves", "enclitic": [2] * 10 + [12]}, "mle", 0)
    evidence = _final_ep_share(
        galves, "the enclitic's weight goes from 2 to 12 after generation 10"
    )
    yield Claim(
        "§3.2, Galves",
        "A change of prosody can carry CIP to EP.",
        evidence,
        predicted_values(galves, "share:EP")[10] < 0.1 and evidence.theory > 0.99,
    )
    evidence = _final_ep_share(
        _reviewed_scenario(_niyogi(0.2, 0.3), "mle"), "n = 10, p = 0.2, q = 0.3"
    )
    yield Claim(
        "§3.3, Niyogi", "With np > 1, CIP and EP coexist.", evidence, 0.01 < evidence.theory < 0.99
    )
    evidence = _final_ep_share(
        _reviewed_scenario(_niyogi(0.01, 0.2), "mle"), "n = 10, p = 0.01, q = 0.2"
    )
    yield Claim(
        "§3.3, Niyogi", "With np < q, everyone comes to speak EP.", evidence, evidence.theory > 0.99
    )
    for rule in ("mle", "subset"):
        evidence = _final_ep_share(
            _reviewed_scenario(_niyogi(0.01, 0.2), rule, 1),
            "from all EP, with p = 0.01 and q = 0.2",
        )
        yield Claim(
            f"§3.3, {rule}",
            "A population that is all EP stays so.",
            evidence,
            evidence.theory > 1 - 1e-9,
        )
    share_with_10_items = predicted_values(
        _reviewed_scenario(_niyogi(0.2, 0.3), "subset"), "share:EP"
    )[-1]
    evidence = _final_ep_share(
        _reviewed_scenario(_niyogi(0.2, 0.3), "subset", items=3),
        f"3 items, against {share_with_10_items:.3f} with 10",
    )
    yield Claim(
        "§3.3, subset",
        "Fewer clitics in a lesson can bring the change.",
        evidence,
        share_with_10_items < 0.5 < evidence.theory,
    )


def _other_learner_claims() -> Iterator[Claim]:
    """Yield the claims about learners who update after each item, and about Bayesian learners."""
    equilibria = [
        point
        for p in np.linspace(0.01, 0.49, 7)
        for point, _ in fixed_points(_reviewed_scenario(_niyogi(p, 0.3), "trigger"))
    ]
    evidence = _final_ep_share(
        _reviewed_scenario(_niyogi(0.05, 0.3), "trigger", 0.9),
        "p = 0.05; the verdict covers p from 0.01 to 0.49",
    )
    yield Claim(
        "§3.4, trigger", "The share of EP ends between 0 and ½.", evidence, max(equilibria) <= 0.5
    )
    counting, parsing = (
        _reviewed_scenario(_ENCLISIS, {"kind": "briscoe", "update": update}, 0.5, 20, 1)
        for update in ("count", "parse")
    )
    formula_share = predicted_values(counting, "share:EP")[-1]
    evidence = _final_ep_share(parsing, f"her formula gives {formula_share:.3f}")
    yield Claim(
        "§3.5, Briscoe",
        "Her closing formula is the learner that she describes.",
        evidence,
        abs(evidence.theory - formula_share) < 0.01,
    )
    for rule in ("pearl", "yang"):
        scenarios = [
            _reviewed_scenario(_ENCLISIS, rule, 0.1, items, 1) for items in (5, 10, 15, 20)
        ]
        steps = np.diff([predicted_values(scenario, "share:EP")[-1] for scenario in scenarios])
        evidence = _final_ep_share(scenarios[-1], "20 items")
        statement = (
            "The update is linear: each item closes a fixed share of the gap (on our reading)."
        )
        yield Claim(
            f"§3.5, {rule.title()}",
            statement,
            evidence,
            np.isclose(steps[1] ** 2, steps[0] * steps[2], 1e-6, 0),
        )
    language = {"kind": "bayesian_clitics", "p": 0.3, "error": 0.1}
    many_teachers = _reviewed_scenario(language, "bayes", items=3).set(
        {"learners.0.prior": [0.6, 0.4]}
    )
    one_teacher = many_teachers.set(
        {"teaching.teachers": "one", "network.size": 10, "replicates": 200, "engine": "mesa"}
    )
    for scenario, teachers in ((one_teacher, "one teacher"), (many_teachers, "many teachers")):
        evidence = _final_ep_share(scenario, "its prior is 0.4")
        yield Claim(
            "§3.6, §3.7",
            f"Samplers converge to the prior, with {teachers} a lesson.",
            evidence,
            abs(evidence.theory - 0.4) < 1e-3,
        )
    evidence = _final_ep_share(one_teacher.set({"learners.0.policy": "map"}), "its prior is 0.4")
    yield Claim(
        "§3.6",
        "MAP learners can end away from the prior.",
        evidence,
        abs(evidence.theory - 0.4) > 0.01,
    )


def _extension_claims() -> Iterator[Claim]:
    """Yield our own claims about three causes of change that Lai names but does not model."""

    def our_claim(cause: str, statement: str, evidence: Evidence, value: float) -> Claim:
        """Make a claim that holds if theory gives `value`, to three decimal places."""
        source = "Not Lai's claim. She leaves this open, and the model and the value are ours."
        holds = abs(evidence.theory - value) < 5e-4
        return Claim(f"Our {cause}", statement, evidence, holds, source)

    with_cost = _lai_scenario(0.05).set({"learners.0.policy": {"kind": "utility", "cost": 0}})
    evidence = Evidence(
        "the least cost that brings a flip within 300 generations",
        tipping_point(with_cost, "learners.0.policy.cost"),
    )
    statement = "From 5% enclisis, a flip takes a production cost of 0.488."
    yield our_claim("cost", statement, evidence, 0.488)
    for bias, generation in ((0.1, 43), (0.25, 19), (0.5, 10)):
        shocked = _lai_scenario(0.05, generations=generation + 10).set(
            {"shocks": [{"start": 1, "bias": bias}]}
        )
        evidence = _flip_evidence(shocked, "the shock starts in generation 1")
        statement = f"A lasting bias of {bias} flips 5% enclisis in generation {generation}."
        yield our_claim("shock", statement, evidence, generation)
    aligning = _lai_scenario(0.64, generations=200, size=5000).set({"learners.0.alignment": 0.5})
    evidence = _flip_evidence(aligning, "64 enclitics in 100")
    statement = "An alignment of ½ brings the flip from 64% forward to generation 111."
    yield our_claim("alignment", statement, evidence, 111)


def figures() -> Iterator[tuple[str, str, Figure]]:
    """Yield our versions of the paper's five figures, as (file name, caption, figure)."""
    yield "lai-1", "Figure 1. The prior.", plots.joint_prior()
    figure, ax = style.axes(None, 6.4, 5.4)
    for p in (0.05, 0.1, 0.2, 0.5, 0.8, 1.0):
        plots.transition_diagram(_lai_scenario(p), p, f"p = {p}", ax)
    yield (
        "lai-2",
        "Figure 2. The share of EP, with CIP speakers' rate of enclisis frozen at p.",
        figure,
    )
    figure, ax = style.axes(None, 6.4, 5.4)
    for items in (10, 20, 50, 80, 100):
        plots.transition_diagram(_lai_scenario(0.5, items), label=f"N = {items}", ax=ax)
    yield (
        "lai-3",
        "Figure 3. The overall rate of enclisis, for lessons of N items. It never falls.",
        figure,
    )
    rates = np.arange(60, 71) / 100
    for number, measure, label in (
        (4, "share:EP", "share of EP"),
        (5, "rate", "overall rate of enclisis"),
    ):
        figure, ax = style.axes(None, 7.4, 4.4)
        shades = style.ramp(len(rates), 0.9)
        curves = [predicted_values(_lai_scenario(rate, generations=450), measure) for rate in rates]
        lines = [
            ax.plot(curve, color=shade, linewidth=2)[0]
            for curve, shade in zip(curves, shades, strict=True)
        ]
        ax.axvspan(_HORIZON, 450, color="#F0F0F0", zorder=0)
        ax.set(xlabel="generation", ylabel=label, xlim=(0, 450))
        style.legend(ax, lines, [f"{rate:.2f}" for rate in rates], "starting rate")
        yield (
            f"lai-{number}",
            f"Figure {number}. The {label} in an infinite population. "
            "Her figure ends where the grey begins.",
            figure,
        )
