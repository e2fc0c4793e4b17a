"""The files of a stored result (format 1), and how its `run.json` is written and read.

A "point" is one combination of swept values. A run with no sweep has a single point.
"""

import json
import re
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias

from iterlearn.agents.beliefs import Depiction
from iterlearn.agents.languages.capabilities import Discrete, Listed, Meaningful, Rated
from iterlearn.base import files
from iterlearn.base.errors import InputError, argument
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.spec import Spec
from iterlearn.theory.base import LABELS
from iterlearn.theory.features import features

Info: TypeAlias = dict[str, Any]  # JSON, as docs/reference/results.md describes it

FORMAT = 1
RECORD = "run.json"
SUMMARY = "summary.csv"
_PARQUET = ("replicates", "laws", "learners", "lessons", "seats", "edges", "networks")
TABLES = (SUMMARY, *(f"{name}.parquet" for name in _PARQUET))
PARTS = ".iterlearn-parts"  # this folder holds an unfinished run's pieces and `run.json`
STAGED = ".iterlearn-new"  # this folder holds a new result until its files are moved into place

# These are the keys that `run.json` must have, with their types.
_REQUIRED_KEYS = {
    "status": str,
    "identity": str,
    "name": str,
    "scenario": dict,
    "seed": int,
    "versions": dict,
}
_REQUIRED_WHEN_FINISHED = {
    "points": list,
    "files": dict,
    "failures": list,
    "notices": list,
    "engine": str,
}
_REQUIRED_POINT_KEYS = {
    "parameters", "seats", "generations", "complete", "belief", "grammars", "types", "theory",
    "replicates", "many_teachers",
}  # fmt: skip
# Release 1.0 wrote the name of the belief's class, where later ones write the form to draw.
_FORM_OF_OLD_BELIEF: Info = {"subcube": "bits", "candidates": "bits"}


def described(spec: Spec, replicates: int) -> Info:
    """Describe one point of a run for its entry in `run.json`.

    The entry holds what plots need, such as the grammars' names and the priors, so that a result
    can be drawn without the scenario's files or plug-ins.
    """
    language, founding = spec.language, spec.at(0)
    listed = language.offers(Listed)
    discrete = language.offers(Discrete)
    grammars = range(listed.size) if listed else measure_plan(spec).reported.tolist()
    has_own_colours = "grammar_colour" in language.overrides and not discrete
    return {
        "seats": spec.seats,
        "generations": spec.generations,
        "complete": founding.network.arcs is None,
        "many_teachers": "many teachers" in features(spec),
        "belief": language.depiction.form,
        "part": language.depiction.part,
        "parts": list(language.depiction.names),
        **({"colour": str(language.colour_label)} if has_own_colours else {}),
        **({"rate_label": rated.rate_label} if (rated := language.offers(Rated)) else {}),
        "meanings": list(x.meaning_names) if (x := language.offers(Meaningful)) else [],
        "grammars": [discrete.name(g) for g in grammars] if discrete else [],
        "classes": {name: members.tolist() for name, members in spec.outcomes.classes.items()},
        "traits": list(spec.traits),
        "changes": [era.start for era in spec.eras[1:]],
        "subsets": measure_plan(spec).suffixes,
        "types": [
            {"name": each.name, "prior": language.summarise(each.prior).tolist()}
            for each in founding.types
        ],
        "later_priors": [
            {
                "from": era.start,
                "priors": [language.summarise(x.prior).tolist() for x in era.conditions.types],
            }
            for before, era in pairwise(spec.eras)
            if era.conditions.types is not before.conditions.types
        ],
        "replicates": replicates,
    }


def learner_class(info: Info) -> Info | None:
    """Return what `run.json` says of the run's subclass of `Learner`, or None if it had none."""
    if "model" in info:
        return dict(info["model"]["learner"] or {}) or None
    # Releases 1.0 and 1.1 kept only its name, among the plug-ins.
    names = (re.fullmatch(r"learner '(.*)'", name) for name in info.get("plugins", {}))
    return next(({"name": match[1]} for match in names if match), None)


def depiction(point: Info) -> Depiction:
    """Return how to draw beliefs, given a point's entry in any release's `run.json`."""
    form = _FORM_OF_OLD_BELIEF.get(point["belief"]) or point["belief"]
    is_known = form in ("listed", "bits", "normal", "beta", "certain")
    return Depiction(
        form if is_known else "intervals",
        point.get("part", "weight"),
        tuple(point.get("parts", ())),
    )


def has_finite(point: Info) -> bool:
    """Return whether a point has exact finite-population theory, in the column `finite`."""
    return "no_finite" in point and point["no_finite"] is None


def theory_note(point: Info) -> str:
    """Return a line that says which kind of theory a point has, or why it has none."""
    if point["theory"] == "exact":
        return f"Theory: {LABELS['exact']}"
    if has_finite(point):
        limit = f", and the column “theory” is {LABELS['limit']}" if point["theory"] else ""
        return f"Theory: the column “finite” is {LABELS['exact']}{limit}"
    if point["theory"]:
        return f"Theory: {LABELS[point['theory']]}"
    reason = str(point.get("no_theory"))
    return reason[:1].upper() + reason[1:]


def as_written(info: Info) -> Info:
    """Return a copy of `info` as it reads back from `run.json`.

    JSON has no infinity, which an exponent may be, so that becomes the text "inf".
    """
    return dict(json.loads(json.dumps(info), parse_constant=lambda word: str(float(word))))


def write_info(folder: Path, info: Info) -> None:
    """Write `info` to the `run.json` of `folder`."""
    files.write(folder / RECORD, json.dumps(as_written(info), indent=1, ensure_ascii=False) + "\n")


def located(folder: Path, name: str) -> Path:
    """Return the path of the result's file `name`.

    A run that was killed while moving its files into place leaves some in the `STAGED` folder.
    Those are the newer ones, so they are preferred.
    """
    staged = folder / STAGED / name
    return staged if staged.exists() else folder / name


def read_info(path: Path) -> Info:
    """Read a `run.json`. Raise `InputError` if it is missing, damaged or of a newer format."""
    try:
        info = json.loads(path.read_bytes())
        is_newer = info["format"] > FORMAT
    except OSError:
        raise InputError(
            f"{path.parent} holds no {RECORD}. Give a folder that a run wrote."
        ) from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise damaged(path) from None
    if is_newer:
        raise InputError(
            f"{path.parent} has format {info['format']}. Upgrade iterlearn to open it."
        )
    required = _REQUIRED_KEYS | (_REQUIRED_WHEN_FINISHED if info.get("status") != "running" else {})
    if not all(isinstance(info.get(key), kind) for key, kind in required.items()):
        raise damaged(path)
    points = info.get("points", [])
    if not all(isinstance(point, dict) and set(point) >= _REQUIRED_POINT_KEYS for point in points):
        raise damaged(path)
    return dict(info)


def finished_info(folder: Path) -> Info:
    """Read the `run.json` of a finished result. Raise `InputError` if the folder has none."""
    path = located(folder, RECORD)
    if (folder / PARTS).is_dir() and not path.exists():
        raise InputError(f"{folder} holds an unfinished run. Repeat its command to resume it.")
    info = read_info(path)
    if not info.get("points"):
        raise damaged(path)
    return info


def info_in(folder: Path) -> Info | None:
    """Return the contents of a folder's `run.json`, or None if it is missing or unreadable."""
    try:
        return read_info(folder / RECORD)
    except InputError:
        return None


def damaged(path: Path) -> InputError:
    """Make the error to raise when one of a result's files cannot be trusted."""
    cure = f"Run the scenario again with {argument('force', True)}."
    return InputError(f"{path} is missing, damaged or edited. {cure}")


def verified(folder: Path, name: str, info: Info) -> Path:
    """Return the path of the table `name`. Raise `InputError` unless its hash matches `info`."""
    if not (path := located(folder, name)).is_file() or files.digest(path) != info["files"][name]:
        raise damaged(path)
    return path
