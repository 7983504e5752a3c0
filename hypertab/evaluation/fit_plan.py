"""Every fit that a run needs, listed before any is made."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from hypertab.design.analysis_checks import check_analyses
from hypertab.design.dataset import Dataset, Inputs
from hypertab.errors import InputError
from hypertab.evaluation import splits as splitting
from hypertab.evaluation.fit_result import FitKey, Purpose
from hypertab.evaluation.splits import Split, derived_seed, shortage
from hypertab.models.registry import model_spec
from hypertab.settings import Settings

INNER_FOLDS = 3
LEARNING_SHARES = (0.2, 0.35, 0.5, 0.75)
MASK_COUNTS = (10, 25, 50, 100, 200, 400)
MASK_SIZES = (2, 5, 10, 20, 50, 100)
PANEL_SIZES = (1, 2, 3, 5, 8, 12, 20, 30, 50)
_COVARIATE_SECONDS = 0.01
_RANKING_SECONDS_A_CELL = 1e-7
_COST_OF_HOLDING_OUT = 4
_NO_ROWS = np.empty(0, dtype=int)


@dataclass(frozen=True, eq=False)
class Fit:
    key: FitKey
    split: Split
    y: np.ndarray | None = None
    """A shuffled outcome, in place of the dataset's."""

    @classmethod
    def of(cls, purpose: Purpose, model: str, split: Split, y: np.ndarray | None = None, **key: Any) -> "Fit":
        return cls(FitKey(purpose, model, repeat=split.repeat, fold=split.fold, **key), split, y)

    @property
    def params(self) -> dict[str, int]:
        """Fixed parameters of the estimator; a fit that has any is not tuned."""
        return {"n_masks": self.key.n_masks, "mask_size": self.key.mask_size} if self.key.n_masks else {}

    def expected_seconds(self, dataset: Dataset, settings: Settings) -> float:
        samples = len(self.split.training_rows)
        if self.key.inputs == "covariates":
            return _COVARIATE_SECONDS
        spec, tables = model_spec(self.key.model), [dataset.values, *(each.values for each in dataset.added)]
        if self.key.purpose == "panel":
            shape = samples, len(dataset.features)
            panels = len(PANEL_SIZES) * _COVARIATE_SECONDS + _RANKING_SECONDS_A_CELL * samples * shape[1]
            return panels + (INNER_FOLDS - 1) * (panels + spec.expected_seconds(*shape)) * bool(self.key.fold)
        seconds = sum(spec.expected_seconds(samples, table.shape[1]) for table in tables)
        if dataset.added or not dataset.covariate_table(self.key.inputs).columns.empty:
            seconds *= 1 if self.key.model == "hypertab" else _COST_OF_HOLDING_OUT
        return seconds * (1 + settings.trials * INNER_FOLDS * 0.7 if settings.tune and not self.params else 1)


def plan_fits(dataset: Dataset, settings: Settings) -> list[Fit]:
    splitting.check_splittable(dataset, settings)
    check_analyses(dataset, settings, splitting.evaluated_rows(dataset, settings))
    splits = splitting.make_splits(dataset, settings)
    fits = [final_fit(dataset, settings, model) for model in settings.models]
    fits.append(Fit.of("links", settings.lead_model, fits[0].split))
    if dataset.depths is not None:
        fits.append(Fit.of("differential", settings.lead_model, fits[0].split))
    fits += [Fit.of("main", model, split) for split, model in product(splits, settings.models)]
    if settings.borrow_for is not None:
        alone = [replace(split, borrowed=_NO_ROWS) for split in splits]
        fits += [Fit.of("alone", model, split) for split, model in product(alone, settings.models)]
    elif dataset.studies:
        fits += _transfer(dataset, settings)
    fits += _other_inputs(dataset, settings, splits)
    fits += _permutations(dataset, settings)
    if settings.learning_curve:
        fits += _learning_curve(dataset, settings, splits)
    if settings.mask_grid:
        fits += _mask_grid(dataset, splits)
    if settings.panel:
        fits += _panels(dataset, settings, [fits[0].split, *splits])
    return fits


def final_fit(dataset: Dataset, settings: Settings, model: str) -> Fit:
    rows = splitting.evaluated_rows(dataset, settings)
    return Fit.of(
        "final",
        model,
        Split(0, 0, rows, _NO_ROWS, splitting.unrelated(dataset, np.arange(len(dataset.y)), rows)),
    )


def main_keys(dataset: Dataset, settings: Settings) -> Iterator[FitKey]:
    """The fits that a run's scores are made of, without the cost of splitting."""
    by_study = dataset.studies and settings.borrow_for is None
    repeats, folds = (1, len(set(dataset.studies))) if by_study else (settings.repeats or 1, settings.folds)
    for model, repeat, fold in product(settings.models, range(1, repeats + 1), range(1, folds + 1)):
        yield FitKey("main", model, repeat=repeat, fold=fold)


def main_inputs(dataset: Dataset) -> Inputs:
    """Which side of the comparison with the confounders the main fits already are."""
    if not dataset.covariates:
        return "microbiome"
    return "both" if dataset.covariates.keys() == dataset.confounders.keys() else "chosen"


def _other_inputs(dataset: Dataset, settings: Settings, splits: list[Split]) -> Iterator[Fit]:
    if not dataset.confounders or main_inputs(dataset) == "both":
        return  # the main fits then hold each source's own predictions
    sides: tuple[Inputs, ...] = ("covariates", "microbiome", "both")
    for split, inputs in product(splits, sides):
        if inputs != main_inputs(dataset):
            # A confounder of the tested study need not be one in the studies that it borrows from.
            own = replace(split, borrowed=_NO_ROWS) if inputs == "covariates" else split
            yield Fit.of("inputs", settings.lead_model, own, inputs=inputs)


def _transfer(dataset: Dataset, settings: Settings) -> Iterator[Fit]:
    """Train on each study: test on all the others at once, and on itself by cross-validation."""
    everything = np.arange(len(dataset.y))
    for name, rows in splitting.study_rows(dataset).items():
        if shortage(dataset, rows, settings.folds):
            continue
        splits = splitting.cross_validation(dataset, rows, settings.folds, 1, settings.seed)
        if len(others := splitting.unrelated(dataset, everything, rows)):
            splits.append(Split(0, 0, rows, others))
        yield from (Fit.of("transfer", settings.lead_model, split, trained_on=name) for split in splits)


def _permutations(dataset: Dataset, settings: Settings) -> Iterator[Fit]:
    one_repeat = settings.model_copy(update={"repeats": 1})
    for number in range(1, settings.permutations + 1):
        y = splitting.permute_outcome(dataset, derived_seed(settings.seed, 0, number))
        for split in splitting.make_splits(dataset, one_repeat, y):
            yield Fit.of("permutation", settings.lead_model, split, y, permutation=number)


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
                yield Fit.of("learning", model, split, percent=round(100 * share))


def _mask_grid(dataset: Dataset, splits: list[Split]) -> Iterator[Fit]:
    sizes = [size for size in MASK_SIZES if size <= max(len(dataset.features), MASK_SIZES[0])]
    for count, size, split in product(MASK_COUNTS, sizes, splits):
        if split.repeat == 1:
            yield Fit.of("masks", "hypertab", split, n_masks=count, mask_size=size)


def _panels(dataset: Dataset, settings: Settings, splits: list[Split]) -> Iterator[Fit]:
    for split in splits:
        if reason := shortage(dataset, split.train, INNER_FOLDS, settings.group):
            raise InputError(
                f"A training fold is too small to choose a panel in: {reason}. Leave out --panel, or add "
                "samples."
            )
        yield Fit.of("panel", settings.lead_model, split)


def panel_sizes(dataset: Dataset) -> list[int]:
    return [size for size in PANEL_SIZES if size < len(dataset.features)]


def split_seed(settings: Settings, split: Split) -> int:
    return derived_seed(settings.seed, split.repeat, split.fold, 1)
