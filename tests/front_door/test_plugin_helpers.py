"""A plug-in may import the files beside it, wherever its work is done."""

import sys
import warnings

import pytest

import iterlearn

CHAIN = iterlearn.Scenario.read("chain").set({"replicates": 4, "generations": 2, "engine": "array"})
FILES = {
    "mine.py": """
import iterlearn
import lab_tools

@iterlearn.policy(name="NAME")
def helped(posterior):
    return lab_tools.certain(len(posterior))
""",
    "lab_tools.py": """
import numpy as np
import lab_data.choice

with open(__file__) as left_behind:
    pass

def certain(size):
    return np.eye(size)[lab_data.choice.index()]
""",
    # This one refers to its own package and has a cache, and cloudpickle can copy neither.
    "lab_data/choice.py": """
import functools
import lab_data

@functools.cache
def index():
    return INDEX
""",
}


def load(folder, index, name="helped"):
    """Load a plug-in whose helper's helper has everyone choose the grammar of this index."""
    (folder / "lab_data").mkdir(parents=True, exist_ok=True)
    for file, text in FILES.items():
        (folder / file).write_text(text.replace("INDEX", str(index)).replace("NAME", name))
    iterlearn.load_plugin(folder / "mine.py")
    return CHAIN.set({"learners.0.policy": name})


def last_shares(result):
    rows = result.summary.query("generation == 2 and measure.str.startswith('share:')")
    return rows["mean"].tolist()


def test_an_edit_to_a_helper_is_noticed(tmp_path):
    path_before, lab, out = list(sys.path), tmp_path / "lab", tmp_path / "out"
    assert last_shares(iterlearn.run(load(lab, 1, "edited"), out, plots=False)) == [0, 1, 0]
    with pytest.warns(iterlearn.Notice, match="already holds this run"):
        iterlearn.run(load(lab, 1, "edited"), out, plots=False)
    edited = load(lab, 2, "edited")
    with pytest.raises(iterlearn.InputError, match="force"):
        iterlearn.run(edited, out, plots=False)
    assert last_shares(iterlearn.run(edited)) == [0, 0, 1]
    assert sys.path == path_before
    assert not list(lab.rglob("__pycache__"))


@pytest.mark.slow
def test_two_plug_ins_take_their_own_helpers_of_one_name_to_workers(tmp_path):
    load(tmp_path / "a", 1, "first_helped")
    load(tmp_path / "b", 2, "second_helped")
    sweep = {"learners.0.policy": ["first_helped", "second_helped"]}
    assert last_shares(iterlearn.run(CHAIN.set({"sweep": sweep}), workers=2)) == [0, 1, 0, 0, 0, 1]


@pytest.mark.filterwarnings("ignore")  # Dask's own
@pytest.mark.slow
def test_an_empty_cluster_is_reported_and_waited_for_and_then_gets_the_helpers(tmp_path):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    notices = []
    with LocalCluster(n_workers=0, threads_per_worker=1, **options) as cluster:

        def start_a_worker(message, *_):
            notices.append(str(message))
            cluster.scale(1)

        with warnings.catch_warnings():
            warnings.simplefilter("always", iterlearn.Notice)
            warnings.showwarning = start_a_worker
            for index in (1, 2):  # The same worker must not keep the first helper.
                scenario = load(tmp_path / "lab", index)
                (tmp_path / "lab").rename(tmp_path / f"gone{index}")
                result = iterlearn.run(scenario, scheduler=cluster.scheduler_address)
                assert last_shares(result) == [0, index == 1, index == 2]
        (notice,) = notices
        assert "has no workers" in notice
        assert f"dask worker {cluster.scheduler_address}" in notice
