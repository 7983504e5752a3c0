"""The pages, and the ways from one to another."""

from dataclasses import dataclass
from typing import NoReturn

import streamlit as st


@dataclass(frozen=True)
class Page:
    script: str
    title: str


PAGES = {
    "load": Page("pages/load.py", "1. Load"),
    "prepare": Page("pages/prepare.py", "2. Prepare"),
    "train": Page("pages/train.py", "3. Train"),
    "results": Page("pages/results.py", "4. Results"),
    "explain": Page("pages/explain.py", "5. Explain"),
    "predict": Page("pages/predict.py", "Predict"),
    "runs": Page("pages/runs.py", "Runs"),
}


def go_to(page: str) -> NoReturn:
    st.switch_page(PAGES[page].script)


def next_button(page: str, label: str) -> None:
    if st.button(label, type="primary"):
        go_to(page)


def link(page: str, label: str = "") -> None:
    st.page_link(PAGES[page].script, label=label or f"Go to {PAGES[page].title.split('. ')[-1]}")


def needs(page: str, why: str) -> NoReturn:
    """End a page that has nothing to show, with a link to the step that comes first."""
    st.info(why)
    link(page)
    st.stop()
