"""The options, and the reading and printing, that several commands share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import iterlearn

if TYPE_CHECKING:
    import pandas as pd

Source = Annotated[
    str,
    typer.Argument(metavar="SCENARIO", help="A scenario file, or the name of a bundled example."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Change a key of the scenario, as in network.size=1000."
    ),
]
Plugins = Annotated[
    list[Path] | None,
    typer.Option(
        "--plugin",
        metavar="FILE",
        help="Load a Python file that defines your own policies, languages or other plug-ins.",
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The folder to write to. By default, one under results/."),
]

_KEYS_NOT_IN_TITLES = ("replicates", "seed", "engine", "record", "generations", "description")


def read_scenario(
    source: str, settings: list[str] | None, plugins: list[Path] | None
) -> "iterlearn.Scenario":
    """Load the `--plugin` files, read the scenario, and apply the `--set` flags to it.

    Settings that change the model are added to the title, and the description is then dropped.
    """
    from iterlearn.base.reading import announce
    from iterlearn.results.labels import title_with
    from iterlearn.scenario.data import notices_of_overridden
    from iterlearn.scenario.data import settings as parse_settings

    for plugin in plugins or []:
        iterlearn.load_plugin(plugin)
    scenario = iterlearn.Scenario.read(source)
    changes = parse_settings(settings or [])
    model_settings = {k: v for k, v in changes.items() if not k.startswith(_KEYS_NOT_IN_TITLES)}
    if model_settings and "title" not in changes:
        title = scenario.to_dict().get("title")
        if isinstance(title, str):
            changes["title"] = title_with(title, model_settings, scenario.set(changes).to_dict())
            changes.setdefault("description", None)  # it may state an outcome that they undo
    scenario = scenario.set(changes)
    announce(notices_of_overridden(scenario, changes))
    return scenario


def print_table(table: "pd.DataFrame", most_rows: int = 24) -> None:
    """Print the first rows of a data frame, and say how many more there are."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def format_cell(value: object) -> Text:
        """Format one cell, with missing values blank and booleans as "yes" or "no"."""
        if value is None or value != value:  # only NaN differs from itself
            return Text("")
        if isinstance(value, float):
            return Text(f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}")
        return Text({"True": "yes", "False": "no"}.get(str(value), str(value)))

    columns = []
    for name in table.columns:
        is_numeric = table[name].dtype.kind in "if"
        columns.append(
            Column(Text(name), justify="right" if is_numeric else "left", overflow="fold")
        )
    display = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
    for row in table.head(most_rows).itertuples(index=False):
        display.add_row(*map(format_cell, row))
    Console(width=None if sys.stdout.isatty() else 160).print(display)
    if len(table) > most_rows:
        typer.echo(f"… and {len(table) - most_rows:,} more rows")
