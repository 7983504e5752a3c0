import subprocess
import sys
import tomllib

import pytest
from streamlit.runtime import memory_media_file_storage
from streamlit.runtime.media_file_manager import MediaFileManager

from hypertab.ui.server.streamlit_internals import SUPPORTED, check_streamlit
from tests.browser.driving import ROOT


def test_the_gate_the_runs_page_and_the_worker_need_no_heavy_library():
    script = (
        "import sys, app, hypertab.ui.runs.run_list, hypertab.hosting.worker;"
        "print(*{'sklearn', 'scipy', 'torch', 'pandas'} & sys.modules.keys())"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, check=True, capture_output=True, text=True
    )
    assert not loaded.stdout.split()


def test_the_app_does_not_start_on_another_streamlit():
    script = "import streamlit; streamlit.__version__ = '1.690.0'; import app"
    started = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert started.returncode == 1
    assert f"needs Streamlit {SUPPORTED}, and Streamlit 1.690.0 is installed" in started.stderr
    assert "Traceback" not in started.stderr


@pytest.mark.parametrize(
    "change",
    [
        lambda patch: patch.delattr(MediaFileManager, "_get_inactive_file_ids"),
        lambda patch: patch.delattr(MediaFileManager, "execute_deferred"),
        lambda patch: patch.setattr(
            MediaFileManager, "remove_orphaned_files", lambda files: files._storage._files_by_id.clear()
        ),
        lambda patch: patch.setattr(
            memory_media_file_storage, "_calculate_file_id", lambda data, *_: data.hex()
        ),
    ],
    ids=["one method renamed", "the other renamed", "the hold ignored", "the media type ignored"],
)
def test_the_app_does_not_start_if_streamlit_handles_downloads_otherwise(change, monkeypatch):
    check_streamlit()
    change(monkeypatch)
    with pytest.raises(SystemExit, match="does not handle downloads"):
        check_streamlit()


def test_only_the_supported_streamlit_can_be_installed():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    major, minor = SUPPORTED.split(".")
    assert f"streamlit[auth]>={SUPPORTED},<{major}.{int(minor) + 1}" in dependencies
