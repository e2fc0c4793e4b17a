"""How long the explorer takes to answer a slider, in headless Chromium.

    python benchmarks/explorer.py

Each time runs from the release of the mouse to the frame after the page has drawn the answer.
The first chart is timed from the request for the page.
"""

import shutil
import statistics
import subprocess
import sys

from playwright.sync_api import Browser, sync_playwright

SLIDERS = {
    "chain": ["teaching.items", "learners.0.prior.0", "generations"],
    "portuguese": ["teaching.items", "start.rate", "start.shares.EP", "network.size"],
    "kirby-2015": ["teaching.items", "conversation.rounds", "language.error"],
}
STEPS = (-12, 6, 6, 6, -6)  # pixels from the handle
FIRST_CHART = """() => ["theory", "simulating", "done"].includes(
  document.getElementById("status").dataset.state
) && performance.now()"""
WATCH = """() => {
  const reset = () => Object.assign(window, {since: performance.now(), seen: {}});
  addEventListener("pointerup", reset, true);
  new MutationObserver(() => {
    const {state} = byId("status").dataset;
    requestAnimationFrame(() => { seen[state] ??= performance.now() - since; });
  }).observe(byId("status"), {attributes: true});
}"""


def timed(browser: Browser, name: str) -> tuple[float, list[dict[str, float]]]:
    """Return the milliseconds to the first chart, and those from each move to each status."""
    line = [sys.executable, "-m", "iterlearn", "explore", name, "--no-browser", "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(server.stdout.readline().split()[-1])
            first_chart = page.wait_for_function(FIRST_CHART).json_value()
            page.wait_for_selector("#status[data-state=done]", timeout=120_000)
            page.evaluate(WATCH)
            moves = []
            for key in SLIDERS[name]:
                for step in STEPS:  # each move interrupts the simulation of the last
                    box = page.locator(f'[data-key="{key}"] [role=slider]').bounding_box()
                    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
                    page.mouse.move(x, y)
                    page.mouse.down()
                    page.mouse.move(x + step * 1.5, y)
                    page.mouse.up()
                    page.wait_for_timeout(1500)
                    moves.append(page.evaluate("seen"))
            page.close()
            # A small step may leave the value as it was, and then nothing is timed.
            return first_chart, [times for times in moves if times]
        finally:
            server.terminate()


def main() -> None:
    print(
        "| Example | First chart | Moves | Theory, median | Slowest "
        "| First simulation, median | Slowest |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for name in SLIDERS:
            first_chart, moves = timed(browser, name)
            cells = [
                f"{pick(times.get(state, float('inf')) for times in moves):.0f} ms"
                if any(state in times for times in moves)
                else "none"
                for state in ("theory", "simulating")
                for pick in (statistics.median, max)
            ]
            row = [f"`{name}`", f"{first_chart:.0f} ms", str(len(moves)), *cells]
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
