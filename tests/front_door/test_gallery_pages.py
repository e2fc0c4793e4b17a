"""The manual's gallery is what its generator would write from today's examples."""

import gallery
import pytest
from gallery import GALLERY, SECTIONS, page_text, read_example

from iterlearn import runs

COMMENT = """\
# Does it drift? Compare the
# example `drift`.
#
# sweep.png shows that it does.
"""
SETTINGS = 'title = "It drifts"\n# A later comment stays in the file.\ngenerations = 3\n'


@pytest.fixture
def own_file(tmp_path, monkeypatch):
    """A file that stands in for every bundled example."""
    monkeypatch.setattr(runs, "path", lambda name: tmp_path / "own.toml")
    return tmp_path / "own.toml"


def test_the_index_lists_every_example_once():
    listed = sorted(name for section in SECTIONS.values() for name in section)
    assert listed == runs.names(), "Update SECTIONS in docs/tools/gallery.py"


def test_the_pages_are_up_to_date():
    for page, text in gallery.texts().items():
        assert page.read_text("utf-8") == text, (
            "Run: python docs/tools/redraw.py docs/gallery/index.md"
        )


def test_every_example_has_a_page_and_a_picture_and_nothing_is_left_over():
    expected = {f"{name}.{suffix}" for name in runs.names() for suffix in ("md", "png")}
    assert {file.name for file in GALLERY.glob("[!.]*")} == {"index.md", *expected}


def test_a_page_shows_the_comment_as_prose_and_the_rest_as_code(own_file):
    own_file.write_text(COMMENT + SETTINGS)
    example = read_example("chain")
    assert (example.question, example.picture) == ("Does it drift?", "sweep.png")
    page = page_text(example)
    assert page.startswith(
        "# It drifts\n\nDoes it drift? Compare the example [`drift`](drift.md).\n\n!["
    )
    assert "(chain.png)\n\n`sweep.png` shows that it does.\n" in page
    assert page.endswith(f"```toml\n{SETTINGS}```\n")


@pytest.mark.parametrize("comment", ["", COMMENT.replace("?", "."), COMMENT.replace("#\n", "")])
def test_a_comment_needs_a_question_and_a_picture(own_file, comment):
    own_file.write_text(comment + SETTINGS)
    with pytest.raises(ValueError, match=r"chain\.toml must start with a comment"):
        read_example("chain")
