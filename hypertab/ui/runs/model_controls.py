"""The folded options of the Prepare and Train pages."""

import streamlit as st

from hypertab.design.dataset import Dataset
from hypertab.design.name_hints import guess_depth_column
from hypertab.models.registry import DEFAULT_MODELS, MODELS
from hypertab.preprocessing.transforms import TRANSFORM_LABELS
from hypertab.study import Study
from hypertab.ui.load.grouping_controls import other_columns
from hypertab.ui.study import choices

_TRANSFORMS = {"auto": "Each model gets the one that suits it"} | {
    name: label[0].upper() + label[1:] for name, label in TRANSFORM_LABELS.items() if name != "none"
}
_PERMUTATIONS = 199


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
                [name for name in other_columns(study) if study.columns[name].numbers is not None],
                guess_depth_column(study.columns),
                help="ANCOM-BC and the read filter need it, since the table holds no counts.",
            )


def model_options() -> None:
    def toggle(name: str) -> None:
        ticked = {*choices.chosen("models")} ^ {name}
        choices.store("models", tuple(model for model in MODELS if model in ticked))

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
        choices.number(
            "repeats",
            "Times to repeat the split",
            1,
            100,
            value=None,
            placeholder="As many as the study's size needs",
        )
        choices.number("seed", "Random seed", 0, 2**31 - 1, help="The same seed gives the same results.")


def paper_options(study: Study, dataset: Dataset | None) -> None:
    """`dataset` is None while the choices cannot be used."""
    left, right = st.columns(2, gap="large")
    with left:
        choices.select_several(
            "subgroups",
            "Also give the scores by",
            other_columns(study),
            placeholder="Choose columns, such as sex, site or stage",
            help="Shows whether the model does as well in each subgroup. A number is cut into thirds.",
        )
        choices.tick("panel", "How few taxa would do? (smallest panel)")
    if dataset and dataset.continuous:
        return
    with right:
        if dataset and len(dataset.classes) > 2:
            choices.select("positive", "Class to detect", dataset.classes, placeholder="None in particular")
        choices.share(
            "prevalence",
            "Prevalence where a test would be used (%)",
            placeholder="Not given",
            help="The share of those people who have the class to detect. It gives predictive values and a "
            "decision curve.",
        )
        choices.share("specificity", "Specificity to report the sensitivity at (%)")
