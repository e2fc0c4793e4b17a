"""No stale result, no lost file, no stray process, and no traceback."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import DATA, finite, lai, scenario

import iterlearn
from iterlearn.base import versions
from iterlearn.base.fingerprint import fingerprint
from iterlearn.running import workers
from iterlearn.running.folder import Folder

POSIX = pytest.mark.skipif(os.name != "posix", reason="needs signals, or bytes in file names")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def defined(source, value):
    names = {"__name__": "__main__", "np": np, "Policy": iterlearn.agents.Policy}
    exec(source.replace("VALUE", str(value)), names)
    return names["plugin"]


@pytest.mark.parametrize(
    "source",
    [
        "class plugin(Policy):\n @property\n def k(self): return VALUE",
        "class plugin(Policy):\n @staticmethod\n def k(): return VALUE",
        "class plugin(Policy):\n def __call__(self): return VALUE",
        "KEPT = {'a', VALUE}\ndef plugin(p): return p in KEPT",
        "class Box: pass\nbox = Box(); box.k = VALUE\ndef plugin(p): return box.k",
        "import functools\ntilt = functools.partial(pow, exp=VALUE)\ndef plugin(p): return tilt(p)",
        "import functools\n@functools.cache\ndef k(): return VALUE\ndef plugin(p): return k()",
        "import types\nm = types.ModuleType('mine'); m.k = VALUE\ndef plugin(p): return m.k",
        "get = {1: VALUE}.get\ndef plugin(p): return [get(x) for x in p]",
        "T = np.zeros(6).reshape(VALUE, -1)\ndef plugin(p): return np.linalg.norm(T[0])",
    ],
)
def test_any_edit_changes_a_plug_ins_fingerprint(source):
    first, again, edited = (fingerprint(defined(source, value)) for value in (2, 2, 3))
    assert first == again
    assert (first.digest != edited.digest, first.doubt) == (True, "")


@pytest.mark.parametrize(
    "source",
    [
        "def plugin(p): return open('k').read()",
        "def plugin(p): return np.loadtxt('k')",
        "from numpy import loadtxt as fetch\ndef plugin(p): return fetch('k')",
        "import os\ndef plugin(p): return os.environ['K']",
        "from pathlib import Path\nK = Path('k')\ndef plugin(p): return K.exists()",
        "def plugin(p):\n import helper\n return helper.k",
        "import pandas\nT = pandas.Series([1])\ndef plugin(p): return T[0]",
        "import types\nm = types.ModuleType('mine')\ndef plugin(p): return [m][0].k",
        "def plugin(p): return globals()['k']",
    ],
)
def test_what_cannot_be_followed_is_doubted(source):
    assert fingerprint(defined(source, 0)).doubt


def test_a_doubtful_plug_in_runs_again_and_never_replaces_other_numbers(tmp_path):
    file, out = tmp_path / "power", tmp_path / "out"
    name = str(file)

    @iterlearn.policy
    def filed(posterior):
        return posterior ** np.loadtxt(name) / sum(posterior ** np.loadtxt(name))

    file.write_text("1")
    given = scenario({"learners.0.policy": filed, "seed": None})
    first = iterlearn.run(given, out, plots=False).summary
    with pytest.warns(iterlearn.Notice, match="done again.*uses loadtxt"):
        assert iterlearn.run(given.to_dict(), out, plots=False).summary.equals(first)
    file.write_text("9")
    with pytest.raises(iterlearn.InputError, match="other numbers"):
        iterlearn.run(given, out)
    assert iterlearn.load(out).summary.equals(first)
    assert not iterlearn.run(given, out, plots=False, force=True).summary.equals(first)


def test_a_scenario_object_follows_a_plug_in_that_is_defined_again():
    given, found = scenario({"teaching.items": "mine"}), []
    for items in (2, 7):
        iterlearn.schedule(name="mine")(defined("def plugin(t): return VALUE", items))
        found.append(iterlearn.run(given).replicates["items"].iloc[-1])
    assert found == [2, 7]


@pytest.mark.parametrize("library", ["iterlearn", "engines", "numpy"])
def test_pieces_of_other_versions_are_never_mixed(tmp_path, monkeypatch, library):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Folder, "finish", lambda *_: 1 / 0)
        iterlearn.run(scenario(), tmp_path)
    ours = dict(versions.versions())
    monkeypatch.setattr(versions, "versions", lambda: ours | {library: "0.1"})
    with pytest.raises(iterlearn.InputError, match=f"other versions: {library}"):
        iterlearn.run(scenario(), tmp_path)
    with pytest.raises(iterlearn.InputError, match=f"a worker has other versions.*{library}"):
        workers._perform(b"", ours)


@pytest.mark.slow
def test_only_a_runs_own_files_are_removed_or_written_over(tmp_path):
    iterlearn.run(scenario(), tmp_path)
    mine = {"network.svg": b"1", "sweep.pdf": b"2", "edges.parquet": b"3", "belief.png": b"edited"}
    for name, data in mine.items():
        (tmp_path / name).write_bytes(data)
    iterlearn.run(scenario(seed=2, record={"learners": False}), tmp_path, force=True, plots=False)
    left = contents(tmp_path)
    assert set(left) == {*mine, "run.json", "summary.csv", "replicates.parquet", "laws.parquet"}
    with pytest.warns(iterlearn.Notice, match="kept as"):
        iterlearn.run(scenario(network={"kind": "ring", "size": 3}), tmp_path, force=True)
    after = contents(tmp_path)
    assert (after["edges-kept.parquet"], after["belief-kept.png"]) == (b"3", b"edited")
    assert after["network.svg"] + after["sweep.pdf"] == b"12"
    iterlearn.report(tmp_path)
    assert set(contents(tmp_path)) == set(after)


def failing_after(monkeypatch, owner, name, calls, error):
    real, count = getattr(owner, name), iter(range(calls))

    def call(*arguments):
        if next(count, None) is None:
            raise error
        return real(*arguments)

    monkeypatch.setattr(owner, name, call)


@pytest.mark.parametrize(
    ("owner", "name", "error"),
    [(os, "fsync", OSError(errno.ENOSPC, "No space left")), (Path, "replace", KeyboardInterrupt())],
    ids=["full disk", "killed"],
)
def test_wherever_a_forced_run_fails_one_whole_result_opens(
    tmp_path, monkeypatch, owner, name, error
):
    old, new = scenario(), scenario(seed=2, network={"kind": "ring", "size": 3})
    seeds = []
    for calls in range(40):
        iterlearn.run(old, out := tmp_path / str(calls), plots=False)
        with monkeypatch.context() as patch:
            failing_after(patch, owner, name, calls, error)
            try:
                iterlearn.run(new, out, force=True, plots=False)
                break
            except type(error):
                pass
        result = iterlearn.load(out)
        seeds.append(result.info["seed"])
        assert all(
            len(getattr(result, t)) for t in ("summary", "replicates", "learners", "lessons")
        )
        assert len(result.seats) == (1 if seeds[-1] == 1 else 3)
        assert iterlearn.run(new, out, force=True, plots=False).info["seed"] == 2
        assert len(list(out.iterdir())) == 8
    assert len(seeds) >= 9
    assert set(seeds) == ({1} if name == "fsync" else {1, 2})


def test_finished_work_is_only_promised_where_there_is_some(cli, monkeypatch):
    for calls, promised in ((1, False), (2, True)):
        with monkeypatch.context() as patch:
            failing_after(patch, os, "fsync", calls, OSError(errno.ENOSPC, "No space left"))
            status, _, errors = cli("run", "chain", "--set", "replicates=2")
        assert (status, "No space" in errors, "is saved" in errors) == (1, True, promised)


@POSIX
@pytest.mark.filterwarnings("ignore:flock not supported")
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_file_system_without_locks(tmp_path, monkeypatch, code):
    failing_after(monkeypatch, sys.modules["fcntl"], "flock", 0, OSError(code, "no locks"))
    assert len(iterlearn.run(scenario(), tmp_path, plots=False).summary)


@POSIX
@pytest.mark.parametrize("number", [signal.SIGTERM, 9])
@pytest.mark.slow
def test_workers_end_with_their_parent(tmp_path, number):
    import psutil

    (tmp_path / "mine.py").write_text(
        "import iterlearn, os, time\n@iterlearn.policy\ndef slow(posterior, generation):\n"
        " if generation > 1: open(f'{os.getpid()}.pid', 'w').close(); time.sleep(100)\n"
        " return posterior"
    )
    line = [
        "run",
        "chain",
        "--plugin",
        "mine.py",
        "--set",
        "learners.0.policy=slow",
        "--workers",
        "2",
    ]
    with subprocess.Popen([sys.executable, "-m", "iterlearn", *line], cwd=tmp_path) as parent:
        while not list(tmp_path.glob("*.pid")):
            assert parent.poll() is None
            time.sleep(0.1)
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.send_signal(number)
    deadline = time.monotonic() + 60
    while any(child.is_running() and child.status() != "zombie" for child in children):
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.filterwarnings("ignore")  # Dask's own
@pytest.mark.slow
def test_a_lost_scheduler_is_a_plain_error_and_the_run_resumes(cli, tmp_path):
    import dask
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    line = ["run", "chain", "--no-plots", "--out", "out", "--set", "replicates=1200"]
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
        LocalCluster(
            n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", **options
        ) as cluster,
    ):

        def lose_it():
            while not list(tmp_path.glob("out/.*/*.zst")):
                time.sleep(0.02)
            cluster.sync(cluster.scheduler.close)

        threading.Thread(target=lose_it, daemon=True).start()
        status, _, errors = cli(*line, "--scheduler", cluster.scheduler_address)
    assert status == 1
    assert "scheduler was lost. Start it again. Finished work is saved" in errors
    assert cli(*line)[0] == 0


def test_a_result_in_memory_writes_nothing_and_equals_a_saved_one(tmp_path, monkeypatch):
    given = lai(size=4, generations=2, replicates=3, record={"replicates": 2})
    given = given.set({"network.kind": "ring", "sweep": {"teaching.items": [5, 9]}})
    with monkeypatch.context() as patch:
        patch.setattr("tempfile.mkdtemp", None)
        result = iterlearn.run(given)
        tables = ("summary", "replicates", "learners", "lessons", "seats", "edges")
        frames = [getattr(result, name) for name in tables]
    saved = iterlearn.run(given, tmp_path / "run", plots=False)
    result.save(tmp_path / "copy")
    for name, frame in zip(tables, frames, strict=True):
        pd.testing.assert_frame_equal(frame, getattr(saved, name))
        pd.testing.assert_frame_equal(frame, getattr(iterlearn.load(tmp_path / "copy"), name))
    monkeypatch.setattr("iterlearn.running.runner._IN_MEMORY_CELLS", 0)
    pd.testing.assert_frame_equal(iterlearn.run(given).learners, saved.learners)


def test_names_reach_excel_and_a_windows_pipe_and_summary_csv_stays_plain(tmp_path):
    given = scenario(language=finite() | {"grammars": ["α", "β", "γ"]}, start={"grammar": "α"})
    iterlearn.run(given, tmp_path, plots=False)
    plain = (tmp_path / "summary.csv").read_bytes()
    assert plain.startswith(b"generation,")
    assert (tmp_path / "summary-excel.csv").read_bytes() == b"\xef\xbb\xbf" + plain
    (tmp_path / "s.toml").write_text(given.to_toml(), "utf-8")
    command = [sys.executable, "-m", "iterlearn", "predict", tmp_path / "s.toml"]
    piped = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "share:β".encode() in piped


@pytest.mark.parametrize("ending", ["net", "gexf", "graphml", "gml", "csv"])
@pytest.mark.parametrize("labels", [['a "big" one', "&#34;", "q'r"], ["n0", "n1", "n2"]])
def test_an_export_reads_back(cli, tmp_path, ending, labels):
    graph = nx.path_graph(labels, nx.DiGraph)
    for name in ("id", "label", "name"):
        nx.set_node_attributes(graph, {x: f'"{i}' for i, x in enumerate(labels)}, name)
    (tmp_path / "s.toml").write_text(scenario(network=graph).to_toml())
    assert cli("network", "s.toml", "--out", f"ties.{ending}")[0] == 0
    back = iterlearn.network(scenario(network={"kind": "file", "path": f"ties.{ending}"}))
    assert set(back.edges) == set(graph.edges)


FIT = "fit shock synthetic-corpus --time year --count marked --against unmarked --free"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{FIT} start.rate=0:1 --measure nope", "no rate named 'nope'"),
        (f"{FIT} start.rate=0:1 --set network.kind=ring", "no exact theory"),
        (f"{FIT} title=0:1", "no number of the model"),
        (f"{FIT} learners.0.name=0:1", "no number of the model"),
        (f"{FIT} start.rate=0:1 --total a --total b", "--total: is given twice"),
        ("run chain --out a --out b", "--out: is given twice"),
        (f"run chain --set language.noise=1{'0' * 400}", "over 300 digits"),
        (f"run chain --set learners.0.prior=[1,1,1{'0' * 5000}]", "over 300 digits"),
        ("run theorem-3 --set language.noise=1e-300", "at least 1e-50"),
        ("run chain --set title=\udcff", "not UTF-8"),
        (
            "run portuguese --set record={learners=true,lessons=false} --set generations=1e5",
            "fewer seats or generations",
        ),
    ],
    ids=lambda text: ascii(text[-25:]),
)
def test_a_mistake_gets_its_message(cli, tmp_path, line, message):
    status, _, errors = cli(*line.split())
    assert (status, message in errors, list(tmp_path.iterdir())) == (2, True, []), errors


def test_a_setting_given_twice_is_remarked(cli):
    status, output, errors = cli(
        "predict", "chain", "--set", "generations=9", "--set", "generations=1"
    )
    assert (status, "\n2," in output, "9 is dropped" in errors) == (0, False, True)


@POSIX
def test_a_file_whose_name_is_not_utf_8(cli, tmp_path):
    (tmp_path / "caf\udce9.toml").write_text(scenario().to_toml())
    assert cli("run", "caf\udce9.toml")[0] == 0
    assert iterlearn.load("results/caf?").title == "caf?"


def test_a_map_takes_only_shares():
    for wrong in (1.5, -0.1, float("nan")):
        with pytest.raises(iterlearn.InputError, match="from 0 to 1"):
            iterlearn.population_map(lai())(wrong)
        with pytest.raises(iterlearn.InputError, match="from 0 to 1"):
            iterlearn.fixed_points(lai(), wrong)


def test_a_sharp_prior_is_priced_by_its_finer_integral():
    with pytest.raises(iterlearn.NoTheory, match="too large"):
        iterlearn.predict(lai(items=50_000, generations=1).set({"learners.0.prior.sharpness": 41}))


def test_a_long_regression_lesson_is_rehearsed_without_its_items():
    teaching = {"items": 10**15, "redraw": "lesson"}
    given = scenario(
        language="regression", start={"mean": [1, 2], "variance": 0.5}, teaching=teaching
    )
    assert np.isfinite(iterlearn.run(given).summary["mean"]).all()


def test_the_notice_of_missed_items_claims_nothing_of_a_plug_in_rule():
    iterlearn.rule(name="flat")(lambda lesson: [0.5, 0.5])
    keys = {"start": {"shares": {"a": 0.5, "b": 0.5}}, "learners": [{"rule": "flat"}]}
    given = scenario(language=finite(np.eye(2)), network={"kind": "complete", "size": 20}, **keys)
    with pytest.warns(iterlearn.Notice, match=r"fit no grammar\. The measure"):
        iterlearn.run(given.set({"teaching.teachers": "many"}))


def test_kernels_compile_where_no_cache_can_be_written(monkeypatch):
    from iterlearn.base.compiling import kernel

    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert kernel(lambda x: x + 1)(1) == 2


def test_pictures_beside_a_release_1_result_are_kept(tmp_path):
    folder = shutil.copytree(DATA / "format-1", tmp_path / "old")
    (folder / "network.png").write_bytes(b"whose?")
    iterlearn.run(scenario(), folder, force=True, plots=False)
    assert (folder / "network.png").read_bytes() == b"whose?"
    assert not (folder / "edges.parquet").exists()
