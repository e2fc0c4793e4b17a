"""Founders hold their grammar for life, even where later learners choose theirs anew."""

import numpy as np
import pytest
from helpers import finite, predicted, scenario
from scipy import stats

import iterlearn

pytestmark = pytest.mark.parametrize("redraw", ["lesson", "item"])

# In both languages, a founder of either grammar always says that grammar's own sentence.
LANGUAGES = {
    "table": (finite(np.eye(2)), "a", "b", {}),
    "clitics": ({"kind": "clitics"}, "CIP", "EP", {"rate": 0}),
}


def mixed_founders(name, redraw, seats, **teaching):
    """Return one generation after founders of whom 0.3 hold the first grammar."""
    language, first, second, rate = LANGUAGES[name]
    return scenario(
        language=language,
        learners=[{"policy": "map"}],
        network={"kind": "complete", "size": seats},
        teaching={"items": 3, "redraw": redraw, **teaching},
        start={"shares": {first: 0.3, second: 0.7}, **rate},
        record={"measures": ["entropy"]},
        generations=1,
    )


@pytest.mark.parametrize("name", LANGUAGES)
def test_a_preference_picks_among_the_grammars_that_founders_hold(name, redraw):
    first = LANGUAGES[name][1]
    given = mixed_founders(name, redraw, 2, prefer={"kind": "content", "appeal": {first: 4}})
    in_the_limit = 4 * 0.3 / (4 * 0.3 + 0.7)
    of_two_seats = 0.3**2 + 2 * 0.3 * 0.7 * 4 / 5
    assert predicted(given, f"share:{first}")[1] == pytest.approx(in_the_limit)
    assert predicted(given, f"share:{first}", finite=True)[1] == pytest.approx(of_two_seats)


@pytest.mark.parametrize("name", LANGUAGES)
def test_pupils_share_the_luck_of_their_founders(name, redraw):
    given, first = mixed_founders(name, redraw, 2), LANGUAGES[name][1]
    holders = np.arange(3)
    chances = stats.binom.pmf(holders, 2, 0.3) @ stats.binom.pmf(holders, 2, holders[:, None] / 2)
    assert iterlearn.law(given, f"share:{first}").loc[1].tolist() == pytest.approx(chances)


@pytest.mark.parametrize("seats", [2, 500])
@pytest.mark.parametrize("name", LANGUAGES)
def test_the_sd_includes_that_of_the_founders(name, seats, redraw):
    given, first = mixed_founders(name, redraw, seats), LANGUAGES[name][1]
    variances = 0.3 * 0.7 / seats * np.array([1, 2 - 1 / seats])
    assert predicted(given, f"share:{first}", "sd", finite=True) == pytest.approx(variances**0.5)


@pytest.mark.parametrize("finite_theory", [False, True])
@pytest.mark.parametrize("name", LANGUAGES)
def test_a_founder_has_the_entropy_of_its_own_grammar(name, finite_theory, redraw):
    given = mixed_founders(name, redraw, 2, prefer={"kind": "conformist", "exponent": 2})
    assert predicted(given, "entropy", finite=finite_theory)[0] == pytest.approx(0)


def test_a_neutral_grammar_fixes_with_the_chance_of_its_share(redraw):
    table = iterlearn.fixation(mixed_founders("table", redraw, 3), "a").table
    assert table.loc[0, "eventual_chance"] == pytest.approx(0.3)
