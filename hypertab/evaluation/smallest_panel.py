"""The score against the number of taxa, and the smallest panel that does about as well as all."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from hypertab.evaluation.fit_plan import panel_sizes
from hypertab.evaluation.panel_fits import smallest_as_good
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.stats.inference import (
    ALPHA,
    Estimate,
    chance_p_value,
    fold_estimate,
    paired_difference,
)
from hypertab.evaluation.stats.metrics import METRICS

# A loss of AUROC or R² that is no longer "about as well".
LARGE_LOSS = 0.05


@dataclass(frozen=True, eq=False)
class PanelCurve:
    by_size: dict[int, Estimate]
    all_taxa: Estimate
    """The first model's, from the main table alone."""
    nested: Estimate
    """Of the panels whose size, too, each training fold chose. No choice flatters it."""
    change: Estimate
    """`nested` less `all_taxa`, on the same folds."""
    finding: Literal["named", "no signal", "none as good"]
    members: dict[str, float]
    """The named panel's features, and the share of training folds whose panel of that size has each."""


def smallest_panel(results: Results) -> PanelCurve | None:
    fits = [(fit.rows, fit.panels) for fit in results.of("panel") if fit.panels]
    if not fits:
        return None
    (_, final), *folds = fits
    dataset, evidence, metric = results.dataset, results.evidence, results.metrics[0]
    main, score, sizes = (
        results.of("main", results.settings.lead_model),
        METRICS[metric].compute,
        panel_sizes(dataset),
    )
    scores = np.array([[score(dataset.y[rows], each) for each in fold.predicted] for rows, fold in folds])
    nested = scores[np.arange(len(folds)), [fold.chosen for _, fold in folds]]
    of_all = np.array(
        [
            score(dataset.y[fit.rows], fit.by_source.alone[0] if fit.by_source else fit.predicted)
            for fit in main
        ]
    )
    by_size = {size: fold_estimate(own, metric, evidence) for size, own in zip(sizes, scores.T, strict=True)}
    all_taxa, change = fold_estimate(of_all, metric, evidence), paired_difference(nested, of_all, evidence)[0]
    smallest = smallest_as_good([each.value for each in by_size.values()], all_taxa.value)
    signal = results.has_signal and chance_p_value(of_all, evidence) < ALPHA
    holds = chance_p_value(nested, evidence) < ALPHA and change.value >= -LARGE_LOSS
    size = sizes[smallest] if signal and holds and smallest is not None else 0
    members = {
        dataset.features[column]: float(np.mean([column in fold.columns[:size] for _, fold in folds]))
        for column in final.columns[:size]
    }
    return PanelCurve(
        by_size,
        all_taxa,
        fold_estimate(nested, metric, evidence),
        change,
        "named" if members else "none as good" if signal else "no signal",
        members,
    )


def panel_table(results: Results) -> pd.DataFrame | None:
    """A row for each size, one for all taxa, and one for the smallest panel if there is one."""
    if (curve := smallest_panel(results)) is None:
        return None
    dataset, metric = results.dataset, results.metrics[0]
    rows = [
        *(
            {"panel": "fixed size", "taxa": size, **score.columns(metric)}
            for size, score in curve.by_size.items()
        ),
        {"panel": "all", "taxa": len(dataset.features), **curve.all_taxa.columns(metric)},
    ]
    if members := curve.members:
        names = {
            "names": " | ".join(dataset.names[each] for each in members),
            "features": " | ".join(members),
        }
        rows.append({"panel": "smallest", "taxa": len(members), **curve.nested.columns(metric), **names})
    return pd.DataFrame(rows, columns=[*rows[0], "names", "features"])
