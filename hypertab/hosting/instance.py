"""An instance's data folder, and the settings that its administrator keeps there."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil
from platformdirs import user_data_path
from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt, ValidationError

from hypertab.errors import InputError

GB = 1e9


class Policy(BaseModel):
    """The contents of instance.toml, described in docs/hosting.md. The defaults suit a laptop."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    allow: tuple[str, ...] = ()
    require_verified_email: bool = True

    storage_gb: PositiveFloat = 20
    study_days: PositiveFloat = 30
    table_gb: PositiveFloat = 2
    run_core_hours: PositiveFloat = 100
    run_memory_gb: PositiveFloat = 0.75 * psutil.virtual_memory().total / GB

    queue_length: PositiveInt = 50
    queue_length_each: PositiveInt = 5
    turn_minutes: PositiveFloat = 3

    cores: PositiveInt | None = None
    scheduler: str | None = None

    def admits(self, email: str, verified: bool) -> bool:
        """Whether the list holds this address, or its domain written as example.org or @example.org."""
        name, _, domain = email.lower().rpartition("@")
        listed = {entry.strip().lower().removeprefix("@") for entry in self.allow}
        trusted = verified or not self.require_verified_email
        # Outside ASCII, two different addresses can have the same lower case.
        return trusted and email.isascii() and bool(name and domain and {domain, email.lower()} & listed)

    def usable_cores(self) -> int:
        from joblib import cpu_count

        return min(cpu_count(), self.cores or cpu_count())


@dataclass(frozen=True)
class Instance:
    path: Path

    @classmethod
    def configured(cls) -> Self:
        named = os.environ.get("HYPERTAB_DATA") or user_data_path("hypertab", appauthor=False)
        return cls(Path(named).expanduser().resolve())

    @property
    def database(self) -> Path:
        return self.path / "instance.sqlite"

    @property
    def studies(self) -> Path:
        return self.path / "studies"

    def run_path(self, run_id: str) -> Path:
        return self.path / "runs" / run_id

    def make_folders(self) -> None:
        """Closed to the machine's other users, even inside a data folder that is open to them."""
        try:
            for folder in (self.path, self.path / "runs", self.studies):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Runs cannot be kept in {self.path} ({error.strerror}). Set HYPERTAB_DATA to a folder "
                "that the app may write to, and start it again."
            ) from error

    def policy(self) -> Policy:
        """Read each time, so that a change needs no restart."""
        file = self.path / "instance.toml"
        try:
            return Policy(**tomllib.loads(file.read_text(encoding="utf-8")))
        except (FileNotFoundError, NotADirectoryError):
            return Policy()
        except ValidationError as error:
            problem = f"{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}"
        except ValueError as error:
            problem = str(error)
        raise InputError(f"{file.name} in the data folder cannot be used ({problem}). Correct it.")
