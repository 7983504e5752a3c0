"""How the owner of the data folder gives a workspace back to someone whose browser has lost its key."""

import secrets
import time

from hypertab.errors import InputError
from hypertab.hosting.instance import Instance
from hypertab.hosting.store import Run, reading, select_runs, writing
from hypertab.hosting.workspace import Workspace, digest

LINK_HOURS = 72


def all_workspaces(instance: Instance) -> dict[Workspace, list[Run]]:
    """Those that hold runs, the most recently used first."""
    _check_used(instance)
    found: dict[Workspace, list[Run]] = {}
    with reading(instance) as database:
        emails = dict(database.execute("SELECT id, email FROM workspaces"))
        for run in select_runs(database, "state != 'deleted'"):
            found.setdefault(Workspace(instance, run.owner, emails[run.owner]), []).append(run)
    return found


def issue_token(instance: Instance, workspace_id: str) -> str:
    _check_used(instance)
    token = secrets.token_urlsafe(24)
    with writing(instance) as database:
        changed = database.execute(
            "UPDATE workspaces SET recovery = ?, recovery_expires = ? WHERE id = ?",
            (digest("recovery", token), time.time() + LINK_HOURS * 3600, workspace_id),
        )
        if not changed.rowcount:
            raise InputError(f"There is no workspace {workspace_id}. `hypertab workspaces` lists them.")
    return token


def redeem(workspace: Workspace, token: str) -> tuple[int, int]:
    """Move the lost workspace's runs and studies here, out of its old key's reach, and count them."""
    with writing(workspace.instance) as database:
        lost = database.execute(
            "SELECT id FROM workspaces WHERE recovery = ? AND recovery_expires > ?",
            (digest("recovery", token), time.time()),
        ).fetchone()
        if lost is None:
            raise InputError("This recovery link has been used, or has expired. Ask for a new one.")
        workspace.enrol(database)
        database.execute("DELETE FROM visits WHERE workspace = ?", (lost["id"],))
        runs = select_runs(database, "owner = ? AND state != 'deleted'", lost["id"])
        database.execute("UPDATE runs SET owner = ? WHERE owner = ?", (workspace.id, lost["id"]))
        database.execute("UPDATE workspaces SET recovery = NULL WHERE id = ?", (lost["id"],))
        return len(runs), Workspace(workspace.instance, lost["id"]).shelf.hand_over(workspace.shelf)


def _check_used(instance: Instance) -> None:
    if not instance.database.exists():
        raise InputError(f"{instance.path} holds no runs. Set HYPERTAB_DATA to the app's data folder.")
