"""Each row of the manual's table of when there is theory (docs/concepts/theory.md) is true."""

import pytest

import iterlearn

PLAIN = {
    "generations": 2,
    "language": {"kind": "finite", "grammars": ["a", "b"], "likelihood": [[0.8, 0.2], [0.3, 0.7]]},
    "learners": [{}],
    "teaching": {"items": 3},
    "start": {"grammar": "a"},
}
MANY = {"teaching.teachers": "many"}
CONFORMIST = {"teaching.prefer": {"kind": "conformist", "exponent": 2}}
INHERITED = {"inheritance": {}, "learners": [{}, {"policy": "map"}]}
THREE = {"language.grammars": list("abc"), "language.likelihood": [[1, 0], [0, 1], [0.5, 0.5]]}


def kind_of_theory(scenario, finite):
    try:
        return iterlearn.predict(scenario, finite).attrs["kind"]
    except iterlearn.NoTheory:
        return None


@pytest.mark.parametrize(
    ("network", "size", "keys", "plain", "finite"),
    [
        ("ring", 50, {}, "exact", "exact"),
        ("star", 50, {"teaching.prefer": "prestige"}, "exact", "exact"),
        ("complete", 50, MANY, "limit", "exact"),
        ("complete", 50, CONFORMIST, "limit", "exact"),
        ("complete", 6000, MANY, "limit", None),
        ("complete", 100, MANY | THREE, "limit", "exact"),
        ("complete", 200, MANY | THREE, "limit", None),
        ("ring", 8, MANY, None, "exact"),
        ("ring", 8, CONFORMIST, None, "exact"),
        ("ring", 16, MANY, None, None),
        ("complete", 50, INHERITED, "limit", None),
        ("ring", 8, INHERITED, None, None),
        ("complete", 50, MANY | {"learners.0.rule": "pearl"}, "limit", None),
        ("complete", 50, MANY | {"learners.0.rule": "yang"}, "limit", None),
        ("complete", 50, {"learners.0.rule": "pearl"}, None, None),
        ("ring", 8, MANY | {"learners.0.rule": "yang"}, None, None),
        ("ring", 8, {"learners.0.policy": "squared"}, "exact", "exact"),
        ("ring", 8, {"learners.0.policy": "noisy"}, None, None),
        ("ring", 8, {"conversation.rounds": 1}, None, None),
        ("ring", 8, {"mechanisms": [{"kind": "idle"}]}, None, None),
    ],
)
def test_which_models_have_theory(network, size, keys, plain, finite):
    @iterlearn.policy
    def squared(posterior):
        return posterior**2 / sum(posterior**2)

    @iterlearn.policy
    def noisy(posterior, rng):
        return rng.multinomial(3, posterior) / 3

    @iterlearn.mechanism
    class Idle(iterlearn.models.Mechanism):
        def on_adulthood(self, speakers, rng):
            pass

    scenario = iterlearn.Scenario(**PLAIN, network={"kind": network, "size": size}).set(keys)
    assert (kind_of_theory(scenario, False), kind_of_theory(scenario, True)) == (plain, finite)
