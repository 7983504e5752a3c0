"""The held-out predictions scored within each sex, site or stage. No model is fitted again."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hypertab.design.strata import is_aggregate, strata
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.screening import Screening, detected_codes
from hypertab.evaluation.splits import evaluated_rows
from hypertab.evaluation.stats.inference import UNDEFINED, Estimate
from hypertab.evaluation.stats.pooled import Pooled

WITHIN = "within the subgroup"


@dataclass(frozen=True, eq=False)
class Subgroup:
    column: str
    name: str
    rows: np.ndarray
    compared: str
    """Which samples its first score sets against each other."""
    scores: dict[str, Estimate]


def subgroups(results: Results, model: str) -> list[Subgroup]:
    dataset, held_out, codes = results.dataset, Pooled.of(results, model), detected_codes(results)
    test = Screening.of(results, model, codes[0], results.settings.specificity) if len(codes) == 1 else None
    found = []
    for column, name, rows in _members(results):
        own, compared, present = np.isin(held_out.rows, rows), WITHIN, np.unique(dataset.y[rows]).tolist()
        if dataset.continuous:
            scores = {"r2": held_out[own].r2(), "mae": held_out[own].mae()}
        elif len(present) > 1:
            scores = {"auroc": held_out[own].auroc([1] if len(dataset.classes) == 2 else present)}
        else:
            rest = dataset.classes[1 - present[0]] if len(dataset.classes) == 2 else "other classes"
            compared = f"these {dataset.classes[present[0]]} against all {rest}"
            scores = {"auroc": held_out[own | (held_out.y != present[0])].auroc(present)}
        if test:
            part = test[np.isin(test.held_out.rows, rows)]
            scores |= {"sensitivity": part.sensitivity, "specificity": part.specificity}
        if not is_aggregate(dataset.groups[rows]):
            scores, compared = dict.fromkeys(scores, UNDEFINED), "too few to score"
        found.append(Subgroup(column, name, rows, compared, scores))
    return found


def _members(results: Results) -> Iterator[tuple[str, str, np.ndarray]]:
    dataset, rows = results.dataset, evaluated_rows(results.dataset, results.settings)
    for column in results.settings.subgroups:
        for name, own in strata(dataset.columns[column][rows], dataset.groups[rows]).items():
            yield column, name, rows[own]


def subgroup_table(results: Results) -> pd.DataFrame | None:
    if not results.settings.subgroups:
        return None
    dataset = results.dataset
    return pd.DataFrame(
        {
            "model": model,
            "column": each.column,
            "subgroup": each.name,
            "samples": len(each.rows),
            "subjects": len(np.unique(dataset.groups[each.rows])),
            **{
                f"n_{name}": int((dataset.y[each.rows] == code).sum())
                for code, name in enumerate(dataset.classes)
            },
            **{key: end for name, score in each.scores.items() for key, end in score.columns(name).items()},
            "compared": each.compared,
        }
        for model in results.settings.models
        for each in subgroups(results, model)
    )
