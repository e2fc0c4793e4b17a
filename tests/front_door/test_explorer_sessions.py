"""The explorer's address, pins and connection, through Back, reload and a restart of the server."""

import signal
from urllib.parse import urlsplit

import pytest
from browsing import control, download, move, serving, settled
from firefox import Firefox
from helpers import predicted
from playwright.sync_api import expect

import iterlearn
from iterlearn.explorer.address import opening_setting, read_query, write_query
from iterlearn.explorer.controls import ControlPanel

# This is the command line, except that SIGUSR1 puts the clock of Bokeh's tokens on by an hour.
WITH_CLOCK = """
import calendar, runpy, signal

def put_clock_on(*_):
    timegm = calendar.timegm
    calendar.timegm = lambda time: timegm(time) + 3600
    print("later", flush=True)

signal.signal(signal.SIGUSR1, put_clock_on)
runpy.run_module("iterlearn", run_name="__main__")
"""
# The mechanism waits after three generations for as long as there is a file named "hold".
PLUGIN = """
import pathlib, time
import iterlearn
from iterlearn.models import Mechanism

births = []

@iterlearn.policy
def typo(posterior):
    return posterir

@iterlearn.mechanism
class Wait(Mechanism):
    def on_birth(self, speakers, rng):
        births.append(1)
        hold = pathlib.Path(__file__).with_name("hold")
        while hold.exists() and len(births) > (3 if hold.read_text() == "midway" else 0):
            time.sleep(0.02)
"""
CHAIN = iterlearn.Scenario.read("chain")
HELD = CHAIN.set({"replicates": 12, "generations": 2, "engine": "mesa", "mechanisms": ["wait"]})


@pytest.fixture
def open_tab(browser):
    """Opens an address in a new tab of one window, and waits for its result."""
    window = browser.new_context(viewport={"width": 1280, "height": 720})

    def call(address):
        page = window.new_page()
        page.goto(address)
        return settled(page)

    yield call
    window.close()


@pytest.fixture(scope="module")
def examples():
    with serving(program=("-c", WITH_CLOCK)) as process:
        yield process


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "plugin.py").write_text(PLUGIN)
    (folder / "mine.toml").write_text(HELD.to_toml())
    arguments = [folder / "mine.toml", "--plugin", folder / "plugin.py"]
    with serving(*arguments, program=("-c", WITH_CLOCK)) as process:
        process.folder = folder
        yield process


def an_hour_later(server):
    server.send_signal(signal.SIGUSR1)
    assert "later\n" in server.stdout


def drawn(page, column, name="SOV"):
    series = page.evaluate("[...shown.views.values()][0].series")
    return next(one[column] for one in series if one["name"] == name)


def theory(items):
    return pytest.approx(predicted(CHAIN.set({"teaching.items": items}), "share:SOV"), 1e-6)


def pin(page):
    page.get_by_role("button", name="Pin these curves").click()
    expect(page.locator("#pin")).to_be_disabled()


@pytest.mark.slow
@pytest.mark.parametrize("tokens_expire", [False, True])
def test_back_gives_a_tab_its_own_setting_and_session(examples, open_tab, tokens_expire):
    page, other = (open_tab(f"{examples.address}?scenario=chain") for _ in range(2))
    page.goto("data:text/html,elsewhere")
    if tokens_expire:
        an_hour_later(examples)
    page.go_back()
    move(settled(page), "teaching.items", "ArrowRight")
    assert drawn(page, "exact") == theory(4)
    expect(control(other, "teaching.items")).to_have_attribute("aria-valuetext", "3")
    assert drawn(other, "exact") == theory(3)


@pytest.mark.slow
def test_a_page_whose_token_expires_while_it_loads_says_so(examples, open_tab):
    page = open_tab(f"{examples.address}?scenario=chain")
    page.route("**/bokeh.min.js", lambda route: (an_hour_later(examples), route.continue_()))
    page.reload()
    expect(page.locator("#status")).to_contain_text("This page has not connected.")


@pytest.mark.slow
def test_reload_keeps_the_example_the_setting_and_the_pins(examples, open_tab):
    page = open_tab(f"{examples.address}?scenario=drift")
    pin(page)
    move(page, "example", "chain")
    expect(page.locator("#pins")).to_be_empty()
    pin(page)
    move(page, "teaching.items", "ArrowRight")
    pin(page)
    move(page, "teaching.items", "ArrowRight")
    query = "?scenario=chain&teaching.items=5&pin1=&pin2=teaching.items%3D4"
    assert page.evaluate("location.search") == query
    before = page.evaluate("[...shown.views.values()][0].series")
    page.reload()
    expect(settled(page).locator("#pin-2")).to_have_text("Pin 2: chain, items in a lesson 4 remove")
    assert page.evaluate("[...shown.views.values()][0].series") == before
    assert drawn(page, "exact", "SOV, pin 2") == theory(4)
    expect(control(page, "example")).to_have_value("chain")
    figure = page.evaluate("[...shown.views.values()][0].figure().textContent")
    assert "pin 2: chain, items in a lesson 4" in figure
    page.get_by_role("button", name="remove pin 1").click()
    expect(page.locator("#pin-1")).to_have_count(0)
    assert page.evaluate("location.search") == query.replace("&pin1=", "")


@pytest.mark.slow
def test_an_early_pin_is_marked_and_goes_on_to_the_whole_result(own, open_tab):
    page = open_tab(own.address)
    whole = drawn(page, "mean")
    (own.folder / "hold").write_text("midway")
    page.reload()
    pin(settled(page, "simulating"))
    move(page, "teaching.items", "ArrowRight", "simulating")
    expect(page.locator("#pins")).to_contain_text("(only 1 of 12 replicates so far)")
    assert drawn(page, "mean", "SOV, pin 1 (only 1 of 12 replicates so far)") != whole
    (own.folder / "hold").unlink()
    expect(page.locator("#pins")).not_to_contain_text("so far")
    assert drawn(page, "mean", "SOV, pin 1") == whole


@pytest.mark.slow
def test_back_reload_and_an_early_pin_in_firefox(own, tmp_path):
    means = (
        "[...shown.views.values()][0].series.filter(x => x.name.startsWith('SOV')).map(x => x.mean)"
    )
    done = "byId('status').dataset.state === 'done'"
    with Firefox.started(tmp_path) as firefox:
        tab, other = (firefox.open_tab(own.address) for _ in range(2))
        firefox.wait_for(other, done)
        [whole] = firefox.evaluate(other, means)
        firefox.go(tab, "data:text/html,elsewhere")
        an_hour_later(own)
        (own.folder / "hold").write_text("midway")
        firefox.command(tab, "Back")
        firefox.wait_for(tab, "byId('status').dataset.state === 'simulating'")
        firefox.evaluate(tab, "byId('pin').click()")
        firefox.evaluate(tab, "Bokeh.documents[0].get_model_by_name('teaching.items').value = '9'")
        firefox.wait_for(tab, "byId('changes').textContent.includes('9')")
        firefox.wait_for(tab, "byId('pins').textContent.includes('only 1 of 12')")
        (own.folder / "hold").unlink()
        both_done = f"{done} && shown.pins[0].finished"
        firefox.wait_for(tab, both_done)
        moved, pinned = firefox.evaluate(tab, means)
        assert moved != pinned == whole
        firefox.command(tab, "Refresh")
        firefox.wait_for(tab, both_done)
        assert firefox.evaluate(tab, means) == [moved, whole]
        assert firefox.evaluate(other, means) == [whole]


@pytest.mark.slow
def test_a_slow_setting_fades_the_picture_and_is_the_one_saved(own, open_tab):
    page = open_tab(own.address)
    (own.folder / "hold").write_text("at once")
    move(page, "teaching.items", "ArrowRight", "busy")
    expect(page.locator("#curves")).to_have_css("opacity", "0.3")
    assert b"items = 4" in download(page, page.locator("#scenario"))
    (own.folder / "hold").unlink()
    expect(page.locator("#curves")).to_have_css("opacity", "1")


@pytest.mark.slow
def test_a_plugins_error_is_blamed_on_the_plugin(own, open_tab):
    page = open_tab(own.address)
    move(page, "learners.0.policy", "typo", "refused")
    expect(page.locator("#status")).to_contain_text("The plug-in plugin.py has an error.")
    expect(page.locator("#scenario")).to_be_disabled()
    page.reload()
    expect(page.locator("#status")).to_contain_text("at line 10 of plugin.py")
    (own.folder / "plugin.py").write_text("import iterlern")
    move(page, "learners.0.policy", "map", "refused")
    (own.folder / "plugin.py").write_text(PLUGIN)
    expect(page.locator('[data-key="learners.0.policy"] + [role=alert]')).to_contain_text("line 1")


@pytest.mark.slow
def test_a_page_resumes_when_its_server_is_started_again(open_tab):
    with serving("chain") as first:
        page = open_tab(f"{first.address}?teaching.items=4")
    expect(settled(page, "disconnected").locator("#curves")).to_have_class("stale")
    with serving("chain", port=urlsplit(first.address).port):
        expect(control(settled(page), "teaching.items")).to_have_attribute("aria-valuetext", "4")
        assert drawn(page, "exact") == theory(4)


@pytest.mark.slow
def test_a_clicked_learners_details_are_in_sight(examples, open_tab):
    page = open_tab(f"{examples.address}?scenario=drift")
    page.get_by_label("find a seat").fill("3")
    expect(page.locator("#inspector")).to_be_in_viewport(ratio=0.99)
    page.get_by_role("button", name="Close").click()
    expect(page.locator("#inspector tr")).to_have_count(0)
    move(page, "example", "chain")
    page.locator("#learners:not(.stale) canvas").first.click()
    expect(page.locator("#inspector")).to_be_in_viewport(ratio=0.99)


@pytest.mark.slow
def test_a_refused_address_is_explained_as_text(own, open_tab):
    page = open_tab(f"{own.address}?teaching.items=<b>7</b>")
    expect(page.locator("#notice")).to_contain_text("teaching.items does not offer '<b>7</b>'")
    assert page.evaluate("location.search") == "?scenario=mine"


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("scenario=mine.toml", "does not offer the scenario"),
        ("scenario=../runs/chain", "does not offer the scenario"),
        ("scenario=chain&plugin=mine.py", "no control 'plugin'"),
        ("scenario=chain&language.likelihood=table.csv", "no control"),
        ("scenario=chain&replicates=5", "no control"),
        ("scenario=chain&network=file", "network does not offer"),
        ("scenario=chain&generations=99999999", "generations does not offer"),
        ("scenario=chain&pin1=network.path%3Dties.csv", "no control"),
        ("scenario=chain&pin7=", "no control"),
        ("scenario=policies&case=other", "case does not offer"),
        ("generations=5&" * 301, "more than 300"),
    ],
    ids=lambda text: text[:45],
)
def test_an_address_can_choose_only_what_the_controls_offer(query, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.toml").write_text(CHAIN.to_toml())
    with pytest.raises(iterlearn.InputError, match=words):
        read_query(query, None)


def test_an_address_cannot_leave_the_scenario_that_is_served():
    with pytest.raises(iterlearn.InputError, match="does not offer the scenario 'drift'"):
        read_query("scenario=drift", ControlPanel(CHAIN, {}))


@pytest.mark.parametrize(
    ("name", "moves", "kept"),
    [
        ("chain", "teaching.items=4 generations=5 teaching.items=6", 2),
        ("chain", "teaching.items=4 teaching.items=3", 0),
        # Each of these rescales the other probabilities, so none can be left out.
        ("chain", "learners.0.prior.0=0.5 learners.0.prior.1=0.1 learners.0.prior.0=0.3", 3),
        ("policies", "teaching.items=2 case=Sampling case=MAP", 2),
    ],
)
def test_an_address_gives_back_the_scenario_of_its_moves(name, moves, kept):
    moves = [move.split("=") for move in moves.split()]
    setting = opening = opening_setting(name, None)
    for key, option in moves:
        setting = setting.moved(setting.controls[key], option)
    assert len(setting.moves) == kept
    restored, pins = read_query(write_query(setting, {2: setting}), None)
    wanted = opening.replayed(moves).scenario.to_dict()
    assert restored.scenario.to_dict() == pins[2].scenario.to_dict() == wanted
