"""How long the explorer takes to answer a slider, in headless Chromium.

    python benchmarks/explorer.py

Each time runs from the release of the mouse to the frame after the page has drawn the answer.
"""

import shutil
import statistics
import subprocess
import sys

from playwright.sync_api import Browser, sync_playwright

SLIDERS = {
    "chain": ["teaching.items", "learners.0.prior.0", "generations"],
    "portuguese": ["teaching.items", "start.rate", "start.shares.EP", "network.size"],
}
STEPS = (-12, 6, 6, 6, -6)  # pixels from the handle
WATCH = """() => {
  const reset = () => Object.assign(window, {since: performance.now(), seen: {}});
  addEventListener("pointerup", reset, true);
  new MutationObserver(() => {
    const {state} = byId("status").dataset;
    requestAnimationFrame(() => { seen[state] ??= performance.now() - since; });
  }).observe(byId("status"), {attributes: true});
}"""


def timed(browser: Browser, name: str) -> list[dict[str, float]]:
    """Move the sliders, and return the milliseconds that each move took to reach each status."""
    line = [sys.executable, "-m", "iterlearn", "explore", name, "--no-browser", "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(server.stdout.readline().split()[-1])
            page.wait_for_selector("#status[data-state=done]")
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
            return [times for times in moves if times]
        finally:
            server.terminate()


def main() -> None:
    print("| Example | Moves | Theory, median | Slowest | First simulation, median | Slowest |")
    print("|---|--:|--:|--:|--:|--:|")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for name in SLIDERS:
            moves = timed(browser, name)
            cells = [
                f"{pick(times.get(state, float('inf')) for times in moves):.0f} ms"
                for state in ("theory", "simulating")
                for pick in (statistics.median, max)
            ]
            print(f"| `{name}` | {len(moves)} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
