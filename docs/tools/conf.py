"""Sphinx's settings for `make docs`. The site uses no network, when it is built or read."""

import html
import re
from importlib import metadata

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.writers.html5 import HTML5Translator

project = "iterlearn"
release = metadata.version("iterlearn")
html_title = f"iterlearn {release}"
html_theme = "furo"
html_show_copyright = False
html_copy_source = False
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_math_renderer = "mathml"
extensions = ["myst_parser"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
smartquotes = False  # it would turn the two hyphens of a flag into a dash


def add_sidebar(app: Sphinx, name: str, source: list[str]) -> None:
    """Build the site's sidebar from the links in index.md, and the gallery's from its own.

    Written out in Sphinx's own syntax, they would look like code to a reader of the repository.
    """
    if name == "index":
        parts = re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", source[0], re.MULTILINE)
        for title, text in parts:
            source[0] += _hidden_contents(re.findall(r"^- \[.*?\]\((\S+\.md)\)", text, re.M), title)
    elif name == "gallery/index":
        source[0] += _hidden_contents(re.findall(r"\]\(([\w-]+\.md)\)", source[0]))


def _hidden_contents(pages: list[str], title: str = "") -> str:
    lines = ["```{toctree}", ":hidden:", *([f":caption: {title}"] if title else [])]
    return "\n".join(["", *lines, *dict.fromkeys(pages), "```", ""])


def write_equation(translator: HTML5Translator, node: nodes.math | nodes.math_block) -> None:
    """Write an equation as MathML, which browsers draw with no script or download."""
    is_block = isinstance(node, nodes.math_block)
    mathml = convert(node.astext(), display="block" if is_block else "inline")
    if unknown := re.search(r"\\[a-zA-Z]+", html.unescape(mathml)):
        logging.getLogger(__name__).warning(f"unknown LaTeX: {unknown[0]}", location=node)
    translator.body.append(f'<div class="equation">{mathml}</div>' if is_block else mathml)
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_sidebar)
    app.add_html_math_renderer("mathml", (write_equation, None), (write_equation, None))
