"""Results, sweeps, and the same bytes however a run was carried out."""

import errno
import io
import json
import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, ERRORS, scenario

import iterlearn
from iterlearn.running.folder import Folder
from iterlearn.scenario.build import build
from iterlearn.scenario.data import keys_of

SWEEP = scenario(
    replicates=12,
    network={"kind": "small_world", "size": 30},
    sweep={"teaching.items": [1, 3, 5], "engine": ["mesa", "array"]},
)


def summary_bytes(result):
    return (result.folder / "summary.csv").read_bytes()


@pytest.fixture(scope="module")
def expected():
    return summary_bytes(iterlearn.run(SWEEP))


def test_a_run_writes_its_files_and_a_table(cli, tmp_path):
    status, output, _ = cli(
        "run", "portuguese", "--set", "network.size=50", "--set", "replicates=3"
    )
    assert status == 0
    assert "share:EP" in output
    assert "infinite-population" in output
    folder = tmp_path / "results" / "portuguese"
    names = "summary.csv replicates.parquet run.json learners.parquet report.html"
    names += " lessons.parquet seats.parquet laws.parquet methods.md"
    pictures = "trajectories.png genealogy.png ancestry.png belief.png posteriors.png"
    assert {path.name for path in folder.iterdir()} == {*names.split(), *pictures.split()}
    assert (
        (folder / "summary.csv")
        .read_text()
        .startswith("generation,measure,mean,sd,theory,finite\n0,")
    )
    info = json.loads((folder / "run.json").read_text())
    assert (info["format"], info["seed"], info["timing"]["lessons"]) == (1, 1, 50 * 3 * 20)
    assert info["scenario"]["network"]["size"] == 50


@pytest.mark.parametrize("engine", ["mesa", "array"])
def test_the_seed_decides_and_replicates_differ(engine):
    given = scenario(replicates=8, network={"kind": "complete", "size": 50}, engine=engine)
    first, again, other = (iterlearn.run(given.set({"seed": seed})) for seed in (1, 1, 2))
    assert summary_bytes(first) == summary_bytes(again) != summary_bytes(other)
    assert len(np.unique(first.replicates["share:a"].to_numpy().reshape(8, -1), axis=0)) == 8


def test_the_summary_is_that_of_the_replicates_across_blocks(monkeypatch):
    whole = iterlearn.run(scenario(replicates=50))
    monkeypatch.setattr("iterlearn.models.engines.agents._BLOCK_LESSONS", 500)
    result = iterlearn.run(scenario(replicates=50))
    assert result.replicates.equals(whole.replicates)
    rows, values = (
        result.summary.query("measure == 'share:b'"),
        result.replicates.groupby("generation")["share:b"],
    )
    np.testing.assert_allclose(rows[["mean", "sd"]], values.agg(["mean", "std"]), atol=1e-14)


def test_a_missing_seed_is_drawn_and_recorded(tmp_path):
    first = iterlearn.run(scenario({"seed": None, "replicates": 20}), tmp_path, plots=False)
    assert summary_bytes(iterlearn.run(first.info["scenario"])) == summary_bytes(first)
    assert (
        iterlearn.run(scenario({"seed": None, "replicates": 20}), tmp_path, plots=False).info
        == first.info
    )


@pytest.mark.parametrize("sweep", [{"seed": [5, 6]}, {"teaching.items": [1, 2]}])
def test_a_run_without_a_seed_resumes_under_the_one_drawn(tmp_path, monkeypatch, sweep):
    first, second = (scenario({"seed": None, "replicates": 9}, sweep=sweep) for _ in range(2))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Folder, "finish", lambda *_: 1 / 0)
        iterlearn.run(first, tmp_path)
    resumed = iterlearn.run(second, tmp_path, plots=False)
    assert (resumed.info["seed"], summary_bytes(resumed)) == (
        first.seed,
        summary_bytes(iterlearn.run(first)),
    )


def test_force_keeps_the_old_result_until_the_new_one_exists(tmp_path):
    @iterlearn.policy
    def brief(posterior, generation):
        return posterior / (generation < 2)

    old = iterlearn.run(scenario(), tmp_path, plots=False).summary
    with pytest.raises(iterlearn.InputError, match="policy 'brief'"):
        iterlearn.run(scenario({"learners.0.policy": brief}), tmp_path, force=True)
    assert iterlearn.load(tmp_path).summary.equals(old)
    (tmp_path / "replicates.parquet").unlink()
    with pytest.raises(iterlearn.InputError, match="missing, damaged"):
        iterlearn.run(scenario(), tmp_path)


def test_a_result_is_not_reused_after_a_value_that_a_policy_reads_changes(tmp_path):
    strength = 1

    @iterlearn.policy
    def keen(posterior):
        return posterior**strength / sum(posterior**strength)

    for _ in range(2):
        iterlearn.run(scenario({"learners.0.policy": keen}), tmp_path, plots=False)
    strength = 9
    with pytest.raises(iterlearn.InputError, match="plug-ins changed"):
        iterlearn.run(scenario({"learners.0.policy": keen}), tmp_path)


def test_swept_keys_may_nest_but_never_undo_a_setting():
    given = scenario(sweep={"learners.0.policy.exponent": [2], "learners.0.policy": ["power"]})
    assert len(iterlearn.predict(given))
    with pytest.raises(iterlearn.InputError, match="replaced by the sweep"):
        given.set({"learners.0.policy.kind": "map"})


def test_a_folder_with_anything_else_is_kept(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(iterlearn.InputError, match=r"thesis\.tex.*force=True"):
        iterlearn.run(scenario(), tmp_path)
    iterlearn.run(scenario(), tmp_path, force=True, plots=False)
    with pytest.raises(iterlearn.InputError, match="different scenario"):
        iterlearn.run(scenario(seed=2), tmp_path)
    iterlearn.run(scenario(seed=2, record={"learners": False}), tmp_path, force=True, plots=False)
    assert {p.name for p in tmp_path.iterdir()} == {
        "thesis.tex",
        "run.json",
        "summary.csv",
        "replicates.parquet",
        "laws.parquet",
    }


def test_a_second_process_is_refused(tmp_path):
    with Folder(tmp_path).locked():
        done = subprocess.run(
            [sys.executable, "-m", "iterlearn", "run", "chain", "--out", tmp_path],
            capture_output=True,
            text=True,
        )
    assert done.returncode == 2
    assert "another run is writing" in done.stderr


def test_a_point_of_a_sweep_is_that_scenario_run_alone():
    given = scenario(
        replicates=5,
        record={"replicates": 1},
        sweep={
            "learners.0.policy": ["map", {"kind": "power", "exponent": 2}],
            "start": [{"grammar": "a"}, {"shares": {"a": 0.5, "b": 0.5}}],
        },
    )
    result = iterlearn.run(given)
    assert list(result.summary.columns[5:]) == ["learners.0.policy", "start", "finite"]
    for point in given.points():
        alone, part = iterlearn.run(given.at(point)), result.at(point)
        pd.testing.assert_frame_equal(part.summary, alone.summary)
        pd.testing.assert_frame_equal(part.replicates[alone.replicates.columns], alone.replicates)
        assert set(part.genealogy().edges) == set(alone.genealogy().edges)


def test_two_workers(expected):
    assert summary_bytes(iterlearn.run(SWEEP, workers=2)) == expected


def test_a_full_disk_then_a_resume(tmp_path, monkeypatch, expected):
    real, calls = os.fsync, []

    def filling(descriptor):
        calls.append(descriptor)
        if len(calls) > 4:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(descriptor)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", filling)
        iterlearn.run(SWEEP, tmp_path)
    with pytest.raises(iterlearn.InputError, match="unfinished run"):
        iterlearn.load(tmp_path)
    parts = sorted(tmp_path.glob(".*/*.zst"))
    assert len(parts) == 3
    parts[0].write_bytes(parts[0].read_bytes()[:100])  # a damaged piece is made again
    assert summary_bytes(iterlearn.run(SWEEP, tmp_path, plots=False)) == expected


STALLING = """
import os, pathlib, time, iterlearn

@iterlearn.policy(batched=True)
def stalling(posterior, lesson):
    if "STALL" in os.environ and lesson[0].sum() == 5:
        pathlib.Path(os.environ["STALL"]).touch()
        time.sleep(60)
    return posterior
"""


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(("signal", "status"), [(9, -9), (2, 130)])
def test_a_resume_after_a_kill_or_ctrl_c(cli, tmp_path, expected, signal, status):
    (tmp_path / "mine.py").write_text(STALLING)
    (tmp_path / "s.toml").write_text(SWEEP.set({"learners.0.policy": "stalling"}).to_toml())
    arguments = ["run", "s.toml", "--plugin", "mine.py", "--no-plots"]
    launch = (
        "import signal; signal.signal(2, signal.default_int_handler); import iterlearn.__main__"
    )
    with subprocess.Popen(
        [sys.executable, "-c", launch, *arguments], env=os.environ | {"STALL": "stalled"}
    ) as process:
        wait_for((tmp_path / "stalled").exists)
        process.send_signal(signal)
    assert process.returncode == status
    assert list(tmp_path.glob("results/s/.*/*.zst")) or signal == 2  # no use to a doubtful plug-in
    assert cli(*arguments)[0] == 0
    resumed = iterlearn.load("results/s")
    assert summary_bytes(resumed) == summary_bytes(iterlearn.run("s.toml"))
    assert resumed.summary["mean"].tolist() == pd.read_csv(io.BytesIO(expected))["mean"].tolist()


@pytest.mark.parametrize(
    ("failure", "workers"), [("raise ValueError('too long')", 1), ("os._exit(3)", 2)]
)
@pytest.mark.slow
def test_one_failing_point_loses_no_other(cli, tmp_path, failure, workers):
    body = f"def frail(posterior, lesson):\n if sum(lesson) == 3: {failure}\n return posterior"
    (tmp_path / "mine.py").write_text(f"import os, iterlearn\n@iterlearn.policy\n{body}")
    (tmp_path / "s.toml").write_text(
        SWEEP.set({"learners.0.policy": "frail", "engine": "array"}).to_toml()
    )
    status, _, errors = cli(
        "run", "s.toml", "--plugin", "mine.py", "--workers", workers, "--no-plots"
    )
    assert status == 1
    assert "{'teaching.items': 3} failed" in errors
    assert iterlearn.load("results/s").summary["teaching.items"].unique().tolist() == [1, 5]


@pytest.mark.filterwarnings("ignore")  # Dask's own, as its worker dies
@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker(tmp_path):
    from distributed import Client, LocalCluster

    marker = str(tmp_path / "died")

    @iterlearn.policy(batched=True)
    def fatal(posterior, lesson):
        if lesson[0].sum() == 3 and not os.path.exists(marker):  # noqa: PTH110
            os.close(os.open(marker, os.O_CREAT))
            os._exit(1)
        return posterior

    given = SWEEP.set({"learners.0.policy": fatal})
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "silence_logs": 50,
    }
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        by_address = iterlearn.run(given, scheduler=cluster.scheduler_address)
        assert (tmp_path / "died").exists()
        by_client = iterlearn.run(given, scheduler=client)
    assert (
        summary_bytes(by_address) == summary_bytes(by_client) == summary_bytes(iterlearn.run(given))
    )


def test_names_stay_text_in_a_spreadsheet():
    given = scenario(
        {"language.grammars": ["=1+1", "b", "c"]}, sweep={"start.grammar": ["=1+1", "b"]}
    )
    result = iterlearn.run(given)
    assert b",=" not in summary_bytes(result)
    assert result.summary["start.grammar"].unique().tolist() == ["=1+1", "b"]


def test_a_stored_format_1_result_opens_whole(tmp_path):
    result = iterlearn.load(DATA / "format-1")
    assert result.summary.query("measure == 'rate'")["mean"].iloc[0] == pytest.approx(
        (1 + 3 * 0.6) / 4
    )
    sizes = [
        len(table) for table in (result.replicates, result.learners, result.seats, result.edges)
    ]
    assert sizes == [2 * 4, 4 * 4, 4, 8]
    assert result.lessons["items"].sum() == 3 * 4 * 10
    assert len(result.genealogy()) == 16
    assert (
        iterlearn.predict(result.info["scenario"].copy() | {"teaching": {"items": 10}}).attrs[
            "kind"
        ]
        == "exact"
    )
    result.save(tmp_path)
    *pictures, methods, page = (path.name for path in iterlearn.report(tmp_path))
    assert (len(pictures), methods, page) == (6, "methods.md", "report.html")


def test_a_result_stored_by_release_1_1_opens_whole(tmp_path):
    result = iterlearn.load(DATA / "release-1.1")
    assert result.summary.query("measure == 'share:a'")["finite"].iloc[0] == pytest.approx(0.6)
    sizes = [len(table) for table in (result.replicates, result.learners, result.seats)]
    assert sizes == [3 * 5, 5 * 5, 5]
    assert result.lessons["items"].sum() == 4 * 5 * 2
    assert [len(result.edges_at(generation)) for generation in (2, 3)] == [10, 20]
    result.save(tmp_path)
    laws = pd.read_parquet(tmp_path / "laws.parquet").query("measure == 'share:a'")
    assert laws.groupby("generation")["chance"].sum().tolist() == pytest.approx([1] * 5)
    assert iterlearn.plots.distribution(result).axes
    assert iterlearn.report(tmp_path)[-1].name == "report.html"
    again = iterlearn.run(result.info["scenario"]).summary
    assert again["finite"].tolist() == pytest.approx(result.summary["finite"].tolist(), nan_ok=True)


def test_a_result_stored_by_release_1_2_opens_whole(tmp_path):
    """It has cases, a trait and learners' own priors, and needs no plug-in to be read."""
    result = iterlearn.load(DATA / "release-1.2")
    sizes = [len(table) for table in (result.replicates, result.learners, result.edges)]
    assert sizes == [2 * 2 * 4, 2 * 4 * 4, 2 * 8]
    samplers = result.at({"case": "Samplers"})
    assert samplers.lessons["items"].sum() == 3 * 4 * 2
    assert samplers.learners["bias"][:4].tolist() == [0.47, 0.52, 0.54, 0.52]
    assert [prior[1] for prior in samplers.learners["prior"]] == samplers.learners["bias"].tolist()
    assert samplers.summary.query("measure == 'trait:bias'")["mean"].iloc[0] == 0.50625
    assert iterlearn.plots.network(samplers, colour="bias").axes
    result.save(tmp_path)
    assert iterlearn.report(tmp_path)[-1].name == "report.html"
    iterlearn.Scenario.read("thompson-2016")  # this loads the plug-in that the scenario names
    again = iterlearn.run(result.info["scenario"]).summary
    assert again["measure"].tolist() == result.summary["measure"].tolist()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (
            "run.json",
            lambda data: data.replace(b'"format": 1', b'"format": 2'),
            "format 2. Upgrade",
        ),
        ("run.json", lambda data: data[:200], "run.json is missing, damaged"),
        (
            "run.json",
            lambda data: data.replace(b'"points"', b'"dots"'),
            "run.json is missing, damaged",
        ),
        ("summary.csv", lambda data: data[:-40], "summary.csv is missing, damaged"),
        ("learners.parquet", lambda data: b"", "learners.parquet is missing, damaged"),
    ],
)
def test_a_damaged_or_newer_folder(cli, tmp_path, name, change, message):
    path = shutil.copytree(DATA / "format-1", tmp_path / "copy") / name
    path.write_bytes(change(path.read_bytes()))
    status, _, errors = cli("report", "copy")
    assert status == 2
    assert message in errors


@pytest.mark.parametrize("name", iterlearn.examples())
def test_every_example_runs_and_agrees_with_its_exact_theory(name):
    given = iterlearn.Scenario.read(name)
    smaller = {
        "generations": 4,
        "replicates": min(keys_of(given).replicates, 300),
        "record.learners": False,
    }
    first = given.at(given.points()[0])
    result = iterlearn.run(first.set(smaller), engine="array")
    rows = result.summary
    assert np.isfinite(rows.query("generation > 0")["mean"]).all()
    for point in given.points():
        build(given.at(point))
    exact, count = rows.dropna(subset="finite"), smaller["replicates"]
    error = exact["sd"].fillna(1) / count**0.5 + 1 / count
    assert (abs(exact["mean"] - exact["finite"]) <= ERRORS * error).all()
    assert len(exact) or result.info["points"][0]["theory"] != "exact"


def test_a_slow_mesa_run_suggests_arrays(monkeypatch):
    monkeypatch.setattr("iterlearn.running.job._SLOW_MESA_LESSONS", 10)
    with pytest.warns(iterlearn.Notice, match="engine='array'"):
        iterlearn.run(scenario())
