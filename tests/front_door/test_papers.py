"""The machinery of `reproduce`. The whole command takes minutes, so .ci/run runs it once."""

from types import SimpleNamespace

import numpy as np
import pytest

from iterlearn.papers import chazelle_wang, claims, lai
from iterlearn.papers.evidence import Claim, Evidence


def test_verdicts_come_from_the_numbers():
    found = [*lai._batch_learners(), *chazelle_wang._formulas()]
    assert [bool(claim.holds) for claim in found] == [
        True,
        True,
        False,
        False,
        True,
        True,
        True,
        False,
        False,
    ]
    assert all(claim.evidence.agree for claim in found)
    assert found[2].evidence.theory == pytest.approx(0.82437381373)


@pytest.mark.parametrize(("theory", "status"), [(0.5, 0), (0.6, 1)])
def test_a_failing_claim_is_shown_and_a_disagreement_fails_the_command(
    cli, monkeypatch, tmp_path, theory, status
):
    sample = np.random.default_rng(0).random(1000)
    paper = SimpleNamespace(
        claims=lambda: [Claim("§1", "All is well.", Evidence("mean", theory, sample), False)],
        figures=list,
    )
    monkeypatch.setattr(claims, "_PAPERS", {"A paper": paper})
    ended, output, _ = cli("reproduce", "--out", "here")
    page = (tmp_path / "here" / "index.html").read_text("utf-8")
    assert (ended, "All is well." in output, ">fails<" in page) == (status, True, True)
    assert ("disagrees with theory" in page) == bool(status)
