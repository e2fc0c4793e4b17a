"""The commands that write to `--out` replace only what they wrote themselves."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from iterlearn.papers import claims
from iterlearn.papers.evidence import Claim, Evidence, Paper
from iterlearn.results.ownership import write_outputs

FIT_FILES = ["fit.json", "fit.png", "fitted.toml"]
COMMANDS = {
    "fit shock synthetic-corpus --time year --count marked --against unmarked"
    " --free start.rate=0.01:0.5": FIT_FILES,
    "fit-learners experiment synthetic-answers --heard heard --heard-total heard_total"
    " --said said --said-total said_total": FIT_FILES,
    "plan theorem-4 --epsilon 0.1": ["plan.csv", "plan.png"],
    "reproduce": ["claims.csv", "figure.png", "index.html"],
}


def visible(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
def test_a_users_files_are_kept(cli, monkeypatch, tmp_path, command):
    claim = Claim("§1", "It holds.", Evidence("mean", 0.5, np.linspace(0, 1, 9)), True)
    paper = Paper("A paper", lambda: [claim], lambda: [("figure", "A caption.", Figure())])
    monkeypatch.setattr(claims, "_PAPERS", {"a": paper})
    (folder := tmp_path / "out").mkdir()
    for name in COMMANDS[command]:
        (folder / name).write_bytes(b"mine")
    status, _, errors = cli(*command.split(), "--out", "out")
    assert status == 0
    after = visible(folder)
    for name in COMMANDS[command]:
        kept = name.replace(".", "-kept.")
        assert after[kept] == b"mine" != after[name]
        assert f"kept as {kept}" in errors


def test_earlier_output_is_replaced_unless_it_was_edited(tmp_path):
    write_outputs(tmp_path, {"a.txt": b"1", "b.txt": b"1"})
    write_outputs(tmp_path, {"c.txt": b"1"})
    (tmp_path / "b.txt").write_bytes(b"edited")
    write_outputs(tmp_path, {"a.txt": b"2", "b.txt": b"2"})
    assert visible(tmp_path) == {
        "a.txt": b"2",
        "b.txt": b"2",
        "b-kept.txt": b"edited",
        "c.txt": b"1",
    }


@pytest.mark.parametrize("record", ["{", "3", "[1]"])
def test_with_a_damaged_record_every_file_is_kept(tmp_path, record):
    write_outputs(tmp_path, {"a.txt": b"1"})
    (tmp_path / ".iterlearn-outputs.json").write_text(record)
    write_outputs(tmp_path, {"a.txt": b"2"})
    assert visible(tmp_path) == {"a.txt": b"2", "a-kept.txt": b"1"}
