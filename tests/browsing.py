"""Opening the page and the explorer in a browser, and working their controls."""

import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect

from iterlearn.pages.page import ReportPage

expect.set_options(timeout=30_000)


@contextmanager
def serving(*arguments, port=0, program=("-m", "iterlearn")):
    line = [sys.executable, *program, "explore", *arguments, "--no-browser", "--port", str(port)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, text=True, start_new_session=True, **pipes) as process:
        try:
            process.address = process.stdout.readline().split()[-1]
            yield process
        finally:
            process.kill()


def settled(page, state="done"):
    expect(page.locator("#status")).to_have_attribute("data-state", state)
    return page


def control(page, key):
    return page.locator(f'[data-key="{key}"]').locator("select, [role=slider]")


def move(page, key, option, state="done"):
    """A slider is moved by a key of the keyboard, and a list by its words."""
    page.evaluate("delete byId('status').dataset.state")
    widget = control(page, key)
    widget.press(option) if option[0].isupper() else widget.select_option(option)
    settled(page, state)


def saved(result, folder):
    (folder / "page.html").write_text(ReportPage(result).html({}), "utf-8")
    return (folder / "page.html").as_uri()


def download(page, button):
    with page.expect_download() as started:
        button.click()
    return started.value.path().read_bytes()


def inspector(page):
    rows = page.locator("#inspector tr").evaluate_all(
        "rows => rows.map(r => [r.cells[0].textContent, r.cells[1].textContent])"
    )
    return dict(rows)
