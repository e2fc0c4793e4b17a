"""The command line. Each command is a thin wrapper over a Python function."""

import io
import os
import shlex
import signal
import sys
import warnings
from concurrent.futures import BrokenExecutor
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer.core import TyperCommand

import iterlearn
from iterlearn import runs
from iterlearn.base import files
from iterlearn.base.errors import InputError, Notice, naming_flags, suggestion
from iterlearn.base.machine import collect_less
from iterlearn.cli import fitting
from iterlearn.cli.common import Out, Plugins, Settings, Source, print_table, read_scenario
from iterlearn.pages.figure_process import figure_process_ready

if TYPE_CHECKING:
    from typer._click import Context

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class _Command(TyperCommand):
    """A command that refuses a repeated option, where Typer would silently keep the last value."""

    def parse_args(self, ctx: "Context", args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option in given:
            takes_one = not (option.multiple or getattr(option, "is_flag", False))
            if takes_one and given.count(option) > 1:
                raise InputError(
                    "is given twice, but takes one value. Give it once.", option.opts[0]
                )
        return super().parse_args(ctx, args)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"iterlearn {version('iterlearn')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Iterated learning on networks, with exact theory wherever it exists."""


@app.command(cls=_Command)
def run(
    source: Source,
    out: Out = None,
    settings: Settings = None,
    engine: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The engine, mesa or array, in place of the scenario's."),
    ] = None,
    workers: Annotated[
        int, typer.Option(metavar="N", help="The number of processes to run at once.")
    ] = 1,
    scheduler: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Run on the Dask cluster whose scheduler has this address."
        ),
    ] = None,
    plugins: Plugins = None,
    no_plots: Annotated[
        bool,
        typer.Option("--no-plots", help="Write the tables, but no pictures and no report page."),
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the results of another run in that folder.")
    ] = False,
) -> None:
    """Simulate a scenario, and save its tables and pictures.

    To resume a run that was interrupted, repeat the command.
    """
    with figure_process_ready(not no_plots):
        scenario = read_scenario(source, settings, plugins)
        out = out or Path("results", scenario.name)
        result = iterlearn.run(
            scenario,
            out,
            engine=engine,
            workers=workers,
            scheduler=scheduler,
            plots=not no_plots,
            force=force,
            progress=True,
        )
    from iterlearn.results.data import reader_of
    from iterlearn.results.format import theory_note

    typer.echo(f"{result.title} (seed {result.info['seed']})")
    print_table(reader_of(result).brief_summary())
    notes = map(theory_note, result.info["points"])
    if result.swept:
        typer.echo(
            f"Other measures are in summary.csv. To plot one: iterlearn report {out} --measure M"
        )
    for note in dict.fromkeys(notes):
        typer.echo(note)
    written = sorted(path.name for path in out.iterdir() if not path.name.startswith("."))
    typer.echo(f"Files in {out}: {', '.join(written)}")
    if result.failures:
        raise typer.Exit(1)


@app.command(cls=_Command)
def explore(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="[SCENARIO]",
            help="A scenario file, or the name of a bundled example. Without it, the page offers"
            " all the examples.",
        ),
    ] = None,
    slider: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=LOW:HIGH", help="Add a slider that moves this key from LOW to HIGH."
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            max=65535,
            help="The port of the page's address. By default 5006, or a free port if that is "
            "taken.",
        ),
    ] = None,
    no_browser: Annotated[
        bool,
        typer.Option("--no-browser", help="Print the page's address, and do not open a browser."),
    ] = False,
    plugins: Plugins = None,
) -> None:
    """Explore a scenario with sliders in a browser.

    The theory and the simulation are drawn again whenever you move a slider.
    """
    from iterlearn.explorer import server
    from iterlearn.scenario.ranges import parse_ranges

    for plugin in plugins or []:
        iterlearn.load_plugin(plugin)
    scenario = iterlearn.Scenario.read(source) if source else None
    sliders = parse_ranges(slider or [], "--slider")

    def on_ready(address: str) -> None:
        typer.echo(f"Exploring at {address}\nCtrl-C stops it.")

    server.explore(scenario, sliders, plugins or [], port, not no_browser, on_ready)


@app.command(cls=_Command)
def predict(
    source: Source,
    settings: Settings = None,
    plugins: Plugins = None,
    finite: Annotated[
        bool,
        typer.Option(
            "--finite",
            help="Solve for the scenario's own number of seats, and never for an infinite "
            "population.",
        ),
    ] = False,
) -> None:
    """Work out a scenario's results without simulating.

    It prints the theory as CSV, with the columns generation, measure, mean and sd. A line on
    standard error says whether that is exact, or the limit for an infinite population.
    """
    from iterlearn.results.tables import csv_text
    from iterlearn.theory.base import LABELS

    table = iterlearn.predict(read_scenario(source, settings, plugins), finite)
    typer.echo(csv_text(table), nl=False)
    typer.echo(f"Theory: {LABELS[table.attrs['kind']]}", err=True)


@app.command(cls=_Command)
def plan(
    source: Source,
    epsilon: Annotated[
        float,
        typer.Option(
            metavar="E",
            help="The largest chance of losing the language that you accept. Where grammars are "
            "numbers, how far their mean may drift.",
        ),
    ],
    delta: Annotated[
        float | None,
        typer.Option(
            metavar="D",
            help="Where grammars are listed, count those within this distance of the founders' "
            "as the same language (Theorem 2). For regression, the drift to allow in place "
            "of E (Theorem 5).",
        ),
    ] = None,
    out: Out = None,
    settings: Settings = None,
    plugins: Plugins = None,
) -> None:
    """Work out how long lessons must be to keep a language.

    It compares a fixed length with schedules of lengths that change over the generations.
    """
    from iterlearn import plots
    from iterlearn.plots.style import rendered
    from iterlearn.results.ownership import write_outputs
    from iterlearn.results.tables import csv_text

    scenario = read_scenario(source, settings, plugins)
    table = iterlearn.plan(scenario, epsilon, delta)
    about = table.attrs
    overview = table.drop(columns=["lengths", "shortfall"]).reset_index()
    typer.echo(
        f"Theorem {about['theorem']}: keep the {about['meaning']} within {about['target']:g}"
    )
    print_table(overview if overview["note"].any() else overview.drop(columns="note"))
    out = out or Path("results", f"{scenario.name}-plan")
    written = files.csv_files("plan.csv", csv_text(overview))
    written["plan.png"] = rendered(plots.schedules(table), "png")
    write_outputs(out, written)
    typer.echo(f"Files in {out}: {', '.join(written)}")


@app.command(cls=_Command)
def network(
    source: Source,
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            help="The file to write. Its ending is png, svg or pdf for a picture, and csv, tsv, "
            "graphml, gml, gexf or net for data.",
        ),
    ],
    settings: Settings = None,
    plugins: Plugins = None,
) -> None:
    """Draw a scenario's network, or export it as data."""
    from iterlearn.pages.report import write_network

    write_network(read_scenario(source, settings, plugins), out)
    typer.echo(f"Wrote {out}")


@app.command(cls=_Command)
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `run` wrote.")],
    format: Annotated[
        str, typer.Option(metavar="ENDING", help="The pictures' format: png, svg or pdf.")
    ] = "png",
    gif: Annotated[
        bool, typer.Option("--gif", help="Also animate the network over the generations.")
    ] = False,
    measure: Annotated[
        str | None, typer.Option(metavar="NAME", help="Plot this measure alone.")
    ] = None,
) -> None:
    """Rebuild the pictures and pages of a saved result.

    It writes the pictures, report.html and methods.md, and simulates nothing.
    """
    written = iterlearn.report(folder, format=format, gif=gif, measure=measure)
    typer.echo(f"Files in {folder}: {', '.join(path.name for path in written)}")


@app.command(cls=_Command)
def draw(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `run` wrote.")],
    picture: Annotated[
        str,
        typer.Argument(
            metavar="PICTURE",
            help="Either flows, for which groups learn from which, or ancestry, for one "
            "speaker's line of teachers.",
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The file to write, ending in png, svg or pdf.")
    ],
    by: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Group the speakers by type, or by this attribute of their seats."
        ),
    ] = None,
    generation: Annotated[
        int | None,
        typer.Option(
            metavar="T",
            help="The generation to draw. By default, all of them for flows, and the last for "
            "ancestry.",
        ),
    ] = None,
    seat: Annotated[
        str | None,
        typer.Option(metavar="S", help="The seat of the speaker whose ancestry to draw."),
    ] = None,
    replicate: Annotated[
        int, typer.Option(metavar="N", help="The replicate to draw, which must have been recorded.")
    ] = 0,
    at: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE",
            help="Choose a point of a sweep by giving each swept key's value, or a case with "
            "case=NAME.",
        ),
    ] = None,
) -> None:
    """Draw who taught whom in a saved result."""
    from iterlearn import plots
    from iterlearn.plots.style import save
    from iterlearn.scenario.data import settings as parse_settings

    if picture not in ("flows", "ancestry"):
        raise InputError(f"should be flows or ancestry, not {picture!r}.", "PICTURE")
    if picture == "flows" and seat is not None:
        raise InputError("is only for ancestry. Remove it.", "--seat")
    if out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{out} should end in .png, .svg or .pdf.", "--out")
    result = iterlearn.load(folder)
    if at:
        result = result.at(parse_settings(at, "--at"))
    elif result.swept:
        point = result.info["points"][0]["parameters"]
        example = " ".join(f"--at {shlex.quote(f'{key}={x}')}" for key, x in point.items())
        raise InputError(f"this is a sweep. Choose a point, as in {example}.")
    if picture == "flows":
        figure = plots.flows(result, by, generation, replicate)
    else:
        generation = -1 if generation is None else generation
        figure = plots.ancestry(result, generation, seat, by, replicate=replicate)
    files.make_folder(out.parent)
    typer.echo(f"Wrote {save(figure, out)}")


app.command(cls=_Command)(fitting.fit)
app.command(cls=_Command)(fitting.fit_learners)


@app.command(cls=_Command)
def reproduce(
    out: Out = None,
    paper: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A paper, such as kirby-2015, or all. By default, Chazelle and Wang 2017 and "
            "Lai 2008.",
        ),
    ] = None,
) -> None:
    """Recompute the claims and figures of published papers."""
    out = out or Path("results", "reproduce")
    table = iterlearn.reproduce(out, progress=True, paper=paper)
    for title, rows in table.groupby("paper", sort=False):
        typer.echo(f"\n{title}")
        claims = rows["where"] + ": " + rows["claim"] + "\n  " + rows["quantity"]
        claims += ("\n  " + rows["source"]).where(~rows["source"].str.startswith("The paper,"), "")
        print_table(
            rows.assign(claim=claims)[["claim", "theory", "agents", "holds", "agree"]], len(rows)
        )
    typer.echo(f"The page and its figures: {out / 'index.html'}")
    if not table["agree"].all():
        typer.echo("Our theory and our simulation disagree where `agree` says no.", err=True)
        raise typer.Exit(1)


@app.command(cls=_Command)
def examples(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="The example to print or copy.")
    ] = None,
    copy: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Copy the example's scenario, and any Python file that it needs, to this folder.",
        ),
    ] = None,
) -> None:
    """List the bundled examples, or print or copy one."""
    if name is None and copy is None:
        for example, title in runs.examples().items():
            typer.echo(f"{example:24}{title}")
        for example, command in runs.TABLES.items():
            typer.echo(f"{example:24}Not a scenario: simulated counts to try `{command}` on")
    elif name is None:
        raise InputError("needs the name of an example. `iterlearn examples` lists them.", "--copy")
    elif name not in (*runs.names(), *runs.TABLES):
        raise InputError(f"there is no example {name!r}. {suggestion(name, runs.names())}")
    elif copy is not None:
        _copy_example(name, copy)
    else:
        typer.echo(runs.path(name).read_bytes(), nl=False)
        if runs.plugin_path(name):
            typer.echo("Note: it needs a Python file too. Add --copy DIR to get both.", err=True)


def _copy_example(name: str, folder: Path) -> None:
    """Copy an example's scenario and any plug-in to a folder, without replacing an edited file."""
    sources = [source for source in (runs.path(name), runs.plugin_path(name)) if source]
    copies = {folder / source.name: source.read_bytes() for source in sources}
    for target, data in copies.items():
        if target.exists() and not (target.is_file() and target.read_bytes() == data):
            raise InputError(f"{target} already exists. Rename it, or choose another.", "--copy")
    files.make_folder(folder)
    for target, data in copies.items():
        files.write(target, data)
    typer.echo(f"Wrote {' and '.join(map(str, copies))}.")
    if name not in runs.TABLES:
        scenario, *plugins = map(shlex.quote, map(str, copies))
        typer.echo(" --plugin ".join([f"Run it with: iterlearn run {scenario}", *plugins]))


def _print_notice(
    message: Warning | str, category: type[Warning], *_: object, **__: object
) -> None:
    """Print a warning as one line, without the file and line number that Python would add."""
    typer.echo(f"{'Note' if category is Notice else 'Warning'}: {message}", err=True)


def main() -> None:
    """Run the command line, and report expected errors in one line with no traceback.

    The exit status is 2 for bad input, and 1 for a failure of the disk, memory or a worker.
    """
    for stream in (sys.stdout, sys.stderr):  # a Windows pipe would otherwise lose α and β
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # SIGTERM is turned into an exception, so that a run unlocks its folder and cancels its tasks.
    previous_handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    os.environ.setdefault("MPLBACKEND", "Agg")
    collect_less()
    with warnings.catch_warnings(), naming_flags():
        warnings.showwarning = _print_notice
        warnings.simplefilter("always", Notice)
        try:
            app(prog_name="iterlearn")
        except InputError as error:
            typer.echo(f"Error: {error}", err=True)
            sys.exit(2)
        except (OSError, MemoryError, BrokenExecutor) as error:
            problem = (str(error) or "out of memory").removesuffix(".")
            typer.echo(" ".join([f"Error: {problem}.", *getattr(error, "__notes__", ())]), err=True)
            sys.exit(1)
        finally:
            signal.signal(signal.SIGTERM, previous_handler)
