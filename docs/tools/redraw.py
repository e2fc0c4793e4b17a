"""Brings the manual's outputs, pictures and generated pages up to date.

`make redraw` does all of them. To do only some, name their files, as in
`python docs/tools/redraw.py docs/start.md`.
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import api
import nbclient
import nbformat
from gallery import gallery_jobs
from page_examples import DOCS, blocks_of, pages, pictures_of, run_page
from pictures import save_explorer, save_small


def redraw_page(page: Path) -> None:
    """Run a page's examples, and put what they print and draw in its place."""
    text = page.read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        for block, printed in reversed(run_page(page, Path(folder))):
            text = text[: block.start] + printed + text[block.end :]
        for picture, source in pictures_of(page).items():
            save_small(Path(folder, source), picture)
    page.write_text(text, "utf-8")


def redraw_notebook(path: Path) -> None:
    """Run a notebook, and save it with its outputs."""
    notebook = nbformat.read(path, 4)
    with tempfile.TemporaryDirectory() as folder:
        resources = {"metadata": {"path": folder}}
        nbclient.NotebookClient(notebook, record_timing=False, resources=resources).execute()
    for cell in notebook.cells:
        if "outputs" in cell:  # Libraries' warnings name the folders of whoever ran the notebook.
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    nbformat.write(notebook, path)


def jobs() -> dict[Path, Callable[[], None]]:
    """Return each file that can be redrawn, with the function that does it."""
    notebook, explorer = DOCS / "tutorials" / "notebook.ipynb", DOCS / "images" / "explorer.png"
    with_examples = [page for page in pages() if any(b.is_example for b in blocks_of(page))]
    return {
        **{page: partial(redraw_page, page) for page in with_examples},
        **{page: partial(api.write, page) for page in api.PAGES},
        **gallery_jobs(),
        notebook: partial(redraw_notebook, notebook),
        explorer: partial(save_explorer, explorer),
    }


if __name__ == "__main__":
    known = jobs()
    for file in [Path(name).resolve() for name in sys.argv[1:]] or known:
        if file not in known:
            sys.exit(f"{file} has nothing to redraw.")
        print(file.relative_to(DOCS.parent), flush=True)
        known[file]()
