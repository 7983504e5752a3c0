"""Whether something other than the microbiome explains the outcome."""

import pandas as pd

from hypertab.design.associations import Association
from hypertab.design.preparation import covariate_associations
from hypertab.evaluation.analyses import scores_by_inputs
from hypertab.evaluation.run_results import Results
from hypertab.models.registry import model_spec
from hypertab.report.blocks import Block, Note, Table
from hypertab.report.performance import spread_chart
from hypertab.report.phrases import label, p_text
from hypertab.report.plots import GREY, Series
from hypertab.report.verdict import covariate_note
from hypertab.wording import listed


def association_blocks(found: list[Association], target: str) -> list[Block]:
    if not found:
        return [Note("There are no covariates to check. Add age, sex or the sequencing run to the metadata.")]
    linked = [each.column for each in found if each.linked]
    rows = [
        {
            "Covariate": each.column,
            "Finding": f"gives {target} away"
            if each.gives_away
            else f"goes with {target}"
            if each.linked
            else "no clear link",
            "Strength": f"{each.strength:.2f}",
            "Test": p_text(each.p_value),
        }
        for each in found
    ]
    summary = (
        f"Linked to {target}: {listed(linked)}. A model could pick up on that instead of {target} itself."
        if linked
        else f"No covariate clearly goes with {target}."
    )
    reading = (
        "Strength runs from 0 (none) to 1. Each subject counts once, and the p-values are not corrected."
    )
    return [Note(summary), Table("Covariates and the outcome", pd.DataFrame(rows), reading)]


def confounders(results: Results) -> list[Block]:
    blocks: list[Block] = []
    if (scores := scores_by_inputs(results)) and (note := covariate_note(results)):
        model = results.settings.lead_model
        table = "Table" if results.dataset.units == "numeric" else "Microbiome"
        rows = [
            Series("Covariates alone", GREY, scores["covariates"]),
            Series(f"{table} alone", model_spec(model).colour, scores["microbiome"]),
            Series("Both", model_spec(model).colour, scores["both"]),
        ]
        reading = (
            f"All three are {label(model)}. The covariates are {listed(results.dataset.confounders, None)}."
        )
        blocks += [note, spread_chart(results, "confounders", "Is it just the covariates?", rows, reading)]
    found = covariate_associations(results.dataset, results.settings)
    return blocks + association_blocks(found, results.settings.target)
