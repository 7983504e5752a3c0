"""A look at the data before training. Nothing here reaches a model."""

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import scale

from hypertab.design.dataset import Dataset
from hypertab.preprocessing.base import closure
from hypertab.preprocessing.compositional import CenteredLogRatio
from hypertab.preprocessing.filters import kept_among, prevalence, varying
from hypertab.preprocessing.pipeline import make_preprocessing
from hypertab.preprocessing.transforms import TRANSFORM_LABELS
from hypertab.report import plots
from hypertab.report.blocks import Block, Chart, Note
from hypertab.report.plots import GREY, Series, class_colour
from hypertab.settings import Settings
from hypertab.wording import count, listed

_ORDINATION_FEATURES = 500
_CELLS_DRAWN = 1_000_000


class Preview:
    """What the filters would do to the whole table. In training they are fitted again on each fold."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.varies = varying(dataset.values)
        self.prevalence = prevalence(dataset.values)

    def kept(self, settings: Settings) -> np.ndarray:
        return kept_among(self.varies, self.prevalence, settings.min_prevalence)

    def filter_note(self, settings: Settings) -> Note:
        kept, constant = int(self.kept(settings).sum()), int((~self.varies).sum())
        reasons = {"for being the same in every sample": constant, "as too rare": self.varies.sum() - kept}
        dropped = listed(
            f"{count(number, 'feature')} {reason}" for reason, number in reasons.items() if number
        )
        going_on = f"{count(len(self.dataset.y), 'sample')} and {count(kept, 'feature')} go on to training."
        return Note(
            f"{going_on} Dropped: {dropped}."
            if dropped
            else f"{going_on} None is constant, so none is dropped."
        )

    def ordination(self, settings: Settings) -> list[Block]:
        dataset, kept = self.dataset, np.flatnonzero(self.kept(settings))
        if min(len(kept), len(dataset.y)) < 3:
            return []
        values = dataset.values.take(kept[np.argsort(-self.prevalence[kept])[:_ORDINATION_FEATURES]], axis=1)
        if dataset.units == "numeric":
            values, basis = scale(SimpleImputer().fit_transform(values.astype(float))), "standardised values"
        else:
            values, basis = (
                CenteredLogRatio().fit_transform(closure(values)),
                "log-ratios of the commonest taxa",
            )
        pca = PCA(2, svd_solver="randomized", random_state=0)
        x, y = pca.fit_transform(values).T
        first, second = (
            f"PC{axis} ({share:.0%} of the variance)"
            for axis, share in enumerate(pca.explained_variance_ratio_, 1)
        )
        samples = np.array(dataset.samples)
        if dataset.continuous:
            figure = plots.shaded_points(
                Series("", GREY, y, x, dataset.samples),
                dataset.y,
                first,
                second,
                dataset.on_model_scale(settings.target),
            )
        else:
            members = [(code, name, dataset.y == code) for code, name in enumerate(dataset.classes)]
            series = [
                Series(name, class_colour(code), y[own], x[own], samples[own].tolist())
                for code, name, own in members
            ]
            figure = plots.lines(series, first, second, mode="markers")
        reading = (
            f"Each dot is a sample, and alike samples lie close (principal components of {basis}). Mixed "
            "colours are usual: a model can find what two axes do not show."
        )
        return [
            Chart("ordination", f"The samples, coloured by {settings.target} (ordination)", figure, reading)
        ]

    def filters(self, settings: Settings) -> list[Block]:
        if self.dataset.units == "numeric":
            return []
        kept, percent = self.kept(settings), 100 * self.prevalence
        series = [
            Series("Kept", class_colour(0), percent[kept]),
            Series("Dropped", GREY, percent[~kept & (percent > 0)]),
        ]
        blocks: list[Block] = [
            Chart(
                "prevalence",
                "How common each taxon is",
                plots.histograms(series, "Prevalence (% of samples)", "Taxa", shares=False, log_x=True),
                "The taxa by the share of the samples that have them, on a log axis. Rare ones can matter, "
                "so by default they stay.",
                half_width=True,
            )
        ]
        if (depths := self.dataset.depths) is not None:
            unit, axis = (1e6, "Reads (millions)") if depths.max() > 2e6 else (1, "Reads")
            series = [Series("", class_colour(0), depths / unit)]
            figure = plots.histograms(series, axis, "Samples", settings.min_depth / unit or None, False)
            reading = (
                "Samples with far fewer reads than the rest miss rare taxa; the depth filter sets them aside."
            )
            blocks.append(
                Chart("read_depth", "Read depth of the samples kept", figure, reading, half_width=True)
            )
        return blocks

    def before_and_after(self, settings: Settings) -> list[Block]:
        dataset = self.dataset
        if dataset.units == "numeric":
            return [Note("This is a plain numeric table, so it gets no transform for abundances.")]
        # Each model has its own by default; the log-ratio shows the idea.
        transform = "clr" if settings.transform in ("auto", "views") else settings.transform
        rows = np.random.default_rng(0).permutation(len(dataset.y))[
            : max(50, _CELLS_DRAWN // len(dataset.features))
        ]
        kept = self.kept(settings)
        before = (dataset.counts(rows) if transform == "ancombc" else dataset.values[rows])[:, kept]
        filled = before.any(axis=1)
        steps = make_preprocessing(transform, continuous=dataset.continuous)
        after = steps.fit_transform(pd.DataFrame(before[filled]), dataset.y[rows[filled]])
        name = TRANSFORM_LABELS[transform]
        return [
            Chart(
                "before",
                "Before: as read",
                plots.histograms([Series("", GREY, before)], "Abundance", "Share of values"),
                "Nearly all values are zero or small, and a few are huge.",
                half_width=True,
            ),
            Chart(
                "after",
                f"After: {name}",
                plots.histograms(
                    [Series("", class_colour(0), after)], name[0].upper() + name[1:], "Share of values"
                ),
                "A transform makes samples of any depth comparable. The peak at the left is the absent taxa.",
                half_width=True,
            ),
        ]
