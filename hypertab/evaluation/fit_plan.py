"""Every fit that a run needs, listed before any is made."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Literal

import numpy as np

from hypertab.design.dataset import Dataset, Inputs
from hypertab.evaluation import splits as splitting
from hypertab.evaluation.splits import Split, derived_seed, shortage
from hypertab.models.registry import model_spec
from hypertab.settings import Settings

Purpose = Literal[
    "main", "final", "differential", "inputs", "alone", "transfer", "permutation", "learning", "masks"
]

INNER_FOLDS = 3
LEARNING_SHARES = (0.2, 0.35, 0.5, 0.75)
MASK_COUNTS = (10, 25, 50, 100, 200, 400)
MASK_SIZES = (2, 5, 10, 20, 50, 100)
_NO_ROWS = np.empty(0, dtype=int)


@dataclass(frozen=True, eq=False)
class Fit:
    purpose: Purpose
    model: str
    split: Split
    inputs: Inputs = "chosen"
    params: Mapping[str, Any] = field(default_factory=dict)
    """Fixed parameters of the estimator; a fit that has any is not tuned."""
    y: np.ndarray | None = None
    """A shuffled outcome, in place of the dataset's."""
    tags: Mapping[str, Any] = field(default_factory=dict)
    """What tells this fit from others of its purpose; they become columns of its scores."""

    def expected_seconds(self, dataset: Dataset, settings: Settings) -> float:
        samples = len(self.split.training_rows)
        features = 10 if self.inputs == "covariates" else len(dataset.features)
        seconds = model_spec(self.model).expected_seconds(samples, features)
        return seconds * (1 + settings.trials * INNER_FOLDS * 0.7 if settings.tune and not self.params else 1)


def plan_fits(dataset: Dataset, settings: Settings) -> dict[str, Fit]:
    """The fits, by a name that is the same each time for the same dataset and settings."""
    splitting.check_splittable(dataset, settings)
    splits = splitting.make_splits(dataset, settings)
    everything = Split(0, 0, splitting.evaluated_rows(dataset, settings), _NO_ROWS, splits[0].borrowed)
    fits = [Fit("final", model, everything) for model in settings.models]
    if dataset.depths is not None:
        fits.append(Fit("differential", settings.lead_model, everything))
    fits += [Fit("main", model, split) for split, model in product(splits, settings.models)]
    if settings.borrow_for is not None:
        alone = [replace(split, borrowed=_NO_ROWS) for split in splits]
        fits += [Fit("alone", model, split) for split, model in product(alone, settings.models)]
    elif dataset.studies:
        fits += _transfer(dataset, settings)
    fits += _other_inputs(dataset, settings, splits)
    fits += _permutations(dataset, settings)
    if settings.learning_curve:
        fits += _learning_curve(dataset, settings, splits)
    if settings.mask_grid:
        fits += _mask_grid(dataset, splits)
    return {f"{number:06d}-{fit.purpose}-{fit.model}": fit for number, fit in enumerate(fits)}


def main_inputs(dataset: Dataset) -> Inputs:
    """Which side of the covariate comparison the main fits already are."""
    if not dataset.covariates:
        return "microbiome"
    return "both" if dataset.covariates.keys() == dataset.confounders.keys() else "chosen"


def _other_inputs(dataset: Dataset, settings: Settings, splits: list[Split]) -> Iterator[Fit]:
    if not dataset.confounders:
        return
    sides: tuple[Inputs, ...] = ("covariates", "microbiome", "both")
    for split, inputs in product(splits, sides):
        if inputs != main_inputs(dataset):
            # A confounder of the tested study need not be one in the studies that it borrows from.
            own = replace(split, borrowed=_NO_ROWS) if inputs == "covariates" else split
            yield Fit("inputs", settings.lead_model, own, inputs, tags={"inputs": inputs})


def _transfer(dataset: Dataset, settings: Settings) -> Iterator[Fit]:
    """Train on each study: test on all the others at once, and on itself by cross-validation."""
    everything = np.arange(len(dataset.y))
    for name, rows in splitting.study_rows(dataset).items():
        if shortage(dataset, rows, settings.folds):
            continue
        splits = splitting.cross_validation(dataset, rows, settings.folds, 1, settings.seed)
        if len(others := splitting.unrelated(dataset, everything, rows)):
            splits.append(Split(0, 0, rows, others))
        yield from (
            Fit("transfer", settings.lead_model, split, tags={"trained_on": name}) for split in splits
        )


def _permutations(dataset: Dataset, settings: Settings) -> Iterator[Fit]:
    one_repeat = settings.model_copy(update={"repeats": 1})
    for number in range(1, settings.permutations + 1):
        y = splitting.permute_outcome(dataset, derived_seed(settings.seed, 0, number))
        for split in splitting.make_splits(dataset, one_repeat, y):
            yield Fit("permutation", settings.lead_model, split, y=y, tags={"permutation": number})


def _learning_curve(dataset: Dataset, settings: Settings, splits: list[Split]) -> Iterator[Fit]:
    for share in LEARNING_SHARES:
        smaller = [
            replace(
                split, train=splitting.subsample(dataset, split.train, share, split_seed(settings, split))
            )
            for split in splits
        ]
        if not any(shortage(dataset, split.train, INNER_FOLDS) for split in smaller):
            for split, model in product(smaller, settings.models):
                yield Fit("learning", model, split, tags={"share": share})


def _mask_grid(dataset: Dataset, splits: list[Split]) -> Iterator[Fit]:
    sizes = [size for size in MASK_SIZES if size <= max(len(dataset.features), MASK_SIZES[0])]
    for count, size, split in product(MASK_COUNTS, sizes, splits):
        if split.repeat == 1:
            params = {"n_masks": count, "mask_size": size}
            yield Fit("masks", "hypertab", split, params=params, tags=params)


def split_seed(settings: Settings, split: Split) -> int:
    return derived_seed(settings.seed, split.repeat, split.fold, 1)
