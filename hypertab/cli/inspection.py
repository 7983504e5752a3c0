"""What `hypertab inspect` finds, and how it reads in a terminal."""

from typing import Any

import numpy as np

from hypertab.design.preparation import kept_values, prepare, with_named_columns
from hypertab.design.selection import selected
from hypertab.design.statement import design_facts, used_samples_text
from hypertab.design.together import find_together
from hypertab.errors import InputError
from hypertab.evaluation.splits import check_splittable
from hypertab.io import describe
from hypertab.settings import Settings
from hypertab.study import Study
from hypertab.wording import listed

_SHOWN = 8
_FILE_FACTS = (
    "samples",
    "features",
    "total",
    "format",
    "units",
    "orientation",
    "rank",
    "cutoff",
    "sheet",
    "matched",
)


def findings(study: Study, settings: Settings) -> dict[str, Any]:
    """As JSON-ready values. `samples` and `total` are of the samples that the conditions let through."""
    study = with_named_columns(study, settings)
    chosen = selected(study, settings.keep, settings.leave_out)
    facts = describe(chosen) | {
        "loaded": len(chosen.table) + sum(chosen.left_out.values()),
        "column_notes": [
            text for each in study.columns.values() for text in (*each.notes, each.doubt) if text
        ],
    }
    if not settings.target:
        likeness = kept_values(chosen, np.ones(len(chosen.table), dtype=bool))[1]
        together = find_together(chosen.columns, chosen.table.index.tolist(), likeness, settings.group)
        facts["design"] = {
            "Samples": used_samples_text(len(chosen.table), chosen.left_out),
            "Outcome": "Not chosen yet (--target). It also helps to show which samples belong together.",
            "Belong together": together.answer,
        }
        return facts
    dataset, settings = prepare(study, settings)
    outcome = design_facts(dataset, settings)
    facts["design"] = outcome.pop("design")
    cautions = [*dataset.questions.values(), *(text for text in dataset.warnings if text not in study.notes)]
    try:
        check_splittable(dataset, settings)
    except InputError as error:
        cautions.insert(0, str(error))
    notes = [note for note in dataset.notes if note not in study.notes]
    return facts | {"outcome": outcome | {"notes": [*notes, *cautions], "cautions": cautions}}


def as_text(facts: dict[str, Any], all_columns: bool) -> str:
    """The design first, and a few lines more however many columns there are."""
    outcome, most = facts.get("outcome", {}), None if all_columns else _SHOWN
    lines = [f"{topic}: {text}" for topic, text in facts["design"].items()]
    if others := outcome.get("other_covariates"):
        lines.append(f"Also on offer (--confounders): {listed(others, most)}.")
    lines += [f"Check: {text}" for text in (*outcome.get("cautions", ()), *facts["warnings"])]
    lines += ["", *(f"{name}: {facts[name]}" for name in _FILE_FACTS if facts.get(name) is not None)]
    for kind in ("number", "category", "text"):
        if names := [name for name, own in facts["column_types"].items() if own == kind]:
            lines.append(f"{kind} columns: {listed(names, most)}")
    offers = {name: values for name, values in facts["choices"].items() if values[1:] and name != "id_column"}
    lines += [f"{name} on offer: {listed(values, most)}" for name, values in offers.items()]
    notes = [*facts["notes"], *outcome.get("notes", ()), *(facts["column_notes"] if all_columns else ())]
    shown = {*facts["warnings"], *outcome.get("cautions", ())}
    lines += ["", *(note for note in dict.fromkeys(notes) if note not in shown)]
    if not all_columns and (facts["column_notes"] or len(facts["column_types"]) > _SHOWN):
        lines.append("--all-columns lists every column, and how its values were read.")
    return "\n".join(lines)
