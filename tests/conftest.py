import os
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
        for n in ("policy", "rule", "language", "topology", "schedule", "measure", "preference")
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
