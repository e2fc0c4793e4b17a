"""The machinery of `reproduce`. The whole command takes minutes, so .ci/run runs it once."""

import math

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


def test_our_extensions_of_lai_have_their_values_and_are_marked_as_ours():
    ours = list(lai._extension_claims())
    assert [claim.evidence.theory for claim in ours] == pytest.approx([0.4878145, 43, 19, 10, 111])
    assert all(claim.holds and claim.evidence.agree for claim in ours)
    assert all(claim.source.startswith("Not Lai's claim") for claim in ours)


def test_half_enclisis_flips_with_shorter_lessons():
    short = list(lai._short_lesson_claims())
    assert [claim.evidence.theory for claim in short] == [12, 46, 7509]
    assert all(not claim.holds and claim.evidence.agree for claim in short)


def test_raffertys_rate_of_mixing_holds_for_one_item_but_not_for_two():
    one_item, two_items = chazelle_wang._mixing_claims()
    assert (one_item.holds, two_items.holds) == (True, False)


@pytest.mark.parametrize(("bits", "items"), [(15, 1), (15, 2), (60, 1), (60, 2)])
def test_mixing_time_matches_a_walk_that_flips_one_bit_at_a_time(bits, items):
    # A bit flips if every item hides it, and the learner then guesses it wrongly.
    flip, differing = (1 / bits) ** items / 2, np.arange(bits + 1)
    walk = np.diag(flip * (bits - differing[:-1]), 1) + np.diag(flip * differing[1:], -1)
    walk += np.diag(1 - walk.sum(axis=1))
    prior = np.array([math.comb(bits, count) / 2**bits for count in range(bits + 1)])
    mixed = chazelle_wang._mixing_time(bits, items)
    before, after = (
        np.abs(np.linalg.matrix_power(walk, steps)[0] - prior).sum() / 2
        for steps in (mixed - 1, mixed)
    )
    assert before > 0.25 >= after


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
