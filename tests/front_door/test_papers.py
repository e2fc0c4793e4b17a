"""The machinery of `reproduce`. The whole command takes minutes, so .ci/run runs it once."""

import numpy as np
import pytest

from iterlearn.papers import chazelle_wang, claims, lai
from iterlearn.papers.evidence import Claim, Evidence, Paper


def test_verdicts_come_from_the_numbers():
    found = [*lai._batch_learner_claims(), *chazelle_wang._formula_claims()]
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
    claim = Claim("§1", "All is well.", Evidence("mean", theory, sample), False)
    monkeypatch.setattr(claims, "_PAPERS", {"a": Paper("A paper", lambda: [claim], list)})
    ended, output, _ = cli("reproduce", "--out", "here")
    page = (tmp_path / "here" / "index.html").read_text("utf-8")
    assert (ended, "All is well." in output, ">fails<" in page) == (status, True, True)
    assert ("disagrees with theory" in page) == bool(status)


@pytest.mark.parametrize(
    ("asked", "titles"),
    [
        (None, ["Chazelle", "Lai"]),
        ("Kirby et al. 2015", ["Kirby,"]),
        (["NOWAK", "smith", "nowak-2001"], ["Nowak,", "Smith"]),
    ],
)
def test_papers_are_found_by_their_words(asked, titles):
    assert [paper.title.split()[0] for paper in claims._chosen(asked)] == titles
    assert len(claims._chosen("all")) == 9


def test_one_paper_with_the_sources_of_its_values(cli):
    table = claims.reproduce(paper="reali")
    assert table["holds"].all() and table["agree"].all()
    assert table["source"].str.contains("are ours").all()
    status, _, errors = cli("reproduce", "--paper", "kirby")
    assert (status, "kirby-2007, kirby-2015" in errors) == (2, True)
