"""The folded parts of the Load page."""

from collections.abc import Callable

import streamlit as st

from hypertab.ui.study.choices import open_study


def fold(label: str, fill: Callable[[], None]) -> None:
    """Filled only while open, since a browser draws even what is folded away. A new study's are closed."""
    with (expander := st.expander(label, key=f"fold {open_study().id} {label}", on_change="rerun")):
        if expander.open:
            fill()
