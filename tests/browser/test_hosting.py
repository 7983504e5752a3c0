"""Workspaces and the Runs page, without sign-in."""

import re

import pytest

from hypertab.hosting import recovery
from hypertab.hosting.instance import Instance
from hypertab.hosting.workspace import Workspace
from hypertab.ui.server.access import COOKIE, new_key
from tests.browser.driving import ROOT, Visitor, free_port, serving
from tests.hosting.support import ENDLESS, configure, finish_next, job, until

KEY = new_key()


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    made = Workspace.of_browser(Instance(tmp_path_factory.mktemp("hosting")), KEY)
    configure(made.instance, cores=1)
    for study, name in enumerate(("Pilot", "Main study", "Second cohort")):
        made.rename(run := made.submit(*job(study, models=("ridge", "svc"))), name)
        finish_next(made.instance)
        made.open(run)
    return made


@pytest.fixture(scope="module")
def server(browser, workspace):
    with serving(workspace.instance.path) as running:
        yield running


def with_key(visitor, key):
    visitor.context.add_cookies([{"name": COOKIE, "value": key, "url": visitor.url}])
    return visitor


@pytest.fixture
def owner(browser, server):
    with Visitor(browser, server.url, ROOT / "screenshots") as arrived:
        yield with_key(arrived, KEY)
        assert not arrived.outside_requests


def press(visitor, run, button):
    card = visitor.page.locator('[class*="st-key-run-"]', has_text=run)
    card.get_by_role("button", name=button).click()
    visitor.settle()


def workspace_of(visitor, instance):
    (cookie,) = (cookie for cookie in visitor.context.cookies() if cookie["name"] == COOKIE)
    assert cookie["httpOnly"]
    return Workspace.of_browser(instance, cookie["value"])


def test_a_stranger_gets_neither_runs_nor_downloads(owner, visitor):
    owner.open("results")
    owner.sees("Run: Second cohort")
    with owner.page.expect_download() as download:
        owner.click("Download the report")
    address = download.value.url
    assert b"<html" in owner.context.request.get(address).body()
    assert visitor.context.request.get(address).status == 404
    visitor.open("results")
    visitor.sees("There are no results yet")
    visitor.go("Runs")
    visitor.sees("You have no runs yet")
    assert visitor.context.request.get(address).status == 404


def test_sharing_is_read_only_and_can_be_taken_back(owner, visitor):
    owner.open("runs")
    press(owner, "Main study", "Share")
    owner.click("Make a link")
    link = owner.page.get_by_test_id("stCode").inner_text().strip().removeprefix(f"{owner.url}/")
    owner.screenshot("runs-share")
    visitor.open(link)
    visitor.sees("Run: Main study (shared with you")
    assert "share=" not in visitor.page.url
    visitor.click("Downloads", role="tab")
    assert b"auroc" in visitor.download("scores.csv")
    assert "The whole run" not in visitor.text()
    visitor.go("Predict")
    visitor.sees("Only its owner can use its models")
    visitor.go("Runs")
    visitor.sees("Shared with you ")
    assert not re.search("Delete|Rename|Pilot", visitor.text())
    visitor.click("Open")
    visitor.sees("Download the report")

    owner.click("Stop sharing")
    visitor.sees("That run is not available")
    visitor.open(link)
    visitor.sees("That run is not available")
    assert "Main study" not in visitor.text()


def test_comparing_renaming_and_deleting(owner, workspace):
    owner.open("runs")
    owner.pick("Compare", "Pilot")
    owner.pick("Compare", "Second cohort")
    owner.sees("critical-difference diagram")
    owner.screenshot("runs-compare")

    press(owner, "Pilot", "Rename")
    owner.page.get_by_role("textbox", name="Name").fill("*Old* ![x](http://127.0.0.1/x.png)")
    owner.click("Save")
    owner.sees("*Old* ![x]")
    press(owner, "*Old*", "Open")
    owner.sees("Run: *Old*")
    owner.page.reload()
    owner.sees("Run: *Old*")

    folder = workspace.folder(workspace.last_open()).path
    owner.go("Runs")
    press(owner, "*Old*", "Delete")
    owner.click("Delete for good")
    until(lambda: "*Old*" not in owner.text())
    assert not folder.exists()
    assert len(workspace.runs()) == 2


def test_a_recovery_link_brings_the_runs_to_a_new_browser(visitor, workspace):
    lost = Workspace.of_browser(workspace.instance, "lost key")
    lost.cancel(run := lost.submit(*job()))
    lost.rename(run, "Found again")
    visitor.open(f"runs?recover={recovery.issue_token(lost.instance, lost.id)}")
    visitor.sees("Found again")
    assert not lost.runs()


def test_runs_wait_cancel_resume_and_outlive_the_server(browser, tmp_path):
    instance, port = Instance(tmp_path), free_port()
    configure(instance, cores=1)
    ahead = Workspace.of_browser(instance, "ahead")
    long = ahead.submit(*job(**ENDLESS))
    with Visitor(browser, f"http://127.0.0.1:{port}", ROOT / "screenshots") as visitor:
        with serving(tmp_path, port=port):
            visitor.open()
            mine = workspace_of(visitor, instance)
            mine.open(mine.submit(*job()))
            visitor.go("Results")
            visitor.sees("number 1 in the queue")
            visitor.screenshot("runs-waiting")
            visitor.click("Cancel")
            visitor.sees("This run was cancelled")
            visitor.click("Resume")
            visitor.sees("number 1 in the queue")
            done = until(lambda: ahead.run(long).done)
        with serving(tmp_path, port=port):
            until(lambda: ahead.run(long).done > done + 0.01)
            visitor.open("results")
            visitor.sees("number 1 in the queue")
            ahead.cancel(long)
            visitor.sees("Download the report")
