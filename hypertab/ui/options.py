"""The folded options of the Prepare and Train pages."""

import streamlit as st

from hypertab.cohort.columns import guess_depth_column, tidy
from hypertab.cohort.dataset import READ_DEPTH
from hypertab.models.registry import DEFAULT_MODELS, MODELS
from hypertab.preprocessing.transforms import TRANSFORM_LABELS
from hypertab.settings import NO_COLUMN, Settings
from hypertab.study import Study
from hypertab.ui import choices, state

_TRANSFORMS = {"auto": "Each model gets the one that suits it"} | {
    name: label[0].upper() + label[1:] for name, label in TRANSFORM_LABELS.items() if name != "none"
}
_PERMUTATIONS = 199


def _other_columns(study: Study) -> list[str]:
    return [name for name in study.metadata.columns if name != choices.chosen("target")]


def filter_options(study: Study) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        choices.percent("min_prevalence", "Drop taxa found in fewer samples than", 50)
        choices.number("min_depth", "Set aside samples with fewer reads than", 0, 10**9, step=1000)
    with right:
        recipe = "One transform for all, with ANCOM-BC, is the recipe of the HyperTab paper."
        choices.select(
            "transform", "Transform", list(_TRANSFORMS), "auto", format_func=_TRANSFORMS.get, help=recipe
        )
        if study.units != "counts":
            choices.select(
                "depth_column",
                "Column with each sample's number of reads",
                _other_columns(study),
                guess_depth_column(study.metadata),
                help="ANCOM-BC and the read filter need it, since the table holds no counts.",
            )


def design_options(study: Study, resolved: Settings | None) -> None:
    """`resolved` has the automatic choices, unless the present ones cannot be used."""
    columns = _other_columns(study)
    covariates = columns + ([READ_DEPTH] if study.units == "counts" and READ_DEPTH not in columns else [])
    left, right = st.columns(2, gap="large")
    with left:
        choices.select(
            "group",
            "Column with the subject's ID",
            [NO_COLUMN, *columns],
            resolved and resolved.group,
            help="Samples of one person or animal are alike, so testing on some after training on others "
            "would flatter the score.",
        )
        column = choices.select(
            "study",
            "Column with the study",
            [NO_COLUMN, *columns],
            resolved and resolved.study,
            help="Each study is then tested by models that were trained on the others.",
        )
        if column not in (None, NO_COLUMN):
            choices.select(
                "borrow_for",
                "Test only this study, and let it borrow from the others",
                sorted(set(tidy(study.metadata[column])) - {""}),
                placeholder="No: test each study in turn",
            )
    with right:
        choices.select_several(
            "confounders",
            "Covariates to compare with the microbiome",
            covariates,
            (resolved and resolved.confounders) or (),
            help="Shows whether these alone predict as well as the microbiome does.",
        )
        choices.select_several("covariates", "Covariates to give the models as features", covariates)


def model_options() -> None:
    def toggle(name: str) -> None:
        ticked = {*choices.chosen("models")} ^ {name}
        state.choices()["models"] = tuple(model for model in MODELS if model in ticked)

    columns = st.columns(3)
    for position, name in enumerate(sorted(MODELS, key=lambda name: name not in DEFAULT_MODELS)):
        key = f"model {name}"
        st.session_state[key] = name in choices.chosen("models")
        columns[position * 3 // len(MODELS)].checkbox(
            MODELS[name].label, key=key, help=MODELS[name].description, on_change=toggle, args=(name,)
        )


def check_options() -> None:
    left, right = st.columns(2, gap="large")
    with left:
        choices.tick(
            "permutations",
            "Permutation test",
            _PERMUTATIONS,
            help=f"Reruns the first model {_PERMUTATIONS} times with the outcome shuffled, to see how often "
            "luck does as well.",
        )
        choices.tick("learning_curve", "Would more samples help? (learning curve)")
        choices.tick("mask_grid", "Explore HyperTab's number and size of masks")
        if choices.tick(
            "tune", "Tune every model", help="Tries other settings inside each training set. Much slower."
        ):
            choices.number("trials", "Settings to try for each model", 2, 1000)
    with right:
        choices.number("folds", "Parts to split the samples into (folds)", 2, 50)
        choices.number("repeats", "Times to repeat the split", 1, 100)
        choices.number("seed", "Random seed", 0, 2**31 - 1, help="The same seed gives the same results.")
