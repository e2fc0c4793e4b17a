"""The commands `fit` and `fit-learners`."""

from pathlib import Path
from typing import Annotated

import typer

import iterlearn
from iterlearn.cli.common import Out, Plugins, Settings, Source, print_table, read_scenario

Where = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Keep only these rows.")
]
Sheet = Annotated[str | None, typer.Option(help="The sheet to read, if an xlsx file has several.")]
Seed = Annotated[int, typer.Option(help="The seed of the search and of its simulations.")]


def fit(
    source: Source,
    counts: Annotated[Path, typer.Argument(metavar="COUNTS", help="A CSV, TSV or xlsx table.")],
    time: Annotated[list[str], typer.Option(metavar="COLUMN", help="The dates. Two are a period.")],
    count: Annotated[
        list[str],
        typer.Option(metavar="COLUMN", help="The marked variant's counts. Several are summed."),
    ],
    free: Annotated[list[str], typer.Option(metavar="KEY=LOW:HIGH", help="A key to fit.")],
    against: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A rival's counts.")
    ] = None,
    total: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The counts of all variants, in place of --against."),
    ] = None,
    years_per_generation: Annotated[float, typer.Option(metavar="Y")] = 25.0,
    origin: Annotated[
        float | None, typer.Option(metavar="YEAR", help="The year of generation 0.")
    ] = None,
    likelihood: Annotated[str, typer.Option(help="binomial or beta-binomial.")] = "binomial",
    measure: Annotated[str, typer.Option(help="The measure that the counts estimate.")] = "rate",
    where: Where = None,
    variant: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Names a row's variant, which --count then picks."),
    ] = None,
    tokens: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="With --variant. Default: one a row.")
    ] = None,
    finite: Annotated[
        bool, typer.Option("--finite", help="Fit one history, and not the mean curve.")
    ] = False,
    null: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Test against this value.")
    ] = None,
    bootstrap: Annotated[int, typer.Option(metavar="N", help="Corpora to draw for p.")] = 999,
    least_change: Annotated[
        float | None,
        typer.Option(metavar="RATE", help="The least change that you would have studied."),
    ] = None,
    sheet: Sheet = None,
    seed: Seed = 0,
    out: Out = None,
    settings: Settings = None,
    plugins: Plugins = None,
) -> None:
    """Fit scenario keys to dated corpus counts, beside a logistic curve."""
    from iterlearn.scenario.data import settings as parse_settings
    from iterlearn.scenario.ranges import parse_ranges

    scenario = read_scenario(source, settings, plugins)
    out = out or Path("results", f"{scenario.name}-fit")
    fitted = iterlearn.fit(
        scenario,
        counts,
        time=time,
        count=count,
        free=parse_ranges(free, "--free"),
        against=against or (),
        total=total,
        years_per_generation=years_per_generation,
        origin=origin,
        likelihood=likelihood,
        measure=measure,
        sheet=sheet,
        seed=seed,
        out=out,
        where=where or (),
        variant=variant,
        tokens=tokens,
        finite=finite,
        null=parse_settings(null or [], "--null"),
        bootstrap=bootstrap,
        least_change=least_change,
        progress=True,
    )
    _print_fit(fitted, out)


def fit_learners(
    source: Source,
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV, TSV or xlsx table.")],
    heard: Annotated[list[str], typer.Option(metavar="COLUMN", help="Once for each variant.")],
    said: Annotated[list[str], typer.Option(metavar="COLUMN", help="Once for each variant.")],
    heard_total: Annotated[
        str | None, typer.Option(metavar="COLUMN|N", help="In place of the last --heard.")
    ] = None,
    said_total: Annotated[
        str | None, typer.Option(metavar="COLUMN|N", help="In place of the last --said.")
    ] = None,
    person: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Whose trial a row is.")
    ] = None,
    variant: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Names a trial's variant, which --said then picks."),
    ] = None,
    free: Annotated[
        list[str] | None, typer.Option(metavar="KEY=LOW:HIGH", help="A key to fit.")
    ] = None,
    compare: Annotated[
        list[str] | None, typer.Option(metavar="KEY=A,B", help="A model for each value.")
    ] = None,
    where: Where = None,
    sheet: Sheet = None,
    seed: Seed = 0,
    out: Out = None,
    settings: Settings = None,
    plugins: Plugins = None,
) -> None:
    """Fit learners to what people heard and then said in an experiment."""
    from iterlearn.scenario.data import alternatives
    from iterlearn.scenario.ranges import parse_ranges

    scenario = read_scenario(source, settings, plugins)
    out = out or Path("results", f"{scenario.name}-fit")
    fitted = iterlearn.fit_learners(
        scenario,
        table,
        heard=heard,
        said=said,
        heard_total=heard_total,
        said_total=said_total,
        person=person or (),
        variant=variant,
        free=parse_ranges(free or [], "--free"),
        compare=alternatives(compare or [], "--compare"),
        where=where or (),
        sheet=sheet,
        seed=seed,
        out=out,
        progress=True,
    )
    _print_fit(fitted, out)


def _print_fit(fitted: "iterlearn.Fit | iterlearn.LearnerFit", out: Path) -> None:
    """Print a fit's parameters, its verdict and the files that it wrote."""
    print_table(fitted.parameters)
    typer.echo(f"{fitted.verdict}\nFiles in {out}: fit.json, fit.png, fitted.toml")
