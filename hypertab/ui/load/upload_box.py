"""The upload box of the Load page, and what was made of the files."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from hypertab.io import AddedTableOffered, NoTable, RepairOffered, Source, build_study, file_label
from hypertab.reading_options import ReadOptions
from hypertab.study import Study
from hypertab.taxonomy import readable_names
from hypertab.ui import state
from hypertab.ui.load.reading_controls import WORDS, ask, column_types, corrections
from hypertab.ui.load.uploads import Uploads, is_main_table
from hypertab.ui.widgets import literal, without_flags
from hypertab.wording import count

_UPLOADS, _PUBLISHED = "uploads", "published study"
_PREVIEW = 5


def load_section() -> Study | None:
    """Show the uploader and its results, and return the study that is in use."""
    uploads = _uploads()
    _uploader(uploads)
    if uploads.study is not st.session_state.get(_PUBLISHED):
        state.set_study(uploads.study, uploads.study_options)
        st.session_state[_PUBLISHED] = uploads.study
    study = state.study()
    current = None if uploads.problem else study

    # One container, so that the folds below keep their place, and stay open, as messages come and go.
    with st.container():
        _files(uploads)
        _messages(uploads, study)
        if current is not None:
            _summary(uploads, current)
        if uploads.joined_earlier_tables:
            st.button("Use only the new files", on_click=uploads.keep_only, args=(uploads.newest,))
    if current is not None:
        with st.expander("What was understood"):
            _details(current)
    if current is not None and current.columns:
        with st.expander("Metadata columns and their types"):
            column_types(uploads, current)
    if uploads.sources:
        with st.expander("Corrections and options"):
            corrections(uploads, current)
    return study


def read_uploads(
    uploaded_files: Sequence[UploadedFile], options: ReadOptions, added: Mapping[str, Sequence[UploadedFile]]
) -> Study:
    """A study from the files in some uploaders, read again only when they or the options change."""
    groups = [uploaded_files, *added.values()]
    files = tuple(file.file_id for group in groups for file in group)
    sources = state.memo(
        "uploaded files",
        files,
        lambda: [
            Source.from_bytes(file.name, file.getvalue(), f"box {box}")
            for box, group in enumerate(groups, 1)
            for file in group
        ],
    )
    names = [name for name, group in added.items() for _ in group]
    labels = [file_label(source, sources) for source in sources[len(uploaded_files) :]]
    options = options.model_copy(update={"added_tables": dict(zip(labels, names, strict=True))})
    return state.memo(
        "uploaded study", (files, options.model_dump_json()), lambda: build_study(sources, (), options)
    )


def _uploads() -> Uploads:
    uploads = st.session_state.setdefault(_UPLOADS, Uploads())
    if state.study() is not st.session_state.get(_PUBLISHED):
        # Another study, such as an example, has taken the place of the files.
        uploads = Uploads(study=state.study(), batches=uploads.batches + 1)
        st.session_state[_UPLOADS], st.session_state[_PUBLISHED] = uploads, uploads.study
    return uploads


def _uploader(uploads: Uploads) -> None:
    """Its files move to `uploads` and it starts afresh, since Streamlit empties it on a change of page."""
    files = st.file_uploader(
        "Your abundance table, with its metadata and taxonomy if they are separate files",
        accept_multiple_files=True,
        key=f"files {uploads.batches}",
        help="CSV, TSV or Excel, either way round, or the output of QIIME 2, BIOM, DADA2, phyloseq, mothur, "
        "MetaPhlAn, Bracken, HUMAnN or LEfSe. Tables of other samples are merged, and one of the same "
        "samples, such as metabolites, can be added.",
    )
    if files:
        with st.spinner("Reading the files"):
            uploads.add((file.name, file.getvalue()) for file in files)
        st.rerun()


def _files(uploads: Uploads) -> None:
    if not uploads.sources:
        return
    with st.container(horizontal=True):
        for position, source in enumerate(uploads.sources):
            role = f" ({uploads.roles[source]})" if source in uploads.roles else ""
            st.button(
                literal(source.name + role),
                icon=":material/close:",
                key=f"remove {uploads.batches} {position} {source.sha256}",
                help="Remove this file",
                on_click=uploads.keep_only,
                args=([other for other in uploads.sources if other is not source],),
            )


def _messages(uploads: Uploads, study: Study | None) -> None:
    for refusal in uploads.refusals:
        st.error(without_flags(refusal))
    if uploads.replaced:
        st.info(literal(f"The new upload replaced {', '.join(uploads.replaced)}."))
    problem = uploads.problem
    if problem is None:
        return
    (st.warning if isinstance(problem, NoTable | RepairOffered | AddedTableOffered) else st.error)(
        without_flags(problem)
    )
    if isinstance(problem, RepairOffered):
        _offer_repair(uploads, problem.repairs)
    if isinstance(problem, AddedTableOffered):
        _offer_adding(uploads, problem.files)
    if study is not None:
        st.caption(literal(f"Still in use: the {count(len(study.table), 'sample')} that were loaded before."))


def _offer_repair(uploads: Uploads, repairs: Sequence[tuple[str, str]]) -> None:
    pairs = pd.DataFrame(repairs, columns=["ID in the table", "ID in the metadata"])
    st.dataframe(pairs, hide_index=True, height=180 if len(pairs) > 4 else "content")
    st.button("Repair the IDs", on_click=uploads.choose, kwargs={"repair_ids": True})


def _offer_adding(uploads: Uploads, files: Sequence[str]) -> None:
    for file in files:
        st.button(literal(f"Use {file} as an added table"), on_click=uploads.add_as_table, args=(file,))


def _summary(uploads: Uploads, study: Study) -> None:
    samples, features = study.table.shape
    found = [WORDS[study.units], *([WORDS[study.orientation]] if study.orientation else [])]
    found += [f"Rank: {study.rank}"] if study.rank else []
    found += [f"Cutoff: {study.cutoff}"] if len(study.choices.get("cutoff", ())) > 1 else []
    tables = sum(is_main_table(role) for role in uploads.roles.values())
    found += [f"Merged from {tables} tables"] if tables > 1 else []
    found += [
        f"Added: {name}, with {count(len(added.table), 'sample')} and "
        f"{count(added.table.shape[1], 'feature')}"
        for name, added in study.added.items()
    ]
    if study.match:
        lacking = study.table.index.isin(study.match.only_in_table).sum()
        found.append(f"Metadata for {samples - lacking:,} of {samples:,}")
    headline = f"{count(samples, 'sample')} and {count(features, 'feature')}."
    st.success(f"**{literal(headline)}** {literal('. '.join(found))}.")
    for warning in study.warnings:
        st.warning(without_flags(warning))
    if uploads.sources:
        if study.match and study.match.repairs and not study.match.repaired:
            _offer_repair(uploads, study.match.repairs)
        _offer_adding(uploads, study.offered_tables)
        ask(uploads, study)


def _details(study: Study) -> None:
    notes = [note for note in study.notes if note not in study.warnings]
    st.markdown("\n".join(f"- {without_flags(note)}" for note in notes))
    corner = study.table.iloc[:_PREVIEW, :_PREVIEW]
    st.dataframe(corner.rename(columns=readable_names(corner.columns, study.lineages)).rename_axis(None))
    st.caption("The first samples and features, as they were read.")
    if study.match and (study.match.only_in_table or study.match.only_in_metadata):
        sides = {
            "Only in the table": study.match.only_in_table,
            "Only in the metadata": study.match.only_in_metadata,
        }
        unmatched = pd.DataFrame({side: pd.Series(ids, dtype=str) for side, ids in sides.items()})
        st.dataframe(unmatched, hide_index=True, placeholder="")
