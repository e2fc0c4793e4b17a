"""Runs the examples on a page of the manual, as a reader would in an empty folder.

docs/contributing.md says how a page marks its examples, their outputs and their pictures.
"""

import contextlib
import io
import json
import math
import os
import re
import subprocess
import sys
import sysconfig
import textwrap
from dataclasses import dataclass
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1]
_BLOCK = re.compile(r"^```(\w+)(.*)\n((?:.*\n)*?)```$", re.MULTILINE)
_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
_WRAPPER = textwrap.TextWrapper(width=84, break_long_words=False, break_on_hyphens=False)
_PRINTED = ".printed.json"


@dataclass(frozen=True)
class Block:
    """A fenced block of Markdown. Its `text` stands from `start` to `end` in the page."""

    language: str
    options: dict[str, str]
    text: str
    start: int
    end: int

    @property
    def is_example(self) -> bool:
        """Whether the block is to be run, or saved as a file."""
        is_code = self.language in ("python", "sh") and "skip" not in self.options
        return is_code or "save" in self.options or "append" in self.options


def pages() -> list[Path]:
    """Return the README and every page of the manual."""
    return [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]


def blocks_of(page: Path) -> list[Block]:
    """Return the fenced blocks of a page, in order."""
    return [
        Block(match[1], dict(re.findall(r"(\w+)=?(\S*)", match[2])), match[3], *match.span(3))
        for match in _BLOCK.finditer(page.read_text("utf-8"))
    ]


def pictures_of(page: Path) -> dict[Path, str]:
    """Return each picture that the page's examples draw, with the name of the file they write."""
    links = re.findall(r'!\[[^]]*\]\((\S+) "([^"]+)"\)', page.read_text("utf-8"))
    return {(page.parent / picture).resolve(): source for picture, source in links}


def run_page(page: Path, folder: Path) -> list[tuple[Block, str]]:
    """Run a page's examples in `folder`, and return each `output` block with what it should say."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-P", __file__, page.resolve()],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"An example in {page} failed:\n{done.stderr}")
    outputs = [block for block in blocks_of(page) if block.language == "output"]
    printed = json.loads((folder / _PRINTED).read_text("utf-8"))
    return [(block, _excerpt(text, block)) for block, text in zip(outputs, printed, strict=True)]


def says_the_same(shown: str, printed: str) -> bool:
    """Return whether two outputs agree, apart from spacing and rounding past the ninth digit."""
    first, second = _NUMBER.split(shown), _NUMBER.split(printed)
    return (
        len(first) == len(second)
        and all(a.split() == b.split() for a, b in zip(first[::2], second[::2], strict=True))
        and all(
            math.isclose(float(a), float(b), rel_tol=1e-9)
            for a, b in zip(first[1::2], second[1::2], strict=True)
        )
    )


def _excerpt(printed: str, block: Block) -> str:
    """Return the lines that an `output` block asks for, without any progress bar."""
    lines = [line.rstrip() for line in printed.rstrip().splitlines() if "━" not in line]
    head, tail = (int(block.options.get(name, 0)) for name in ("head", "tail"))
    if 0 < head + tail < len(lines):
        lines = [*lines[:head], "…", *lines[len(lines) - tail :]]
    # A long sentence is wrapped, as a terminal would wrap it, but the row of a table is not.
    return "".join(f"{line if '  ' in line else _WRAPPER.fill(line)}\n" for line in lines)


def _run_block(block: Block, variables: dict[str, object]) -> str:
    """Run or save one example, and return what it printed."""
    if name := block.options.get("save"):
        Path(name).write_text(block.text, "utf-8")
    elif name := block.options.get("append"):
        with Path(name).open("a", encoding="utf-8") as file:
            file.write(f"\n{block.text}")
    elif block.language == "python":
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(block.text, variables)
        return printed.getvalue()
    else:
        command = ["bash", "-e", "-c", f"exec 2>&1\n{block.text}"]
        done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8")
        if done.returncode != int(block.options.get("status", 0)):
            sys.exit(f"{block.text}ended with status {done.returncode}:\n{done.stdout}")
        return done.stdout
    return ""


def _run_here(page: Path) -> None:
    """Run a page's examples in this process, and save what each `output` block should show."""
    sys.path.insert(0, str(Path.cwd()))  # a reader's script can import the files beside it
    variables: dict[str, object] = {"__name__": "__main__"}
    outputs, latest = [], ""
    for block in blocks_of(page):
        if block.is_example:
            latest = _run_block(block, variables)
        elif block.language == "output":
            outputs.append(latest)
    Path(_PRINTED).write_text(json.dumps(outputs), "utf-8")


if __name__ == "__main__":
    _run_here(Path(sys.argv[1]))
