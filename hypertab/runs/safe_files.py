"""Writing that survives a crash, and stored formats that carry a version."""

import errno
import io
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd

from hypertab.errors import InputError, RunError

# The version of everything in a run folder.
FORMAT = 3
_FORMULA = re.compile(r"(?![+-]?[\d.]*([eE][+-]?\d+)?$)[=+\-@\t\r]")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file whole or not at all."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        # numpy reports a short write without a number.
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, None):
            raise RunError(
                "The disk is full, so the run could not be saved. Free some space and start it again: "
                "the finished folds are kept."
            ) from error
        raise


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def zip_bytes(files: Iterable[Path], inside: Path) -> bytes:
    """The files, under their paths relative to `inside`."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for file in files:
            archive.write(file, file.relative_to(inside))
    return buffer.getvalue()


def write_record(path: Path, record: dict[str, Any]) -> None:
    write_bytes(path, json.dumps({"format": FORMAT} | record, indent=1, ensure_ascii=False).encode())


def read_record(path: Path) -> dict[str, Any]:
    try:
        record = json.loads(path.read_bytes())
        version = int(record["format"])
    except FileNotFoundError:
        raise InputError(
            f"There is no {path}. Name a run that `hypertab evaluate` or the app wrote."
        ) from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged, or was not written by HyperTab. Repeat the run.") from error
    if version > FORMAT:
        raise InputError(f"{path} was written by a newer HyperTab (format {version}). Upgrade to open it.")
    return record


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A CSV in which text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def defused(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    safe = table.rename(columns=defused)
    for name in safe.select_dtypes(exclude="number"):
        safe[name] = safe[name].map({cell: defused(cell) for cell in safe[name].unique()})
    return safe.to_csv(index=False, lineterminator="\n").encode()
