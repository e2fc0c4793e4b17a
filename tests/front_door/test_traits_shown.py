"""A model of one's own in the pictures, on the page and in the explorer."""

import json
import shlex

import numpy as np
import pytest
from browsing import control, inspector, move, saved, serving, settled
from helpers import scenario
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.colors import to_hex
from playwright.sync_api import expect

import iterlearn
from iterlearn import plots, runs
from iterlearn.explorer.controls import ControlPanel
from iterlearn.explorer.worker import page_updates
from iterlearn.pages import charts, writeup
from iterlearn.plots import style
from iterlearn.plots.gallery import pictures_of
from iterlearn.plots.recorded import recorded_replicate
from iterlearn.results.labels import key_label

PLUGIN = """
import numpy as np

import iterlearn
from iterlearn.agents import Learner
from iterlearn.models import Mechanism


@iterlearn.mechanism
class Practice(Mechanism):
    gain: float = 2.0
    chance: float = 0.5
    rounds: int = 1
    resting: bool = False
    traits = {"idle": 7, "own_skill": 0, "pair": [0, 0], "known": [False] * 20, "long": [3] * 12}

    def __post_init__(self):
        if not 0 <= self.chance <= 1:
            raise iterlearn.InputError("needs a chance from 0 to 1.")

    def on_adulthood(self, speakers, rng):
        seats = np.arange(len(speakers.seats))
        speakers.traits["own_skill"][:] += self.gain * seats
        speakers.traits["pair"][:, 1] = seats
        speakers.traits["known"][seats, seats + speakers.generation] = True


@iterlearn.mechanism
class Star(Mechanism):
    rewires = True

    def on_adulthood(self, speakers, rng):
        hub = speakers.seats[speakers.generation % len(speakers.seats)]
        speakers.graph.clear_edges()
        for seat in speakers.seats:
            if seat != hub:
                speakers.graph.add_edges_from([(hub, seat), (seat, hub)])


@iterlearn.measure
def shared_names(traits):
    return float(traits["known"].sum())


@iterlearn.agent
class Listener(Learner):
    weight: float = 1.0
    traits = {"heard": 0.0}

    def learn(self, lesson):
        super().learn(lesson)
        self.set_trait("heard", self.weight * sum(lesson))
"""
# In generation t, seat i has the skill 2·i·t, so the mean over the five seats is 4·t.
PRACTICE = scenario(
    network={"kind": "ring", "size": 5},
    teaching={"items": 1, "turnover": 0},
    mechanisms=[{"kind": "practice"}],
    replicates=2,
)


@pytest.fixture(autouse=True)
def plugin(own_registries, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    iterlearn.load_plugin(tmp_path / "mine.py")
    return tmp_path / "mine.py"


def lines_by_panel(figure):
    return {ax.get_ylabel(): ax.lines[0].get_ydata().tolist() for ax in figure.axes}


def test_where_only_traits_change_the_defaults_are_about_them():
    result = iterlearn.run(PRACTICE)
    assert lines_by_panel(plots.trajectories(result)) == {"mean own skill": [0, 4, 8, 12]}
    assert writeup.write_up(result).outcome.startswith(
        "The mean own skill was 0 among the founders, and 12 in the last generation"
    )
    assert list(pictures_of(result)) == ["trajectories", "genealogy", "network"]
    genealogy = plots.genealogy(result)
    assert genealogy.axes[1].get_ylabel() == "own skill"
    assert "taught whom" not in genealogy.axes[0].get_title("left")


def test_traits_and_own_measures_have_panels_beside_the_grammars():
    changes = {"teaching.turnover": 1, "record.measures": ["shared_names"], "replicates": 1}
    result = iterlearn.run(PRACTICE.set(changes))
    figure = plots.trajectories(result)
    lines = lines_by_panel(figure)
    assert "share of learners" in lines
    assert lines["mean own skill"] == [0, 4, 4, 4]
    assert lines["shared names"] == [0, 5, 5, 5]
    assert figure.axes[-1].get_ylim()[1] >= 5  # its name begins like that of a share
    assert [chart["label"] for chart in charts.trajectories(result)[0]] == list(lines)
    assert writeup.write_up(result).outcome == (
        "The measure “shared names” was 0 among the founders, and 5 in the last generation. "
        "The mean own skill went from 0 to 4."
    )
    outcome = writeup.write_up(iterlearn.run(PRACTICE.set({"teaching.turnover": 1}))).outcome
    assert "The share of" in outcome
    assert "The mean own skill went from 0 to 4." in outcome


def test_a_spread_that_few_replicates_cause_is_given_in_full():
    fates = iter([1] + [0] * 19)

    @iterlearn.mechanism
    class Fate(iterlearn.models.Mechanism):
        def on_adulthood(self, speakers, rng):
            speakers.grammar[:] = next(fates, 0)

    changes = {"mechanisms": ["fate"], "generations": 1, "replicates": 20}
    outcome = writeup.write_up(iterlearn.run(PRACTICE.set(changes), workers=1)).outcome
    assert outcome.endswith("a wide spread: the replicates run from 0 to 1.")


def test_a_trait_is_a_colour(tmp_path):
    result = iterlearn.run(PRACTICE)
    ax, bar = plots.network(result, 2, "own_skill").axes
    dots = next(x for x in ax.collections if isinstance(x, EllipseCollection))
    wanted = [style.ramp(256)[round(255 * skill / 24)] for skill in (0, 4, 8, 12, 16)]
    assert [to_hex(colour) for colour in dots.get_facecolor()] == [to_hex(x) for x in wanted]
    assert (bar.get_ylabel(), bar.get_ylim()) == ("own skill", (0, 24))
    bar = plots.genealogy(result, "known").axes[1]
    assert (bar.get_ylabel(), bar.get_ylim()) == ("sum of known", (0, 3))
    plots.animate(result, tmp_path / "idle.gif", "idle")
    assert (tmp_path / "idle.gif").read_bytes().startswith(b"GIF")
    with pytest.raises(iterlearn.InputError, match='"own_skill"'):
        plots.network(result, colour="skill")


def test_a_sweep_over_a_mechanism_shows_its_trait():
    result = iterlearn.run(PRACTICE.set({"sweep": {"mechanisms.0.gain": [1, 3]}}))
    ax = plots.sweep(result).axes[0]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("practice's gain", "mean own skill")
    assert ax.lines[0].get_ydata().tolist() == [6, 18]
    assert "from 6 (practice's gain: 1) to 18" in writeup.write_up(result).outcome


@pytest.mark.parametrize(
    ("key", "label"),
    [
        ("mechanisms.0.flip_rate", "genes' flip rate"),
        ("mechanisms.2.size", "naming game 3's size"),
        ("mechanisms.1.kind", "mechanism 2"),
        ("mechanisms.5.size", "mechanism's size"),
        ("agent.weight", "listener's weight"),
        ("agent", "agent"),
        ("changes.0.set.agent.weight", "listener's weight from generation 4"),
    ],
)
def test_labels_of_keys(key, label):
    mechanisms = ["genes", {"kind": "naming_game"}, "naming_game"]
    keys = {"mechanisms": mechanisms, "agent": {"kind": "listener"}, "changes": [{"at": 4}]}
    assert key_label(key, keys) == label


def test_a_rewired_network_has_each_generations_ties(visit, tmp_path):
    result = iterlearn.run(PRACTICE.set({"mechanisms": ["star"], "generations": 7}))
    xy = recorded_replicate(result, 0).layout.xy
    page = visit(saved(result, tmp_path))
    expect(page.locator("#counts")).to_contain_text("a: 5")

    def seats_at(ends):
        distances = np.linalg.norm(np.reshape(ends, (-1, 2, 1, 2)) - xy, axis=-1)
        assert distances.min(axis=-1).max() < 1e-4
        return {frozenset(pair) for pair in distances.argmin(axis=-1).tolist()}

    for generation, hub in ((1, 1), (4, 4), (7, 2)):
        star = {frozenset((hub, seat)) for seat in range(5) if seat != hub}
        drawn = plots.network(result, generation).axes[0].collections
        lines = next(x for x in drawn if isinstance(x, LineCollection))
        assert seats_at(lines.get_segments()) == star
        rows = page.evaluate("t => populationView.replicate.tiesOf(t).rows", generation)
        assert seats_at(np.array(rows)[:, :4]) == star


def test_the_inspector_shows_traits_and_the_page_colours_by_them(visit, tmp_path):
    page = visit(saved(iterlearn.run(PRACTICE), tmp_path))
    page.get_by_role("slider").press("End")
    page.get_by_label("find a seat").fill("2")
    wanted = {
        "idle": "7",
        "own skill": "12",
        "pair": "0, 2",
        "known": "1 at positions 3, 4, 5 (3 of 20)",
        "long": "3, 3, 3, 3, 3, 3, 3, 3, … (12 numbers, mean 3)",
    }
    assert wanted.items() <= inspector(page).items()
    colours = """[15, 16, 19].map(
        cell => populationView.replicate.colourIndex(populationView.colouring, cell)
    )"""  # three of the five seats in generation 3
    assert page.evaluate(colours) == [0, 16, 63]  # the skills 0, 6 and 24, on a scale of 64 steps
    page.get_by_label("colour").select_option("sum of pair")
    expect(page.locator("#counts span")).to_have_text("04")
    header, _, second, *_ = page.evaluate("populationView.csvRows()")
    assert (header[-2:], second[-2:]) == (["idle", "own_skill"], [7, 6])


@pytest.mark.parametrize("table", ["practice", {"kind": "practice", "gain": 2.0}])
def test_the_keys_of_a_mechanism_have_controls(table):
    panel = ControlPanel(PRACTICE.set({"mechanisms": [table]}), {})
    controls = panel.controls(panel.initial_scenario)
    names = ("gain", "chance", "rounds", "resting")
    assert list(controls)[:4] == [f"mechanisms.0.{name}" for name in names]
    gain, chance, rounds, resting = (list(x.options.values()) for x in [*controls.values()][:4])
    assert (gain[0], gain[-1], chance[0], chance[-1]) == (0, 40, 0, 1)
    assert (rounds, resting) == (list(range(21)), [False, True])
    moved = panel.with_option(panel.initial_scenario, controls["mechanisms.0.gain"], "3")
    assert moved.to_dict()["mechanisms"] == [{"kind": "practice", "gain": 3}]
    assert panel.controls(moved)["mechanisms.0.gain"].chosen == "3"


@pytest.mark.parametrize("engine", [None, "mesa"])
def test_an_agent_has_a_slider_and_runs(engine):
    given = scenario(agent="listener", replicates=3).set({"engine": engine})
    panel = ControlPanel(given, {"agent.weight": (0, 4)})
    slider = panel.controls(panel.initial_scenario)["agent.weight"]
    assert (slider.label, slider.chosen) == ("listener's weight", "1")
    updates = list(page_updates(panel.with_option(panel.initial_scenario, slider, "4")))
    last_charts = [update["charts"] for update in updates if "charts" in update][-1]
    chart = next(chart for chart in last_charts if chart["label"] == "mean heard")
    assert chart["series"][0]["mean"] == [0, 12, 12, 12]
    json.dumps(updates, allow_nan=False)


def run_again(page, cli):
    """Save the explorer's scenario, and run the command that it ends with."""
    with page.expect_download() as download:
        page.get_by_role("button", name="Save scenario.toml").click()
    download.value.save_as("scenario.toml")
    command = download.value.path().read_text("utf-8").rpartition("To run this: iterlearn ")[2]
    page.close()  # It would complain once the server is gone.
    assert cli(*shlex.split(command), "--no-plots")[0] == 0
    return iterlearn.load("results/scenario")


@pytest.mark.slow
def test_a_mechanisms_slider_moves_its_trait(plugin, visit, cli, tmp_path):
    (tmp_path / "mine.toml").write_text(PRACTICE.to_toml())
    with serving("mine.toml", "--plugin", plugin, "--slider", "mechanisms.0.gain=0:5") as server:
        page = settled(visit(server.address))
        skill = "shown.views.get('mean own skill').series[0].mean"
        assert page.evaluate(skill) == [0, 4, 8, 12]
        move(page, "mechanisms.0.gain", "End")
        expect(control(page, "mechanisms.0.gain")).to_have_attribute("aria-valuetext", "5")
        assert page.evaluate(skill) == [0, 10, 20, 30]
        page.locator("#learners").get_by_role("slider").press("End")
        page.get_by_label("find a seat").fill("4")
        assert inspector(page)["own skill"] == "60"
        result = run_again(page, cli)
    assert result.replicates["trait:own_skill"].tolist() == [0, 10, 20, 30] * 2


@pytest.mark.slow
def test_an_example_with_a_plugin_opens_and_can_be_run_again(visit, cli):
    with serving("lexicon") as server:
        page = settled(visit(server.address))
        shown = page.evaluate("shown.charts[0].series[0].mean")
        result = run_again(page, cli)
    assert charts.trajectories(result)[0][0]["series"][0]["mean"] == shown


def test_the_write_up_of_an_example_says_how_to_get_its_plugin(monkeypatch, plugin):
    iterlearn.mechanism.kinds.pop("practice")
    example = plugin.with_name("two_words.py")
    example.write_text(PLUGIN.partition("@iterlearn.mechanism\nclass Star")[0])
    monkeypatch.setattr(runs, "plugin_path", lambda name: example)
    given = iterlearn.Scenario.read("chain").set({"mechanisms": ["practice"], "generations": 2})
    assert writeup.command(iterlearn.run(given.set({"replicates": 1}))).splitlines() == [
        "iterlearn examples two-words --copy .",
        "iterlearn run scenario.toml --plugin two_words.py",
    ]
