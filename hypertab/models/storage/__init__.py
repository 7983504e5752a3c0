"""Fitted models as bytes, without pickle, in a form that outlives renames and upgrades."""

import zlib
from io import BytesIO
from lzma import LZMAError
from typing import Any
from zipfile import BadZipFile, ZipFile

from safetensors import SafetensorError

from hypertab.errors import InputError
from hypertab.models.storage.model_zip import is_sealed, read_model, write_model
from hypertab.models.storage.refusals import UnusableModelError, never_written
from hypertab.models.storage.skops_reader import read_skops

__all__ = ["MODEL_SUFFIX", "UnusableModelError", "dump_model", "load_model"]

MODEL_SUFFIX = ".model"

# What the readers of zip, JSON and arrays raise, depending on where the damage lies.
_DAMAGE = (
    AttributeError,
    BadZipFile,
    EOFError,
    LookupError,
    LZMAError,
    OSError,
    OverflowError,
    RuntimeError,
    SafetensorError,
    TypeError,
    ValueError,
    zlib.error,
)


def dump_model(model: Any) -> bytes:
    """Save a fitted pipeline of `make_model`, or one of its estimators."""
    return write_model(model)


def load_model(data: bytes) -> Any:
    """Load what `dump_model` wrote, or a skops file of a format-1 run.

    Raises UnusableModelError where fitting the model again is the cure, and InputError where it is not.
    """
    from sklearn.base import BaseEstimator

    try:
        with ZipFile(BytesIO(data)) as archive:
            # A file that fails its checksum has no skops schema either.
            model = read_model(archive) if is_sealed(data) else read_skops(archive)
    except InputError:
        raise
    except _DAMAGE as error:
        raise UnusableModelError("its file is damaged") from error
    if not isinstance(model, BaseEstimator):
        raise never_written(f"a bare {type(model).__name__}")
    return model
