"""What was made of a study's files, or why nothing could be."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from hypertab.io import AddedTableOffered, NoTable, RepairOffered
from hypertab.study import Study
from hypertab.taxonomy import readable_names
from hypertab.ui.load.folds import fold
from hypertab.ui.load.reading_controls import WORDS, ask, column_types, corrections
from hypertab.ui.study.arrivals import is_main_table
from hypertab.ui.study.open_study import OpenStudy
from hypertab.ui.widgets import literal, without_flags
from hypertab.wording import count

_PREVIEW = 5


def study_summary(held: OpenStudy) -> None:
    study, problem = held.reading.study, held.reading.problem
    # One container, so that the folds below keep their place, and stay open, as messages come and go.
    with st.container():
        if problem is not None:
            offer = isinstance(problem, NoTable | RepairOffered | AddedTableOffered)
            (st.warning if offer else st.error)(without_flags(problem))
        if isinstance(problem, RepairOffered):
            _offer_repair(held, problem.repairs)
        if isinstance(problem, AddedTableOffered):
            _offer_adding(held, problem.files)
        if study is not None:
            _summary(held, study)
    if study is not None:
        fold("What was understood", lambda: _details(study))
    if study is not None and study.columns:
        fold("Metadata columns and their types", lambda: column_types(held, study))
    if held.saved.files:
        fold("Corrections and options", lambda: corrections(held, study))


def _offer_repair(held: OpenStudy, repairs: Sequence[tuple[str, str]]) -> None:
    pairs = pd.DataFrame(repairs, columns=["ID in the table", "ID in the metadata"])
    st.dataframe(pairs, hide_index=True, height=180 if len(pairs) > 4 else "content")
    st.button("Repair the IDs", on_click=held.read_as, kwargs={"repair_ids": True})


def _offer_adding(held: OpenStudy, files: Sequence[str]) -> None:
    for file in files:
        st.button(literal(f"Use {file} as an added table"), on_click=held.add_as_table, args=(file,))


def _summary(held: OpenStudy, study: Study) -> None:
    samples, features = study.table.shape
    found = [WORDS[study.units], *([WORDS[study.orientation]] if study.orientation else [])]
    found += [f"Rank: {study.rank}"] if study.rank else []
    found += [f"Cutoff: {study.cutoff}"] if len(study.choices.get("cutoff", ())) > 1 else []
    tables = sum(is_main_table(role) for role in held.roles.values())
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
    if held.saved.files:
        if study.match and study.match.repairs and not study.match.repaired:
            _offer_repair(held, study.match.repairs)
        _offer_adding(held, study.offered_tables)
        ask(held, study)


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
