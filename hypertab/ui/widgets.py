"""Showing text and report blocks. Streamlit reads most text as Markdown, so users' text is escaped here."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import streamlit as st

from hypertab.errors import InputError, RunError
from hypertab.ui import navigation

if TYPE_CHECKING:
    from hypertab.report.blocks import Block, Chart, Note, Table

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit turns these into links, emoji, icons and arrows even when they are escaped.
_REWRITTEN = re.compile(r"(?<=:)(?=\S)|(?<=www)(?=\.)|(?<=\S)(?=@)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE)
_WORD_JOINER = "\u2060"
_ROWS_IN_VIEW = 40
_TONES: dict[str, Callable[[str], object]] = {"plain": st.markdown, "good": st.success, "caution": st.warning}


def literal(text: object) -> str:
    """Text that Markdown shows as it is."""
    joined = _REWRITTEN.sub(_WORD_JOINER, " ".join(str(text).split()))
    # Command-line flags are left whole, so that they can be copied.
    joined = re.sub(f"(?<![^ (])-{_WORD_JOINER}-(?=[a-z])", "--", joined)
    return _PUNCTUATION.sub(r"\\\g<0>", joined)


def without_flags(message: object) -> str:
    """Messages name the command line's flag in brackets, which means nothing on a page."""
    return literal(re.sub(r" \(--[a-z][a-z -]*(?:NAME=FILE)?\)", "", str(message)))


@contextmanager
def plain_errors(way_back: str = "") -> Iterator[None]:
    """Show bad input as its message, with a link to any page that can mend it, and end the page there."""
    try:
        yield
    except (InputError, RunError) as error:
        st.error(without_flags(error))
        if way_back:
            navigation.link(way_back)
        st.stop()


def bound(key: str, shown: Any, change: Callable[[Any], None]) -> dict[str, Any]:
    """A widget's key and callback. It gets its value each time: Streamlit forgets widgets off the page."""
    st.session_state[key] = shown
    return {"key": key, "on_change": lambda: change(st.session_state[key])}


def show(blocks: Iterable["Block"]) -> None:
    from hypertab.report.blocks import Note

    free_column = None
    for block in blocks:
        beside, free_column = free_column, None
        if isinstance(block, Note):
            _TONES[block.tone](_stressed(block))
        elif block.half_width:
            if beside is None:
                beside, free_column = st.columns(2, gap="medium")
            with beside:
                _figure(block)
        else:
            _figure(block)


def _stressed(note: "Note") -> str:
    if not note.stress:
        return without_flags(note.text)
    before, stress, after = note.text.partition(note.stress)
    return f"{without_flags(before)} **{literal(stress)}**{' ' * after.startswith(' ')}{without_flags(after)}"


def _figure(block: "Chart | Table") -> None:
    from hypertab.report.blocks import Chart

    st.markdown(f"**{literal(block.title)}**")
    if isinstance(block, Chart):
        config = {"displaylogo": False, "toImageButtonOptions": {"format": "svg"}}
        st.plotly_chart(block.figure, config=config, key=f"chart {block.title}")
    else:
        fits = len(block.frame) <= _ROWS_IN_VIEW
        st.dataframe(block.frame, hide_index=True, height="content" if fits else "auto", placeholder="")
    st.caption(without_flags(block.reading))


def one_of(tabs: dict[str, Callable[[], None]], key: str) -> None:
    """Tabs, of which only the open one is computed."""
    for tab, fill in zip(st.tabs(list(tabs), key=key, on_change="rerun"), tabs.values(), strict=True):
        if tab.open:
            with tab, plain_errors():
                fill()
