"""Starting the app, and using it as a visitor does."""

import copy
import os
import re
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 120_000
# A pattern, since a function would be asked about each of a page's many requests.
ELSEWHERE = re.compile(r"^(?!https?://(127\.0\.0\.1|localhost)(:\d+)?/)")
# A page looks idle from a click until the server answers it, so the last word on its socket is noted.
NOTE_THE_TRAFFIC = """
window.WebSocket = class extends WebSocket {
    constructor(...how) {
        super(...how);
        for (const event of ["message", "close"])
            this.addEventListener(event, () => { window.unansweredSince = undefined; });
    }
    send(message) { window.unansweredSince = performance.now(); super.send(message); }
};
"""
# Placeholders stand in for widgets whose code is still on its way. A few messages get no answer.
IS_AT_REST = """() =>
    !(performance.now() - window.unansweredSince < 3000)
    && document.querySelector('[data-test-script-state="notRunning"]')
    && !document.querySelector('[data-testid="stSkeleton"]')
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until_up(url, process):
    for _ in range(1200):
        assert process.poll() is None, "the server stopped"
        try:
            urllib.request.urlopen(url, timeout=2).close()
        except OSError:
            time.sleep(0.05)
        else:
            return
    raise TimeoutError(url)


@dataclass
class Server:
    url: str
    data: Path
    process: subprocess.Popen


@contextmanager
def serving(data, *flags, port=None, env=None, command=None, cwd=ROOT):
    port = port or free_port()
    command = command or [sys.executable, "-m", "streamlit", "run", "app.py"]
    arguments = [*command, "--server.port", str(port), "--server.headless", "true", *flags]
    environment = {**os.environ, "HYPERTAB_DATA": str(data), **(env or {})}
    process = subprocess.Popen(arguments, cwd=cwd, env=environment, stdout=subprocess.DEVNULL)
    try:
        wait_until_up(f"http://127.0.0.1:{port}/_stcore/health", process)
        yield Server(f"http://127.0.0.1:{port}", Path(data), process)
    finally:
        family = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
        process.kill()
        process.wait()
        for child in family:
            if child.is_running():
                child.kill()


class Visitor:
    """One person's browser. Any request to another host is refused and recorded."""

    def __init__(self, browser, url, screenshots=None, theme="light", **options):
        self.url, self.screenshots, self.outside_requests = url, screenshots, []
        self.context = browser.new_context(
            viewport={"width": 1366, "height": 800}, color_scheme=theme, reduced_motion="reduce", **options
        )
        self.context.set_default_timeout(PATIENCE)
        self.context.add_init_script(NOTE_THE_TRAFFIC)
        self.context.route(ELSEWHERE, self._refuse)
        self.page = self.context.new_page()

    def _refuse(self, route):
        self.outside_requests.append(route.request.url)
        route.abort()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.context.close()

    def new_tab(self, path=""):
        tab = copy.copy(self)
        tab.page = self.context.new_page()
        tab.open(path)
        return tab

    def open(self, path=""):
        self.page.goto(f"{self.url}/{path}")
        self.page.locator("h1").first.wait_for()
        self.settle()

    def settle(self):
        """Wait for the script to end and the page to be drawn, and check that it did not crash."""
        self.page.wait_for_timeout(100)
        self.page.wait_for_function(IS_AT_REST)
        # Twice, since an answer is drawn a moment after it arrives.
        self.page.wait_for_timeout(50)
        self.page.wait_for_function(IS_AT_REST)
        assert not self.page.get_by_test_id("stException").count(), self.text()

    def text(self):
        return self.page.get_by_test_id("stMain").inner_text().replace("\u2060", "")

    def sees(self, text):
        self.page.get_by_text(text).or_(self.page.get_by_test_id("stException")).first.wait_for()
        self.settle()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        self.settle()

    def go(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
        self.settle()

    def unfold(self, label):
        fold = self.page.locator("details", has=self.page.locator("summary", has_text=label))
        fold.locator("summary").click()
        self.settle()
        # The end of the unfolding closes any list that was opened meanwhile.
        fold.evaluate("fold => Promise.allSettled(fold.getAnimations().map(each => each.finished))")
        self.page.wait_for_timeout(100)

    def tick(self, label):
        self.page.get_by_test_id("stCheckbox").get_by_text(label).click()
        self.settle()

    def pick(self, label, option):
        box = self.page.get_by_role("combobox", name=label).first
        offered = self.page.get_by_role("option", name=option)
        for _ in range(20):  # a page that is still unfolding closes the list again
            box.click()
            box.fill(option)
            self.page.wait_for_timeout(300)
            if offered.count():
                break
            box.fill("")
        exact = self.page.get_by_role("option", name=option, exact=True)
        (exact if exact.count() else offered).first.click()
        self.page.locator("h1").first.click()  # closes a list that stays open; Escape would empty the box
        self.settle()

    def upload(self, *paths):
        self.page.locator("input[type=file]").first.set_input_files(paths)
        self.settle()

    def choose_samples(self, action, column, *values):
        self.pick("Action", action)
        self.pick("Samples whose", column)
        for value in values:
            self.pick("Values", value)
        self.click("Apply")

    def on_file(self, name, action):
        """Press Replace or Remove on a file's line."""
        line = self.page.locator('[class*="st-key-file-"]', has_text=name).last
        line.get_by_role("button", name=action).click()
        self.settle()

    def replace(self, name, path):
        self.on_file(name, "Replace")
        self.page.get_by_role("dialog").locator("input[type=file]").set_input_files(path)
        self.page.get_by_role("dialog").wait_for(state="detached")
        self.settle()

    def reload(self):
        self.page.reload()
        self.page.locator("h1").first.wait_for()
        self.settle()

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=name).click()
        return Path(download.value.path()).read_bytes()

    def screenshot(self, name):
        """The whole page, which Streamlit scrolls inside the window."""
        height = self.page.get_by_test_id("stMain").evaluate("main => main.scrollHeight")
        self.page.set_viewport_size({"width": 1366, "height": max(800, height)})
        self.page.wait_for_timeout(700)
        self.page.screenshot(path=self.screenshots / f"{name}.png")
        self.page.set_viewport_size({"width": 1366, "height": 800})
