"""What downloads need of Streamlit beyond its documented interface, and the check that it still holds."""

import time
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

import streamlit as st

if TYPE_CHECKING:
    from streamlit.runtime.media_file_manager import MediaFileManager

# The release that pyproject.toml allows. Read its media_file_manager.py before allowing another.
SUPPORTED = "1.69"
_HOLD_SECONDS = 30


def check_streamlit() -> None:
    """Refuse to start on a Streamlit that might lose downloads or mix them up."""
    if not st.__version__.startswith(f"{SUPPORTED}."):
        problem = f"Streamlit {st.__version__} is installed"
    elif not _downloads_work():
        problem = f"the installed Streamlit {st.__version__} does not handle downloads as that release does"
    else:
        return
    raise SystemExit(
        f"HyperTab did not start: it needs Streamlit {SUPPORTED}, and {problem}. "
        f'Run: pip install --force-reinstall "streamlit[auth]=={SUPPORTED}.*"'
    )


def running_files() -> "MediaFileManager":
    from streamlit.runtime import get_instance

    return get_instance().media_file_mgr


def hold_downloads(files: "MediaFileManager") -> None:
    """Keep a download that was just made until the browser has had time to fetch it.

    Streamlit drops it once any two scripts have run, which on a busy instance takes an instant, and has no
    setting for that.
    """
    execute, inactive = files.execute_deferred, files._get_inactive_file_ids
    made: dict[str, float] = {}

    def execute_and_hold(file_id: str) -> str:
        url = execute(file_id)
        made[PurePosixPath(url).stem] = time.monotonic()
        return url

    def inactive_and_old() -> set[str]:
        for file_id, when in list(made.items()):
            if time.monotonic() - when > _HOLD_SECONDS:
                del made[file_id]
        return inactive() - set(made)

    vars(files).update(execute_deferred=execute_and_hold, _get_inactive_file_ids=inactive_and_old)


def _downloads_work() -> bool:
    """On a store of its own: two files that differ only in media type stay apart, and outlast clean-ups."""
    try:
        from streamlit.runtime.media_file_manager import MediaFileManager
        from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

        storage = MemoryMediaFileStorage("/media")
        hold_downloads(files := MediaFileManager(storage))
        types = ["text/csv; mark=1", "text/csv; mark=2"]
        urls = [files.execute_deferred(files.add_deferred(lambda: b"1,2", each, each)) for each in types]
        for _ in range(3):
            files.remove_orphaned_files()
        return [storage.get_file(PurePosixPath(url).name).mimetype for url in urls] == types
    except Exception:  # a changed interface can fail in any way
        return False
