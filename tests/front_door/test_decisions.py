"""The values that `plots.decisions` draws."""

import numpy as np
import pytest
from helpers import ERRORS, TABLE, crowd, finite, scenario

import iterlearn
from iterlearn import plots
from iterlearn.plots import style
from iterlearn.plots.choices import SIMULATED_LEARNERS

TWO = finite([[0.7, 0.3], [0.3, 0.7]])
LARGEST_ERROR = ERRORS * 0.5 / SIMULATED_LEARNERS**0.5


def curves(given, **keys):
    return [line.get_ydata() for line in plots.decisions(given, **keys).axes[0].lines]


def legend_of(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


def cases(*policies):
    return [{"name": name, "set": {"learners.0.policy": name}} for name in policies]


def posterior_of_second(items, prior=0.5):
    odds = prior / (1 - prior) * (7 / 3) ** (2 * np.arange(items + 1) - items)
    return odds / (1 + odds)


@pytest.fixture
def one_draw():
    @iterlearn.policy
    def one_draw(posterior, rng):
        return rng.multinomial(1, posterior)

    return one_draw


def test_lais_learner_takes_ep_from_80_enclitics():
    (line,) = plots.decisions("portuguese").axes[0].lines
    assert np.array_equal(line.get_xdata(), np.arange(101))
    assert np.array_equal(line.get_ydata(), np.arange(101) >= 80)


def test_the_three_policies_of_the_example():
    posterior = posterior_of_second(6, 0.4)
    assert np.allclose(curves("policies"), [posterior, posterior > 0.5, posterior > 0.2])
    assert legend_of(plots.decisions("policies")) == ["Sampling", "MAP", "Expected utility"]


def test_each_type_has_its_own_lesson_in_the_generation_asked_for():
    types = [{"name": "brief", "items": 1}, {"name": "usual"}]
    given = scenario(language=TWO, learners=types, teaching={"items": [2, 4, 6]})
    brief, usual = curves(given, generation=2)
    assert np.allclose(brief, posterior_of_second(1))
    assert np.allclose(usual, posterior_of_second(4))
    assert legend_of(plots.decisions(given)) == ["brief", "usual"]


@pytest.mark.parametrize(
    "keys",
    [
        {"language": "frequency", "start": {"rate": 0.5}},
        {"language": {"kind": "variants", "variants": ["x", "y"]}, "start": {"rates": [0.5, 0.5]}},
    ],
)
def test_rates_have_their_mean_and_their_spread(keys):
    given = scenario(learners=[{"prior": 2}], cases=cases("sample", "map"), **keys)
    heard = np.arange(4)
    mean = (heard + 2) / 7
    assert np.allclose(curves(given), [mean, (heard + 1) / 5])
    corners = plots.decisions(given).axes[0].collections[0].get_paths()[0].vertices
    tops = [corners[corners[:, 0] == count, 1].max() for count in heard]
    assert np.allclose(tops, mean + np.sqrt(mean * (1 - mean) / 8))


def test_three_grammars_over_two_sentences_have_a_panel_each():
    table = np.array([[0.8, 0.2], [0.5, 0.5], [0.1, 0.9]])
    given = scenario({"teaching.items": 1}, language=finite(table))
    drawn = [ax.lines[0].get_ydata() for ax in plots.decisions(given).axes]
    assert np.allclose(drawn, table / table.sum(axis=0))


def test_more_sentences_give_what_each_teachers_grammar_becomes(one_draw):
    given = scenario({"teaching.items": 1}, cases=cases("sample", "map", "one_draw"))
    panels = plots.decisions(given).axes[:3]
    sampled, best, simulated = (ax.images[0].get_array() for ax in panels)
    table = np.array(TABLE)
    assert np.allclose(sampled, table @ (table / table.sum(axis=0)).T)
    assert np.allclose(best, table)  # each sentence is likeliest under its own grammar
    assert np.allclose(simulated, sampled, atol=LARGEST_ERROR)
    assert [ax.get_title() for ax in panels] == ["sample", "map", "one_draw (simulated)"]


def test_a_policy_that_draws_is_simulated_with_the_seed(one_draw):
    given = scenario(language=TWO, cases=cases("one_draw"))
    assert np.allclose(curves(given), posterior_of_second(3), atol=LARGEST_ERROR)
    assert np.array_equal(curves(given), curves(given))
    assert not np.array_equal(curves(given), curves(given.set({"seed": 2})))
    assert legend_of(plots.decisions(given)) == ["one_draw (simulated)"]


def test_a_rule_that_depends_on_the_order_of_items_is_simulated():
    given = scenario(language=finite([[1, 0], [0, 1]]), learners=[{"rule": "trigger"}])
    # This learner ends with the grammar of the last item that it heard.
    assert np.allclose(curves(given), np.arange(4) / 3, atol=LARGEST_ERROR)
    assert legend_of(plots.decisions(given))[0].endswith("(simulated)")


def test_a_rule_that_tells_teachers_apart_is_drawn_only_for_one_teacher():
    @iterlearn.rule
    def first_teacher(by_teacher):
        return by_teacher[0] / by_teacher[0].sum()

    given = scenario(language=TWO, learners=[{"rule": first_teacher}])
    assert np.allclose(curves(given), np.arange(4) / 3)
    with pytest.raises(iterlearn.InputError, match="tells its teachers apart"):
        plots.decisions(given.set(crowd(4, 3)))


@pytest.mark.parametrize(
    ("given", "keys", "message"),
    [
        ("theorem-3", {}, "language: decisions can be drawn for"),
        ("chain", {"generation": 0}, "generation: must be from 1 to 25"),
        (scenario(cases=cases("sample", "map")), {"ax": style.axes(None)[1]}, "needs 2 panels"),
        (scenario(sweep={"language": [TWO, finite()]}), {}, "differ in their grammars"),
        (scenario(sweep={"teaching.items": range(1, 14)}), {}, "12 kinds of learner at most"),
    ],
)
def test_what_cannot_be_drawn_is_refused(given, keys, message):
    with pytest.raises(iterlearn.InputError, match=message):
        plots.decisions(given, **keys)
