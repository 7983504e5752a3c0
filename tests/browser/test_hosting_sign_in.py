"""The set-up in docs/hosting.md: nginx with TLS, and sign-in at a real local provider."""

import json
import re
import socket
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from urllib.parse import urlparse

import pytest

from hypertab.hosting.instance import Instance
from hypertab.hosting.recovery import all_workspaces
from hypertab.hosting.workspace import Workspace
from hypertab.simulation import simulate_study
from hypertab.ui.navigation import PAGES
from hypertab.ui.server.access import COOKIE
from tests.browser.driving import ROOT, Visitor, free_port, serving
from tests.hosting.support import finish_next, job, program, running, until

ACCOUNTS = {
    "member": ("member@example.org", True),
    "guest": ("guest@partner.example", True),
    "outsider": ("outsider@partner.example", True),
    "unverified": ("member@example.org", False),
}


@dataclass
class Site:
    url: str
    instance: Instance
    share: str


def documented(start, replacements=()):
    """The block of the hosting page that starts with this."""
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/hosting.md").read_text(), re.DOTALL)
    (block,) = (block for block in blocks if block.startswith(start))
    for old, new in dict(replacements).items():
        assert old in block
        block = block.replace(old, new)
    return block


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def nginx(folder, port, app_port):
    certificate = ["-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1", "-keyout", "privkey.pem"]
    command = [program("openssl"), "req", "-x509", *certificate, "-out", "fullchain.pem"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    block = documented(
        "map ",
        {"listen 443": f"listen 127.0.0.1:{port}", ":8501": f":{app_port}", "/etc/ssl/hypertab": str(folder)},
    )
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder / kind};" for kind in kinds)
    config = folder / "nginx.conf"
    config.write_text(
        f"daemon off; pid {folder / 'pid'}; events {{}} http {{ access_log off; {temporary}\n{block} }}"
    )
    return running(program("nginx"), "-c", config, "-e", "stderr")


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    port, app_port, provider_port = free_port(), free_port(), free_port()
    url, issuer = f"https://127.0.0.1:{port}", f"http://127.0.0.1:{provider_port}"
    provider = [program("oidc-provider-mock"), "--host", "127.0.0.1", "--port", provider_port]
    for subject, (email, verified) in ACCOUNTS.items():
        provider += [
            "--user-claims",
            json.dumps({"sub": subject, "email": email, "email_verified": verified}),
        ]

    instance = Instance(tmp_path_factory.mktemp("lab"))
    (instance.path / "instance.toml").write_text(documented("allow") + "cores = 1\n")
    (instance.path / ".streamlit").mkdir()
    secrets = documented("[auth]", {"https://hypertab.example.org": url, "https://login.example.org": issuer})
    (instance.path / ".streamlit/secrets.toml").write_text(secrets.replace("from the provider", "hypertab"))
    member = Workspace.of_account(instance, issuer, "member", ACCOUNTS["member"][0])
    member.rename(run := member.submit(*job()), "The member's run")
    finish_next(instance)

    with ExitStack() as stack:
        stack.enter_context(running(*provider, stderr=subprocess.DEVNULL))
        stack.enter_context(nginx(tmp_path_factory.mktemp("nginx"), port, app_port))
        command = [sys.executable, "-m", "hypertab", "app"]
        stack.enter_context(serving(instance.path, port=app_port, command=command, cwd=instance.path))
        until(lambda: listens(port) and listens(provider_port))
        yield Site(url, instance, member.share(run))


@pytest.fixture
def visitor(browser, site):
    with Visitor(browser, site.url, ROOT / "screenshots", ignore_https_errors=True) as arrived:
        yield arrived
        # The provider's own pages ask for this stylesheet.
        assert all(address.endswith("/pico.min.css") for address in arrived.outside_requests)


def sign_in(visitor, account, path="runs"):
    visitor.open(path)
    visitor.page.get_by_role("button", name="Sign in").click()
    visitor.page.get_by_role("button", name=account, exact=True).first.click()
    visitor.page.wait_for_url(lambda address: urlparse(address).scheme == "https")
    visitor.sees("Sign out")


def test_no_link_skips_the_gate(visitor, site):
    visitor.open(f"results?share={site.share}")
    visitor.screenshot("sign-in")
    for page in (None, *PAGES.values()):
        if page is not None:
            visitor.go(page.title)
        assert visitor.text().split("\n")[-1] == "Sign in"
        assert "This instance is private" in visitor.text()
    upload = visitor.context.request.put(f"{site.url}/_stcore/upload_file/session/file", data=b"table")
    assert (upload.status, upload.text()) == (403, "Sign in first")


@pytest.mark.parametrize(
    ("account", "reason"), [("outsider", "is not on"), ("unverified", "has not confirmed")]
)
def test_the_list_decides_who_enters(visitor, site, account, reason):
    sign_in(visitor, account)
    visitor.open(f"results?share={site.share}")
    visitor.sees(reason)
    assert "member's run" not in visitor.text()


def test_a_member_finds_their_runs_and_uploads_a_large_table(visitor, tmp_path):
    sign_in(visitor, "member")
    assert [cookie["secure"] for cookie in visitor.context.cookies() if cookie["name"] == COOKIE] == [True]
    table = tmp_path / "counts.csv"
    simulate_study(400, taxa=3000).counts.to_csv(table)
    assert table.stat().st_size > 2**20, "nginx's own limit"
    visitor.upload(table)
    visitor.sees("400 samples")
    visitor.go("Runs")
    visitor.click("Open")
    visitor.sees("Run: The member's run")
    assert b"<html" in visitor.download("Download the report")


def test_signing_out_ends_every_tab_and_download(visitor, site):
    sign_in(visitor, "member")
    other = visitor.new_tab("runs")
    other.click("Open")
    with other.page.expect_download() as download:
        other.click("Download the report")
    assert b"<html" in visitor.context.request.get(download.value.url).body()
    # With its timers stopped, this tab does not notice, and can still send a click.
    asleep = visitor.new_tab("runs")
    asleep.click("Delete")
    asleep.page.evaluate("for (let timer = setInterval(() => {}, 1e6); timer; timer--) clearInterval(timer)")

    visitor.page.get_by_role("button", name="Sign out").click()
    visitor.page.get_by_role("button", name="End session").click()
    visitor.sees("This instance is private")
    assert visitor.context.request.get(download.value.url).status == 404
    other.sees("This instance is private")
    assert "Download the report" not in other.text()
    sign_in(visitor, "guest")
    visitor.go("Runs")
    visitor.sees("You have no runs yet")
    asleep.click("Delete for good")
    asleep.sees("This instance is private")
    assert "member's run" not in asleep.text()
    assert [run.name for runs in all_workspaces(site.instance).values() for run in runs] == [
        "The member's run"
    ]


def test_a_provider_that_is_down_gets_a_message_and_another_try(browser, tmp_path):
    port = free_port()
    addresses = {"https://hypertab.example.org": port, "https://login.example.org": free_port()}
    (tmp_path / "instance.toml").write_text(documented("allow"))
    (tmp_path / ".streamlit").mkdir()
    secrets = documented("[auth]", {name: f"http://127.0.0.1:{at}" for name, at in addresses.items()})
    (tmp_path / ".streamlit/secrets.toml").write_text(secrets)
    command = [sys.executable, "-m", "hypertab", "app"]
    with (
        serving(tmp_path, port=port, command=command, cwd=tmp_path) as server,
        Visitor(browser, server.url) as visitor,
    ):
        visitor.open()
        visitor.page.get_by_role("button", name="Sign in").click()
        visitor.sees("The sign-in service did not answer")
        assert visitor.page.get_by_role("button", name="Sign in").is_enabled()


def test_a_share_link_outlasts_the_sign_in_but_not_removal_from_the_list(visitor, site):
    sign_in(visitor, "guest", f"results?share={site.share}")
    visitor.sees("Run: The member's run (shared with you")
    settings = site.instance.path / "instance.toml"
    before = settings.read_text()
    try:
        settings.write_text(before.replace("guest@", "someone@"))
        visitor.sees("is not on this instance's list")
        until(lambda: "Download the report" not in visitor.text(), seconds=20)
    finally:
        settings.write_text(before)


def test_a_list_without_a_provider_lets_nobody_in(browser, tmp_path):
    (tmp_path / "instance.toml").write_text(documented("allow"))
    with serving(tmp_path) as server, Visitor(browser, server.url) as visitor:
        visitor.open("runs")
        visitor.sees("no [auth] in secrets.toml")
