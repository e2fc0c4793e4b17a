"""Writes the manual's gallery from the bundled examples.

Each example starts with a comment, in which a line with only `#` separates the paragraphs. The
first paragraph asks the example's question. A later one starts with the name of the picture that
answers it, as in "trajectories.png shows". The example's page gives that comment as prose, and the
rest of the file as code.

`python docs/tools/redraw.py docs/gallery/NAME.md` runs one example and redraws its picture.
With `docs/gallery/index.md` it rewrites the text of every page, and runs nothing.
"""

import re
import subprocess
import sys
import tempfile
import textwrap
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from page_examples import DOCS
from pictures import save_small

from iterlearn import runs

GALLERY = DOCS / "gallery"

# Each heading of the index, with its examples in reading order and the page that says more of each.
SECTIONS = {
    "First steps": {
        "chain": "concepts/iterated-learning.md",
        "policies": "concepts/policies.md",
        "villages": "papers/lai.md",
        "drift": "how-to/fixation.md",
        "regularisation": "how-to/fixation.md",
        "experiment": "how-to/fitting.md",
    },
    "Portuguese": {
        "portuguese": "papers/lai.md",
        "lai-figure-4": "papers/corrections.md",
        "community-size": "papers/corrections.md",
        "surge": "papers/corrections.md",
        "shock": "papers/lai.md",
        "dialects": "reference/teachers.md",
        "rules": "reference/rules.md",
    },
    "Growing lessons": {
        "fixed-lessons": "papers/chazelle-wang.md",
        "growing-lessons": "papers/chazelle-wang.md",
        "theorem-1": "papers/chazelle-wang.md",
        "theorem-2": "papers/chazelle-wang.md",
        "theorem-3": "papers/corrections.md",
        "hopped": "papers/chazelle-wang.md",
        "theorem-4": "papers/chazelle-wang.md",
        "descending-line": "papers/chazelle-wang.md",
        "theorem-5": "papers/chazelle-wang.md",
    },
    "Societies": {
        "contact": "how-to/societies.md",
        "immigrants": "how-to/societies.md",
        "prestige": "how-to/societies.md",
        "hub-or-edge": "how-to/fixation.md",
        "policy-competition": "how-to/societies.md",
    },
    "Landmark models": {
        "nowak-2001": "papers/landmarks.md",
        "griffiths-kalish-2007": "papers/landmarks.md",
        "kirby-2007": "papers/landmarks.md",
        "smith-2009": "papers/landmarks.md",
        "burkett-griffiths-2010": "papers/landmarks.md",
        "reali-griffiths-2010": "papers/landmarks.md",
        "kirby-2015": "papers/landmarks.md",
    },
    "Models with their own Python": {
        "thompson-2016": "papers/library.md",
        "utterance-selection": "papers/library.md",
        "naming-game": "papers/library.md",
        "kauhanen-2017": "papers/library.md",
        "overhypotheses": "papers/library.md",
        "lexicon": "papers/library.md",
        "verb-second": "reference/rules.md",
    },
}
_FURTHER_READING = {name: page for section in SECTIONS.values() for name, page in section.items()}
_INTRODUCTION = """\
# Gallery

These examples come with iterlearn. `iterlearn run NAME` runs one, and
`iterlearn examples NAME --copy .` gives you its file to edit. Each page shows one of the pictures
that the run writes. The [glossary](../reference/glossary.md) explains the terms, and
[Pictures](../reference/pictures.md) explains the lines and bands.
"""


@dataclass(frozen=True)
class Example:
    """A bundled example, split into the `paragraphs` of its opening comment and its `settings`."""

    name: str
    title: str
    paragraphs: list[str]
    settings: str
    picture: str  # the name of the file that `iterlearn run` writes

    @property
    def question(self) -> str:
        """The opening comment, up to its first question mark."""
        return self.paragraphs[0].partition("?")[0] + "?"


def read_example(name: str) -> Example:
    """Read a bundled example, and refuse it if its opening comment lacks the gallery's form."""
    text = runs.path(name).read_text("utf-8")
    comment = re.match(r"(?:#.*\n)*", text)[0]
    prose = re.sub(r"^# ?", "", comment, flags=re.MULTILINE)
    paragraphs = [" ".join(paragraph.split()) for paragraph in prose.split("\n\n")]
    pictures = [match[1] for p in paragraphs[1:] if (match := re.match(r"(\w+\.png) shows ", p))]
    if "?" not in paragraphs[0] or len(pictures) != 1:
        raise ValueError(
            f"{name}.toml must start with a comment that asks a question, and then has one "
            'paragraph that starts like "trajectories.png shows".'
        )
    settings = text.removeprefix(comment).lstrip("\n")
    return Example(name, tomllib.loads(text)["title"], paragraphs, settings, pictures[0])


def page_text(example: Example) -> str:
    """Return the Markdown of an example's page."""
    name, parts = example.name, [f"# {example.title}"]
    for paragraph in example.paragraphs:
        if paragraph.startswith(f"{example.picture} shows "):
            parts.append(f"![The picture that the next paragraph describes]({name}.png)")
        parts.append(_wrap(_add_markup(paragraph)))
    further = _FURTHER_READING[name]
    parts.append(
        f"For more, see [{_title_in_contents(further)}](../{further}).\n"
        "The [glossary](../reference/glossary.md) explains the terms."
    )
    parts += ["## Run it", f"```sh skip\niterlearn run {name}\n```"]
    files = f"This is the file `{name}.toml`, whose opening comment is the text above."
    if plugin := runs.plugin_path(name):
        files += f" Its plug-in is [`{plugin.name}`](../../runs/{plugin.name})."
    parts += [_wrap(files), f"```toml\n{example.settings}```"]
    return "\n\n".join(parts) + "\n"


def index_text() -> str:
    """Return the Markdown of the gallery's index. Its tables shrink the pictures to thumbnails."""
    lines = [_INTRODUCTION]
    for heading, names in SECTIONS.items():
        lines += [f"## {heading}", "", "| Example | Picture |", "|---|---|"]
        for example in map(read_example, names):
            name = example.name
            thumbnail = f"[![{example.title}]({name}.png)]({name}.md)"
            lines.append(f"| [`{name}`]({name}.md): {example.question} | {thumbnail} |")
        lines.append("")
    return "\n".join(lines)


def texts() -> dict[Path, str]:
    """Return each page of the gallery, with the Markdown that it should hold."""
    pages = {GALLERY / f"{name}.md": page_text(read_example(name)) for name in runs.names()}
    return pages | {GALLERY / "index.md": index_text()}


def write_pages() -> None:
    """Write the text of every page, and leave the pictures as they are."""
    for page, text in texts().items():
        page.write_text(text, "utf-8")


def redraw_example(name: str) -> None:
    """Run an example as a reader would, keep a small copy of its picture, and write the pages."""
    picture = read_example(name).picture
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "iterlearn", "run", name, "--out", "result"]
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        save_small(Path(folder, "result", picture), GALLERY / f"{name}.png")
    write_pages()


def gallery_jobs() -> dict[Path, Callable[[], None]]:
    """Return each page of the gallery, with the function that redraws it."""
    pages = {GALLERY / f"{name}.md": partial(redraw_example, name) for name in runs.names()}
    return pages | {GALLERY / "index.md": write_pages}


def _add_markup(paragraph: str) -> str:
    """Link each other example that a paragraph names as "example `NAME`", and mark file names."""
    paragraph = re.sub(r"\b\w+\.(?:png|html|py)\b", r"`\g<0>`", paragraph)
    return re.sub(r"(?<=example )`([\w-]+)`", r"[\g<0>](\1.md)", paragraph)


def _title_in_contents(page: str) -> str:
    """Return the words with which the manual's front page links to a page."""
    contents = (DOCS / "index.md").read_text("utf-8")
    return re.search(rf"\[([^]]+)\]\({re.escape(page)}\)", contents)[1]


def _wrap(paragraph: str) -> str:
    return textwrap.fill(paragraph, 120, break_long_words=False, break_on_hyphens=False)
