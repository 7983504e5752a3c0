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


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES // 2**20:,} MB, unpacked. {_CURE}")


def check_json(name: str, size: int) -> None:
    if size > MAX_JSON_BYTES:
        raise InputError(
            f"{name} is larger than the limit of {MAX_JSON_BYTES // 2**20} MB for BIOM 1 (JSON). "
            "Convert it with: biom convert --to-hdf5."
        )


def check_text(name: str, lines: int, cells: int) -> None:
    """For text that is still being unpacked."""
    check_cells(name, lines, 1)
    if cells > MAX_CELLS:
        raise InputError(f"{name} has more than the limit of {MAX_CELLS:,} cells. {_CURE}")


def check_cells(name: str, rows: int, columns: int) -> None:
    """For a sheet whose orientation is not known yet."""
    if max(rows, columns) > MAX_LINES:
        raise InputError(f"{name} has more than the limit of {MAX_LINES:,} rows or columns. {_CURE}")
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{name} has {rows:,} x {columns:,} cells, more than the limit of {MAX_CELLS:,}. {_CURE}"
        )


def check_shape(name: str, samples: int, features: int) -> None:
    if samples > MAX_SAMPLES:
        raise InputError(
            f"{name} has {samples:,} samples, more than the limit of {MAX_SAMPLES:,}. "
            "Check that the table is the right way round (--orientation), or load a part of it."
        )
    if features > MAX_FEATURES:
        raise InputError(
            f"{name} has {features:,} features, more than the limit of {MAX_FEATURES:,}. {_CURE}"
        )
    check_cells(name, samples, features)
