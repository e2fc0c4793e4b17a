"""Sphinx's settings for `make docs`. The site uses no network, when it is built or read."""

import re
from importlib import metadata
from xml.etree import ElementTree

import ziamath
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.writers.html5 import HTML5Translator

project = "iterlearn"
release = metadata.version("iterlearn")
html_title = f"iterlearn {release}"
html_theme = "furo"
html_show_copyright = False
html_copy_source = False
html_show_search_summary = False  # a browser cannot fetch those from files on a disk
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_math_renderer = "svg"
extensions = ["myst_parser"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
smartquotes = False  # it would turn the two hyphens of a flag into a dash
ziamath.config.svg2 = False  # otherwise a page's equations would share the ids of their letters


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
    """Draw an equation as SVG, so that a reader needs no script, download or special font."""
    latex, is_inline = node.astext().replace("\n", " "), isinstance(node, nodes.math)
    equation = ziamath.Latex(latex, size=18, inline=is_inline, color="currentColor")
    if unknown := re.search(r"\\[a-zA-Z]+", equation.mathmlstr()):
        logging.getLogger(__name__).warning(f"unknown LaTeX: {unknown[0]}", location=node)
    if equation.getsize()[1] > 150:  # ziamath stretches brackets round a sum far too much
        logging.getLogger(__name__).warning(r"too tall: write \Big( for \left(", location=node)
    svg = equation.svgxml()
    depth = equation.getyofst() - equation.margin  # how far it reaches below the line of text
    svg.attrib |= {"role": "img", "aria-label": latex, "style": f"vertical-align: {depth:.1f}px"}
    markup = ElementTree.tostring(svg, encoding="unicode")
    translator.body.append(markup if is_inline else f'<div class="equation">{markup}</div>')
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_sidebar)
    app.add_html_math_renderer("svg", (write_equation, None), (write_equation, None))
