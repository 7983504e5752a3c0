"""Any model on the taxa, combined with models of other sources inside the training samples."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from hypertab.errors import InputError
from hypertab.models.held_out import fit_with_groups, held_out_outputs, raw_outputs
from hypertab.models.sources.mixing import Mix, fit_mix
from hypertab.models.spec import Task
from hypertab.preprocessing.base import as_frame
from hypertab.wording import examples

Sources = Mapping[str, tuple[Pipeline, Sequence[str]]]


class _Combination(BaseEstimator):
    """`others` has each further source's pipeline and columns. All remaining columns go to `taxa`."""

    def __init__(self, taxa: Pipeline, others: Sources, random_state: int | None = None) -> None:
        self.taxa = taxa
        self.others = others
        self.random_state = random_state

    def _fit(self, X: Any, y: np.ndarray, groups: Any) -> None:
        subject = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
        models, held_out = [], []
        pipelines = [self.taxa, *(pipeline for pipeline, _ in self.others.values())]
        for pipeline, table in zip(pipelines, self.tables(X), strict=True):
            models.append(fit_with_groups(clone(pipeline), table, y, subject))
            held_out.append(held_out_outputs(models[-1], table, y, subject, self.random_state))
        self.models_ = models
        self.mix_ = fit_mix(np.array(held_out), y, subject)._asdict()
        self.mixes_without_ = [
            fit_mix(np.delete(held_out, source, axis=0), y, subject)._asdict()
            for source in range(len(models))
        ]

    def tables(self, X: Any) -> list[pd.DataFrame]:
        """Each source's columns, the taxa first."""
        frame = as_frame(X)
        named = [name for _, columns in self.others.values() for name in columns]
        if absent := [name for name in named if name not in frame]:
            raise InputError(f"The model also needs {examples(absent)}. Add them to the table.")
        return [frame.drop(columns=named), *(frame[list(columns)] for _, columns in self.others.values())]

    def _outputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return np.array([raw_outputs(*pair) for pair in zip(self.models_, self.tables(X), strict=True)])

    def _finished(self, outputs: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _combined(self, X: Any) -> np.ndarray:
        outputs = self._outputs(X)
        return self._finished(Mix(**self.mix_).apply(outputs))

    def predict_by_source(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """For each source, the taxa first: its predictions alone, and those of all the others together."""
        outputs = self._outputs(X)
        without = (
            Mix(**mix).apply(np.delete(outputs, source, axis=0))
            for source, mix in enumerate(self.mixes_without_)
        )
        return np.array(list(map(self._finished, outputs))), np.array(list(map(self._finished, without)))


class CombinedClassifier(ClassifierMixin, _Combination):
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self._fit(X, codes, groups)
        return self

    def _finished(self, outputs: np.ndarray) -> np.ndarray:
        return softmax(outputs, axis=1)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._combined(X)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class CombinedRegressor(RegressorMixin, _Combination):
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        y = np.asarray(y, dtype=float)
        self.outcome_range_ = np.array([y.min(), y.max()])
        self._fit(X, y, groups)
        return self

    def _finished(self, outputs: np.ndarray) -> np.ndarray:
        return outputs[:, 0].clip(*self.outcome_range_)

    def predict(self, X: Any) -> np.ndarray:
        return self._combined(X)


def combined(task: Task, taxa: Pipeline, others: Sources, random_state: int | None) -> Pipeline:
    if not others:
        return taxa
    kind = CombinedClassifier if task == "classification" else CombinedRegressor
    return Pipeline([("model", kind(taxa, others, random_state))])


def combination_in(model: Any) -> _Combination | None:
    return model["model"] if isinstance(model["model"], _Combination) else None
