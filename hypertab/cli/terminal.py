"""Showing progress and results in a terminal."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Table as Grid

from hypertab.report.blocks import Block, Note, Table

_STYLES = {"plain": "", "good": "bold green", "caution": "yellow"}


def _console(stderr: bool = False) -> Console:
    # Users' text is never read as markup.
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=False)
    if not console.is_terminal:
        console.width = 200
    return console


def show(blocks: Iterable[Block]) -> None:
    """Print the notes and tables; figures are in the report."""
    console = _console()
    for block in blocks:
        if isinstance(block, Note):
            console.print(block.text, style=_STYLES[block.tone], soft_wrap=True)
        elif isinstance(block, Table):
            grid = Grid(box=box.SIMPLE_HEAD)
            for name in block.frame.columns:
                grid.add_column(str(name), overflow="fold")
            for row in block.frame.itertuples(index=False):
                grid.add_row(*(str(cell) if cell == cell else "" for cell in row))
            console.print(f"\n{block.title}", style="bold", soft_wrap=True)
            console.print(grid)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, str], None]]:
    """Yield a function that takes the share done and a remark."""
    columns = (
        TextColumn(title),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.description}", markup=False),
    )
    bar = Progress(*columns, console=_console(stderr=True), refresh_per_second=4)
    task = bar.add_task("", total=1.0)

    def update(share: float, remark: str) -> None:
        bar.start()  # not before, so that a refusal is the only line
        bar.update(task, completed=share, description=remark)

    try:
        yield update
        bar.update(task, completed=1.0, description="")
    finally:
        if bar.live.is_started:
            bar.stop()
