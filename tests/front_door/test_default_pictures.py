"""A run draws the learner and the generation that tell its story, and leaves out empty pictures."""

import numpy as np
from helpers import scenario

import iterlearn
from iterlearn import plots
from iterlearn.plots.gallery import pictures_of

COPYING = {"kind": "finite", "grammars": ["old", "new"], "likelihood": [[1, 0], [0, 1]]}


def copiers(network, new, generations=3):
    start = {"grammar": "old", "seats": {"new": new}}
    keys = {"network": network, "start": start, "generations": generations, "seed": 1}
    return iterlearn.run(
        iterlearn.Scenario(language=COPYING, teaching={"items": 1}, engine="array", **keys)
    )


def test_copiers_on_a_grid_get_a_map_that_rings_the_first_speakers():
    result = copiers({"kind": "grid", "size": 2500}, [0, 1, 50, 51])
    pictures = pictures_of(result)
    assert list(pictures) == ["trajectories", "network"]
    parts = {each.get_gid(): each for each in pictures["network"].draw().axes[0].collections}
    founders = parts["seats"].get_offsets()[[0, 1, 50, 51]]
    assert np.array_equal(parts["founders"].get_offsets(), founders)


def test_villages_that_end_alike_are_shown_while_they_differ():
    network = {"kind": "communities", "groups": [100, 100], "within": 0.2, "between": 0.02}
    result = copiers(network, list(range(100)), 25)
    assert "ancestry" in pictures_of(result)
    is_new = (result.learners["grammar"] == "new").to_numpy().reshape(26, 2, 100)
    gaps = np.ptp(is_new.mean(axis=2), axis=1)
    texts = [text.get_text() for text in pictures_of(result)["network"].draw().axes[0].texts]
    shown = next(int(text.split()[1]) for text in texts if text.startswith("generation"))
    assert gaps[shown] >= 2 / 3 > gaps[shown + 1 :].max()


def test_a_complete_network_where_nobody_is_taught_is_left_out():
    given = scenario(network={"kind": "complete", "size": 5}, teaching={"items": 1, "turnover": 0})
    assert "network" not in pictures_of(iterlearn.run(given))


def test_a_long_run_with_slow_turnover_shows_a_newcomer_and_no_genealogy():
    teaching = {"items": 2, "turnover": 0.05}
    result = iterlearn.run(
        scenario(network={"kind": "ring", "size": 6}, teaching=teaching, generations=70)
    )
    pictures, first = pictures_of(result), result.learners.query("born > 0").iloc[0]
    assert "genealogy" not in pictures
    title = pictures["belief"].draw().axes[0].get_title("left")
    assert title.endswith(f"seat {first['seat']}, generation {first['born']}")


def test_the_band_of_a_rate_stays_within_0_and_1():
    result = iterlearn.run("regularisation")
    heights = plots.posteriors(result).axes[0].collections[0].get_paths()[0].vertices[:, 1]
    assert 0 <= heights.min() < heights.max() <= 1
    assert {0, 1} & set(heights)
