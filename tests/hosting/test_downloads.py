import asyncio
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import pytest
import streamlit as st
from starlette.applications import Starlette
from streamlit import runtime
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.web.server.starlette.starlette_routes import create_media_routes

from hypertab.ui.server import browser_keys
from hypertab.ui.server.access import COOKIE, new_key

OWNER, STRANGER = new_key(), new_key()


@pytest.fixture
def server(monkeypatch):
    """Streamlit's own button, store and route, behind the middleware."""
    storage = MemoryMediaFileStorage("/media")
    files = MediaFileManager(storage)
    monkeypatch.setattr(runtime, "exists", lambda: True)
    monkeypatch.setattr(runtime, "get_instance", lambda: SimpleNamespace(media_file_mgr=files))
    monkeypatch.setattr(st, "download_button", st.download_button)  # put back afterwards
    browser_keys.mark_downloads()
    app = browser_keys.BrowserKeys(Starlette(routes=create_media_routes(storage, None)))
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1")

    def offer(content, deferred, browser=OWNER, place=st):
        monkeypatch.setattr(browser_keys, "browser_key", lambda: browser)
        shown = []
        monkeypatch.setattr(
            type(st.sidebar), "_enqueue", lambda _, kind, button, **rest: shown.append(button)
        )
        place.download_button("Report", (lambda: content) if deferred else content, "report.html")
        return files.execute_deferred(shown[0].deferred_file_id) if deferred else shown[0].url

    def fetch(address, browser=OWNER):
        # Playwright, if a browser test came first, has an event loop running on this thread.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(
                asyncio.run, client.get(address, headers={"cookie": f"{COOKIE}={browser}"})
            ).result()

    return SimpleNamespace(offer=offer, fetch=fetch)


@pytest.mark.parametrize("deferred", [False, True])
class TestADownload:
    def test_is_not_taken_for_a_large_file_that_differs_in_one_place(self, server, deferred):
        reports = [bytes(200_000) + score + bytes(3_000_000) for score in (b"0.61", b"0.94")]
        addresses = [server.offer(report, deferred) for report in reports]
        assert [server.fetch(address).content for address in addresses] == reports

    def test_is_served_to_its_own_browser_only(self, server, deferred):
        address = server.offer(b"0.61", deferred)
        assert server.fetch(server.offer(b"0.61", deferred, STRANGER), STRANGER).content == b"0.61"
        assert server.fetch(address).headers["content-type"] == "application/octet-stream"
        assert [server.fetch(address, key).status_code for key in (OWNER, STRANGER, "")] == [200, 404, 404]

    def test_without_a_mark_is_served_to_nobody(self, server, deferred):
        address = server.offer(b"0.61", deferred, place=st.sidebar)
        assert address.startswith("/media/")
        assert server.fetch(address).status_code == 404
