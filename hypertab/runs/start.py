"""Set a run up from files, or from the settings of an earlier run."""

from collections.abc import Sequence
from pathlib import Path

from hypertab.design.preparation import prepare
from hypertab.errors import InputError
from hypertab.io import load_study
from hypertab.runs.folder import RunFolder, fingerprint, settings_in
from hypertab.runs.safe_files import read_record
from hypertab.settings import Settings
from hypertab.study import Study


def start_run(tables: Sequence[Path], metadata: Sequence[Path], settings: Settings, out: Path) -> RunFolder:
    return _start(_read(tables, metadata, settings), tables, metadata, settings, out)


def repeat_run(settings_file: Path, tables: Sequence[Path], metadata: Sequence[Path], out: Path) -> RunFolder:
    """Use the files given; or else the data kept beside the settings; or else the files that they name."""
    record = read_record(settings_file)
    settings = settings_in(record)
    if tables:
        return start_run(tables, metadata, settings, out)
    earlier = RunFolder(settings_file.parent)
    if earlier.has_data and fingerprint(dataset := earlier.dataset(), settings) == record["fingerprint"]:
        return RunFolder.create(out, dataset, settings, record["sources"])
    tables, metadata = (
        [Path(path) for path in record["sources"].get(role, ())] for role in ("tables", "metadata")
    )
    names = ", ".join(file["name"] for file in record["files"])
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


def _read(tables: Sequence[Path], metadata: Sequence[Path], settings: Settings) -> Study:
    return load_study(tables, metadata, settings.reading, settings.named_columns)


def _start(
    study: Study, tables: Sequence[Path], metadata: Sequence[Path], settings: Settings, out: Path
) -> RunFolder:
    sources = {
        "tables": [str(path.resolve()) for path in tables],
        "metadata": [str(path.resolve()) for path in metadata],
    }
    return RunFolder.create(out, *prepare(study, settings), sources)
