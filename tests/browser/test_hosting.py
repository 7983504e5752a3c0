"""Workspaces and the Runs page, without sign-in."""

import re
import shutil

import pytest

from hypertab.hosting import recovery
from hypertab.hosting.instance import Instance
from hypertab.hosting.workspace import Workspace
from hypertab.ui.server.access import COOKIE, new_key
from tests.browser.driving import ROOT, Visitor, free_port, serving
from tests.hosting.support import ENDLESS, configure, finish_next, job, until
from tests.runs.test_stored import unpacked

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
    owner.sees("works only on this computer")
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
    assert "Change and run again" not in visitor.text()
    listing = visitor.new_tab("runs")
    listing.sees("Main study")

    owner.click("Stop sharing")
    visitor.sees("That run is not available")
    listing.sees("You have no runs yet")
    assert "can be recovered" in listing.text()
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
    assert "critical-difference diagram" in owner.text()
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
    assert "Recovered 1 run." in visitor.text()
    assert not lost.runs()


def test_localhost_leads_to_the_same_runs_and_brings_its_own(visitor, workspace):
    keys = {"127.0.0.1": new_key(), "localhost": new_key()}
    for host, key in keys.items():
        there = Workspace.of_browser(workspace.instance, key)
        there.cancel(run := there.submit(*job()))
        there.rename(run, f"Made at {host}")
        visitor.context.add_cookies([{"name": COOKIE, "value": key, "domain": host, "path": "/"}])
    for _ in range(2):
        visitor.page.goto(f"{visitor.url.replace('127.0.0.1', 'localhost')}/runs")
        visitor.sees("Made at localhost")
        assert "Made at 127.0.0.1" in visitor.text()
    assert "Recovered" not in visitor.text()


def test_a_run_whose_folder_is_gone_says_so_and_can_be_deleted(visitor, workspace):
    mine = Workspace.of_browser(workspace.instance, key := new_key())
    mine.cancel(run := mine.submit(*job()))
    mine.open(run)
    shutil.rmtree(mine.folder(run).path)
    with_key(visitor, key).open("results")
    visitor.sees("is missing from the data folder")
    visitor.click("Go to Runs", role="link")
    visitor.sees("is missing from the data folder")
    visitor.click("Delete")
    visitor.click("Delete for good")
    visitor.sees("You have no runs yet")


@pytest.mark.parametrize("stored", ["simulated_format_1", "simulated_format_2"])
def test_a_run_of_an_earlier_version_can_be_changed_and_run_again(visitor, workspace, stored, tmp_path):
    mine = Workspace.of_browser(workspace.instance, key := new_key())
    run = mine.submit(*job())
    until(lambda: mine.run(run).state == "finished")
    shutil.rmtree(path := mine.folder(run).path)
    shutil.copytree(unpacked(stored, tmp_path), path)
    before = mine.folder(run).dataset()
    with_key(visitor, key).open("runs")
    visitor.click("Change and run again")
    visitor.sees(f"{len(before.y)} samples and {len(before.features)} features")
    visitor.screenshot(f"again-{stored}")
    visitor.reload()
    visitor.click("Train the models")
    visitor.sees(re.compile("Partial results|Download the report"))
    mine.cancel(mine.last_open())
    after = mine.folder(mine.last_open()).dataset()
    assert mine.last_open() != run
    assert (after.values == before.values).all()
    assert (after.y.tolist(), after.groups.tolist()) == (before.y.tolist(), before.groups.tolist())
    assert (after.covariates, len(after.added)) == (before.covariates, len(before.added))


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
            visitor.open("results")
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
