"""Panels of a few taxa, chosen and fitted on training samples alone.

A panel's model sees each of its taxa as a share of the whole sample. So it depends on the total of the other
taxa, but not on which they are: no clade is summed, and no log-ratio taken.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hypertab.design.dataset import Dataset
from hypertab.evaluation.explain.noise_test import outcome_terms
from hypertab.evaluation.fit_plan import INNER_FOLDS, panel_sizes, split_seed
from hypertab.evaluation.fit_result import Panels
from hypertab.evaluation.model_training import predict, train
from hypertab.evaluation.splits import Split, cross_validation
from hypertab.evaluation.stats.metrics import METRICS, metric_names
from hypertab.models.sources.covariate_model import covariate_model
from hypertab.preprocessing.base import closure
from hypertab.preprocessing.filters import kept_features
from hypertab.settings import Settings

# The AUROC or R² that a panel may lack and still do about as well as all taxa.
TOLERANCE = 0.02
# Without it, later taxa are chosen for the noise that earlier ones leave, which costs real cohorts AUROC.
_SHRINKAGE = 3.0


def fit_panels(dataset: Dataset, settings: Settings, split: Split) -> Panels:
    """A split with nothing held out gives only the order of the taxa."""
    panels = _every_size(dataset, settings, split)
    if not len(split.test):
        return panels
    metric, seed = METRICS[metric_names(dataset.continuous)[0]].compute, split_seed(settings, split)
    taxa, scores = replace(dataset, added=[]), []
    for inner in cross_validation(dataset, split.train, INNER_FOLDS, 1, seed):
        inner = replace(inner, borrowed=split.borrowed)
        rows, lead = inner.training_rows, settings.lead_model
        model = train(taxa, settings, lead, rows, dataset.y, inputs="microbiome", seed=seed, params={})
        of_all = predict(model, taxa.table(inner.test, "microbiome"), len(dataset.classes))
        sides = [*_every_size(dataset, settings, inner).predicted, of_all]
        scores.append([metric(dataset.y[inner.test], predicted) for predicted in sides])
    *by_size, all_taxa = pd.DataFrame(scores).mean()
    smallest = smallest_as_good(by_size, all_taxa)
    return replace(panels, chosen=int(np.argmax(by_size)) if smallest is None else smallest)


def smallest_as_good(by_size: Sequence[float], all_taxa: float) -> int | None:
    return next((at for at, score in enumerate(by_size) if score >= all_taxa - TOLERANCE), None)


def _every_size(dataset: Dataset, settings: Settings, split: Split) -> Panels:
    rows, sizes = split.training_rows, panel_sizes(dataset)
    training, held_out = (
        dataset.values[own] if dataset.units == "numeric" else closure(dataset.values[own])
        for own in (rows, split.test)
    )
    kept = np.flatnonzero(kept_features(training, settings.min_prevalence))
    studies = np.array(dataset.studies or [""] * len(dataset.y))[rows]
    terms = pd.DataFrame(outcome_terms(dataset.y[rows], dataset.continuous))
    # Within studies, so that no taxon is chosen for marking one that has more cases.
    outcome = (terms - terms.groupby(studies).transform("mean")) / terms.std()
    columns = kept[_one_by_one(training[:, kept], outcome.to_numpy(np.float32), sizes[-1])]
    predicted = []
    for own in (columns[:size] for size in sizes if len(split.test)):
        model = covariate_model(dataset.task).fit(training[:, own], dataset.y[rows])
        predicted.append(predict(model, held_out[:, own], len(dataset.classes)))
    return Panels(columns, np.array(predicted))


def _one_by_one(values: np.ndarray, outcome: np.ndarray, most: int) -> list[int]:
    """Each next column is the one whose ranks go most with what the earlier ones leave unexplained."""
    ranks = pd.DataFrame(values).rank().to_numpy(np.float32)
    ranks = np.nan_to_num(ranks - np.nanmean(ranks, axis=0))
    ranks /= np.linalg.norm(ranks, axis=0)
    chosen, left = list[int](), outcome
    for _ in range(min(most, ranks.shape[1])):
        links = np.square(left.T @ ranks).sum(axis=0)
        links[chosen] = -1
        chosen.append(int(links.argmax()))
        own = ranks[:, chosen]
        penalty = _SHRINKAGE * np.eye(len(chosen), dtype=np.float32)
        left = outcome - own @ np.linalg.solve(own.T @ own + penalty, own.T @ outcome)
    return chosen
