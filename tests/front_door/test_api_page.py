"""The manual's references to the API and the commands say what the code says."""

import doctest
import re

import api
import pytest

import iterlearn

API_PAGE = api.DOCS / "reference" / "api.md"


@pytest.mark.parametrize("page", api.PAGES, ids=lambda page: page.name)
def test_the_page_is_up_to_date(page):
    cure = f"Run: python docs/tools/redraw.py docs/reference/{page.name}"
    assert page.read_text("utf-8") == api.text_of(page), cure


def test_each_name_has_an_anchor_of_its_own_and_no_address():
    text = API_PAGE.read_text("utf-8")
    anchors = [re.sub(r"[^\w ]", "", h).lower() for h in re.findall(r"^#+ (.*)", text, re.M)]
    assert len(anchors) == len(set(anchors))
    assert not re.search(r"0x[0-9a-f]{6}", text)


@pytest.mark.parametrize("owner", ["Scenario", "Result", "Fit", "LearnerFit"])
def test_no_member_of_a_scenario_or_a_result_is_left_out(owner):
    members = {name for name in dir(getattr(iterlearn, owner)) if not name.startswith("_")}
    assert members == set(api.MEMBERS[owner].split())


@pytest.mark.slow
def test_the_examples_of_members_run():
    """test_release.py runs those of functions and classes."""
    sections = re.split(r"^(?=#+ )", API_PAGE.read_text("utf-8"), flags=re.M)
    members = "".join(section for section in sections if section.startswith("#### "))
    examples = re.findall(r"^```pycon\n(.*?)^```", members, re.M | re.S)
    assert examples
    for example in examples:
        test = doctest.DocTestParser().get_doctest(example, {"iterlearn": iterlearn}, "", None, 0)
        assert doctest.DocTestRunner().run(test).failed == 0, example
