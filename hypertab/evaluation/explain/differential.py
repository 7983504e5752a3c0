"""Differential abundance: ANCOM-BC, checked by shuffling. It describes all samples, and no model sees it."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, rankdata

from hypertab.design.covariate_encoding import encode
from hypertab.design.dataset import Dataset
from hypertab.design.name_hints import name_hint
from hypertab.design.subjects import crossed
from hypertab.errors import InputError
from hypertab.evaluation.explain.noise_test import noise_test, outcome_terms
from hypertab.preprocessing.ancombc import outcome_design, run_ancombc
from hypertab.preprocessing.base import closure

_DEPTH_BANDS = 4
_SPARE_SAMPLES = 3
# With confounders and groups the shuffles are only approximate, so they must pass at half the level.
_MARGIN = 2


@dataclass(frozen=True, eq=False)
class Differential:
    rows: np.ndarray
    tested: np.ndarray
    """The columns of the table. The arrays below are (tested, contrasts)."""
    log_fold_change: np.ndarray
    standard_error: np.ndarray
    p_value: np.ndarray
    q_value: np.ndarray
    shuffled: bool = False
    """False in runs of format 1, whose p-values are ANCOM-BC's alone."""
    adjusted_for: list[str] = field(default_factory=list)


def differential_abundance(dataset: Dataset, rows: np.ndarray) -> Differential:
    """A taxon differs only if both tests say so, in the same direction.

    ANCOM-BC allows for one taxon's rise lowering the others' shares, but its p-values are far too small for
    rare taxa and small classes. The shuffles hold the error rate, but see only shares.
    """
    # In the order of the IDs, so that the order of the files changes nothing.
    rows = rows[np.argsort(np.array(dataset.samples)[rows])]
    rng, y, groups = np.random.default_rng(0), dataset.y[rows], dataset.groups[rows]
    studies = pd.factorize(np.array(dataset.studies or [""] * len(dataset.y))[rows])[0]
    counts = _equally_deep(dataset, rows, studies, rng)
    nuisance = _confounders(dataset, rows)

    # Drawn by lot, since subjects' first rows are often all of day 0.
    order = rng.permutation(len(rows))
    one_each = order[np.unique(crossed(groups, pd.factorize(y)[0])[order], return_index=True)[1]]
    terms = outcome_design(y, dataset.continuous)
    design = _without_repeats(
        np.hstack([terms, np.eye(studies.max() + 1)[studies], nuisance])[one_each], terms.shape[1]
    )
    tested, result = run_ancombc(counts[one_each], design)
    change, error, p_value = (result[name][:, : terms.shape[1]] for name in ("Log(FC)", "SE", "pvalue"))
    any_taxon = 1.0
    shares = closure(counts)[:, tested]
    for term in range(terms.shape[1]):
        # Each class against the first, as ANCOM-BC has it.
        own = np.full(len(y), True) if dataset.continuous else (y == y.min()) | (terms[:, term] == 1)
        contrast = outcome_terms(y[own], dataset.continuous)
        test = noise_test(shares[own], contrast, groups[own], studies[own], nuisance[own])
        opposed = ~(test.statistic[:, 0] * change[:, term] > 0)
        p_value[:, term] = np.fmax(p_value[:, term], np.maximum(test.p_value[:, 0], opposed))
        any_taxon = min(any_taxon, _MARGIN * terms.shape[1] * test.q_value.min())
    # No taxon is named unless the shuffles show that some taxon differs.
    q_value = np.maximum(false_discovery_control(p_value, axis=None).reshape(p_value.shape), any_taxon)
    return Differential(rows, tested, change, error, p_value, q_value, True, list(dataset.confounders))


def _equally_deep(
    dataset: Dataset, rows: np.ndarray, studies: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Drop reads at random until each class has the depths of the shallowest, or it would show more taxa."""
    counts, y = dataset.counts(rows), dataset.y[rows]
    bands = (rankdata(y, "min").astype(int) - 1) * _DEPTH_BANDS // len(y) if dataset.continuous else y
    depths = counts.sum(axis=1, dtype=np.float64)
    target = depths.copy()
    for study in np.unique(studies):
        within = studies == study
        parts = [np.flatnonzero(within & (bands == band)) for band in np.unique(bands[within])]
        for own in parts:
            places = (rankdata(depths[own]) - 0.5) / len(own)
            target[own] = np.min(
                [np.quantile(depths[each], places, method="hazen") for each in parts], axis=0
            )
    kept, cells = (target / np.maximum(depths, 1)).clip(0, 1), np.nonzero(counts)
    thinned = np.zeros(counts.shape, np.float32)
    thinned[cells] = rng.binomial(counts[cells].astype(np.int64), kept[cells[0]])
    if dataset.units != "counts":
        # A profiler needs many reads to report a taxon. The sample's rarest one shows how many.
        needed = counts.min(axis=1, where=counts > 0, initial=np.inf)
        thinned[counts * kept[:, None] < needed[:, None] * 0.999] = 0
    return thinned


def _confounders(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """As centred ranks, which tame a skewed number. Read depth is equalised instead."""
    others = {name: levels for name, levels in dataset.confounders.items() if name_hint(name) != "read depth"}
    table = encode(dataset.columns, others, pd.RangeIndex(len(dataset.y))).iloc[rows]
    ranks = table.rank(pct=True).fillna(0.5).to_numpy()
    return ranks - ranks.mean(axis=0)


def _without_repeats(design: np.ndarray, terms: int) -> np.ndarray:
    """The outcome's terms, then each confounder that the intercept and the earlier confounders lack."""
    kept = [np.ones(len(design))]
    for column in design[:, terms:].T:
        if np.linalg.matrix_rank(np.column_stack([*kept, column])) > len(kept):
            kept.append(column)
    whole = np.column_stack([design[:, :terms], *kept[1:], kept[0]])
    if len(whole) < whole.shape[1] + _SPARE_SAMPLES or np.linalg.matrix_rank(whole) < whole.shape[1]:
        raise InputError(
            "Differential abundance was not tested: these samples cannot tell the outcome from the studies "
            "and confounders. Choose fewer confounders (--confounders)."
        )
    return whole[:, :-1]
