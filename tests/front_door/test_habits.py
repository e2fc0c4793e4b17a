"""What users do out of habit, from Mesa, NumPy and other tools."""

import mesa
import numpy as np
import pandas as pd
import pytest
from helpers import scenario

import iterlearn
from iterlearn.models import Population

CROWD = scenario(network={"kind": "complete", "size": 60}, generations=4)


def batch(model=Population, parameters=None, **options):
    parameters = {"scenario": [CROWD], **(parameters or {})}
    return pd.DataFrame(mesa.batch_run(model, parameters, display_progress=False, **options))


def history(model):
    while model.running:
        model.step()
        yield model.measures["share:a"]


@pytest.mark.filterwarnings("ignore:The `iterations` keyword")
def test_batch_run_gives_each_iteration_its_own_history_and_repeats_it():
    options = {"parameters": {"replicate": [0, 1]}, "iterations": 3, "data_collection_period": 1}
    rows = batch(**options)
    histories = rows.groupby("RunId")["share:a"].agg(tuple)
    assert histories.nunique() == 6
    assert rows["generation"].tolist() == [1, 2, 3, 4] * 6
    assert list(histories[0]) == list(history(Population(CROWD)))
    assert batch(**options)["share:a"].equals(rows["share:a"])


def test_batch_run_reports_the_last_generation_by_default():
    assert batch()["generation"].tolist() == [4]


def test_batch_run_leaves_a_subclass_its_own_collector():
    class Mine(Population):
        def __init__(self, scenario, rng=None):
            super().__init__(scenario, rng=rng)
            self.datacollector = mesa.DataCollector({"twice": lambda model: 2 * model.generation})

        def step(self):
            super().step()
            self.datacollector.collect(self)

    assert batch(Mine, data_collection_period=1)["twice"].tolist() == [2, 4, 6, 8]


def test_rng_takes_the_place_of_the_seed():
    wanted = list(history(Population(CROWD.set({"seed": 7}))))
    assert list(history(Population(CROWD, rng=np.int64(7)))) == wanted
    rng = np.random.default_rng(7)
    assert list(history(Population(CROWD, rng=rng))) != list(history(Population(CROWD, rng=rng)))


def test_a_point_is_found_despite_rounding_and_an_exact_match_comes_first():
    noises = [*np.arange(0.1, 0.35, 0.1), 0.2 + 1e-15, 1e-20]
    result = iterlearn.run(scenario(sweep={"language.noise": noises}))
    for asked, found in ((0.3, noises[2]), (0.2 + 1e-15, noises[3]), (1e-20, 1e-20)):
        point = result.at({"language.noise": asked})
        assert point.info["points"][0]["parameters"] == {"language.noise": found}
        assert len(point.summary) == len(result.summary) / 5
    with pytest.raises(iterlearn.InputError, match="no point"):
        result.at({"language.noise": 0.3001})


def test_the_founders_shares_may_be_a_list(tmp_path):
    listed = CROWD.set({"start": {"shares": [0.25, 0, 0.75]}})
    named = CROWD.set({"start": {"shares": {"a": 0.25, "c": 0.75}}})
    assert iterlearn.run(listed, tmp_path).summary.equals(iterlearn.run(named).summary)
    assert "in order are 0.25, 0, 0.75" in (tmp_path / "methods.md").read_text("utf-8")
    for key in ("start.shares.b", "start.shares.1"):
        founders = iterlearn.predict(listed.at({key: 0.6})).query("generation == 0")["mean"]
        assert founders[:3].tolist() == pytest.approx([0.1, 0.6, 0.3])
    with pytest.raises(iterlearn.InputError, match="one for each of 3 grammars"):
        iterlearn.predict(CROWD.set({"start": {"shares": [0.5, 0.5]}}))
    with pytest.raises(iterlearn.InputError, match=r"start\.shares\.a: "):
        iterlearn.predict(CROWD.set({"start": {"shares": {"a": 2}}}))


@pytest.mark.parametrize("text", ["10", "[1, 2, 3]"])
def test_a_lesson_length_in_quotation_marks_is_called_text(text):
    with pytest.raises(iterlearn.InputError, match=r"teaching\.items: is the text .* without quot"):
        iterlearn.predict(scenario({"teaching.items": text}))


@pytest.mark.parametrize("second", ["[learners]", "[[learners]]"])
def test_a_repeated_table_is_told_to_take_two_brackets(second, tmp_path):
    (tmp_path / "s.toml").write_text(f"[learners]\nshare = 0.5\n{second}\nshare = 0.5\n")
    with pytest.raises(iterlearn.InputError, match=r"two brackets each time, as in \[\[learners"):
        iterlearn.Scenario.read(tmp_path / "s.toml")
