"""The command line. Each command imports what it needs when it runs, so that --help is instant."""

import io
import os
import sys

import typer

from hypertab import __version__
from hypertab.cli import commands, serving
from hypertab.errors import InputError, RunError
from hypertab.runs.garbage import collect_garbage_seldom

app = typer.Typer(
    help="Predict an outcome from a microbiome.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("app", context_settings={"ignore_unknown_options": True})(serving.serve)
for command in (commands.inspect, commands.evaluate, commands.predict, commands.benchmark):
    app.command()(command)
app.command()(serving.workspaces)
app.command()(serving.recover)


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version."),
) -> None:
    pass


def main() -> None:
    # torch and xgboost each load an OpenMP, which can clash on macOS; and fits run on one thread anyway.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    collect_garbage_seldom()
    for stream in (sys.stdout, sys.stderr):
        # Windows writes redirected output in its local code page, which has no β.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        app(prog_name="hypertab")
    except InputError as error:
        _fail(str(error), 2)
    except (
        FileNotFoundError,
        PermissionError,
        IsADirectoryError,
        NotADirectoryError,
        FileExistsError,
    ) as error:
        _fail(f"{error.filename} cannot be used: {error.strerror}. Check the path and its permissions.", 2)
    except RunError as error:
        _fail(str(error), 1)
    except MemoryError:
        _fail(
            "There is not enough free memory. Collapse to a higher rank (--rank), or close other programs.", 1
        )


def _fail(message: str, status: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
