"""The dataset that the open study's choices give, and the way out when they give none."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import streamlit as st

from hypertab.design.dataset import Dataset
from hypertab.design.preparation import check_transform, prepare
from hypertab.errors import InputError
from hypertab.settings import Settings, comma_separated
from hypertab.study import Study
from hypertab.ui import navigation, state
from hypertab.ui.runs.run_again import offer_open_run
from hypertab.ui.study.choices import open_study, store
from hypertab.ui.widgets import without_flags
from hypertab.wording import listed

# The choices that decide which samples and columns are used; changing another prepares nothing anew.
_OF_DATA = {
    "positive": "the class to detect",
    "outcome_scale": "the scale of the outcome",
    "task": "what the outcome's numbers are",
    "min_depth": "the filter by reads",
    "depth_column": "the column of reads",
    "borrow_for": "the study that borrows",
    "covariates": "the covariates",
    "confounders": "the confounders",
    "subgroups": "the subgroups",
    "prevalence": "the prevalence",
    "panel": "the smallest panel",
    "study": "the column to leave out in turn",
    "group": "which samples belong together",
    "classes": "the classes",
    "leave_out": "the samples to leave out",
    "keep": "the samples to keep",
    "target": "the outcome",
}
_NAMES = {
    "transform": "the transform",
    "min_prevalence": "the filter for rare taxa",
    **_OF_DATA,
}
_FOR_ABUNDANCES = ("transform", "min_prevalence", "min_depth", "depth_column")


@dataclass(frozen=True, eq=False)
class Design:
    dataset: Dataset
    settings: Settings
    resting: list[str]
    """What is said of the choices that cannot apply just now. They are kept for when they can."""


def labelled_study() -> Study:
    """The study, for a page that cannot do without it and its outcome."""
    study = state.tab().study
    with st.spinner("Reading the files"):
        read = study and study.reading
    if study is None or study.is_empty:
        offer_open_run()
        navigation.needs("load", "First load a table and choose what to predict.")
    if not (read and read.study and study.outcome()) or study.saved.waiting:
        navigation.needs("load", "This study is not ready: its files or its outcome need your attention.")
    return read.study


def design_of(study: Study) -> Design:
    def attempt() -> Design | InputError:
        try:
            return _design(study, open_study().choices)
        except InputError as error:
            return error.with_traceback(None)

    with st.spinner("Checking the samples"):
        found = state.memo("design", (study, repr(open_study().choices)), attempt)
    if isinstance(found, InputError):
        raise InputError(str(found))
    return found


def design_if_possible(study: Study) -> Design | None:
    with suppress(InputError):
        return design_of(study)
    return None


@contextmanager
def with_a_way_out(study: Study, page: str) -> Iterator[None]:
    """Show why the choices give no dataset, with a button for each one whose undoing would cure that."""
    try:
        yield
    except InputError as error:
        st.error(without_flags(error))
        held = open_study().choices
        cures = state.memo("cures", (study, repr(held)), lambda: _cures(study, held))
        with st.container(horizontal=True):
            for cure in cures:
                label = f"Undo my choice of {listed(_NAMES[field] for field in cure)}"
                st.button(label, on_click=_undo, args=(cure,))
            if page != "load":
                navigation.link("load", "Change the design on the Load page")
        st.stop()


def _undo(fields: list[str]) -> None:
    for field in fields:
        store(field, None)


def _cures(study: Study, held: dict[str, Any]) -> list[list[str]]:
    def works(undone: list[str]) -> bool:
        with suppress(InputError):
            return bool(_design(study, {name: value for name, value in held.items() if name not in undone}))
        return False

    suspects = [field for field in _NAMES if field in held and field != "target"]
    return [[field] for field in suspects if works([field])] or [suspects] * (
        bool(suspects) and works(suspects)
    )


def _design(study: Study, choices: dict[str, Any]) -> Design:
    choices, resting = _applicable(study, choices)
    of_data = {field: choices.pop(field) for field in _OF_DATA if field in choices}

    def prepared(fields: dict[str, Any]) -> tuple[Dataset, Settings]:
        settings = Settings.checked(reading=open_study().options, **fields)
        return state.memo("dataset", (study, settings.model_dump_json()), lambda: prepare(study, settings))

    try:
        dataset, resolved = prepared(of_data)
    except InputError:
        if (positive := of_data.pop("positive", None)) is None:
            raise
        dataset, resolved = prepared(of_data)
        resting.append(f"You chose {positive} as the class to detect, but none of these samples has it.")
    settings = Settings.checked(**resolved.model_dump() | choices)
    check_transform(dataset, settings)
    return Design(dataset, settings, resting)


def _applicable(study: Study, choices: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Without those whose controls are hidden, and without the outcome in any other part."""
    usable, resting, target = dict(choices), [], choices.get("target")
    if study.units == "numeric":
        idle = [field for field in _FOR_ABUNDANCES if usable.pop(field, None) not in (None, 0, "auto")]
        if idle:
            resting.append(
                f"These are plain numbers, so your choice of {listed(map(_NAMES.__getitem__, idle))} is not "
                "used."
            )
    for field in filter(
        usable.get, ("group", "study", "depth_column", "covariates", "confounders", "subgroups")
    ):
        several = isinstance(held := usable[field], tuple)
        names = held if several else (held,) if held == target else comma_separated(held)
        if target in names:
            others = tuple(name for name in names if name != target)
            usable[field] = others if several else ",".join(others) or None
            usable |= {"borrow_for": None} if field == "study" else {}
            resting.append(f"While {target} is the outcome, it is not used for {_NAMES[field]}.")
    return usable, resting
