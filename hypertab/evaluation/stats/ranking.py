"""Models compared over many studies, after Demšar (2006)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from hypertab.evaluation.stats.inference import ALPHA


@dataclass(frozen=True, eq=False)
class Ranking:
    scores: pd.DataFrame
    """Studies x models, the best-ranked model first."""
    mean_ranks: pd.Series
    friedman_p_value: float
    """NaN for fewer than three models."""
    critical_difference: float
    """The gap in mean rank from which Nemenyi's test tells two models apart."""

    def nemenyi(self) -> pd.DataFrame:
        from scikit_posthocs import posthoc_nemenyi_friedman

        return posthoc_nemenyi_friedman(self.scores)

    def wilcoxon(self, first: str, second: str) -> float:
        differences = self.scores[first] - self.scores[second]
        return float(stats.wilcoxon(differences).pvalue) if differences.any() else 1.0

    def alike(self) -> list[tuple[float, float]]:
        """The widest spans of mean rank within which no two models can be told apart."""
        ranks = self.mean_ranks.to_numpy()
        if self.friedman_p_value >= ALPHA:
            return [(ranks[0], ranks[-1])]
        ends = np.searchsorted(ranks, ranks + self.critical_difference) - 1
        reaches_further = np.diff(ends, prepend=-1) > 0
        return [
            (ranks[start], ranks[end])
            for start, end in enumerate(ends)
            if end > start and reaches_further[start]
        ]


def rank_models(scores: pd.DataFrame) -> Ranking | None:
    """Rank a studies x models table in which higher is better; None without two complete rows and columns."""
    scores = scores.dropna()
    studies, models = scores.shape
    if min(studies, models) < 2:
        return None
    mean_ranks = scores.rank(axis=1, ascending=False).mean().sort_values(kind="stable")
    testable = models > 2 and (scores.nunique(axis=1) > 1).any()
    critical = stats.studentized_range.ppf(1 - ALPHA, models, np.inf) * np.sqrt(
        models * (models + 1) / (12 * studies)
    )
    return Ranking(
        scores[mean_ranks.index],
        mean_ranks,
        float(stats.friedmanchisquare(*scores.to_numpy().T).pvalue) if testable else np.nan,
        float(critical),
    )
