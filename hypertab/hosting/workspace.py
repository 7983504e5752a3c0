"""One person's runs. Every way to a run leads through here, and checks whose it is."""

import hashlib
import secrets
import shutil
import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from filelock import Timeout

from hypertab.errors import InputError
from hypertab.hosting import queue, quotas
from hypertab.hosting.instance import Instance
from hypertab.hosting.store import Run, folder_size, reading, select_runs, writing
from hypertab.runs.processes import folder_lock

if TYPE_CHECKING:
    from hypertab.design.dataset import Dataset
    from hypertab.runs.folder import RunFolder
    from hypertab.settings import Settings

NAME_LENGTH = 120
_OWNED = "owner = ? AND state != 'deleted'"
_SHARED = "share IN (SELECT share FROM visits WHERE workspace = ?)"


class NoSuchRunError(InputError):
    """Alike for a run that is gone and for someone else's, so that it tells nothing about either."""

    def __init__(self) -> None:
        super().__init__("That run is not available: it was deleted, or it is not shared with you.")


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

    def folder(self, run_id: str) -> "RunFolder":
        from hypertab.runs.folder import RunFolder

        return RunFolder(self.instance.run_path(self.run(run_id).id))

    def owns(self, run: Run) -> bool:
        return run.owner == self.id

    def stored_bytes(self) -> int:
        with reading(self.instance) as database:
            return quotas.stored_bytes(database, self.id)

    def places(self) -> dict[str, int]:
        """The place of each of their queued runs; 1 starts next."""
        with reading(self.instance) as database:
            line = queue.waiting(database)
        return {run.id: place for place, run in enumerate(line, start=1) if self.owns(run)}

    def submit(self, dataset: "Dataset", settings: "Settings") -> str:
        """Queue a run and return its ID. The same data and settings lead to the same run."""
        from hypertab.runs.dataset_files import fingerprint
        from hypertab.runs.folder import RunFolder

        identity, policy = fingerprint(dataset, settings), self.instance.policy()
        with reading(self.instance) as database:
            earlier = select_runs(database, f"{_OWNED} AND fingerprint = ?", self.id, identity)
        if earlier and earlier[0].state != "saving":
            self.resume(earlier[0].id)
            return earlier[0].id
        quotas.check_run_size(dataset, settings, policy)
        run_id = self._reserve(identity, _default_name(dataset, settings), dataset.nbytes)
        path = self.instance.run_path(run_id)
        try:
            with folder_lock(path, timeout=-1):
                RunFolder.create(path, dataset, settings)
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
            quotas.check_storage(database, self.id, run_id, size, policy)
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
                quotas.check_storage(database, self.id, run.id, run.size, policy)
                database.execute(
                    "UPDATE runs SET state = 'queued', queued = ?, message = '', crashes = 0 WHERE id = ?",
                    (time.time(), run_id),
                )

    def rename(self, run_id: str, name: str) -> None:
        name = _one_line(name)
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

    def last_open(self) -> str | None:
        with reading(self.instance) as database:
            row = database.execute(
                "SELECT run FROM visits JOIN runs ON run = id WHERE workspace = ? AND state != 'deleted' "
                "AND (owner = workspace OR runs.share = visits.share) ORDER BY opened DESC",
                (self.id,),
            ).fetchone()
        return row["run"] if row else None

    def _visit(self, database: sqlite3.Connection, run: Run) -> None:
        database.execute("REPLACE INTO visits VALUES (?, ?, ?, ?)", (self.id, run.id, time.time(), run.share))

    def _readable(self, database: sqlite3.Connection, run_id: str) -> Run:
        return _only(select_runs(database, f"id = ? AND (({_OWNED}) OR {_SHARED})", run_id, self.id, self.id))

    def _owned(self, database: sqlite3.Connection, run_id: str) -> Run:
        return _only(select_runs(database, f"id = ? AND {_OWNED}", run_id, self.id))


def _only(runs: list[Run]) -> Run:
    if not runs:
        raise NoSuchRunError
    return runs[0]


def _one_line(text: str) -> str:
    """Without control characters, which would act on the terminal that lists the runs."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def _default_name(dataset: "Dataset", settings: "Settings") -> str:
    source = f" in {Path(dataset.files[0][0]).name}" if dataset.files else ""
    return _one_line(f"{settings.target}{source}")[: NAME_LENGTH - 10]


def unused_name(name: str, taken: set[str]) -> str:
    candidates = (name, *(f"{name} ({number})" for number in range(2, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate not in taken)
