"""What users may rely on. Adding to data/public.json is fine; removing from it breaks them."""

import doctest
import importlib
import inspect
import json
import pydoc
import re
import subprocess
import sys

import pytest
import typer
from helpers import DATA

import iterlearn
from iterlearn import cli
from iterlearn.base.fields import Table
from iterlearn.base.registry import Registry
from iterlearn.scenario import schema

MODULES = ("", ".agents", ".models", ".networks", ".plots", ".testing")


def parameters(function):
    return " ".join(inspect.signature(function).parameters)


def public():
    found = {}
    for module in (importlib.import_module(f"iterlearn{name}") for name in MODULES):
        found[module.__name__] = " ".join(sorted(module.__all__))
        for name in module.__all__:
            if inspect.isfunction(value := getattr(module, name)):
                found[f"{module.__name__}.{name}()"] = parameters(value)
            elif isinstance(value, Registry):
                for kind in value.kinds.values():
                    found[f"{name} {kind.name}"] = " ".join(kind.keys)
    for owner in (iterlearn.Scenario, iterlearn.Result, iterlearn.Fit):
        found[owner.__name__] = " ".join(sorted(n for n in dir(owner) if n[0] != "_"))
    for table in vars(schema).values():
        if isinstance(table, type) and issubclass(table, Table) and table is not Table:
            found[table.__name__] = " ".join(table.model_fields)
    for name, command in typer.main.get_command(cli.app).commands.items():
        found[f"iterlearn {name}"] = " ".join(
            o for p in command.params for o in p.opts if o[0] == "-"
        )
    return found


def test_public_names_keys_and_flags_are_pinned():
    assert public() == json.loads((DATA / "public.json").read_text())


def test_help_imports_nothing_heavy():
    code = "import sys, iterlearn.cli; print({'numpy', 'pandas', 'mesa'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("release", ["1.0", "1.1", "1.2"])
def test_nothing_that_a_release_had_is_lost(release):
    now = public()
    for owner, names in json.loads((DATA / f"public-{release}.json").read_text()).items():
        kept = now[owner].split()
        assert set(names.split()) <= set(kept), owner
        if owner.endswith("()"):  # arguments may be given by position
            assert kept[: len(names.split())] == names.split(), owner


def documented():
    for module in (importlib.import_module(f"iterlearn{name}") for name in MODULES):
        for name in module.__all__:
            yield pytest.param(getattr(module, name), id=f"{module.__name__}.{name}")


@pytest.mark.parametrize("public_thing", list(documented()))
def test_help_names_every_parameter(public_thing):
    text = pydoc.plain(pydoc.getdoc(public_thing))
    if isinstance(public_thing, Registry):
        names = ["name"]
    elif inspect.isclass(public_thing) and issubclass(public_thing, Warning):
        names = []
    else:
        names = [n for n in inspect.signature(public_thing).parameters if n != "args"]
    assert text
    assert [name for name in names if not re.search(rf"`{name}`|^ +{name}:", text, re.M)] == []


@pytest.mark.parametrize("public_thing", [p for p in documented() if ">>>" in p.values[0].__doc__])
def test_the_examples_in_help(public_thing):
    home = sys.modules[getattr(public_thing, "__module__", "iterlearn")]
    names = vars(home) | {"iterlearn": iterlearn, "__name__": "example"}
    example = doctest.DocTestParser().get_doctest(public_thing.__doc__, names, "help", None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 0) == (0, True)
