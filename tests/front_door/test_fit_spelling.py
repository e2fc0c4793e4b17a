"""Names and values that differ only in spelling stay apart."""

import unicodedata

import pandas as pd
import pytest

import iterlearn
from iterlearn.fitting.corpus import read_corpus

YEARS = [1990, 2000, 2010]
NEW, OLD = [4, 55, 93], [96, 45, 7]
PAIRS = [("muss", "muß"), ("Sie", "sie"), ("Mr", "Mr."), ("so", "ſo"), ("1", "1.0")]
COLUMN_PAIRS = [("muss", "muß"), ("Sie", "sie"), ("tonight", "to-night"), ("any one", "anyone")]


def by_form(new, old):
    return pd.DataFrame({"year": YEARS * 2, "form": [new] * 3 + [old] * 3, "n": NEW + OLD})


def read_forms(table, count, against=(), where=()):
    corpus = read_corpus(table, "year", count, against, None, None, where, "form", "n")
    return corpus.counts.tolist(), corpus.totals.tolist()


def read_columns(table, count, against, where=(), sheet=None):
    return read_corpus(table, "year", [count], [against], None, sheet, where).counts.tolist()


@pytest.mark.parametrize(("new", "old"), PAIRS)
def test_variants_stay_apart_unless_both_are_named(new, old):
    table = by_form(new, old)
    with pytest.warns(iterlearn.Notice, match="kept apart .* list both in `count`"):
        assert read_forms(table, [new]) == (NEW, [100] * 3)
    assert read_forms(table, [old], [new]) == (OLD, [100] * 3)
    assert read_forms(table, [new, old]) == ([100] * 3, [100] * 3)


@pytest.mark.parametrize(("new", "old"), PAIRS)
def test_where_selects_one_spelling(new, old):
    table = by_form(new, old).assign(other=1)
    with pytest.warns(iterlearn.Notice, match="kept apart .* list both in `where`"):
        assert read_columns(table, "n", "other", {"form": old}) == OLD
    assert read_columns(table, "n", "other", [f"form={new}", f"FORM={old}"]) == NEW + OLD


@pytest.mark.parametrize(("new", "old"), COLUMN_PAIRS)
def test_columns_stay_apart(new, old):
    table = pd.DataFrame({"year": YEARS, new: NEW, old: OLD})
    assert (read_columns(table, new, old), read_columns(table, old, new)) == (NEW, OLD)


def test_conditions_on_similar_columns_must_both_hold():
    table = by_form("a", "b").assign(other=1, Form=["b"] * 6)
    assert read_columns(table, "n", "other", ["form=a", "Form=b"]) == NEW


def test_a_loose_match_is_used_where_it_merges_nothing():
    assert read_forms(by_form("muss", "muß"), ["Muß"])[0] == OLD
    assert read_forms(by_form("Does.", "doth"), ["does"])[0] == NEW
    table = by_form("é", "e")
    table.loc[0, "form"] = unicodedata.normalize("NFD", "é ")
    assert read_forms(table, ["é"])[0] == NEW


def test_a_name_that_could_be_two_spellings_is_refused():
    with pytest.raises(iterlearn.InputError, match="could be 'Sie' or 'sie'"):
        read_forms(by_form("Sie", "sie"), ["SIE"])
    table = pd.DataFrame({"year": YEARS, "tonight": NEW, "to-night": OLD, "other": 1})
    with pytest.raises(iterlearn.InputError, match="could be 'tonight' or 'to-night'"):
        read_columns(table, "to night", "other")
    with pytest.raises(iterlearn.InputError, match="named twice"):
        read_columns(table, "other", "OTHER")


def test_a_spelling_that_where_removed_is_not_taken_for_its_rival():
    table = by_form("muss", "muß").assign(country=["CH"] * 3 + ["DE"] * 3)
    with pytest.raises(iterlearn.InputError, match="no row has form = 'muß'"):
        read_forms(table, ["muß"], where="country=CH")


def test_sheets_stay_apart(tmp_path):
    with pd.ExcelWriter(tmp_path / "c.xlsx") as book:
        for name, counts in (("tonight", NEW), ("to-night", OLD)):
            table = pd.DataFrame({"year": YEARS, "n": counts, "other": 1})
            table.to_excel(book, sheet_name=name, index=False)
    assert read_columns(tmp_path / "c.xlsx", "n", "other", sheet="to-night") == OLD


def test_columns_of_an_experiment_find_the_variants_of_their_own_spelling():
    language = {"kind": "finite", "grammars": ["a", "b"], "sentences": ["muss", "muß"]}
    language["likelihood"] = [[0.9, 0.1], [0.2, 0.8]]
    given = iterlearn.Scenario.read("chain").set(
        {"language": language, "learners": [{}], "start": {"grammar": "a"}}
    )
    table = pd.DataFrame({"muss": [3, 1], "muß": [1, 3], "x": [4, 0], "y": [0, 4]})
    fit = iterlearn.fit_learners(given, table, heard=["muß", "muss"], said=["x", "y"])
    assert fit.data["heard"].tolist() == [0.75, 0.25]
