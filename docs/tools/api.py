"""Writes the reference to the Python API from its docstrings, and to the commands from their help.

Each page keeps its own introduction. Everything from its first generated heading on is replaced.
"""

import importlib
import inspect
import json
import re
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import typer
from page_examples import DOCS

from iterlearn import cli
from iterlearn.base.registry import Registry

MODULES = ("", ".agents", ".models", ".networks", ".plots", ".testing")

# Listing a member here makes it public. Plain attributes go under `Attributes:` in the docstring.
MEMBERS = {
    "Scenario": "read set to_dict to_toml seed sweep points at",
    "Result": "summary replicates learners lessons seats edges edges_at plot flows genealogy "
    "ancestry fixation swept at failures title folder save",
    "Fit": "parameters verdict plot",
    "LearnerFit": "parameters verdict plot",
    "agents.Clitics": "threshold mean_alpha",
    "agents.Distribution": "point unpack mean variance draw mode power quantile",
    "agents.Language": "prior founders speak posterior measures join_lessons trait_names "
    "learned_traits grammar_name grammar_colour",
    "agents.Learner": "arrive step pick_teacher speak learn infer choose trait set_trait "
    "grammar_name teachers",
    "agents.Rule": "learn online expected",
    "agents.SimpleLanguage": "say learn",
    "models.Mechanism": "on_start choose_leavers on_birth on_adulthood",
    "models.Population": "step generation measures graph release",
    "models.Speakers": "teachers",
}

# Only iterlearn makes these, so their constructors are not public.
NOT_CALLED = "Fit Fixation LearnerFit NoTheory Notice Result agents.Learner models.Speakers"


def api_sections() -> Iterator[str]:
    """Yield the headings and paragraphs that describe every public name."""
    for suffix in MODULES:
        module = importlib.import_module(f"iterlearn{suffix}")
        things = {
            f"{suffix}.{name}".removeprefix("."): getattr(module, name)
            for name in sorted(module.__all__, key=lambda name: (name.lower(), name))
        }
        titles = {name: _title(name, thing) for name, thing in things.items()}
        yield f"## `{module.__name__}`"
        yield from _paragraphs(module)
        links = [f"[`{name.split('.')[-1]}`](#{_anchor(titles[name])})" for name in things]
        yield textwrap.fill(", ".join(links), 120, break_on_hyphens=False)
        for name, thing in things.items():
            yield f"### {titles[name]}"
            is_called = name not in NOT_CALLED.split() and not inspect.isabstract(thing)
            if is_called:
                yield _call(f"iterlearn.{name}", thing)
            yield from _paragraphs(thing, with_arguments=is_called)
            for member in MEMBERS.get(name, "").split():
                label, value = f"{thing.__name__}.{member}", getattr(thing, member)
                yield f"#### `{label}`"
                if callable(value):
                    yield _call(label if inspect.ismethod(value) else member, value)
                yield from _paragraphs(value)


def _title(name: str, thing: object) -> str:
    """Return a heading. The word "class" gives `Fit` and `fit` different anchors."""
    return f"`{name}` class" if inspect.isclass(thing) else f"`{name}`"


def _anchor(title: str) -> str:
    return re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")


def _call(name: str, thing: Callable[..., object]) -> str:
    """Return a block that shows a callable's parameters and defaults, without their types."""
    parameters = [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]
    words = []
    for parameter in parameters:
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        word = "**" * (parameter.kind is parameter.VAR_KEYWORD) + parameter.name
        has_default = parameter.default is not parameter.empty
        words.append(f"{word}={_literal(parameter.default)}" if has_default else word)
    text = f"{name}({', '.join(words)})"
    if isinstance(
        thing, Registry
    ):  # every decorator takes `batched`, but not all have a use for it
        batched = ", batched=False" if "batched:" in str(thing.__doc__) else ""
        return f'```text\n@{name}\n@{name}(name=""{batched})\n```'
    return f"```text\n{textwrap.fill(text, 88, subsequent_indent='    ')}\n```"


def _literal(default: object) -> str:
    if inspect.isclass(default):
        return default.__name__
    return json.dumps(default) if isinstance(default, str) else re.sub("<.*>", "...", repr(default))


def _paragraphs(thing: object, with_arguments: bool = True) -> Iterator[str]:
    """Yield a docstring as Markdown."""
    text = inspect.getdoc(thing)
    if not text:
        raise ValueError(f"{thing} is public, and needs a docstring.")
    text = re.sub(r"docs/([\w/-]+\.md)", r"[docs/\1](../\1)", text)
    parts = re.split(r"^(Args|Attributes|Returns|Example):\n", text, flags=re.MULTILINE)
    yield parts[0].strip()
    for section, indented in zip(parts[1::2], parts[2::2], strict=True):
        body = textwrap.dedent(indented).strip()
        if section == "Example":
            yield f"```pycon\n{body}\n```"
        elif section == "Returns":
            yield f"**Returns:** {body}"
        elif section == "Attributes" or with_arguments:
            yield "**Arguments**" if section == "Args" else "**Attributes**"
            yield re.sub(r"^(\w+):", r"- `\1`:", body, flags=re.MULTILINE).replace("\n    ", "\n  ")


def command_sections() -> Iterator[str]:
    """Yield the headings, paragraphs and tables that describe every command."""
    group: Any = typer.main.get_command(cli.app)
    for name, command in group.commands.items():
        usage, rows = [f"iterlearn {name}"], ["| Argument or flag | Meaning |", "|---|---|"]
        for parameter in command.params:
            flag = parameter.opts[0] if parameter.opts[0].startswith("-") else None
            written = " ".join(filter(None, [flag, parameter.metavar]))
            if parameter.required or not flag:
                usage.append(written)
            meaning = re.sub(r"--[a-z-]+", r"`\g<0>`", parameter.help)
            if parameter.default is not None and parameter.default is not False:
                meaning += f" The default is `{parameter.default}`."
            if parameter.multiple:
                meaning += " It may be repeated."
            rows.append(f"| `{written}` | {meaning} |".replace("COLUMN|", r"COLUMN\|"))
        yield f"## `iterlearn {name}`"
        yield f"```text\n{' '.join(usage)} [FLAGS]\n```"
        yield inspect.cleandoc(command.help)
        yield "\n".join(rows)


PAGES = {
    DOCS / "reference" / "api.md": api_sections,
    DOCS / "reference" / "commands.md": command_sections,
}


def text_of(page: Path) -> str:
    """Return what one of the `PAGES` should say."""
    introduction = page.read_text("utf-8").split("\n## `iterlearn")[0]
    return "\n\n".join([introduction.rstrip(), *PAGES[page]()]) + "\n"


def write(page: Path) -> None:
    """Bring one of the `PAGES` up to date."""
    page.write_text(text_of(page), "utf-8")
