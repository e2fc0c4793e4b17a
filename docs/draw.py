"""Redraws the manual's pictures: python docs/draw.py"""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

import iterlearn
from iterlearn import plots

HERE = Path(__file__).parent

many = iterlearn.Scenario.read("portuguese").set({"replicates": 1000, "engine": "array"})
plots.trajectories(iterlearn.run(many), "share:EP").savefig(HERE / "trajectories.png", dpi=130)
dialects = iterlearn.run(iterlearn.Scenario.read("dialects").set({"replicates": 1}))
shares = dialects.replicates["share:EP"]
plots.network(dialects, int((shares - 0.5).abs().idxmin())).savefig(HERE / "network.png", dpi=130)
plots.classes(iterlearn.run("kirby-2015")).savefig(HERE / "classes.png", dpi=130)

# The first example of pictures.md makes `result`.
example = {}
exec(HERE.joinpath("pictures.md").read_text("utf-8").split("```python")[1].split("```")[0], example)
plots.flows(example["result"]).savefig(HERE / "flows.png", dpi=110)
plots.ancestry(example["result"], 25, "31").savefig(HERE / "ancestry.png", dpi=110)

line = [sys.executable, "-m", "iterlearn", "explore", "portuguese", "--no-browser", "--port", "0"]
with (
    subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server,
    sync_playwright() as driver,
):
    try:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1300, "height": 830})
        page.goto(server.stdout.readline().split()[-1])
        page.wait_for_selector("#status[data-state=done]")
        page.locator("#learners").get_by_role("slider").fill("7")
        page.screenshot(path=HERE / "explorer.png")
    finally:
        server.send_signal(signal.SIGINT)
