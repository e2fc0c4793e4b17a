"""What users may rely on. Adding to data/public.json is fine; removing from it breaks them."""

import importlib
import inspect
import json
import subprocess
import sys

import typer
from helpers import DATA

import iterlearn
from iterlearn import cli, schema
from iterlearn.base.fields import Table
from iterlearn.base.registry import Registry, _keys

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
                    found[f"{name} {kind.name}"] = " ".join(_keys(kind).model_fields)
    for owner in (iterlearn.Scenario, iterlearn.Result, iterlearn.Fit):
        found[owner.__name__] = " ".join(sorted(n for n in vars(owner) if n[0] != "_"))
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
