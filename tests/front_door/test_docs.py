"""The manual's examples run as written, and print what the manual shows."""

import re

import pytest
from helpers import ROOT
from page_examples import DOCS, blocks_of, pages, pictures_of, run_page, says_the_same

WITH_EXAMPLES = [page for page in pages() if any(block.is_example for block in blocks_of(page))]
REDRAW = "If the new output is right, run: python docs/tools/redraw.py"


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=name_of)
@pytest.mark.slow
def test_the_examples_print_and_draw_what_is_shown(page, tmp_path):
    for block, printed in run_page(page, tmp_path):
        assert says_the_same(block.text, printed), f"{printed}\n{REDRAW} {name_of(page)}"
    for source in pictures_of(page).values():
        assert (tmp_path / source).is_file()


def test_a_page_is_run_in_order_in_one_folder(tmp_path):
    blocks = [
        ("text save=n.txt", "3"),
        ("text append=n.txt", "4"),
        ("python", "numbers = open('n.txt').read().split()"),
        ("sh skip", "exit 1"),
        ("python", "print(*numbers, 5, 6, sep='\\n')"),
        ("output head=1 tail=1", "stale"),
        ("sh status=2", "echo refused >&2; exit 2"),
        ("output", "stale"),
    ]
    page = tmp_path / "page.md"
    page.write_text("".join(f"```{start}\n{text}\n```\n\n" for start, text in blocks))
    assert [printed for _, printed in run_page(page, tmp_path)] == ["3\n…\n6\n", "refused\n"]
    page.write_text("```sh\nfalse\ntrue\n```\n")
    with pytest.raises(RuntimeError, match="status 1"):
        run_page(page, tmp_path)


def test_outputs_may_differ_only_in_spacing_and_rounding():
    assert says_the_same("a   0.30000000000000004\n", "a 0.3")
    for other in ("a 0.301", "b 0.3", "a -0.3", "a 0.3 1", "a"):
        assert not says_the_same("a 0.3", other)


@pytest.mark.filterwarnings("ignore")  # Jupyter's own
@pytest.mark.slow
def test_the_notebook_is_saved_with_its_outputs(tmp_path):
    import nbclient
    import nbformat

    def shown(notebook):
        outputs = [
            o.data for cell in notebook.cells for o in cell.get("outputs", []) if "data" in o
        ]
        return [sorted(o) for o in outputs], "".join(o.get("text/html", "") for o in outputs)

    notebook = nbformat.read(DOCS / "tutorials" / "notebook.ipynb", 4)
    saved_kinds, saved_text = shown(notebook)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    kinds, text = shown(notebook)
    assert kinds == saved_kinds
    assert text.count("<table") == 2
    assert says_the_same(saved_text, text), text


def links_of(page):
    prose = re.sub(r"^```.*?^```|`[^`]*`", "", page.read_text("utf-8"), flags=re.M | re.S)
    return re.findall(r"\]\((?!https?:)([^\s)#]*)#?([^\s)]*)", prose)


@pytest.mark.parametrize("page", [*pages(), ROOT / "CONTRIBUTING.md"], ids=name_of)
def test_links_lead_somewhere(page):
    for name, anchor in links_of(page):
        target = page.parent / name if name else page
        assert target.is_file(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            assert anchor in anchors, f"{name}#{anchor}"


def test_every_picture_is_shown():
    shown = {(page.parent / name).resolve() for page in pages() for name, _ in links_of(page)}
    assert set(DOCS.rglob("*.png")) <= shown
