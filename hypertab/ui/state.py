"""What one visitor's session holds. Nothing here is shared between visitors."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar

import streamlit as st

if TYPE_CHECKING:
    from hypertab.reading_options import ReadOptions
    from hypertab.study import Study

T = TypeVar("T")
_STUDY, _OPTIONS, _GENERATION, _CHOICES, _MEMO = "study", "read_options", "generation", "choices", "memo"


def study() -> "Study | None":
    return st.session_state.get(_STUDY)


def read_options() -> "ReadOptions":
    return st.session_state[_OPTIONS]


def set_study(new: "Study | None", options: "ReadOptions") -> None:
    """Choices outlive a new reading of the same files, but not other files."""
    old = study()
    if new is old:
        return
    if new is None or old is None or not set(new.files) & set(old.files):
        st.session_state[_CHOICES] = {}
    st.session_state[_STUDY], st.session_state[_OPTIONS] = new, options
    st.session_state[_GENERATION] = generation() + 1


def generation() -> int:
    """Counts the studies loaded, to tell cached work and widgets of one from the next."""
    return st.session_state.get(_GENERATION, 0)


def choices() -> dict[str, Any]:
    """The fields of Settings that the visitor has chosen for the study; change it in place."""
    return st.session_state.setdefault(_CHOICES, {})


def memo(name: str, key: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, kept until `key` changes. One value is held for each name, so memory stays level."""
    held = st.session_state.setdefault(_MEMO, {})
    if name not in held or held[name][0] != key:
        held.pop(name, None)
        held[name] = (key, compute())
    return held[name][1]


def forget_memos() -> None:
    st.session_state.pop(_MEMO, None)
