"""Which samples belong together, which study each is from, and the covariates."""

import streamlit as st

from hypertab.design.covariate_encoding import is_usable
from hypertab.design.dataset import Dataset
from hypertab.design.id_parts import id_parts, is_id_part
from hypertab.design.selection import all_columns
from hypertab.settings import NO_COLUMN, Settings, comma_separated
from hypertab.study import Study
from hypertab.ui import state
from hypertab.ui.study import choices
from hypertab.ui.widgets import literal
from hypertab.wording import count


def other_columns(study: Study) -> list[str]:
    return [name for name in study.columns if name != choices.chosen("target")]


def group_control(study: Study, resolved: Settings | None) -> None:
    """`resolved` has the automatic choices, unless the present ones cannot be used."""
    labels = {NO_COLUMN: "Nothing: each sample stands alone"}
    labels |= state.memo("groupings", study, lambda: _groupings(study))
    labels.pop(choices.chosen("target"), None)
    found = resolved and resolved.group
    choices.select(
        "group",
        "Samples belong together if they share",
        list(dict.fromkeys([*labels, *filter(None, [found])])),
        found,
        format_func=lambda name: labels.get(name, name),
        help="Samples of one person, cage or household are alike, so testing on some after training on "
        "others would flatter the score. Choose the largest such unit: the cage, not the mouse.",
    )


def _groupings(study: Study) -> dict[str, str]:
    """Every column, and every part of the IDs, whose values repeat."""
    labels = {}
    for column in (*study.columns.values(), *id_parts(study.table.index.tolist())):
        if 1 < len(column.levels) < (column.labels != "").sum():
            example = f", such as {column.levels[0]}" if is_id_part(column) else ""
            labels[column.name] = f"{column.name} ({count(len(column.levels), 'value')}{example})"
    return labels


def questions(dataset: Dataset, settings: Settings) -> None:
    used = comma_separated(settings.group or NO_COLUMN)
    for name, question in dataset.questions.items():
        st.warning(literal(question))
        others = [each for each in used if each != name]
        with st.container(horizontal=True):
            for label, names in (("Yes, they belong together", [*others, name]), ("No, they do not", others)):
                answer = ("group", ",".join(names) or NO_COLUMN)
                st.button(label, key=f"{label} {name}", on_click=choices.store, args=answer)


def batch_buttons(dataset: Dataset) -> None:
    with st.container(horizontal=True):
        for batch in filter(dataset.batches.get, dataset.batches):
            st.button(
                literal(f"Leave each {batch} out in turn"), on_click=choices.store, args=("study", batch)
            )


def study_and_covariate_controls(study: Study, resolved: Settings | None) -> None:
    usable = state.memo(
        "usable", study, lambda: [n for n, each in all_columns(study).items() if is_usable(each)]
    )
    offered = dict.fromkeys([*usable, *((resolved and resolved.confounders) or ())])
    covariates = [name for name in offered if name != choices.chosen("target")]
    left, right = st.columns(2, gap="large")
    with left:
        column = choices.select(
            "study",
            "Column with the study, site or batch to leave out in turn",
            [NO_COLUMN, *other_columns(study)],
            resolved and resolved.study,
            help="Each is then tested by models that were trained on the others.",
        )
        if column in study.columns:
            choices.select(
                "borrow_for",
                "Test only this study, and let it borrow from the others",
                study.columns[column].levels,
                placeholder="No: test each in turn",
            )
    with right:
        choices.select_several(
            "confounders",
            "Confounders to compare with the microbiome",
            covariates,
            (resolved and resolved.confounders) or (),
            help="Shows whether these alone predict as well as the microbiome does. Choose what comes before "
            "the outcome, such as medication, and not what follows from it, such as a tumour's stage.",
        )
        choices.select_several(
            "covariates", "Covariates to combine with the taxa, such as a clinical marker", covariates
        )
