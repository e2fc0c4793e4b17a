"""`iterlearn.reproduce`: tests each paper's claims, and writes the page that shows them."""

import base64
import os
import re
import warnings
from collections.abc import Sequence

import pandas as pd
from rich.console import Console

from iterlearn.base import files
from iterlearn.base.errors import InputError, Notice
from iterlearn.pages.page import render
from iterlearn.papers import chazelle_wang, lai, landmarks
from iterlearn.papers.evidence import Paper
from iterlearn.plots.style import rendered
from iterlearn.results.ownership import write_outputs
from iterlearn.results.tables import csv_text

_PAPERS = {
    "chazelle-wang-2017": Paper(
        "Chazelle and Wang 2017", chazelle_wang.claims, chazelle_wang.figures
    ),
    "lai-2008": Paper("Lai 2008", lai.claims, lai.figures),
    **landmarks.PAPERS,
}
_DEFAULT_PAPERS = 2  # the first two papers are reproduced if none is named


def _chosen(asked: str | Sequence[str] | None) -> list[Paper]:
    """Return the papers that the user named, or the default ones if none was named.

    A name may be shortened to any words that identify one paper, such as "nowak" or "2015".
    """
    if not asked:
        return list(_PAPERS.values())[:_DEFAULT_PAPERS]
    chosen: dict[str, Paper] = {}
    for text in [asked] if isinstance(asked, str) else asked:
        words = set(re.findall(r"[a-z]+|\d+", text.lower())) - {"and", "et", "al"}
        if words == {"all"}:
            return list(_PAPERS.values())
        matches = [
            name
            for name, paper in _PAPERS.items()
            if words and words <= set(re.findall(r"\w+", paper.title.lower()))
        ]
        # "Griffiths" is in several titles, so a match in the short name is preferred.
        matches = [name for name in matches if words <= set(name.split("-"))] or matches
        if len(matches) != 1:
            problem = "could be several papers" if matches else "is no paper here"
            raise InputError(
                f"{text!r} {problem}. Choose from {', '.join(matches or ['all', *_PAPERS])}.",
                "paper",
            )
        chosen[matches[0]] = _PAPERS[matches[0]]
    return list(chosen.values())


def reproduce(
    out: str | os.PathLike[str] | None = None,
    progress: bool = False,
    paper: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    """Recompute papers' claims, and return a table of them.

    The table has a row for each claim, with the `source` of its expected value.

    The column `holds` says whether the claim is true by theory, or by simulation where there is no
    theory. The column `agree` says whether theory and simulation agree.

    Args:
        out: A folder for the figures, claims.csv and index.html.
        progress: Whether to show how far it has come.
        paper: One such as "kirby-2015", several, or "all". By default, Chazelle and Wang 2017
            and Lai 2008.
    """
    papers = _chosen(paper)
    folder = None if out is None else files.make_folder(out)
    rows: list[dict[str, object]] = []
    figures: dict[str, list[tuple[str, str]]] = {}  # by paper, each caption and PNG in base 64
    contents: dict[str, bytes] = {}
    status = Console(stderr=True, quiet=not progress).status("Recomputing")
    with status, warnings.catch_warnings(action="ignore", category=Notice):
        for title, claims, draw in papers:
            for claim in claims():
                status.update(f"{title}: {len(rows) + 1} claims done")
                evidence = claim.evidence
                rows.append(
                    {
                        "paper": title,
                        "where": claim.where,
                        "claim": claim.says,
                        "quantity": evidence.quantity,
                        "theory": float(evidence.theory),
                        "agents": evidence.agents,
                        "error": evidence.error,
                        "holds": bool(claim.holds),
                        "agree": evidence.agree,
                        "source": claim.source or f"The paper, {claim.where}.",
                    }
                )
            if folder is not None:
                figures[title] = []
                for name, caption, figure in draw():
                    png = contents[f"{name}.png"] = rendered(figure, "png")
                    figures[title].append((caption, base64.b64encode(png).decode()))
    table = pd.DataFrame(rows)
    if folder is not None:
        contents |= files.csv_files("claims.csv", csv_text(table))
        contents["index.html"] = render("claims.html", rows=rows, figures=figures).encode()
        write_outputs(folder, contents)
    return table
