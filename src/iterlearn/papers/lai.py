"""Lai (2008): her model, the models that she reviews, and her five figures."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.figure import Figure

from iterlearn import plots
from iterlearn.agents import Clitics
from iterlearn.analysis.predict import fixed_points, flip_generation, tipping_point
from iterlearn.papers.evidence import Claim, Evidence, last, series, simulated
from iterlearn.plots import style
from iterlearn.scenario.data import Scenario, keys_of

_Keys = Mapping[str, object]  # a table of a scenario

_HORIZON = 300  # the length of her simulations
_ENCLISIS = {"kind": "finite", "grammars": ["CIP", "EP"], "likelihood": [[0.95, 0.05], [0, 1]]}


def _community(
    language: str | _Keys, learner: _Keys, items: int, start: _Keys, generations: int, size: int
) -> Scenario:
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


def _hers(
    rate: float, items: int = 100, generations: int = _HORIZON, size: int = 10_000
) -> Scenario:
    return _community("clitics", {"policy": "utility"}, items, {"rate": rate}, generations, size)


def _reviewed(
    language: str | _Keys,
    rule: str | _Keys,
    share: float = 0.5,
    items: int = 10,
    generations: int = 40,
) -> Scenario:
    start = {"shares": {"CIP": 1 - share, "EP": share}}
    return _community(language, {"rule": rule}, items, start, generations, 5000)


def _niyogi(p: float, q: float) -> _Keys:
    return {"kind": "niyogi", "p": p, "q": q}


def _share(scenario: Scenario, conditions: str) -> Evidence:
    return last(
        scenario,
        "share:EP",
        f"share of EP in generation {keys_of(scenario).generations}; {conditions}",
    )


def _flip(scenario: Scenario, conditions: str) -> Evidence:
    flipped = simulated(scenario, "share:EP") > 0.5
    flips = np.where(flipped.any(axis=1), flipped.argmax(axis=1), flipped.shape[1])
    # Generations are whole, so even a tight cluster of flips is uncertain by half of one.
    return Evidence(
        f"generation of the flip; {conditions}", flip_generation(scenario) or np.inf, flips, 0.5
    )


def claims() -> Iterator[Claim]:
    yield from _her_model()
    yield from _batch_learners()
    yield from _other_learners()


def _her_model() -> Iterator[Claim]:
    found = _flip(_hers(0.64, size=40_000, generations=330), "64 enclitics in 100")
    yield Claim(
        "§5, Figure 4",
        "From 64%, enclisis rises sharply at about generation 200.",
        found,
        abs(found.theory - 200) <= 20,
    )
    found = _flip(_hers(0.63, size=40_000, generations=800), "63 enclitics in 100")
    yield Claim(
        "§5, Figure 4", "From 63%, the population stays CIP.", found, np.isinf(found.theory)
    )
    found = last(_hers(0.05), "rate", "rate of enclisis in generation 300, from 0.05")
    yield Claim(
        "§5",
        "Classical Portuguese, at 5% enclisis, is stable.",
        found,
        abs(found.theory - 0.05) < 0.01,
    )
    needed = tipping_point(_hers(0.05), "start.shares.EP")
    surge = _hers(0.05, generations=50).set({"start.shares": {"CIP": 0.4, "EP": 0.6}})
    found = last(
        surge, "rate", f"rate 50 generations after a surge of 60%; a flip by 300 takes {needed:.1%}"
    )
    yield Claim(
        "§5",
        "At 5% enclisis, only a surge of over 60% EP speakers brings a change.",
        found,
        0.6 < needed < 0.65,
    )
    unstable = next(x for x, stable in fixed_points(_hers(0.05), 0.05) if not stable)
    found = Evidence("the unstable fixed point with CIP's rate frozen at 0.05", unstable)
    yield Claim(
        "§5, Figure 2",
        "That threshold can be read from the diagram with p fixed.",
        found,
        abs(unstable - 0.6) < 0.05,
    )
    found = _share(_hers(0.8, generations=10), "from a rate of 0.8")
    yield Claim("§5", "At 80% enclisis the change is inevitable.", found, found.theory > 0.99)
    found = last(_hers(0.5), "rate", "rate in generation 300, from 0.5, with 100 items")
    yield Claim(
        "§5, Figure 3", "50% enclisis drives no change.", found, abs(found.theory - 0.5) < 0.01
    )
    found = _flip(_hers(0.5, 10, 40), "from 0.5, with 10 items")
    yield Claim(
        "§5, Figure 3",
        "Nor does it with that figure's shorter lessons.",
        found,
        np.isinf(found.theory),
    )
    found = Evidence("the largest E[α|k] under it; EP needs more than ½", _misprinted_best(100))
    yield Claim(
        "§4.2", "The likelihood as printed lets a learner choose EP.", found, found.theory > 0.5
    )
    once, twice = Clitics.threshold(100), Clitics.threshold(100, 2.0)
    found = Evidence(f"its threshold at 100 items; with the prior once, {once}", twice)
    yield Claim(
        "§4.5",
        "The rule as printed, with the prior twice, gives her decisions.",
        found,
        once == twice,
    )


def _misprinted_best(items: int) -> float:
    prior = Clitics.joint_posterior(0, 0, resolution=600)
    alpha, p = (np.indices(prior.shape) + 0.5) / len(prior)
    weights = (
        prior * ((1 - alpha) * (1 + p)) ** k * ((1 - alpha) * (1 - p)) ** (items - k)
        for k in range(items + 1)
    )
    return float(max((w * alpha).sum() / w.sum() for w in weights))


def _batch_learners() -> Iterator[Claim]:
    galves = _reviewed({"kind": "galves", "enclitic": [2] * 10 + [12]}, "mle", 0)
    found = _share(galves, "the enclitic's weight goes from 2 to 12 after generation 10")
    yield Claim(
        "§3.2, Galves",
        "A change of prosody can carry CIP to EP.",
        found,
        series(galves, "share:EP")[10] < 0.1 and found.theory > 0.99,
    )
    found = _share(_reviewed(_niyogi(0.2, 0.3), "mle"), "n = 10, p = 0.2, q = 0.3")
    yield Claim(
        "§3.3, Niyogi", "With np > 1, CIP and EP coexist.", found, 0.01 < found.theory < 0.99
    )
    found = _share(_reviewed(_niyogi(0.01, 0.2), "mle"), "n = 10, p = 0.01, q = 0.2")
    yield Claim(
        "§3.3, Niyogi", "With np < q, everyone comes to speak EP.", found, found.theory > 0.99
    )
    for rule in ("mle", "subset"):
        found = _share(
            _reviewed(_niyogi(0.01, 0.2), rule, 1), "from all EP, with p = 0.01 and q = 0.2"
        )
        yield Claim(
            f"§3.3, {rule}", "A population that is all EP stays so.", found, found.theory > 1 - 1e-9
        )
    longer = series(_reviewed(_niyogi(0.2, 0.3), "subset"), "share:EP")[-1]
    found = _share(
        _reviewed(_niyogi(0.2, 0.3), "subset", items=3), f"3 items, against {longer:.3f} with 10"
    )
    yield Claim(
        "§3.3, subset",
        "Fewer clitics in a lesson can bring the change.",
        found,
        longer < 0.5 < found.theory,
    )


def _other_learners() -> Iterator[Claim]:
    ends = [
        x
        for p in np.linspace(0.01, 0.49, 7)
        for x, _ in fixed_points(_reviewed(_niyogi(p, 0.3), "trigger"))
    ]
    found = _share(
        _reviewed(_niyogi(0.05, 0.3), "trigger", 0.9),
        "p = 0.05; the verdict covers p from 0.01 to 0.49",
    )
    yield Claim("§3.4, trigger", "The share of EP ends between 0 and ½.", found, max(ends) <= 0.5)
    count, parse = (
        _reviewed(_ENCLISIS, {"kind": "briscoe", "update": u}, 0.5, 20, 1)
        for u in ("count", "parse")
    )
    formula = series(count, "share:EP")[-1]
    found = _share(parse, f"her formula gives {formula:.3f}")
    yield Claim(
        "§3.5, Briscoe",
        "Her closing formula is the learner that she describes.",
        found,
        abs(found.theory - formula) < 0.01,
    )
    for rule in ("pearl", "yang"):
        scenarios = [_reviewed(_ENCLISIS, rule, 0.1, items, 1) for items in (5, 10, 15, 20)]
        steps = np.diff([series(scenario, "share:EP")[-1] for scenario in scenarios])
        found = _share(scenarios[-1], "20 items")
        says = "The update is linear: each item closes a fixed share of the gap (on our reading)."
        yield Claim(
            f"§3.5, {rule.title()}",
            says,
            found,
            np.isclose(steps[1] ** 2, steps[0] * steps[2], 1e-6, 0),
        )
    language = {"kind": "bayesian_clitics", "p": 0.3, "error": 0.1}
    many = _reviewed(language, "bayes", items=3).set({"learners.0.prior": [0.6, 0.4]})
    one = many.set(
        {"teaching.teachers": "one", "network.size": 10, "replicates": 200, "engine": "mesa"}
    )
    for scenario, teachers in ((one, "one teacher"), (many, "many teachers")):
        found = _share(scenario, "its prior is 0.4")
        yield Claim(
            "§3.6, §3.7",
            f"Samplers converge to the prior, with {teachers} a lesson.",
            found,
            abs(found.theory - 0.4) < 1e-3,
        )
    found = _share(one.set({"learners.0.policy": "map"}), "its prior is 0.4")
    yield Claim(
        "§3.6", "MAP learners can end away from the prior.", found, abs(found.theory - 0.4) > 0.01
    )


def figures() -> Iterator[tuple[str, str, Figure]]:
    yield "lai-1", "Figure 1. The prior.", plots.joint_prior()
    whole, ax = style.axes(None, 6.4, 5.4)
    for p in (0.05, 0.1, 0.2, 0.5, 0.8, 1.0):
        plots.transition_diagram(_hers(p), p, f"p = {p}", ax)
    yield (
        "lai-2",
        "Figure 2. The share of EP, with CIP speakers' rate of enclisis frozen at p.",
        whole,
    )
    whole, ax = style.axes(None, 6.4, 5.4)
    for items in (10, 20, 50, 80, 100):
        plots.transition_diagram(_hers(0.5, items), label=f"N = {items}", ax=ax)
    yield (
        "lai-3",
        "Figure 3. The overall rate of enclisis, for lessons of N items. It never falls.",
        whole,
    )
    rates = np.arange(60, 71) / 100
    for number, measure, label in (
        (4, "share:EP", "share of EP"),
        (5, "rate", "overall rate of enclisis"),
    ):
        whole, ax = style.axes(None, 7.4, 4.4)
        shades = style.ramp(len(rates), 0.9)
        curves = [series(_hers(rate, generations=450), measure) for rate in rates]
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
            whole,
        )
