"""Fits to tables as they are published, and how fits speak to a user of Python."""

import base64
import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import iterlearn

FREE = {"start.rate": (0.01, 0.5)}
HEARD, SAID = np.array([7, 4, 5]), np.array([3, 0, 2])
# The example's learners are samplers with a prior of 0.3.
EXPECTED = pytest.approx(stats.betabinom.logpmf(SAID, 3, 0.3 + HEARD, 10.3 - HEARD).sum())
TRIALS = pd.DataFrame(
    {
        "who": ["p1", "p1", "p2"] * 3,
        "noun": ["cow", "pig", "cow"] * 3,
        "saw": [*HEARD] * 3,
        "word": ["fep", "tay", "fep"] * 2 + ["fep", "tay", "tay"],
    }
)
BY_TRIAL = {"heard": "saw", "heard_total": 10, "person": ["who", "noun"]}
BY_WORD = BY_TRIAL | {"variant": "word", "said": ["fep", "tay"]}


def log_likelihood(table, **arguments):
    fitted = iterlearn.fit_learners("experiment", table, **arguments)
    return fitted.info["models"][0]["log_likelihood"]


def corpus_fit(periods):
    table = pd.DataFrame({"period": periods, "new": range(len(periods)), "old": 9})
    return iterlearn.fit("shock", table, time="period", count="new", against="old", free=FREE)


def test_a_period_with_one_end_is_dated_at_that_end():
    years = {"Pre-1100": 1100, "<1200": 1200, "before c1300": 1300, "1300-1400": 1350}
    years |= {"after 1400": 1400, "post 1450": 1450, "1500+": 1500, "1550 onwards": 1550}
    with pytest.warns(iterlearn.Notice, match="dated at that end: 'Pre-1100' as 1100, '<1200'"):
        assert corpus_fit(list(years)).data["year"].tolist() == list(years.values())


def test_a_total_may_be_a_number_unless_a_column_has_that_name():
    table = pd.DataFrame({"saw": HEARD, "used": SAID, "40": 10})
    columns = {"heard": "saw", "said": "used"}
    assert log_likelihood(table, **columns, heard_total=np.int64(10), said_total="3") == EXPECTED
    assert log_likelihood(table, **columns, heard_total="40", said_total=3.0) == EXPECTED


def test_trials_are_summed_for_each_person(cli, tmp_path):
    TRIALS.to_csv(tmp_path / "t.csv", index=False)
    flags = "--person who --person noun --heard saw --heard-total 10 --variant word --said fep"
    assert cli("fit-learners", "experiment", "t.csv", *flags.split(), "--out", "f")[0] == 0
    info = json.loads((tmp_path / "f" / "fit.json").read_text())
    assert (info["rows"], info["tokens"], info["models"][0]["log_likelihood"]) == (3, 9, EXPECTED)
    ones = TRIALS.assign(fep=(TRIALS["word"] == "fep").astype(int))
    assert log_likelihood(ones, **BY_TRIAL, said="fep", said_total=1) == EXPECTED


@pytest.mark.parametrize(("word", "said"), [("um", ["fep", "tay"]), (None, "fep")])
def test_other_and_missing_responses_are_left_out(word, said):
    table = pd.concat([TRIALS, TRIALS[:1].assign(word=word)])
    with pytest.warns(iterlearn.Notice, match=r"left out: '\w*' \(1\)"):
        assert log_likelihood(table, **BY_WORD | {"said": said}) == EXPECTED


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"person": "who"}, "'p1' heard other counts .* to `person`"),
        ({"person": ()}, "^variant: .* Add `person`"),
        ({"said_total": 1}, "^said_total: does not go with `variant`"),
        ({"said": ["fep", "FEP"]}, "^said: names a value twice"),
        ({"heard_total": 2.5}, "^heard_total: needs a column, or a whole number"),
        ({"heard_total": 6}, "the count 7 is above its total, 6"),
    ],
)
def test_trials_that_cannot_be_read_are_refused(changes, message):
    with pytest.raises(iterlearn.InputError, match=message):
        log_likelihood(TRIALS, **BY_WORD | changes)


def test_people_whose_names_look_alike_are_kept_apart_with_a_notice():
    with pytest.warns(iterlearn.Notice, match="'P1' is kept apart from 'p1'"):
        assert log_likelihood(TRIALS.replace("p2", "P1"), **BY_WORD) == EXPECTED


def test_a_named_index_is_a_column_of_the_frame():
    assert log_likelihood(TRIALS.set_index(["who", "noun"]), **BY_WORD) == EXPECTED
    assert log_likelihood(TRIALS.set_index("who", drop=False), **BY_WORD) == EXPECTED
    with pytest.raises(iterlearn.InputError, match="a path or a pandas frame, not a Series"):
        log_likelihood(TRIALS["saw"], **BY_WORD)


def test_flags_are_named_only_on_the_command_line(cli):
    flags = "synthetic-answers --heard heard --said said"
    _, _, errors = cli("fit-learners", "experiment", *flags.split())
    assert re.match("Error: --heard: .* with --heard-total", errors)
    with pytest.raises(iterlearn.InputError, match=r"^heard: .* with `heard_total`"):
        log_likelihood("synthetic-answers", heard="heard", said="said")


def test_a_notebook_shows_the_parameters_the_verdict_and_the_plot():
    table = pd.DataFrame({"<b>": HEARD, "used": SAID})
    learners = iterlearn.fit_learners(
        "experiment", table, heard="<b>", said="used", heard_total=10, said_total=3
    )
    pages = [learners._repr_html_(), corpus_fit([1400, 1450, 1500])._repr_html_()]
    assert "&lt;b&gt; counts" in pages[0]
    assert "<td>start.rate</td>" in pages[1]
    for page in pages:
        assert base64.b64decode(re.search('base64,(.*?)"', page)[1]).startswith(b"\x89PNG")
