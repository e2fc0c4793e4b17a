"""Long pasts, many changes and large bootstraps share their work, or are refused at once."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import scenario
from scipy import stats

import iterlearn
from iterlearn.base.errors import InputError
from iterlearn.models.history import History
from iterlearn.models.state import State
from iterlearn.models.teachers import by_preference, teacher_sampler_for
from iterlearn.networks import Network
from iterlearn.networks.preferences import Conformist, Content, Fitness, preference
from iterlearn.networks.teachers import Teachers
from iterlearn.scenario.build import build

SEATS = 4
KITE = nx.Graph([(0, 1, {"weight": 3}), (0, 2), (1, 2), (2, 3)])
NETWORKS = {"complete": Network(SEATS), "kite": Network.from_graph(KITE)}
PREFERENCES = {
    "content": Content({"a": 0.0, "b": 3.0}),
    "conformist": Conformist(-1.5),
    "fitness": Fitness(0.1),
}
LANGUAGE = iterlearn.agents.Finite(["a", "b"], np.eye(2))


def generations(network, prefer, depth, replicates, monkeypatch):
    """Yield a sampler that groups its elders and one that does not, over 40 random generations."""
    rng, rows = np.random.default_rng(0), replicates * SEATS
    columns = {"grammar": np.zeros(rows, int), "born": np.zeros(rows, int), "x": np.zeros(rows)}
    columns["type"] = np.zeros(rows, int)
    history = History(State(columns, SEATS, (), ("all",)), columns, max(depth, 8))
    samplers = [teacher_sampler_for(Teachers(network, 0.2, depth), prefer, history) for _ in "ab"]
    for generation in range(40):
        # Nobody has b at first, so some groups are empty, and content likes no teacher.
        grammars = (rng.random(rows) < np.linspace(0.1, 0.9, rows)) * (generation > 2)
        born = np.full(rows, generation)
        history.remember(columns | {"grammar": grammars, "born": born, "x": rng.random(rows)})
        for sampler, least in zip(samplers, (0, np.inf), strict=True):
            monkeypatch.setattr(by_preference, "_WORTH_GROUPING", least)
            sampler.prepare(LANGUAGE)
        yield samplers


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("prefer", PREFERENCES)
@pytest.mark.parametrize("depth", [5, 8, 40])
def test_grouped_elders_are_heard_as_often_as_listed_ones(network, prefer, depth, monkeypatch):
    rng, draws = np.random.default_rng(1), 5000
    for grouped, plain in generations(
        NETWORKS[network], PREFERENCES[prefer], depth, 1, monkeypatch
    ):
        seat = plain.history.generation % SEATS
        elders, chances = plain.chances(seat)
        np.testing.assert_allclose(grouped.chances(seat), (elders, chances), atol=1e-12)
        parts = grouped.one_per_item(np.array([seat]), draws, rng)
        for drawn, items in [(grouped.one_each(np.full(draws, seat), rng), None), parts[1:]]:
            counts = np.bincount(drawn, items, elders.max() + 1)[elders]
            assert counts.sum() == draws
            tails = (
                stats.binom.cdf(counts, draws, chances),
                stats.binom.sf(counts - 1, draws, chances),
            )
            assert np.min(tails) > 1e-8  # there are about 100,000 counts in all


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("depth", [5, 40])
def test_grouped_elders_have_the_same_mean_and_show_the_same_shares(network, depth, monkeypatch):
    shown, read = [], []

    @iterlearn.preference(batched=True)
    def watchful(shares):
        shown.append(shares)
        return 2 - shares

    def vectors(elders):
        read.append(len(elders))
        return plain.history.columns["x"][elders, None] ** [1, 2]

    prefer = preference.build("watchful")
    for grouped, plain in generations(NETWORKS[network], prefer, depth, 3, monkeypatch):
        assert len(shown) == 2 * plain.history.generation
        np.testing.assert_allclose(shown[-2], shown[-1], atol=1e-12)
        expected = plain.mean_over_teachers(vectors, True)
        read.clear()
        np.testing.assert_allclose(grouped.mean_over_teachers(vectors, True), expected)
        if plain.history.generation <= depth:  # nobody has left, so only the latest are read
            assert max(read) == 3 * SEATS


@pytest.mark.parametrize("depth", [8, 40])
def test_a_resumed_run_groups_its_elders_in_the_same_order(depth, monkeypatch):
    prefer, rows = PREFERENCES["fitness"], np.arange(3 * SEATS)
    for grouped, _ in generations(NETWORKS["kite"], prefer, depth, 3, monkeypatch):
        monkeypatch.setattr(by_preference, "_WORTH_GROUPING", 0)
        fresh = teacher_sampler_for(grouped.teachers, prefer, grouped.history)
        fresh.prepare(LANGUAGE)
        values = fresh.history.columns["x"][:, None]
        np.testing.assert_equal(
            *(
                [
                    sampler.one_each(rows, np.random.default_rng(0)),
                    sampler.mean_over_teachers(values.__getitem__, True),
                ]
                for sampler in (grouped, fresh)
            )
        )


def test_a_hopeless_preference_for_ages_is_refused():
    @iterlearn.preference
    def youth(age):
        return 1 / age

    teaching = {"items": 1, "depth": "all", "prefer": "youth"}
    given = scenario(network={"kind": "complete", "size": 10}, teaching=teaching)
    with pytest.raises(InputError, match=rf"teaching\.depth.*{10 * 200_000 * 199_999 // 2:,}"):
        iterlearn.run(given.set({"generations": 200_000, "replicates": 1}))


def test_eras_share_a_weighted_network_until_it_differs():
    base = iterlearn.Scenario.read("drift").set(
        {
            "network": {"kind": "small_world", "size": 40, "neighbours": 4, "rewire": 0.3},
            "teaching.prefer": {"kind": "prestige", "exponent": 1},
        }
    )
    steps = [
        {"teaching.items": 2},
        {"teaching.parent": 0.5},
        {"teaching.prefer.exponent": 2},
        {"teaching.prefer.exponent": 1},
        {"network.neighbours": 6},
        {"network.neighbours": 4},
    ]
    changes = [{"at": at + 1, "set": step} for at, step in enumerate(steps)]
    teachers = [now.teachers for _, now in build(base.set({"changes": changes})).spec.eras]
    networks = [each.network for each in teachers]
    assert [networks.index(network) for network in networks] == [0, 0, 0, 3, 0, 5, 0]
    assert [teachers.index(each) for each in teachers] == [0, 0, 2, 3, 2, 5, 2]
    for step, each in zip(steps, teachers[1:], strict=True):
        base = base.set(step)
        alone = build(base).spec.at(1).teachers
        np.testing.assert_equal(each.network.arcs.toarray(), alone.network.arcs.toarray())
        assert each.parent == alone.parent


@pytest.mark.parametrize(
    ("finite", "rows", "numbers", "fits"),
    [
        (True, 5000, (200_000 + 4000) * 5000, []),
        (False, 5000, (200_000 + 4000) * 5000, []),
        (True, 4, 400_000 * (4 + 4 * 101), ["Fitting the null"]),
    ],
)
def test_a_large_bootstrap_is_refused_before_the_model_is_fitted(
    finite, rows, numbers, fits, monkeypatch
):
    from iterlearn.fitting.fit import _Fitter

    labels, fit = [], _Fitter.fit
    monkeypatch.setattr(_Fitter, "fit", lambda *given: labels.append(given[2]) or fit(*given))
    table = pd.DataFrame({"year": np.arange(rows) % 4 * 25, "new": 3, "all": 10})
    appeal = "teaching.prefer.appeal.new"
    with pytest.raises(InputError, match=f"bootstrap: {numbers:,} numbers"):
        iterlearn.fit(
            iterlearn.Scenario.read("drift").set({"network.size": 100}),
            table,
            time="year",
            count="new",
            total="all",
            measure="share:new",
            free={appeal: (0.1, 10)},
            null={appeal: 1},
            finite=finite,
            bootstrap=200_000,
        )
    assert labels == fits
