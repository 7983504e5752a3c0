"""A file or a DataFrame, recognised by its content and parsed once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from hypertab.errors import InputError
from hypertab.io.cells.compression import decompress
from hypertab.io.draft import Unusable
from hypertab.io.formats.data_frame import frame_grids
from hypertab.io.formats.known_formats import Table, read_file
from hypertab.io.infer.name_clues import file_stem
from hypertab.io.size_limits import check_bytes, within_memory

Input: TypeAlias = str | PathLike | pd.DataFrame | pd.Series
Inputs: TypeAlias = Input | Sequence[Input]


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
        with within_memory():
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
        return file_stem(self.name)


def file_label(source: Source, among: Sequence[Source]) -> str:
    """Its name, with its folder if another file has the same."""
    shared = sum(other.name == source.name for other in among) > 1
    return f"{Path(source.folder).name}/{source.name}" if shared else source.name


def with_added_tables(
    tables: Sequence[Input], added: Mapping[str, Inputs] | str | Sequence[str]
) -> tuple[list[Input], dict[str, str]]:
    """All the files, and the reading option that names the added ones. The command line writes NAME=FILE."""
    pairs: list[tuple[str, Input]] = []
    if isinstance(added, Mapping):
        pairs = [(name, item) for name, items in added.items() for item in _by_name(name, items).values()]
    else:
        for name, _, file in (
            str(text).partition("=") for text in ([added] if isinstance(added, str) else added)
        ):
            if not file:
                raise InputError(f"Give the added table a name, as in --add-table metabolites={name}")
            pairs.append((name, Path(file).expanduser()))
    everything = _by_name("table", [*tables, *(item for _, item in pairs)])
    unread = [
        Source(name, "", [])
        if isinstance(item, pd.DataFrame)
        else Source(Path(item).name, "", [], str(Path(item).absolute().parent))
        for name, item in everything.items()
    ]
    labels = [file_label(source, unread) for source in unread[len(tables) :]]
    return list(everything.values()), {label: name for label, (name, _) in zip(labels, pairs, strict=True)}


@within_memory()
def open_sources(tables: Inputs, metadata: Inputs, chosen: str | None) -> tuple[list[Source], list[Source]]:
    """`chosen` is the column of IDs, if the user named one."""
    groups = _by_name("table", tables), _by_name("metadata", metadata)
    items = groups[0] | groups[1]
    frames = {name: item for name, item in items.items() if isinstance(item, pd.DataFrame)}
    grids = frame_grids(frames, chosen, alone=len(items) == 1)
    opened = {name: Source(name, "", [grid]) for name, grid in grids.items()}
    sources = [opened.get(name) or Source.from_path(Path(item)) for name, item in items.items()]
    return sources[: len(groups[0])], sources[len(groups[0]) :]


def _by_name(role: str, given: Inputs) -> dict[str, Input]:
    """The names are what messages call a DataFrame."""
    items = [given] if isinstance(given, Input) else list(given)
    if not all(isinstance(item, Input) for item in items):
        raise InputError(f"The {role} must be a path, a pandas DataFrame, or a list of them.")
    items = [item.to_frame() if isinstance(item, pd.Series) else item for item in items]
    return {f"{role} {at}" if len(items) > 1 else f"the {role}": item for at, item in enumerate(items, 1)}
