"""Where the explorer opens a scenario, which controls it marks, and that what it offers runs."""

import pytest
from helpers import scenario

import iterlearn
from iterlearn import runs
from iterlearn.explorer.controls import ControlPanel
from iterlearn.explorer.runnable import RunnableOptions
from iterlearn.explorer.setting import Setting
from iterlearn.running.job import Job
from iterlearn.running.tasks import Simulate


def opened(given):
    panel = ControlPanel(iterlearn.Scenario.read(given) if isinstance(given, str) else given, {})
    return panel, panel.controls(panel.initial_scenario)


def after(given, *moves):
    """Return the scenario and its controls after these moves, each a key and an option."""
    panel, controls = opened(given)
    moved = panel.initial_scenario
    for key, option in moves:
        moved = panel.with_option(moved, controls[key], option)
        controls = panel.controls(moved)
    return moved, controls


def marked(controls):
    return {key: control.chosen for key, control in controls.items() if control.is_marked}


def run_briefly(given):
    """Simulate one generation of one replicate, with a large network cut down to 100 seats."""
    brief = {"generations": 1, "replicates": 1, "engine": "array", "record.replicates": 0}
    if given.to_dict().get("network", {}).get("size", 0) > 100:
        brief["network.size"] = 100
    job = Job(given.set(brief), None, 1)
    tasks = dict(job.tasks(job.points[0], lambda _: True, None)).values()
    return [task() for task in tasks if isinstance(task, Simulate)]


def options_to_run(control):
    """Return every option of a list, and the two ends of a slider, where its limits are."""
    options = list(control.options)
    if len(options) > 30 or control.is_slider:  # A list as long as this holds 256 grammars.
        options = [options[0], options[-1]]
    return [option for option in options if option != control.chosen]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::iterlearn.Notice")
@pytest.mark.parametrize("name", runs.names())
def test_every_example_marks_a_control_and_its_options_run(name):
    panel, controls = opened(name)
    assert panel.case_control or marked(controls)
    for case in panel.case_control.options if panel.case_control else ():
        assert run_briefly(panel.at_case(case, panel.initial_scenario)[1])
    for control in controls.values():
        for option in options_to_run(control):
            moved = panel.with_option(panel.initial_scenario, control, option)
            assert run_briefly(moved), (control.key, option)


@pytest.mark.parametrize(
    ("name", "measure", "low", "high"),
    [
        ("burkett-griffiths-2010", "share:favoured", 0.59, 0.61),
        ("immigrants", "share:EP", 0.99, 1),
        ("smith-2009", "share:favoured", 0.98, 0.985),
    ],
)
def test_an_example_opens_where_its_title_holds(name, measure, low, high):
    theory = iterlearn.predict(opened(name)[0].initial_scenario)
    assert low <= round(theory[theory["measure"] == measure]["mean"].iloc[-1], 6) <= high


def test_a_swept_key_opens_at_its_own_value_or_else_its_last_and_is_marked():
    sweep = {"teaching.items": [1, 4, 9], "language.noise": [0, 0.1, 0.2]}
    given = scenario(teaching={"items": 4}, sweep=sweep)
    controls = opened(given)[1]
    assert marked(controls) == {"teaching.items": "4", "language.noise": "0.2"}
    assert set(list(controls)[:2]) == set(sweep)
    assert marked(opened(given.set({"teaching": {"items": 5}}))[1])["teaching.items"] == "9"
    assert marked(opened("prestige")[1]) == {"teaching.prefer.exponent": "2"}
    assert marked(opened("hub-or-edge")[1]) == {"start.seats.new": "hub"}
    kirby = {"changes.0.set.teaching.turnover": "1", "language.speaker": "careful"}
    assert marked(opened("kirby-2015")[1]) == kirby
    assert opened("growing-lessons")[0].case_control.chosen == "Theorem 1's lessons"


def test_a_description_marks_the_dotted_keys_that_it_names():
    words = "On this network, over generations, try teaching.items. Not learners.0.policy.exponent."
    assert list(marked(opened(scenario(description=words))[1])) == ["teaching.items"]


def test_a_list_follows_the_other_controls():
    assert list(opened("chain")[1]["learners.0.policy"].options) == ["sample", "map", "power"]
    assert "utility" in opened("portuguese")[1]["learners.0.policy"].options
    assert "network" not in opened("contact")[1]  # Only communities have the ties that it changes.
    assert "ring" in after("portuguese", ("network.size", "3"))[1]["network"].options
    assert "ring" not in after("portuguese", ("network.size", "2"))[1]["network"].options


@pytest.mark.parametrize("kind", ["grid", "ring", "small_world", "scale_free"])
def test_every_value_of_a_networks_sliders_builds(kind):
    panel = opened("chain")[0]
    moved, controls = after("chain", ("network", kind))
    for key in (key for key in controls if key.startswith("network.")):
        for option in list(controls[key].options)[:25]:
            assert len(iterlearn.network(panel.with_option(moved, controls[key], option)))


@pytest.mark.parametrize(
    "network",
    [{"kind": "communities", "size": 3000}, {"kind": "communities", "groups": [300, 300]}],
)
def test_options_are_tried_on_a_large_network_too(network):
    given = scenario({"start.seats": {"b": {"community": 0}}}, network=network)
    controls = opened(given)[1]
    assert "network" not in controls
    assert list(controls["learners.0.policy"].options) == ["sample", "map", "power"]


def test_without_turnover_there_is_no_control_for_lessons():
    lessons = {"teaching.items", "teaching.teachers", "teaching.prefer", "learners.0.policy"}
    assert not lessons & set(opened("naming-game")[1])
    assert lessons <= set(after("naming-game", ("teaching.turnover", "0.5"))[1])
    later = [{"at": 2, "set": {"teaching.turnover": 1}}]
    assert lessons <= set(opened(scenario({"teaching.turnover": 0}, changes=later))[1])


def test_the_other_grammars_take_up_what_the_founders_only_grammar_loses():
    moved, _ = after("verb-second", ("start.shares.SOV+V2", "0.3"))
    assert sorted(moved.to_dict()["start"]["shares"].values()) == pytest.approx([0.1] * 7 + [0.3])


def test_a_faulty_plugin_stays_on_offer_so_that_its_error_is_seen():
    @iterlearn.topology
    def misspelt(size=4):
        return {}["typo"]

    assert "misspelt" in opened("chain")[1]["network"].options


def test_dragging_a_slider_tries_no_option_again(monkeypatch):
    panel, controls = opened("chain")
    tried = []
    monkeypatch.setattr(RunnableOptions, "_runs", lambda *arguments: tried.append(arguments))
    moved = panel.with_option(panel.initial_scenario, controls["teaching.items"], "7")
    assert (panel.controls(moved)["teaching.items"].chosen, tried) == ("7", [])


def test_a_control_that_only_comes_into_view_is_not_a_change():
    setting = Setting.opening(opened("naming-game")[0]).replayed([("teaching.turnover", "0.5")])
    assert setting.about["changes"] == ["turnover 0.5"]
