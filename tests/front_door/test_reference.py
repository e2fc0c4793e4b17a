"""The manual's reference names every scenario key and every built-in kind."""

import json
import re

from helpers import ROOT

KINDS = ("language", "measure", "policy", "preference", "rule", "schedule", "topology")


def names_in_the_reference():
    """Return every word that the reference sets as code, outside its examples."""
    pages = (ROOT / "docs" / "reference").glob("*.md")
    text = "\n".join(page.read_text("utf-8") for page in pages)
    prose = re.sub(r"^```.*?^```", "", text, flags=re.MULTILINE | re.DOTALL)
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", prose))))


def public_names():
    """Return the names that each table of a scenario, and each built-in kind, must have listed."""
    public = json.loads((ROOT / "tests" / "data" / "public.json").read_text("utf-8"))
    names = {}
    for entry, keys in public.items():
        noun, _, kind = entry.partition(" ")
        if noun in KINDS or noun.endswith("Keys"):
            names[entry] = {*kind.split(), *keys.split()}
    return names


def test_every_key_and_kind_is_named():
    named, public = names_in_the_reference(), public_names()
    assert "generations" in public["ScenarioKeys"]
    assert public["rule yang"] == {"yang", "weight", "rate"}
    assert {entry: names - named for entry, names in public.items() if names - named} == {}
