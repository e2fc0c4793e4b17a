"""Shows a progress bar while a fit runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

Argument = TypeVar("Argument")
Value = TypeVar("Value")


@contextmanager
def counting_calls(
    function: Callable[[Argument], Value], label: str, show: bool, total: int | None = None
) -> Iterator[Callable[[Argument], Value]]:
    """Yield a version of `function` that advances a progress bar each time it is called.

    `total` is the expected number of calls. It is None for a search, which cannot know that.
    """
    label_column = TextColumn("{task.description}", markup=False)
    columns = label_column, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), disable=not show) as bar:
        task = bar.add_task(label, total=total)

        def advance_and_call(argument: Argument) -> Value:
            bar.advance(task)
            return function(argument)

        yield advance_and_call
        bar.update(task, total=bar.tasks[0].completed)
