"""Opening the page and the explorer in a browser, and working their controls."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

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


@contextmanager
def window_of(program):
    """Open a 1280 by 720 window of "chromium" or "firefox-esr", whose tabs share one cache."""
    if not (path := shutil.which(program)) and not os.environ.get("CI"):
        pytest.skip(f"needs {program} on the PATH")
    with sync_playwright() as driver:
        if program == "chromium":
            browser = driver.chromium.launch(executable_path=path)
        else:  # This channel drives an ordinary Firefox, through WebDriver BiDi.
            browser = driver.firefox.launch(executable_path=path, channel="moz-firefox")
        # Firefox has no command to override these media features.
        media = dict.fromkeys(
            ["color_scheme", "contrast", "forced_colors", "reduced_motion"], "null"
        )
        yield browser.new_context(viewport={"width": 1280, "height": 720}, **media)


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
