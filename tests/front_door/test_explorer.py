"""The explorer, through a server that the tests start, and its controls without one."""

import http.client
import os
import signal
import socket
import time
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import psutil
import pytest
from browsing import control, move, serving, settled
from helpers import predicted
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

import iterlearn
from iterlearn.explorer.controls import ControlPanel
from iterlearn.explorer.worker import page_updates
from iterlearn.running.progressive import ProgressiveRun
from iterlearn.scenario.build import build

HOSTILE = "$$x$$<img src=x onerror=alert(1)>"
CHAIN = iterlearn.Scenario.read("chain").set(
    {"replicates": 40, "generations": 6, "description": None}
)
PLUGIN = """
import iterlearn

@iterlearn.policy
def sharpen(posterior, by=2.0):
    return posterior**by / sum(posterior**by)

@iterlearn.policy
def fussy(posterior):
    raise iterlearn.InputError("needs other grammars.")
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explorer")
    (folder / "plugin.py").write_text(PLUGIN)
    (folder / "table.csv").write_text("0.6,0.3,0.1\n0.3,0.5,0.2\n0.1,0.2,0.7\n")
    changes = {"language.likelihood": "table.csv", "language.grammars.2": HOSTILE, "seed": None}
    (folder / "mine.toml").write_text(CHAIN.set(changes).to_toml())
    flags = ["--plugin", folder / "plugin.py", "--slider", "language.noise=0:0.5"]
    with serving(folder / "mine.toml", *flags) as process:
        process.plugin = folder / "plugin.py"
        yield process


def drawn(page, column, name="SOV"):
    series = page.evaluate("[...shown.views.values()][0].series")
    return next(one[column] for one in series if one["name"] == name)


@pytest.mark.slow
def test_what_is_drawn_follows_the_controls_and_can_be_taken_away(server, visit, cli, tmp_path):
    page, other = settled(visit(server.address)), settled(visit(server.address, 390))
    at_first = predicted(CHAIN, "share:SOV")
    assert drawn(page, "exact") == pytest.approx(at_first, 1e-6)
    page.get_by_role("button", name="Pin these curves").click()
    move(page, "teaching.items", "ArrowRight")
    move(page, "learners.0.prior.0", "ArrowLeft")
    expect(control(page, "learners.0.prior.0")).to_be_focused()  # though its siblings were redrawn
    move(page, "language.noise", "End")
    move(page, "learners.0.policy", "sharpen")
    move(page, "learners.0.policy.by", "ArrowRight")
    expect(control(page, "learners.0.policy.by")).to_be_focused()
    expect(control(page, "learners.0.policy.by")).to_have_attribute("aria-label", "policy by")
    expect(control(page, "learners.0.prior.1")).to_have_attribute("aria-valuetext", "0.30375")
    expect(page.locator('[data-key="learners.0.prior.2"]')).to_contain_text("<img src=x")
    iterlearn.load_plugin(server.plugin)
    changes = {
        "teaching.items": 4,
        "language.noise": 0.5,
        "learners.0.prior": [0.19, 0.81 * 3 / 8, 0.81 * 5 / 8],
        "learners.0.policy": {"kind": "sharpen", "by": 2.5},
    }
    assert drawn(page, "exact") == pytest.approx(predicted(CHAIN.set(changes), "share:SOV"), 1e-6)
    assert drawn(page, "exact", "SOV, pin 1") == pytest.approx(at_first, 1e-6)
    assert page.locator('[data-series="SOV, pin 1"] path').count() == 2
    assert drawn(other, "exact") == pytest.approx(at_first, 1e-6)
    assert other.evaluate("document.documentElement.scrollWidth") <= 390
    with page.expect_download() as download:
        page.get_by_role("button", name="Save scenario.toml").click()
    download.value.save_as(tmp_path / "saved.toml")
    assert cli("run", "saved.toml", "--no-plots")[0] == 0
    result = iterlearn.load("results/saved")
    means = result.summary.query("measure == 'share:SOV'")["mean"]
    assert drawn(page, "mean") == pytest.approx(means.tolist(), 1e-6)
    expect(page.locator("#learners")).not_to_have_class("stale")
    page.locator("#learners").get_by_role("slider").press("End")
    expect(page.locator("#inspector")).to_contain_text(result.learners["grammar"].iloc[-1])


@pytest.mark.slow
def test_an_impossible_setting_is_explained_and_the_picture_stays(server, visit):
    page = settled(visit(server.address))
    before = drawn(page, "mean")
    move(page, "learners.0.policy", "fussy", "refused")
    message = page.locator('[data-key="learners.0.policy"] + [role=alert]')
    expect(message).to_contain_text("needs other grammars")
    move(page, "teaching.items", "ArrowRight", "refused")
    expect(message).to_be_visible()
    assert drawn(page, "mean") == before
    expect(page.get_by_role("button", name="Save scenario.toml")).to_be_disabled()
    move(page, "learners.0.policy", "map")
    expect(message).to_be_hidden()
    wanted = CHAIN.set({"learners.0.policy": "map", "teaching.items": 4})
    assert drawn(page, "exact") == pytest.approx(predicted(wanted, "share:SOV"), 1e-6)


@pytest.mark.parametrize(("key", "forged"), [("teaching.items", "99999"), ("network", "file")])
@pytest.mark.slow
def test_a_forged_value_is_refused(server, visit, key, forged):
    page = settled(visit(server.address))
    before = page.evaluate("shown.about.toml")
    page.evaluate(
        """([key, value]) => {
            const widget = Bokeh.documents[0].get_model_by_name(key);
            const list = widget.categories ? "categories" : "options";
            widget[list] = [...widget[list], value];
            widget.value = value;
        }""",
        [key, forged],
    )
    expect(page.locator(f'[data-key="{key}"] + [role=alert]')).to_contain_text("refused")
    move(page, "generations", "ArrowRight")
    after = page.evaluate("shown.about.toml").replace("generations = 7", "generations = 6")
    assert after.partition("\n")[2] == before.partition("\n")[2]  # all but the title


@pytest.mark.slow
def test_only_its_own_origin_is_served(server):
    own = urlsplit(server.address)

    def status(path, headers):
        connection = http.client.HTTPConnection(own.hostname, own.port, timeout=30)
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status

    upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13"}
    upgrade["Sec-WebSocket-Key"] = "c2l4dGVlbiBieXRlcyAhIQ=="
    assert status("/", {}) == 200
    assert status("/ws", upgrade | {"Origin": f"http://{own.netloc}"}) == 101
    for origin in ("http://example.invalid", f"http://127.0.0.1:{own.port + 1}", "null"):
        assert status("/ws", upgrade | {"Origin": origin}) == 403
    assert status("/", {"Host": f"example.invalid:{own.port}"}) == 403
    forwarded = http.client.HTTPConnection(own.hostname, own.port, timeout=30)
    forwarded.request("GET", "/", headers={"Host": f"localhost:{own.port + 1}"})
    refusal = forwarded.getresponse()
    assert refusal.status == 403
    assert f"ssh -L {own.port}:127.0.0.1:{own.port}" in refusal.read().decode()
    embedded = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}
    assert status("/autoload.js?bokeh-autoload-element=x", embedded) == 403
    sockets = psutil.Process(server.pid).net_connections()
    assert {x.laddr.ip for x in sockets if x.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.slow
def test_examples_are_offered_heavy_work_is_cancelled_and_nothing_is_left(visit):
    with serving() as process:
        page = visit(process.address)
        expect(page.locator("#title")).to_contain_text("CIP and EP")
        move(page, "generations", "End", "simulating")
        move(page, "network.size", "End", "simulating")  # minutes of work
        move(page, "example", "chain")
        assert drawn(page, "exact") == pytest.approx(predicted("chain", "share:SOV"), 1e-6)
        family = psutil.Process(process.pid).children(recursive=True)
        assert len(family) <= 4  # the forker, its tracker, a reserve, and one that is just ending
        move(page, "network", "complete", "simulating")
        family = psutil.Process(process.pid).children(recursive=True)
        page.close()
        os.killpg(process.pid, signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (0, "")
        for _ in range(300):
            if not (family := [x for x in family if _alive(x)]):
                break
            time.sleep(0.1)
        assert not family


def _alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_busy_port_and_wrong_sliders_are_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, errors = cli("explore", "chain", "--port", port)
    assert status == 2
    assert f"port {port} is in use" in errors
    for slider, words in {
        "teaching.itmes=1:5": "Did you mean 'items'",
        "title=1:5": "no number",
        "language.noise=0:2": "at most 1",
        "start.shares.VOS=0:1": "unknown grammar",
        "teaching.items=5": "KEY=LOW:HIGH",
    }.items():
        status, _, errors = cli("explore", "chain", "--slider", slider)
        assert (status, words in errors) == (2, True), errors
    assert "needs a scenario" in cli("explore", "--slider", "teaching.items=1:5")[2]


def test_a_slider_starts_at_its_keys_default():
    panel = ControlPanel(CHAIN, {"teaching.turnover": (0, 1), "language.noise": (0, 0.5)})
    assert [x.chosen for x in panel.controls(panel.initial_scenario).values()][:2] == ["1", "0"]


@pytest.mark.slow
def test_a_list_picks_the_case_and_a_pin_names_it(visit):
    with serving("policies") as process:
        page = settled(visit(process.address))
        opening_case = control(page, "case").input_value()
        move(page, "teaching.items", "ArrowLeft")
        page.get_by_role("button", name="Pin these curves").click()
        page.evaluate("delete byId('status').dataset.state")
        control(page, "case").select_option("MAP")
        settled(page)
        chosen = iterlearn.Scenario.read("policies").set({"case": "MAP", "teaching.items": 5})
        expected = predicted(chosen, "share:formal")
        assert drawn(page, "exact", "formal") == pytest.approx(expected, 1e-6)
        expect(page.locator("#pins")).to_contain_text(f"Pin 1: policies, {opening_case}")
        page.close()  # before the server stops, which an open page would report


@settings(max_examples=60)
@given(st.sampled_from(iterlearn.runs.names()), st.data())
def test_any_moves_give_a_scenario_or_a_message(name, data):
    panel = ControlPanel(iterlearn.Scenario.read(name), {})
    scenario = panel.initial_scenario
    for _ in range(3):
        chosen = data.draw(st.sampled_from(list(panel.controls(scenario).values())))
        option = data.draw(st.sampled_from(list(chosen.options)))
        scenario = panel.with_option(scenario, chosen, option)
        assert panel.controls(scenario)[chosen.key].chosen == option
    try:
        build(scenario)
    except iterlearn.InputError as error:
        assert "unknown key" not in error.problem or error.key.startswith("changes")


def test_a_large_block_is_previewed_by_a_true_run_of_a_few_replicates():
    panel = ControlPanel(iterlearn.Scenario.read("kirby-2015").set({"generations": 3}), {})
    scenario = panel.initial_scenario
    progressive = ProgressiveRun(scenario)
    few = iterlearn.run(scenario.set({"replicates": 7}))
    pd.testing.assert_frame_equal(progressive.preview().summary, few.summary, atol=1e-12)
    *_, last = progressive.results()
    pd.testing.assert_frame_equal(last.summary, iterlearn.run(scenario).summary, atol=1e-12)
    assert [x["replicates"] for x in page_updates(scenario) if "charts" in x][:2] == [7, 200]
    assert ProgressiveRun(scenario.set({"replicates": 20})).preview() is None


def test_a_label_gives_the_name_of_a_type_as_it_was_written():
    panel = ControlPanel(iterlearn.Scenario.read("policy-competition"), {})
    controls = panel.controls(panel.initial_scenario)
    labels = [controls[f"learners.{index}.policy"].label for index in (0, 1)]
    assert labels == ["policy (samplers)", "policy (MAP learners)"]


@pytest.mark.parametrize("engine", ["mesa", "array"])
def test_a_progressive_run_ends_with_the_numbers_of_run(engine):
    small = {"network.size": 12, "teaching.items": 8, "generations": 4, "engine": engine}
    scenario = iterlearn.Scenario.read("portuguese").set(small)
    progressive, whole = ProgressiveRun(scenario), iterlearn.run(scenario)
    results = list(progressive.results())
    assert np.allclose(progressive.theory().summary["mean"], iterlearn.predict(scenario)["mean"])
    pd.testing.assert_frame_equal(results[-1].summary, whole.summary, atol=1e-12)
    pd.testing.assert_frame_equal(progressive.recorded().learners, whole.learners)
