"""Whether something other than the microbiome explains the outcome."""

from collections.abc import Sequence

import pandas as pd

from hypertab.design.associations import Association
from hypertab.design.preparation import covariate_associations
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.source_gains import against_confounders
from hypertab.report.blocks import Block, Note, Table
from hypertab.report.phrases import p_text
from hypertab.report.source_charts import comparison_blocks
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


def confounders(results: Results, codes: Sequence[int], specificity: float) -> list[Block]:
    comparison, title = against_confounders(results), "Is it just the confounders?"
    blocks = comparison_blocks(comparison, "confounders", title, codes, specificity) if comparison else []
    found = covariate_associations(results.dataset, results.settings)
    return blocks + association_blocks(found, results.settings.target)
