"""What the server does beside the pages: it keeps the worker alive and loads the libraries early."""

import gc
import logging
import threading
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from importlib import import_module

from hypertab.hosting import queue
from hypertab.hosting.instance import Instance
from hypertab.hosting.launcher import keep_worker
from hypertab.ui.server.browser_keys import mark_downloads
from hypertab.ui.server.streamlit_internals import hold_downloads, running_files

# In the order that the pages need them, and in small steps, because a page waits for the current one.
_LIBRARIES = (
    "pandas",
    "hypertab.io",
    "hypertab.report.blocks",
    "scipy.special",
    "scipy.optimize",
    "scipy.stats",
    "sklearn.base",
    "hypertab.design.preparation",
    "hypertab.report.sections",
    "hypertab.api",
)
_LONGEST_WAIT_SECONDS = 10
_COLLECTION_SECONDS = 20
_visited, _loaded, _importing = threading.Event(), threading.Event(), threading.Lock()


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    mark_downloads()
    hold_downloads(running_files())
    closing = threading.Event()
    threading.Thread(target=_keep_worker, args=(Instance.configured(), closing), daemon=True).start()
    threading.Thread(target=_load_libraries, daemon=True).start()
    threading.Thread(target=_collect_garbage, args=(closing,), daemon=True).start()
    yield
    closing.set()


@contextmanager
def serving_page() -> Iterator[None]:
    """Until the libraries are loaded, pages take turns: two threads that import at once can break both."""
    held = not _loaded.is_set() and _importing.acquire(timeout=_LONGEST_WAIT_SECONDS)
    try:
        yield
    finally:
        _visited.set()
        if held:
            _importing.release()


def _keep_worker(instance: Instance, closing: threading.Event) -> None:
    while True:
        pause = 1
        try:
            # Warming up waits for the first page, which it would slow.
            if _visited.is_set() or queue.has_work(instance):
                instance.policy()
                keep_worker(instance)
        except Exception as error:
            logging.getLogger(__name__).error("The worker cannot start: %s", error)
            pause = 10
        if closing.wait(pause):
            return


def _collect_garbage(closing: threading.Event) -> None:
    """In place of runner.postScriptGC, which would stop every visitor's page after each click and poll."""
    while not closing.wait(_COLLECTION_SECONDS):
        gc.collect()


def _load_libraries() -> None:
    _visited.wait()
    try:
        for name in _LIBRARIES:
            time.sleep(0.02)  # lets a waiting page in
            with _importing:
                import_module(name)
    finally:
        _loaded.set()
