"""Requests that would end somewhere unhelpful: at a second name of this computer, or at a dead provider."""

from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hypertab.errors import InputError
from hypertab.hosting import recovery
from hypertab.hosting.instance import Instance
from hypertab.hosting.workspace import Workspace
from hypertab.ui.server.access import COOKIE, PROVIDER_DOWN, needs_sign_in, retire, valid_key

_HOME = "127.0.0.1"
_LOGIN, _LOGOUT = "/auth/login", "/auth/logout"


class Detours:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "GET":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        if _is_page_at_localhost(request) and (address := await run_in_threadpool(_at_home, request)):
            return await RedirectResponse(address)(scope, receive, send)
        if request.url.path.endswith(_LOGOUT):
            retire(request.cookies.get(COOKIE))
        if not request.url.path.endswith(_LOGIN):
            return await self.app(scope, receive, send)
        failed = False

        async def checked(message: Message) -> None:
            nonlocal failed
            if message["type"] == "http.response.start" and (failed := message["status"] >= 400):
                start = request.url.path.removesuffix(_LOGIN)
                await RedirectResponse(f"{start}/?{PROVIDER_DOWN}")(scope, receive, send)
            if not failed:
                await send(message)

        return await self.app(scope, receive, checked)


def _is_page_at_localhost(request: HTTPConnection) -> bool:
    """Behind a proxy, the name that arrives need not be the one that the browser used."""
    proxied = any(name.startswith(("x-forwarded", "forwarded", "x-real-ip")) for name in request.headers)
    listening = (request.scope.get("server") or ("",))[0]
    page = "text/html" in request.headers.get("accept", "") and "/media/" not in request.url.path
    return page and request.url.hostname == "localhost" and listening == _HOME and not proxied


def _at_home(request: HTTPConnection) -> str | None:
    """A browser keeps cookies, and so a workspace, for each name. What it has at localhost moves along."""
    with suppress(InputError):  # the page says what is wrong with the instance
        if needs_sign_in():
            return None
        address, key = request.url.replace(hostname=_HOME), valid_key(request.cookies.get(COOKIE))
        if key is not None:
            there = Workspace.of_browser(Instance.configured(), key)
            if there.shelf.studies() or any(map(there.owns, there.runs())):
                address = address.include_query_params(recover=recovery.issue_token(there.instance, there.id))
        return str(address)
    return None
