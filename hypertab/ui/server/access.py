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
_SESSION_KEY, _ADMITTED_KEY = "session_key", "admitted_key"
PROVIDER_DOWN = "provider-down"
_LINKS, _LINKS_KEPT = ("share", "recover"), 1000
# Both by browser key. The way back from the provider leads to the first page, without the link's query.
_links_at_sign_in: dict[str, dict[str, str]] = {}
_admitted: set[str] = set()
# Each open tab keeps the sign-in that it connected with. So signing out retires the browser's key, which
# those tabs also keep, and which their downloads are marked with.
_retired: set[str] = set()


def new_key() -> str:
    return secrets.token_urlsafe(_KEY_BYTES)


def valid_key(cookie: object) -> str | None:
    well_formed = isinstance(cookie, str) and len(cookie) == _KEY_LENGTH and cookie.isascii()
    return str(cookie) if well_formed and cookie not in _retired else None


def retire(key: str | None) -> None:
    """Only a key that was signed in with: any other is all that leads to its owner's runs."""
    if key in _admitted:
        _retired.add(key)
        _admitted.discard(key)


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
    keys = {st.context.cookies.get(COOKIE), st.session_state.get(_ADMITTED_KEY)}
    if keys & _retired or not st.user.get("is_logged_in"):
        _ask_to_sign_in()
    email, verified = str(st.user.get("email") or ""), st.user.get("email_verified") in (True, "true")
    if not policy.admits(email, verified=True):
        _refuse(f"{email or 'Your account'} is not on this instance's list of who may enter.")
    if not policy.admits(email, verified):
        _refuse(f"Your sign-in provider has not confirmed that {email} is your address.")
    return Workspace.of_account(instance, str(st.user["iss"]), str(st.user["sub"]), email)


def gate() -> Workspace:
    """Runs before any page."""
    entered = workspace()
    if entered.email is not None:
        _admitted.add(st.session_state.setdefault(_ADMITTED_KEY, browser_key()))
        with st.sidebar:
            st.caption(literal(f"Signed in as {entered.email}"))
            st.button("Sign out", on_click=st.logout)
            _close_when_signed_out()
    elif _SESSION_KEY in st.session_state:
        st.sidebar.warning(
            "Allow cookies for this site. Without them, downloads fail and a refresh loses your runs."
        )
    return entered


@st.fragment(run_every=2)
def _close_when_signed_out() -> None:
    workspace()


def may_upload(key: str | None) -> bool:
    """Streamlit takes uploads into memory from any session, also from one that the gate has stopped."""
    return key in _admitted or not needs_sign_in()


def needs_sign_in() -> bool:
    return _signs_in(Instance.configured().policy())


def take_link() -> dict[str, str]:
    """The query of the link that the visitor came by, once; it is taken out of the address bar."""
    link = {name: st.query_params.pop(name) for name in _LINKS if name in st.query_params}
    return link or _links_at_sign_in.pop(browser_key(), {})


def _has_provider() -> bool:
    return st.secrets.load_if_toml_exists() and "auth" in st.secrets


def _signs_in(policy: Policy) -> bool:
    """Half a configuration closes the instance rather than leaving it open."""
    return _has_provider() or bool(policy.allow)


def _ask_to_sign_in() -> NoReturn:
    _leave_fragment()
    for key in st.session_state.keys() - {_ADMITTED_KEY, _SESSION_KEY}:
        del st.session_state[key]
    st.title("HyperTab")
    st.write("This instance is private. Sign in to reach your runs.")
    if PROVIDER_DOWN in st.query_params:
        st.error(
            "The sign-in service did not answer. Your runs are safe. Try again in a few minutes, and tell "
            "this instance's administrator if it goes on."
        )
    st.button("Sign in", type="primary", on_click=_sign_in)
    st.stop()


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
