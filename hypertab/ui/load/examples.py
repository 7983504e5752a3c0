"""The simulated examples, one click away."""

import streamlit as st

from hypertab.resources import SAMPLE_DATA
from hypertab.ui import state
from hypertab.ui.study.open_study import OpenStudy

NEW_SAMPLES = SAMPLE_DATA / "simulated_new_samples.csv"
_STUDY = ("simulated_counts.csv", "simulated_metadata.csv")
_EXAMPLES = {
    "Try the example study": (
        _STUDY,
        "A simulated case-control study of 120 gut samples, in which six taxa were made to differ.",
    ),
    "Try the paper's toy task": (
        ("simulated_paper_task.csv",),
        "A simulated table of plain numbers: 50 samples in 5 classes, and only column_17 tells them apart.",
    ),
}


def example_buttons() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("No data at hand?", width="content")
        for label, (names, description) in _EXAMPLES.items():
            if st.button(label, help=description):
                _load(names, description)


def is_example_study(files: list[tuple[str, str]]) -> bool:
    return tuple(name for name, _ in files) == _STUDY


def _load(names: tuple[str, ...], description: str) -> None:
    study = OpenStudy.new(state.tab().workspace)
    study.saved.remark = description
    study.upload([(name, (SAMPLE_DATA / name).read_bytes()) for name in names])
    state.tab().show_study(study)
    st.rerun()
