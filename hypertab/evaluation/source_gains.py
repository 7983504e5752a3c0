"""What each source adds to the others, on the same held-out samples."""

from dataclasses import dataclass, replace

import numpy as np

from hypertab.evaluation.fit_plan import main_inputs
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.stats import curves
from hypertab.evaluation.stats.inference import Estimate, paired_difference, subject_bootstrap
from hypertab.evaluation.stats.metrics import METRICS

CONFOUNDERS = "confounders"
Folds = list[np.ndarray]


@dataclass(frozen=True, eq=False)
class SourceComparison:
    """One model's predictions, fold by fold."""

    results: Results
    model: str
    rows: Folds
    together: Folds
    alone: dict[str, Folds]
    without: dict[str, Folds]
    """For each source whose gain is tested, the predictions of all the others."""

    def scores(self, folds: Folds) -> np.ndarray:
        y, metric = self.results.dataset.y, METRICS[self.results.metrics[0]].compute
        return np.array(
            [metric(y[rows], predicted) for rows, predicted in zip(self.rows, folds, strict=True)]
        )

    def gain(self, source: str) -> tuple[Estimate, float]:
        with_it, without = self.scores(self.together), self.scores(self.without[source])
        # The two sides share a model, and so much of their luck: here the repeats may count as folds.
        return paired_difference(with_it, without, replace(self.results.evidence, repeats=1))

    def roc(self, folds: Folds, code: int) -> np.ndarray:
        return curves.roc_of(self.results.dataset.y, self.rows, folds, code)

    def sensitivity(self, folds: Folds, code: int, specificity: float) -> Estimate:
        return curves.sensitivity_of(
            self.results.dataset, np.concatenate(self.rows), np.concatenate(folds), code, specificity
        )

    def sensitivity_gain(self, source: str, code: int, specificity: float) -> Estimate:
        """Both sides are redrawn with the same subjects, and each sets its own cut-off."""
        dataset, rows = self.results.dataset, np.concatenate(self.rows)
        positive = dataset.y[rows] == code
        sides = [np.concatenate(folds)[:, code] for folds in (self.together, self.without[source])]

        def gain(drawn: np.ndarray) -> float:
            with_it, without = (curves.caught(positive[drawn], side[drawn], specificity) for side in sides)
            return with_it - without

        found = subject_bootstrap(gain, dataset.groups[rows])
        # A bootstrap closes up where the two sides happen to agree, yet one case more or less is always luck.
        one_case = 1 / len(np.unique(dataset.groups[rows][positive]))
        return Estimate(found.value, found.low - one_case, found.high + one_case).within(-1, 1)


def chosen_sources(results: Results, model: str) -> SourceComparison | None:
    """The taxa, added tables and covariates that the model was given; None if that is one source."""
    fits = results.of("main", model)
    if not (alone := results.alone(fits)):
        return None
    without = {
        source: [fit.by_source.without[at] for fit in fits if fit.by_source]
        for at, source in enumerate(alone)
    }
    return SourceComparison(
        results, model, [fit.rows for fit in fits], [fit.predicted for fit in fits], alone, without
    )


def against_confounders(results: Results) -> SourceComparison | None:
    """The first model's tables, under the main one's name, against the confounders."""
    model, table = results.settings.lead_model, results.dataset.blocks[0].name
    if not (fits := results.of("inputs", model)):
        return None
    main = results.of("main", model)

    def side(inputs: str) -> Folds:
        own = (
            main
            if inputs == main_inputs(results.dataset)
            else [fit for fit in fits if fit.key.inputs == inputs]
        )
        return [fit.predicted for fit in own]

    alone = {CONFOUNDERS: side("covariates"), table: side("microbiome")}
    return SourceComparison(
        results, model, [fit.rows for fit in main], side("both"), alone, {table: alone[CONFOUNDERS]}
    )
