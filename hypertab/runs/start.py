"""Set a run up from files, or from the settings of an earlier run."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from hypertab.design.preparation import prepare
from hypertab.errors import InputError
from hypertab.io import load_study
from hypertab.reading_options import ReadOptions
from hypertab.runs.folder import RunFolder, settings_in
from hypertab.runs.safe_files import read_record
from hypertab.settings import Settings
from hypertab.study import Study

Input: TypeAlias = Path | pd.DataFrame | pd.Series


def start_run(
    tables: Sequence[Input] | Study, metadata: Sequence[Input], settings: Settings, out: Path
) -> RunFolder:
    if not isinstance(tables, Study):
        return _start(_read(tables, metadata, settings), tables, metadata, settings, out)
    if metadata or settings.reading != ReadOptions():
        raise InputError("A Study is read already. Give its metadata and reading options to `load_study`.")
    return _start(tables, (), (), settings, out)


def repeat_run(
    settings_file: Path, given: Sequence[Input] | Study, given_metadata: Sequence[Input], out: Path
) -> RunFolder:
    """Use the tables given; or else the data kept beside the settings; or else the files that they name."""
    record = read_record(settings_file)
    settings, earlier = settings_in(record), RunFolder(settings_file.parent)
    if given:
        return start_run(given, given_metadata, settings, out)
    if earlier.holds_data_of(record):
        if settings_file.resolve() == RunFolder(out).settings_file.resolve():
            return earlier
        return RunFolder.create(out, earlier.dataset(), settings, record["sources"])
    tables, metadata = (
        [Path(path) for path in record["sources"].get(role, ())] for role in ("tables", "metadata")
    )
    names = ", ".join(file["name"] for file in record["files"])
    if not names:
        raise InputError("That run was made from data frames. Give the tables again, with its settings.")
    if not tables or not all(path.exists() for path in (*tables, *metadata)):
        tables, metadata = [settings_file.with_name(Path(file["name"]).name) for file in record["files"]], []
    if not tables or not all(path.exists() for path in tables):
        raise InputError(
            f"The files of that run ({names}) were not found. Put them beside {settings_file.name}, or name "
            "them after `hypertab evaluate`."
        )
    study = _read(tables, metadata, settings)
    if {digest for _, digest in study.files} != {file["sha256"] for file in record["files"]}:
        raise InputError(
            f"The files of that run ({names}) have changed since. To run the same settings on them as they "
            "are now, name them after `hypertab evaluate`."
        )
    return _start(study, tables, metadata, settings, out)


def _read(tables: Sequence[Input], metadata: Sequence[Input], settings: Settings) -> Study:
    return load_study(tables, metadata, settings.reading, settings.named_columns)


def _start(
    study: Study, tables: Sequence[Input], metadata: Sequence[Input], settings: Settings, out: Path
) -> RunFolder:
    roles = {"tables": tables, "metadata": metadata}
    sources = {
        role: [str(each.resolve()) for each in roles[role] if isinstance(each, Path)] for role in roles
    }
    if sum(map(len, sources.values())) < len(tables) + len(metadata):
        sources = {}  # the files alone do not make the study
    return RunFolder.create(out, *prepare(study, settings), sources)
