"""Makes the small pictures that the manual keeps, from figures and from pages in a browser."""

import io
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

_WIDTH = 1000  # pixels


def save_small(source: Path, target: Path) -> None:
    """Save a small copy of a PNG file, or a screenshot of the top of an HTML file."""
    if source.suffix == ".html":
        with _browser_at(source.resolve().as_uri(), width=1000, height=900) as page:
            _save(page.screenshot(), target)
    else:
        _save(source.read_bytes(), target)


def save_explorer(target: Path) -> None:
    """Save a screenshot of the explorer, on the example `portuguese` in mid-change."""
    command = [sys.executable, "-m", "iterlearn", "explore", "portuguese"]
    command += ["--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            with _browser_at(server.stdout.readline().split()[-1], width=1300, height=830) as page:
                page.wait_for_selector("#status[data-state=done]")
                page.locator("#learners").get_by_role("slider").fill("7")
                _save(page.screenshot(), target)
        finally:
            server.send_signal(signal.SIGINT)


@contextmanager
def _browser_at(address: str, width: int, height: int) -> Iterator[Page]:
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": width, "height": height})
        page.goto(address)
        yield page


def _save(png: bytes, target: Path) -> None:
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.thumbnail((_WIDTH, 2 * _WIDTH), Image.Resampling.LANCZOS)
    target.parent.mkdir(exist_ok=True)
    # With 256 colours a file is a third of the size, which matters in a repository.
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1).save(target, optimize=True)
