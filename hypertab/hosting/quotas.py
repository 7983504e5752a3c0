"""Limits on the size of one run, and on what one person stores."""

import sqlite3
from typing import TYPE_CHECKING

from hypertab.errors import InputError
from hypertab.hosting.instance import GB, Policy
from hypertab.hosting.study_shelf import Shelf
from hypertab.wording import readable_number

if TYPE_CHECKING:
    from hypertab.design.dataset import Dataset
    from hypertab.settings import Settings


def size_text(size: float) -> str:
    if size >= GB:
        return f"{readable_number(size / GB)} GB"
    return f"{size / 1e6:.1f} MB" if size >= 1e5 else f"{size / 1e3:.0f} kB"


def check_run_size(dataset: "Dataset", settings: "Settings", policy: Policy) -> None:
    from hypertab.runs.engine import expected_core_seconds

    if dataset.nbytes > policy.table_gb * GB:
        raise InputError(
            f"The table takes {size_text(dataset.nbytes)}, and a run here may hold "
            f"{size_text(policy.table_gb * GB)}. Collapse it to a higher rank, or have table_gb raised in "
            "instance.toml."
        )
    if (hours := expected_core_seconds(dataset, settings) / 3600) > policy.run_core_hours:
        raise InputError(
            f"This run would take about {readable_number(hours)} hours on one core, and the limit here is "
            f"{policy.run_core_hours:g}. Choose fewer models, repeats or shuffles, or have run_core_hours "
            "raised in instance.toml."
        )


def stored_bytes(database: sqlite3.Connection, shelf: Shelf, apart_from: str = "") -> int:
    """Of a person's runs and studies."""
    query = "SELECT total(size) FROM runs WHERE owner = ? AND state != 'deleted' AND id != ?"
    return int(database.execute(query, (shelf.owner, apart_from)).fetchone()[0]) + shelf.size()


def check_storage(database: sqlite3.Connection, shelf: Shelf, size: int, run_id: str = "") -> None:
    """Refuse `size` more bytes, or to let this run take that many, if the shelf's owner has no room."""
    limit = shelf.instance.policy().storage_gb * GB
    if (needed := stored_bytes(database, shelf, apart_from=run_id) + size) > limit:
        raise InputError(
            f"With this, your runs and studies take {size_text(needed)}, and each person may store "
            f"{size_text(limit)}. Delete some on the Runs page, then try again."
        )
