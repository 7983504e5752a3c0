from pathlib import PurePosixPath

import pytest
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.media_file_storage import MediaFileStorageError
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

from hypertab.ui.server import streamlit_internals


def test_a_download_outlives_other_visitors_clicks_and_is_then_dropped(monkeypatch):
    storage = MemoryMediaFileStorage("/media")
    files = MediaFileManager(storage)
    streamlit_internals.hold_downloads(files)
    name = PurePosixPath(files.execute_deferred(files.add_deferred(lambda: b"1,2", "text/csv", "1"))).name
    for _ in range(5):
        files.remove_orphaned_files()
    assert storage.get_file(name).content == b"1,2"
    monkeypatch.setattr(streamlit_internals, "_HOLD_SECONDS", -1)
    for _ in range(2):
        files.remove_orphaned_files()
    with pytest.raises(MediaFileStorageError):
        storage.get_file(name)
