"""Pictures and the page show each learner's own prior, and replicates that stop early."""

import numpy as np
import pytest
from helpers import crowd, scenario

import iterlearn
from iterlearn import plots
from iterlearn.agents import Learner


def drawn_prior(result, **which):
    return [bar.get_height() for bar in plots.belief(result, **which).axes[0].patches[:3]]


def holding(prior):
    class Holder(Learner):
        def learn(self, lesson):
            self.prior = self.type.prior
            super().learn(lesson)
            self.prior = prior

    return Holder


def test_a_belief_has_the_agents_own_prior(tmp_path):
    class BySeat(Learner):
        def arrive(self, learner_type, generation):
            super().arrive(learner_type, generation)
            self.prior = np.array([8.0, 1, 1] if self.seat == "0" else [0.1, 0.2, 0.7])

    iterlearn.run(scenario(**crowd(2, 3)), tmp_path / "out", learner=BySeat, plots=False)
    result = iterlearn.load(tmp_path / "out")
    assert drawn_prior(result, seat=0) == pytest.approx([0.8, 0.1, 0.1])
    assert drawn_prior(result, seat=1) == pytest.approx([0.1, 0.2, 0.7])
    assert "prior" not in iterlearn.run(scenario()).learners


@pytest.mark.parametrize(
    ("language", "start"),
    [("frequency", {"rate": 0.5}), ("gaussian", {"mean": 1}), ("regression", {"mean": [1, 2]})],
)
def test_a_prior_of_the_agents_own_design_is_not_replaced_by_the_types(language, start):
    result = iterlearn.run(scenario(language=language, start=start), learner=holding({"my": 1}))
    founder, learner = result.learners["prior"][:2]
    assert founder == pytest.approx(result.info["points"][0]["types"][0]["prior"])
    assert np.isnan(learner).all()
    figure = plots.belief(result)
    legend = figure.axes[0].get_legend() or figure.legends[0]
    assert legend.get_texts()[0].get_text() == "prior (not recorded)"


@pytest.mark.parametrize("engine", ["mesa", "array"])
def test_a_belief_has_the_prior_that_a_change_gave(engine):
    change = {"at": 2, "set": {"learners.0.prior": [0.1, 0.1, 0.8]}}
    given = scenario(learners=[{"prior": [0.5, 0.3, 0.2]}], changes=[change], engine=engine)
    result = iterlearn.run(given)
    assert drawn_prior(result, generation=1) == pytest.approx([0.5, 0.3, 0.2])
    assert drawn_prior(result, generation=2) == pytest.approx([0.1, 0.1, 0.8])


@pytest.mark.parametrize(
    "keys",
    [
        {},
        crowd(6, 2),
        crowd(60, 2) | {"engine": "array"},
        {"language": "signals", "start": {"grammar": "aa-ab-bb-ba"}},
    ],
)
def test_a_replicate_that_stops_among_its_founders_is_drawn(keys, tmp_path):
    result = iterlearn.run(scenario(stop="fixed", **keys), tmp_path / "out", plots=False)
    written = {path.name for path in iterlearn.report(result, gif=True)}
    assert {"belief.png", "genealogy.png", "spread.gif", "report.html"} <= written
    assert plots.belief(result).axes[0].get_title("left").endswith("generation 0")
    with pytest.raises(iterlearn.InputError, match="no generation 1"):
        plots.belief(result, 1)


def test_a_replicate_that_stops_while_others_go_on_is_drawn():
    start = {"shares": {"a": 0.5, "b": 0.5}}
    record = {"replicates": 8}
    result = iterlearn.run(
        scenario(stop="fixed", start=start, replicates=8, record=record, **crowd(2, 2))
    )
    ends = result.learners.groupby("replicate")["generation"].max()
    assert ends.min() == 0 < ends.max()
    for draw in (plots.belief, plots.posteriors, plots.genealogy, plots.network):
        assert draw(result, replicate=int(ends.idxmin())).axes
