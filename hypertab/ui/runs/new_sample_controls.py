"""The controls of the Predict page: how the new files are read, and what their outcome is called."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from hypertab.design.dataset import Dataset
from hypertab.design.outcome import MAX_CLASSES, class_codes
from hypertab.io import Source, build_study, file_label
from hypertab.metadata.column import column_named
from hypertab.reading_options import Orientation, ReadOptions, Units
from hypertab.settings import Settings
from hypertab.study import Study
from hypertab.ui import state
from hypertab.ui.load.reading_controls import WORDS
from hypertab.ui.widgets import literal
from hypertab.wording import percent

_AS_FOUND = "As in the files"


def reading_controls(usual: ReadOptions) -> ReadOptions:
    first, second, third = st.columns(3, vertical_alignment="bottom")
    chosen: dict[str, Any] = {
        "orientation": first.selectbox(
            "Which way round is the table?",
            get_args(Orientation),
            None,
            WORDS.__getitem__,
            placeholder=_AS_FOUND,
        ),
        "units": second.selectbox(
            "What are the values?", get_args(Units), None, WORDS.__getitem__, placeholder=_AS_FOUND
        ),
        "id_column": third.text_input("Column with the sample IDs", placeholder=_AS_FOUND).strip(),
        "repair_ids": st.checkbox("Repair the IDs, where that is one to one"),
    }
    return usual.model_copy(update={name: value for name, value in chosen.items() if value})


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


def outcome_controls(study: Study, training: Dataset, settings: Settings) -> dict[str, Any]:
    """The keywords `target` and `classes` for predicting."""
    if not (names := list(study.columns)):
        return {}
    usual = column_named(names, settings.target)
    with st.container(horizontal=True):
        target = st.selectbox(
            "Column with the known outcome",
            names,
            None if usual is None else names.index(usual),
            placeholder="None: only predict",
            help="Samples whose outcome is known also test the model (an external validation).",
            width=320,
        )
        if (
            target is None
            or training.continuous
            or len((column := study.columns[target]).levels) > MAX_CLASSES
        ):
            return {"target": target}
        unknown = column[class_codes(column, training.classes, settings.classes) < 0].levels
        classes: dict[str, list[str]] = {}
        for value in unknown:
            name = st.selectbox(
                literal(f"{value} means"), training.classes, None, placeholder="Not scored", width=220
            )
            if name is not None:
                classes.setdefault(name, []).append(value)
    return {"target": target, "classes": classes}


def cut_off_control(settings: Settings) -> dict[str, Any]:
    """The keyword `specificity` for predicting."""
    label = literal(
        f"Call {settings.positive} by the cut-off for {percent(settings.specificity)} specificity"
    )
    hint = "The cut-off is on the Clinical use tab of the results. Without it, the likelier class is called."
    return (
        {"specificity": settings.specificity} if settings.positive and st.checkbox(label, help=hint) else {}
    )
