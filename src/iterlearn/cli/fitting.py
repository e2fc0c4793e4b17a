"""The commands `fit` and `fit-learners`."""

from pathlib import Path
from typing import Annotated

import typer

import iterlearn
from iterlearn.cli.common import Out, Plugins, Settings, Source, print_table, read_scenario

Where = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN=VALUE", help="Use only the rows that have this value in this column."
    ),
]
Sheet = Annotated[
    str | None, typer.Option(metavar="NAME", help="The sheet to read, if an xlsx file has several.")
]
Seed = Annotated[
    int, typer.Option(metavar="N", help="The random seed of the search and of its simulations.")
]


def fit(
    source: Source,
    counts: Annotated[Path, typer.Argument(metavar="COUNTS", help="A CSV, TSV or xlsx table.")],
    time: Annotated[
        list[str],
        typer.Option(
            metavar="COLUMN",
            help="The column of dates. Give two columns for the start and end of a period.",
        ),
    ],
    count: Annotated[
        list[str],
        typer.Option(
            metavar="COLUMN",
            help="The column that counts the variant whose rate is fitted. Several columns are "
            "summed.",
        ),
    ],
    free: Annotated[
        list[str],
        typer.Option(
            metavar="KEY=LOW:HIGH",
            help="A scenario key to estimate, with its lowest and highest value.",
        ),
    ],
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="The column that counts a competing variant."),
    ] = None,
    total: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="The column that counts all the variants together, in place of --against.",
        ),
    ] = None,
    years_per_generation: Annotated[
        float, typer.Option(metavar="Y", help="The length of a generation, in years.")
    ] = 25.0,
    origin: Annotated[
        float | None,
        typer.Option(
            metavar="YEAR", help="The year of generation 0. By default, the earliest date."
        ),
    ] = None,
    likelihood: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="How counts vary around the model's rate: binomial, or beta-binomial if texts "
            "differ more than chance allows.",
        ),
    ] = "binomial",
    measure: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="The measure that the counts estimate: rate, or a share such as share:EP.",
        ),
    ] = "rate",
    where: Where = None,
    variant: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="The column that names each row's variant. --count and --against then name "
            "values in it, and not columns.",
        ),
    ] = None,
    tokens: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="With --variant, the column of each row's number of tokens. By default, a row "
            "is one token.",
        ),
    ] = None,
    finite: Annotated[
        bool,
        typer.Option(
            "--finite",
            help="Treat the counts as one history of a finite population, in place of the mean "
            "of many histories.",
        ),
    ] = False,
    null: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE",
            help="Test whether the fit is better than with this free key held at this value.",
        ),
    ] = None,
    bootstrap: Annotated[
        int,
        typer.Option(
            metavar="N", help="With --null, the number of corpora to simulate for the p-value."
        ),
    ] = 999,
    least_change: Annotated[
        float | None,
        typer.Option(
            metavar="RATE",
            help="With --null, the smallest change in rate that would have led you to study this"
            " case.",
        ),
    ] = None,
    sheet: Sheet = None,
    seed: Seed = 0,
    out: Out = None,
    settings: Settings = None,
    plugins: Plugins = None,
) -> None:
    """Fit a scenario to dated counts from a corpus.

    It estimates the keys that you free, and compares the fit with that of a logistic curve.
    """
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
    heard: Annotated[
        list[str],
        typer.Option(
            metavar="COLUMN",
            help="The column that counts how often a variant was heard. Give one for each "
            "variant, in the language's order.",
        ),
    ],
    said: Annotated[
        list[str],
        typer.Option(
            metavar="COLUMN",
            help="The column that counts how often a variant was said. Give one for each "
            "variant, in the language's order.",
        ),
    ],
    heard_total: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN|N",
            help="The column that counts all the items heard, or one number for every row. One "
            "variant then needs no --heard.",
        ),
    ] = None,
    said_total: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN|N",
            help="The column that counts all the items said, or one number for every row. One "
            "variant then needs no --said.",
        ),
    ] = None,
    person: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="If each row is one trial, the column that says whose trial it is.",
        ),
    ] = None,
    variant: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="With --person, the column that names the variant said. --said then names "
            "values in it, and not columns.",
        ),
    ] = None,
    free: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=LOW:HIGH",
            help="A scenario key to estimate, with its lowest and highest value.",
        ),
    ] = None,
    compare: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=A,B",
            help="Fit a separate model for each of these values of a key, and compare them.",
        ),
    ] = None,
    where: Where = None,
    sheet: Sheet = None,
    seed: Seed = 0,
    out: Out = None,
    settings: Settings = None,
    plugins: Plugins = None,
) -> None:
    """Fit learners to the results of an experiment.

    The table counts what each person heard, and what that person then said.
    """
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
