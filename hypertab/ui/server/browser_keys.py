"""The part of privacy that lies below the pages: the browser's key, and who may fetch a download.

Streamlit serves a download to anyone who has its address, and takes two large files for the same one if
their length, start, middle and end agree. The address also depends on the media type, so the type is
given a mark of the browser and of the content. The mark is checked and removed on the way out.
"""

import hashlib
import secrets
from typing import Any

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hypertab.hosting.workspace import digest
from hypertab.ui.server.access import COOKIE, browser_key, may_upload, new_key, valid_key

# The longest that browsers keep a cookie; each visit renews it.
_COOKIE_SECONDS = 400 * 24 * 3600
_MARK = "; hypertab="
_unmarked_button = st.download_button


def download_button(
    label: str, data: Any, file_name: str | None = None, mime: str | None = None, **options: Any
) -> bool:
    """`st.download_button`, for a file that only this browser may fetch."""
    content = hashlib.sha256(data).hexdigest() if isinstance(data, bytes) else secrets.token_hex(16)
    marked = f"{mime or 'application/octet-stream'}{_MARK}{digest('download', browser_key())}-{content}"
    # Without a key, each new mark would make it a new button, in the middle of a click.
    options.setdefault("key", f"download {label} {file_name}")
    return _unmarked_button(label, data, file_name, marked, **options)


def mark_downloads() -> None:
    """Let pages go on calling `st.download_button`. A download without a mark is served to nobody."""
    vars(st)["download_button"] = download_button


class BrowserKeys:
    """Gives each browser a key with its first page, and serves downloads to their own browser only."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        key, refused = valid_key(request.cookies.get(COOKIE)), False
        if scope["method"] == "PUT" and not may_upload(key):
            return await Response("Sign in first", status_code=403)(scope, receive, send)

        async def checked(message: Message) -> None:
            nonlocal refused
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                mimetype, marked, mark = headers.get("content-type", "").partition(_MARK)
                if marked or "content-disposition" in headers:
                    refused = key is None or not secrets.compare_digest(
                        mark.partition("-")[0], digest("download", key)
                    )
                    headers.update({"content-type": mimetype, "cache-control": "no-store"})
                elif scope["method"] == "GET" and "text/html" in request.headers.get("accept", ""):
                    headers.append("set-cookie", _cookie(request, key or new_key()))
                    headers.update({"cache-control": "no-store", "referrer-policy": "same-origin"})
                if refused:
                    await Response("File not found", status_code=404)(scope, receive, send)
            if not refused:
                await send(message)

        return await self.app(scope, receive, checked)


def _cookie(request: HTTPConnection, key: str) -> str:
    secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    response = Response()
    response.set_cookie(COOKIE, key, max_age=_COOKIE_SECONDS, httponly=True, samesite="lax", secure=secure)
    return response.headers["set-cookie"]
