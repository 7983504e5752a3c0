"""The studies that one person is working on: their files and choices, kept until they expire."""

import re
import secrets
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from hypertab.errors import InputError
from hypertab.hosting.instance import Instance
from hypertab.hosting.store import folder_size
from hypertab.runs.processes import folder_lock

FORMAT = 1
RECORD = "study.json"
DAY = 24 * 3600


class SavedFile(BaseModel, frozen=True):
    name: str
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    """Also its name on disk, where the user's text has no place."""
    folder: str


class SavedStudy(BaseModel):
    format: int = FORMAT
    name: str = ""
    files: list[SavedFile] = []
    reading: dict[str, Any] = {}
    choices: dict[str, Any] = {}
    """The fields of Settings that the user chose; the others stay automatic."""
    remark: str = ""
    """Follows the study into its results, as for simulated data."""
    uploads: int = 0
    waiting: list[SavedFile] = []
    """Uploaded, but not used until the user says whether they belong to this study."""
    replacing: SavedFile | None = None
    outlived_table: bool = False
    """The files here came with a table that has been removed."""
    runs: list[str] = []
    """The last is the one trained or opened last."""
    trained: str = ""
    """A mark of the files and choices that the last run had."""


class NoSuchStudyError(InputError):
    def __init__(self) -> None:
        super().__init__("That study is no longer here: it was deleted, or has expired. Its runs are kept.")


@dataclass(frozen=True)
class ShelvedStudy:
    id: str
    saved: SavedStudy
    used: float
    size: int


def read_study(folder: Path) -> SavedStudy:
    try:
        saved = SavedStudy.model_validate_json((folder / RECORD).read_bytes())
    except (FileNotFoundError, ValidationError):
        raise NoSuchStudyError from None
    if saved.format > FORMAT:
        raise InputError(f"This study was saved by a newer HyperTab (format {saved.format}). Upgrade it.")
    return saved


@dataclass(frozen=True)
class Shelf:
    instance: Instance
    owner: str

    @property
    def root(self) -> Path:
        return self.instance.studies / self.owner

    @staticmethod
    def new_id() -> str:
        return secrets.token_hex(8)

    def path(self, study_id: str) -> Path:
        if not re.fullmatch("[0-9a-f]{16}", study_id):  # it may come from the address bar
            raise NoSuchStudyError
        return self.root / study_id

    def size(self) -> int:
        return folder_size(self.root)

    def studies(self) -> list[ShelvedStudy]:
        """The last used first."""
        found = []
        for record in self.root.glob(f"*/{RECORD}"):
            with suppress(InputError, FileNotFoundError):
                folder = record.parent
                saved = read_study(folder)
                found.append(ShelvedStudy(folder.name, saved, record.stat().st_mtime, folder_size(folder)))
        return sorted(found, key=lambda study: -study.used)

    def read(self, study_id: str) -> SavedStudy:
        return read_study(self.path(study_id))

    def mark_used(self, study_id: str) -> None:
        with suppress(FileNotFoundError):
            (self.path(study_id) / RECORD).touch()

    def save(self, study_id: str, saved: SavedStudy, new_files: Mapping[str, bytes]) -> None:
        """`new_files` go by their hashes. Files that the study no longer lists are removed."""
        from hypertab.runs.safe_files import write_bytes

        folder, listed = self.path(study_id), {file.sha256 for file in (*saved.files, *saved.waiting)}
        self.instance.make_folders()
        with folder_lock(folder, timeout=-1):
            for sha256 in listed & new_files.keys():
                write_bytes(folder / "files" / sha256, new_files[sha256])
            write_bytes(folder / RECORD, saved.model_dump_json(indent=1).encode())
            for file in folder.glob("files/*"):
                if file.name not in listed:
                    file.unlink()

    def delete(self, study_id: str) -> None:
        shutil.rmtree(self.path(study_id), ignore_errors=True)

    def hand_over(self, to: "Shelf") -> int:
        """Move every study, and say how many there were."""
        folders = list(self.root.glob("*")) if to != self else []
        for folder in folders:
            to.root.mkdir(exist_ok=True)
            folder.rename(to.root / folder.name)
        return len(folders)


def remove_expired(instance: Instance) -> None:
    oldest = time.time() - instance.policy().study_days * DAY
    for folder in instance.studies.glob("*/*"):
        with suppress(FileNotFoundError):
            if (record if (record := folder / RECORD).exists() else folder).stat().st_mtime < oldest:
                shutil.rmtree(folder, ignore_errors=True)
