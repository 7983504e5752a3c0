"""The largest input that is read. Each limit is checked before the memory is asked for."""

from hypertab.errors import InputError

MAX_SAMPLES = 100_000
MAX_FEATURES = 1_000_000
MAX_CELLS = 150_000_000
MAX_BYTES = 2**30
# Parsed JSON takes about ten times its size.
MAX_JSON_BYTES = 2**28
# A spreadsheet may be saved with all of its 1,048,576 rows, most of them empty.
MAX_LINES = 1_100_000

_CURE = "Remove rare features, or collapse to a higher rank, before loading it."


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
