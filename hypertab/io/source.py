"""A file or a DataFrame, recognised by its content and parsed once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from os import PathLike
from pathlib import Path

import pandas as pd

from hypertab.errors import InputError
from hypertab.io.cells.compression import decompress
from hypertab.io.draft import Unusable
from hypertab.io.formats.data_frame import FrameGrid, uses_index
from hypertab.io.formats.known_formats import Table, read_file
from hypertab.io.size_limits import check_bytes

Input = str | PathLike[str] | pd.DataFrame | pd.Series


@dataclass(eq=False)
class Source:
    name: str
    sha256: str
    """Empty for a DataFrame."""
    contents: Sequence[Table | Unusable]
    """One item, or one for each sheet of a workbook."""
    folder: str = ""

    @classmethod
    def from_bytes(cls, name: str, data: bytes, folder: str = "") -> "Source":
        check_bytes(name, len(data))
        return cls(name, sha256(data).hexdigest(), read_file(name, decompress(name, data)), folder)

    @classmethod
    def from_path(cls, path: Path) -> "Source":
        try:
            check_bytes(path.name, path.stat().st_size)
            data = path.read_bytes()
        except OSError as error:
            problem = f"{path} cannot be opened: {error.strerror}."
            raise InputError(f"{problem} Give the path of a file.") from error
        return cls.from_bytes(path.name, data, str(path.absolute().parent))

    @cached_property
    def stem(self) -> str:
        endings = r"(?:\.(?:gz|bz2|xz|csv|tsv|txt|tab|biom|qz[av]|xlsx?|ods|shared|bracken))+$"
        return re.sub(endings, "", self.name, flags=re.IGNORECASE) or self.name


def open_sources(inputs: Sequence[tuple[str, Input]], id_column: str | None) -> list[Source]:
    """Each input comes with the name that it gets if it is no file."""
    frames = {name: pd.DataFrame(item) for name, item in inputs if not isinstance(item, str | PathLike)}
    if empty := next((name for name, frame in frames.items() if frame.empty), None):
        raise InputError(f"There are no rows or no columns in {empty}. Give it a row for each sample.")
    indexed = dict(zip(frames, uses_index([*frames.values()], id_column, len(inputs) == 1), strict=True))
    return [
        Source(name, "", [FrameGrid(name, frames[name], indexed[name])])
        if name in frames
        else Source.from_path(Path(item))
        for name, item in inputs
    ]
