"""One person's runs. Every way to a run leads through here, and checks whose it is."""

import hashlib
import secrets
import shutil
import sqlite3
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from filelock import Timeout

from hypertab.errors import InputError
from hypertab.hosting import queue, quotas
from hypertab.hosting.instance import Instance
from hypertab.hosting.run_names import NAME_LENGTH, default_name, one_line, unused_name
from hypertab.hosting.store import Run, folder_size, reading, select_runs, writing
from hypertab.hosting.study_shelf import NoSuchStudyError, SavedStudy, Shelf, read_study
from hypertab.runs.processes import folder_lock

if TYPE_CHECKING:
    from hypertab.design.dataset import Dataset
    from hypertab.runs.folder import RunFolder
    from hypertab.settings import Settings

_INPUTS = "inputs"
# Its files or, for a run that did not keep them, its data and settings.
_STUDY_PARTS = ("files", "dataset", "settings.json")
_RUNS_TO_REUSE = 3
_OWNED = "owner = ? AND state != 'deleted'"
_SHARED = "share IN (SELECT share FROM visits WHERE workspace = ?)"


class NoSuchRunError(InputError):
    """Alike for a run that is gone and for someone else's, so that it tells nothing about either."""

    def __init__(self) -> None:
        super().__init__("That run is not available: it was deleted, or it is not shared with you.")


class LostRunError(InputError):
    def __init__(self, run_id: str) -> None:
        super().__init__(
            f"This run's folder, runs/{run_id}, is missing from the data folder. Restore it from a backup, "
            "or delete the run and train again."
        )


def digest(*parts: str) -> str:
    """Stands for a secret without revealing it."""
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Workspace:
    instance: Instance
    id: str
    email: str | None = None

    @classmethod
    def of_browser(cls, instance: Instance, key: str) -> Self:
        return cls(instance, digest("browser", key))

    @classmethod
    def of_account(cls, instance: Instance, issuer: str, subject: str, email: str) -> Self:
        """An address can pass to another person; the provider's subject cannot."""
        return cls(instance, digest("account", issuer, subject), email)

    def runs(self) -> list[Run]:
        """Their own and those shared with them, the newest first."""
        with reading(self.instance) as database:
            return select_runs(database, f"({_OWNED}) OR {_SHARED}", self.id, self.id)

    def run(self, run_id: str) -> Run:
        with reading(self.instance) as database:
            return self._readable(database, run_id)

    @property
    def shelf(self) -> Shelf:
        return Shelf(self.instance, self.id)

    def is_lost(self, run: Run) -> bool:
        return run.state != "saving" and not (self.instance.run_path(run.id) / "settings.json").exists()

    def folder(self, run_id: str) -> "RunFolder":
        from hypertab.runs.folder import RunFolder

        if self.is_lost(run := self.run(run_id)):
            raise LostRunError(run.id)
        return RunFolder(self.instance.run_path(run.id))

    def inputs(self, run_id: str) -> SavedStudy | None:
        """The study as it was when the run started. Runs of version 0.2 and earlier did not keep it."""
        with suppress(NoSuchStudyError):
            return read_study(self.instance.run_path(self.run(run_id).id) / _INPUTS)
        return None

    def take_up(self, run_id: str) -> str:
        """Make a study of a run's files and choices, and return its ID."""
        from hypertab.runs.stored_study import choices_in

        with reading(self.instance) as database:
            run = self._owned(database, run_id)
        folder, saved, study_id = self.folder(run_id), self.inputs(run_id), self.shelf.new_id()
        source = folder.path if saved is None else folder.path / _INPUTS
        parts = [part for name in _STUDY_PARTS if (part := source / name).exists()]
        if saved is None:
            options = folder.settings().reading.model_dump(mode="json", exclude_defaults=True)
            saved = SavedStudy(name=run.name, reading=options, choices=choices_in(folder.settings()))
        self.check_room_for(sum(map(folder_size, parts)))
        self.instance.make_folders()
        _copy(parts, self.shelf.path(study_id))
        self.shelf.save(study_id, saved.model_copy(update={"runs": [run_id]}), {})
        return study_id

    def check_room_for(self, size: int) -> None:
        with writing(self.instance) as database:
            quotas.check_storage(database, self.shelf, size)
            self.enrol(database)

    def owns(self, run: Run) -> bool:
        return run.owner == self.id

    def stored_bytes(self) -> int:
        with reading(self.instance) as database:
            return quotas.stored_bytes(database, self.shelf)

    def places(self) -> dict[str, int]:
        """The place of each of their queued runs; 1 starts next."""
        with reading(self.instance) as database:
            line = queue.waiting(database)
        return {run.id: place for place, run in enumerate(line, start=1) if self.owns(run)}

    def submit(self, dataset: "Dataset", settings: "Settings", study_id: str | None = None) -> str:
        """Queue a run and return its ID. The same data and settings lead to the same run.

        The run keeps a copy of the study that it is made from, and takes over fits of that study's runs.
        """
        from hypertab.runs.dataset_files import fingerprint
        from hypertab.runs.folder import RunFolder
        from hypertab.runs.reuse import reuse_fits

        identity, policy = fingerprint(dataset, settings), self.instance.policy()
        with reading(self.instance) as database:
            earlier = select_runs(database, f"{_OWNED} AND fingerprint = ?", self.id, identity)
        if earlier and self.is_lost(earlier[0]):
            self.delete(earlier[0].id)
        elif earlier and earlier[0].state != "saving":
            self.resume(earlier[0].id)
            return earlier[0].id
        quotas.check_run_size(dataset, settings, policy)
        saved = self.shelf.read(study_id) if study_id else SavedStudy()
        size = dataset.nbytes + (folder_size(self.shelf.path(study_id)) if study_id else 0)
        run_id = self._reserve(identity, default_name(dataset, settings, saved.name), size)
        path = self.instance.run_path(run_id)
        try:
            with folder_lock(path, timeout=-1):
                folder = RunFolder.create(path, dataset, settings)
                if study_id:
                    _copy(self.shelf.path(study_id).glob("[!.]*"), path / _INPUTS)
                for other in saved.runs[-_RUNS_TO_REUSE:]:
                    with suppress(InputError):  # deleted or damaged: its fits are made again
                        reuse_fits(self.folder(other), folder)
        except Exception:
            self.delete(run_id)
            raise
        with writing(self.instance) as database:
            database.execute(
                "UPDATE runs SET state = 'queued', size = ? WHERE id = ? AND state = 'saving'",
                (folder_size(path), run_id),
            )
        return run_id

    def _reserve(self, identity: str, name: str, size: int) -> str:
        run_id, now, policy = secrets.token_hex(8), time.time(), self.instance.policy()
        with writing(self.instance) as database:
            own = select_runs(database, _OWNED, self.id)
            if same := [run for run in own if run.fingerprint == identity]:
                return same[0].id
            queue.check_room(database, self.id, policy)
            quotas.check_storage(database, self.shelf, size, run_id)
            self.enrol(database)
            database.execute(
                "INSERT INTO runs (id, owner, name, fingerprint, state, created, queued, size) "
                "VALUES (?, ?, ?, ?, 'saving', ?, ?, ?)",
                (run_id, self.id, unused_name(name, {run.name for run in own}), identity, now, now, size),
            )
        return run_id

    def enrol(self, database: sqlite3.Connection) -> None:
        database.execute(
            "INSERT INTO workspaces (id, email) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET email = "
            "excluded.email",
            (self.id, self.email),
        )

    def cancel(self, run_id: str) -> None:
        with writing(self.instance) as database:
            if self._owned(database, run_id).state in ("queued", "running"):
                database.execute("UPDATE runs SET state = 'cancelled' WHERE id = ?", (run_id,))

    def resume(self, run_id: str) -> None:
        policy = self.instance.policy()
        with writing(self.instance) as database:
            if (run := self._owned(database, run_id)).state in ("cancelled", "failed"):
                queue.check_room(database, self.id, policy)
                quotas.check_storage(database, self.shelf, run.size, run.id)
                database.execute(
                    "UPDATE runs SET state = 'queued', queued = ?, message = '', crashes = 0 WHERE id = ?",
                    (time.time(), run_id),
                )

    def rename(self, run_id: str, name: str) -> None:
        name = one_line(name)
        if not 0 < len(name) <= NAME_LENGTH:
            raise InputError(f"A run's name needs 1 to {NAME_LENGTH} characters.")
        with writing(self.instance) as database:
            self._owned(database, run_id)
            database.execute("UPDATE runs SET name = ? WHERE id = ?", (name, run_id))

    def delete(self, run_id: str) -> None:
        with writing(self.instance) as database:
            self._owned(database, run_id)
            database.execute(
                "UPDATE runs SET state = 'deleted', name = '', fingerprint = '', message = '', share = NULL "
                "WHERE id = ?",
                (run_id,),
            )
        path = self.instance.run_path(run_id)
        # The worker stops at once; it also removes whatever is left here, and then the row.
        with suppress(Timeout, OSError), folder_lock(path, timeout=2):
            pass
        shutil.rmtree(path, ignore_errors=True)

    def share(self, run_id: str) -> str:
        """The token of the run's read-only link."""
        with writing(self.instance) as database:
            if (run := self._owned(database, run_id)).state != "finished":
                raise InputError("Only a finished run can be shared. Wait for this one to finish.")
            token = run.share or secrets.token_urlsafe(24)
            database.execute("UPDATE runs SET share = ? WHERE id = ?", (token, run_id))
        return token

    def unshare(self, run_id: str) -> None:
        with writing(self.instance) as database:
            self._owned(database, run_id)
            database.execute("UPDATE runs SET share = NULL WHERE id = ?", (run_id,))

    def open(self, run_id: str) -> None:
        with writing(self.instance) as database:
            self._visit(database, self._readable(database, run_id))

    def open_shared(self, token: str) -> str:
        with writing(self.instance) as database:
            run = _only(select_runs(database, "share = ?", token))
            self._visit(database, run)
        return run.id

    def last_open(self, since: float = 0) -> str | None:
        with reading(self.instance) as database:
            row = database.execute(
                "SELECT run FROM visits JOIN runs ON run = id WHERE workspace = ? AND state != 'deleted' "
                "AND (owner = workspace OR runs.share = visits.share) AND opened > ? ORDER BY opened DESC",
                (self.id, since),
            ).fetchone()
        return row["run"] if row else None

    def _visit(self, database: sqlite3.Connection, run: Run) -> None:
        database.execute("REPLACE INTO visits VALUES (?, ?, ?, ?)", (self.id, run.id, time.time(), run.share))

    def _readable(self, database: sqlite3.Connection, run_id: str) -> Run:
        return _only(select_runs(database, f"id = ? AND (({_OWNED}) OR {_SHARED})", run_id, self.id, self.id))

    def _owned(self, database: sqlite3.Connection, run_id: str) -> Run:
        return _only(select_runs(database, f"id = ? AND {_OWNED}", run_id, self.id))


def _copy(parts: Iterable[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for part in parts:
        if part.is_dir():
            shutil.copytree(part, folder / part.name, dirs_exist_ok=True)
        else:
            shutil.copyfile(part, folder / part.name)


def _only(runs: list[Run]) -> Run:
    if not runs:
        raise NoSuchRunError
    return runs[0]
