"""The largest input that is read. Each limit is checked before the memory is asked for."""

from collections.abc import Iterator
from contextlib import contextmanager

from hypertab.errors import InputError

MAX_SAMPLES = 100_000
MAX_FEATURES = 1_000_000
MAX_CELLS = 150_000_000
MAX_BYTES = 2**30
# Parsed JSON, and R's text, take ten times their size or more.
MAX_PARSED_BYTES = 2**28
# A spreadsheet may be saved with all of its 1,048,576 rows, most of them empty.
MAX_LINES = 1_100_000

_CURE = "Remove rare features, or collapse to a higher rank, before loading it."


@contextmanager
def within_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        problem = "There is not enough free memory to read these files."
        # Without its traceback, the error holds on to none of what was read.
        raise InputError(f"{problem} {_CURE} Or close other programs.") from error.with_traceback(None)


def check_size(name: str, size: float, limit: int, unit: str, cure: str = _CURE) -> None:
    if size > limit:
        raise InputError(f"{name} is larger than the limit of {limit:,} {unit}. {cure}")


def check_bytes(name: str, size: int) -> None:
    check_size(name, size / 2**20, MAX_BYTES // 2**20, "MB, unpacked")


def check_cells(name: str, rows: int, columns: int) -> None:
    """For a sheet whose orientation is not known yet."""
    check_size(name, max(rows, columns), MAX_LINES, "rows or columns")
    if rows * columns > MAX_CELLS:
        size = f"{rows:,} x {columns:,}"
        raise InputError(f"{name} has {size} cells, more than the limit of {MAX_CELLS:,}. {_CURE}")


def check_shape(name: str, samples: int, features: int) -> None:
    cure = "Check that the table is the right way round (--orientation), or load a part of it."
    check_size(name, samples, MAX_SAMPLES, f"samples, with {samples:,}", cure)
    check_size(name, features, MAX_FEATURES, f"features, with {features:,}")
    check_cells(name, samples, features)
