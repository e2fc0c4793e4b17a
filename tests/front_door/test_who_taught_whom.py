"""Named communities, the flows of items between groups, and one learner's ancestry."""

import pytest

import iterlearn

VILLAGES = {
    "kind": "communities",
    "groups": [30, 20],
    "names": ["Hill", "Coast"],
    "within": 0.3,
    "between": 0.05,
}


def run(changes=()):
    """Run two villages, of which only Coast starts with the grammar "new"."""
    scenario = iterlearn.Scenario(
        language={
            "kind": "finite",
            "grammars": ["old", "new"],
            "likelihood": [[0.8, 0.2], [0.2, 0.8]],
        },
        network=VILLAGES,
        start={"grammar": "old", "seats": {"new": {"community": "coast"}}},
        teaching={"items": 3},
        generations=8,
        seed=1,
    )
    return iterlearn.run(scenario.set(dict(changes)))


def test_communities_go_by_their_names():
    result = run({"record.by": ["community"]})
    assert result.seats["attribute:community"].tolist() == ["Hill"] * 30 + ["Coast"] * 20
    founders = result.summary.query("generation == 0").set_index("measure")["mean"]
    assert founders["share:new[community=Coast]"] == 1
    assert founders["share:new[community=Hill]"] == 0


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["Hill"], "network.names: needs one name for each of the 2 `groups`, but has 1"),
        (["Hill", "hill"], "network.names.1: two communities are called 'hill'"),
        (["Hill", " "], "network.names.1: is empty"),
    ],
)
def test_names_that_do_not_tell_communities_apart_are_refused(names, message):
    with pytest.raises(iterlearn.InputError, match=message):
        run({"network.names": names})
