"""XGBoost needs an OpenMP library, which macOS does not come with."""

from collections.abc import Iterator
from contextlib import contextmanager

from hypertab.errors import InputError


@contextmanager
def explaining_missing_openmp() -> Iterator[None]:
    """Put around `import xgboost`. A run leaves out a model that raises InputError, and says why."""
    try:
        yield
    except ValueError as error:  # XGBoostError, which cannot be imported without the library
        if "libomp" not in str(error):
            raise
        raise InputError(
            "XGBoost needs the OpenMP library libomp, which is missing. On macOS, run `brew install libomp` "
            "and start HyperTab again."
        ) from error
