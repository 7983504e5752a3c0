"""Who the visitor is, and whether they may enter."""

import secrets
from typing import NoReturn

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from hypertab.hosting.instance import Instance, Policy
from hypertab.hosting.workspace import Workspace
from hypertab.ui.widgets import literal, plain_errors

COOKIE = "hypertab_key"
_KEY_BYTES, _KEY_LENGTH = 32, 43
_SESSION_KEY, _WORKSPACE = "session_key", "workspace"
_LINKS, _LINKS_KEPT = ("share", "recover"), 1000
# Both by browser key. The way back from the provider leads to the first page, without the link's query.
_links_at_sign_in: dict[str, dict[str, str]] = {}
_admitted: set[str] = set()


def new_key() -> str:
    return secrets.token_urlsafe(_KEY_BYTES)


def valid_key(cookie: object) -> str | None:
    well_formed = isinstance(cookie, str) and len(cookie) == _KEY_LENGTH and cookie.isascii()
    return str(cookie) if well_formed else None


def browser_key() -> str:
    """The key in the browser's cookie; where cookies are refused, one that lasts for this session."""
    return valid_key(st.context.cookies.get(COOKIE)) or st.session_state.setdefault(_SESSION_KEY, new_key())


def workspace() -> Workspace:
    """The visitor's workspace. It is checked on each call, and ends the page for anyone who may not enter."""
    instance = Instance.configured()
    with plain_errors():
        policy = instance.policy()
    if not _signs_in(policy):
        return Workspace.of_browser(instance, browser_key())
    if not _has_provider():
        _refuse("This instance has a list of who may enter, but no [auth] in secrets.toml to sign them in.")
    if not st.user.get("is_logged_in"):
        st.title("HyperTab")
        st.write("This instance is private. Sign in to reach your runs.")
        st.button("Sign in", type="primary", on_click=_sign_in)
        st.stop()
    email, verified = str(st.user.get("email") or ""), st.user.get("email_verified") in (True, "true")
    if not policy.admits(email, verified=True):
        _refuse(f"{email or 'Your account'} is not on this instance's list of who may enter.")
    if not policy.admits(email, verified):
        _refuse(f"Your sign-in provider has not confirmed that {email} is your address.")
    return Workspace.of_account(instance, str(st.user["iss"]), str(st.user["sub"]), email)


def gate() -> None:
    """Runs before any page."""
    entered = workspace()
    # A session can be taken up by a new connection, which must not inherit another person's tables.
    if st.session_state.setdefault(_WORKSPACE, entered.id) != entered.id:
        st.session_state.clear()
        st.session_state[_WORKSPACE] = entered.id
    if entered.email is not None:
        _admitted.add(browser_key())
        st.sidebar.caption(literal(f"Signed in as {entered.email}"))
        st.sidebar.button("Sign out", on_click=st.logout)
    elif _SESSION_KEY in st.session_state:
        st.sidebar.warning(
            "Allow cookies for this site. Without them, downloads fail and a refresh loses your runs."
        )


def may_upload(key: str | None) -> bool:
    """Streamlit takes uploads into memory from any session, also from one that the gate has stopped."""
    return key in _admitted or not _signs_in(Instance.configured().policy())


def take_link() -> dict[str, str]:
    """The query of the link that the visitor came by, once; it is taken out of the address bar."""
    link = {name: st.query_params.pop(name) for name in _LINKS if name in st.query_params}
    return link or _links_at_sign_in.pop(browser_key(), {})


def _has_provider() -> bool:
    return st.secrets.load_if_toml_exists() and "auth" in st.secrets


def _signs_in(policy: Policy) -> bool:
    """Half a configuration closes the instance rather than leaving it open."""
    return _has_provider() or bool(policy.allow)


def _sign_in() -> None:
    if link := take_link():
        if len(_links_at_sign_in) >= _LINKS_KEPT:
            _links_at_sign_in.clear()
        _links_at_sign_in[browser_key()] = link
    st.login()


def _leave_fragment() -> None:
    """Stopping in a fragment would leave the rest of the page on show."""
    if (context := get_script_run_ctx()) is not None and context.fragment_ids_this_run:
        st.rerun()


def _refuse(reason: str) -> NoReturn:
    _leave_fragment()
    st.title("HyperTab")
    st.error(literal(f"{reason} Ask its administrator."))
    if st.user.get("is_logged_in"):
        st.button("Sign out", on_click=st.logout)
    st.stop()
