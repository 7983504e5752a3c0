"""Limits on the size of one run, and on what one person stores."""

import sqlite3
from typing import TYPE_CHECKING

from hypertab.errors import InputError
from hypertab.hosting.instance import GB, Policy

if TYPE_CHECKING:
    from hypertab.design.dataset import Dataset
    from hypertab.settings import Settings


def size_text(size: float) -> str:
    return f"{size / GB:.3g} GB" if size >= GB else f"{size / 1e6:.1f} MB"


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
            f"This run would take about {hours:.3g} hours on one core, and the limit here is "
            f"{policy.run_core_hours:g}. Choose fewer models, repeats or shuffles, or have run_core_hours "
            "raised in instance.toml."
        )


def stored_bytes(database: sqlite3.Connection, owner: str, apart_from: str = "") -> int:
    query = "SELECT total(size) FROM runs WHERE owner = ? AND state != 'deleted' AND id != ?"
    return int(database.execute(query, (owner, apart_from)).fetchone()[0])


def check_storage(database: sqlite3.Connection, owner: str, run_id: str, size: int, policy: Policy) -> None:
    """Refuse to let this run take `size` bytes, if its owner has no room for them."""
    if (needed := stored_bytes(database, owner, apart_from=run_id) + size) > policy.storage_gb * GB:
        raise InputError(
            f"With this run, your runs take {size_text(needed)}, and each person may store "
            f"{size_text(policy.storage_gb * GB)}. Delete some on the Runs page, then try again."
        )
