import os
import shutil
import sys

# The tests already run on every core.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings

from iterlearn.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_registries():
    """Kinds that a test registers are gone after it."""
    import iterlearn.scenario.build  # registers the built-in ones

    registries = [
        getattr(iterlearn, n)
        for n in (
            "policy",
            "rule",
            "language",
            "topology",
            "schedule",
            "measure",
            "preference",
            "mechanism",
            "agent",
        )
    ]
    before = [dict(registry.kinds) for registry in registries]
    yield
    for registry, kinds in zip(registries, before, strict=True):
        registry.kinds = kinds


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs the command line in an empty folder, and returns its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["iterlearn", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return call


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")) and not os.environ.get("CI"):
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens an address. An error in the console, a dialog or a request elsewhere fails the test."""
    problems, pages = [], []

    def call(address, width=1100, **options):
        page = browser.new_page(viewport={"width": width, "height": 900}, **options)
        own = address if address.startswith("file:") else address.rstrip("/")
        page.on("console", lambda m: m.type == "error" and problems.append(m.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: problems.append(dialog))
        page.on(
            "request", lambda r: r.url.startswith((own, "data:", "blob:")) or problems.append(r.url)
        )
        page.goto(address)
        pages.append(page)
        return page

    yield call
    for page in pages:
        page.close()
    assert not problems
