"""The progress bar of a fit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

Given = TypeVar("Given")
Found = TypeVar("Found")


@contextmanager
def counted(
    function: Callable[[Given], Found], words: str, shown: bool, total: int | None = None
) -> Iterator[Callable[[Given], Found]]:
    """The function with a bar that counts its calls. A search cannot know its `total`."""
    name = TextColumn("{task.description}", markup=False)
    columns = name, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), disable=not shown) as bar:
        line = bar.add_task(words, total=total)

        def counting(given: Given) -> Found:
            bar.advance(line)
            return function(given)

        yield counting
        bar.update(line, total=bar.tasks[0].completed)
