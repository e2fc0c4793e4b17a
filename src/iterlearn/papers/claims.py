"""`iterlearn.reproduce`: every claim with its verdict, and the page that shows them."""

import os
import warnings

import pandas as pd
from rich.console import Console

from iterlearn.base import files
from iterlearn.base.errors import Notice
from iterlearn.pages.page import render
from iterlearn.papers import chazelle_wang, lai
from iterlearn.plots.style import save
from iterlearn.results.tables import csv_text

_PAPERS = {"Chazelle and Wang 2017": chazelle_wang, "Lai 2008": lai}


def reproduce(out: str | os.PathLike[str] | None = None, progress: bool = False) -> pd.DataFrame:
    """A row for each claim. `holds` is theory's verdict, and `agree` compares it with agents.

    Args:
        out: A folder for the figures, claims.csv and index.html.
        progress: Whether to show how far it has come.
    """
    folder = None if out is None else files.make_folder(out)
    rows: list[dict[str, object]] = []
    figures = {}
    status = Console(stderr=True, quiet=not progress).status("Recomputing")
    with status, warnings.catch_warnings(action="ignore", category=Notice):
        for paper, module in _PAPERS.items():
            for claim in module.claims():
                status.update(f"{paper}: {len(rows) + 1} claims done")
                found = claim.evidence
                rows.append(
                    {"paper": paper, "where": claim.where, "claim": claim.says}
                    | {"quantity": found.quantity, "theory": float(found.theory)}
                    | {"agents": found.agents, "error": found.error}
                    | {"holds": bool(claim.holds), "agree": found.agree}
                )
            if folder is not None:
                drawn = module.figures()
                figures[paper] = {
                    save(f, folder / f"{name}.png").name: text for name, text, f in drawn
                }
    table = pd.DataFrame(rows)
    if folder is not None:
        for name, data in files.csv_files("claims.csv", csv_text(table)).items():
            files.write(folder / name, data)
        files.write(folder / "index.html", render("claims.html", rows=rows, figures=figures))
    return table
