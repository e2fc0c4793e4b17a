"""The pictures and the page for 5,000 seats over 100 generations. Needs Chromium on the PATH.

python benchmarks/pictures.py [FOLDER]
"""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from playwright.sync_api import sync_playwright
from speed import workload

import iterlearn

# From moving the slider until the browser has painted.
STEP = """async (frame) => {
    const input = document.querySelector("#learners input"), started = performance.now();
    input.value = frame;
    input.dispatchEvent(new Event("input"));
    await new Promise(requestAnimationFrame);
    await new Promise((painted) => setTimeout(painted));
    return performance.now() - started;
}"""


def main(folder: Path) -> None:
    scenario = workload(None).set({"network.size": 5000, "engine": "array", "title": "5,000 seats"})
    iterlearn.run(scenario, folder, plots=False)
    started = perf_counter()
    iterlearn.report(folder)
    print(f"Pictures and page: {perf_counter() - started:.1f} s")
    print(f"Page: {(folder / 'report.html').stat().st_size / 1e6:.1f} MB")
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((folder / "report.html").resolve().as_uri())
        page.locator("canvas").scroll_into_view_if_needed()
        frames = page.evaluate("populationView.replicate.frames")
        step, times = frames[1], [page.evaluate(STEP, i) for i in range(1, len(frames))]
    median = statistics.median(times)
    print(f"Slider: steps of {step}, median {median:.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
