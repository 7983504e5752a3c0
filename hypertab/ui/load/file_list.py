"""A study's files: adding, replacing and removing them, and asking what new ones are for."""

from collections.abc import Sequence

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from hypertab.hosting.study_shelf import SavedFile
from hypertab.io import file_label
from hypertab.ui import state
from hypertab.ui.study.open_study import OpenStudy
from hypertab.ui.widgets import literal, without_flags
from hypertab.wording import count, listed

_UPLOADERS = "uploaders"
# More files of one role, as when each sample has its own, share a line.
_MOST_LINES = 6


def uploader(held: OpenStudy | None) -> None:
    """Its files move to the study and it starts afresh, since Streamlit empties it on a change of page."""
    files = st.file_uploader(
        "Your abundance table, with its metadata and taxonomy if they are separate files"
        if held is None or held.is_empty
        else "Add a file to this study, or a corrected one",
        accept_multiple_files=True,
        key=f"files {st.session_state.setdefault(_UPLOADERS, 0)}",
        help="CSV, TSV or Excel, either way round, or the output of QIIME 2, BIOM, DADA2, phyloseq, mothur, "
        "MetaPhlAn, Kraken, Bracken, HUMAnN and their like. Tables of other samples can be merged, and one "
        "of the same samples, such as metabolites, can be added.",
    )
    if files:
        if held is None:
            state.tab().show_study(held := OpenStudy.new(state.tab().workspace))
        _take(held, files)


def _take(held: OpenStudy, files: Sequence[UploadedFile], replacing: SavedFile | None = None) -> None:
    with st.spinner("Reading the files"):
        held.upload([(file.name, file.getvalue()) for file in files], replacing)
    st.session_state[_UPLOADERS] += 1
    st.rerun()


def file_list(held: OpenStudy) -> None:
    by_role: dict[str, dict[str, SavedFile]] = {}
    for file, source in zip(held.saved.files, sources := held.sources, strict=True):
        by_role.setdefault(held.roles.get(source, ""), {})[file_label(source, sources)] = file
    with st.container(gap="xsmall"):
        for role, files in by_role.items():
            lines = [{label: file} for label, file in files.items()]
            for line in lines if len(lines) <= _MOST_LINES else [files]:
                _line(held, role, line)
    if held.without_files:
        st.caption(
            "This run is from an earlier version, which kept the samples that it used and not your files. To "
            "change a file or bring samples back, upload the files again."
        )


def _line(held: OpenStudy, role: str, files: dict[str, SavedFile]) -> None:
    label = next(iter(files))
    with st.container(horizontal=True, vertical_alignment="center", key=f"file {label}"):
        if len(files) == 1:
            st.markdown(f":material/draft: {literal(label + f' ({role})' * bool(role))}", width="content")
        else:
            st.markdown(
                f":material/folder: {count(len(files), 'file')} {literal(f'({role})')}", width="content"
            )
            label = st.selectbox("File", files, label_visibility="collapsed", width=280, key=f"one {role}")
        if st.button("Replace", key=f"replace {label}", type="tertiary", icon=":material/swap_horiz:"):
            _replace(held, files[label])
        st.button(
            "Remove",
            f"remove {label}",
            on_click=held.remove,
            args=(files[label],),
            type="tertiary",
            icon=":material/close:",
        )


@st.dialog("Replace a file")
def _replace(held: OpenStudy, file: SavedFile) -> None:
    label = literal(f"The file to use in place of {file.name}")
    if new := st.file_uploader(label, key=f"replacement {st.session_state[_UPLOADERS]}"):
        _take(held, [new], file)


def messages(held: OpenStudy) -> None:
    for refusal in held.refusals:
        st.error(without_flags(refusal))
    for notice in held.notices:
        st.info(without_flags(notice))


def ask_about_waiting(held: OpenStudy) -> None:
    """Nothing is mixed until the visitor has answered."""
    arrival, new = held.arrival(), listed(file.name for file in held.saved.waiting)
    rivals = listed(source.name for source in arrival.rivals)
    others = [source for source in held.sources if source not in (*arrival.rivals, *arrival.corrected)]
    if held.without_files:
        why = "This study has no files to join them to."
    elif arrival.brings_table:
        why = f"The table is not a corrected copy of {rivals or 'the one that these files came with'}."
        why += " If it is another study's, IDs that happen to match would give it the wrong labels." * bool(
            others
        )
    else:
        why = f"It could take the place of {rivals}, or go beside it."
    st.warning(literal(f"Not used yet: {new}. {why}"))
    with st.container(horizontal=True):
        hint = "Starts a new study. This one is kept."
        if st.button(
            "Use only the new files", type="primary" if arrival.brings_table else "secondary", help=hint
        ):
            state.tab().show_study(held.split_off())
            st.rerun()
        # With nothing left of the old files it is another study, and must not inherit these choices.
        if arrival.rivals and (others or held.saved.replacing):
            label = literal(f"Replace {rivals}") + ", and keep the rest" * bool(others)
            st.button(label, on_click=held.accept, args=(True,))
        if not (held.without_files or held.saved.replacing):
            hint = "Tables of other samples are merged, and each study is then left out in turn."
            st.button("Add to this study", help=hint, on_click=held.accept, args=(False,))
        st.button("Cancel", on_click=held.discard_waiting)
