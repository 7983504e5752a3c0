"""HyperTab as scikit-learn estimators."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.optimize import nnls
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from hypertab.errors import InputError
from hypertab.models.hypertab.encoding import Encoding, learn_encoding
from hypertab.models.hypertab.hypernetwork_training import Examples, choose_device, train
from hypertab.models.hypertab.hyperparameters import Plan, aligned_plan, paper_plan
from hypertab.models.hypertab.masks import draw_masks, evidence, family_counts
from hypertab.models.hypertab.network import AlignedHypernetwork, Hypernetwork, PaperHypernetwork
from hypertab.models.hypertab.targets import Targets

_PLANS = {"aligned": aligned_plan, "paper": paper_plan}
_FLOATS = [np.float64, np.float32]
# Prediction gathers about this many values at a time, which stays in the processor's cache.
_CHUNK_VALUES = 2**18
_ALIKE = 3.0
_LEAST_SHARE = 0.02


def _name_arrays(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 1 kept the arrays of the encoding and of each family by position."""
    encoding = ("start", "span", "centre", "gain")
    targets = ("activation", "masks", "first", "bias", "second", "offset")
    return fields | {
        "encoding_": dict(zip(encoding, fields["encoding_"], strict=True)),
        "targets_": [dict(zip(targets, family, strict=True)) for family in fields["targets_"]],
    }


class _HyperTab(BaseEstimator):
    stored_upgrades = (_name_arrays,)

    def __init__(
        self,
        n_masks: int | None = None,
        mask_size: int | None = None,
        hidden_size: int | None = None,
        steps: int | None = None,
        learning_rate: float | None = None,
        architecture: str = "aligned",
        device: str = "auto",
        random_state: int | None = None,
    ) -> None:
        self.n_masks = n_masks
        self.mask_size = mask_size
        self.hidden_size = hidden_size
        self.steps = steps
        self.learning_rate = learning_rate
        self.architecture = architecture
        self.device = device
        self.random_state = random_state

    def _plan(self, samples: int, columns: int, outputs: int) -> Plan:
        if self.architecture not in _PLANS:
            raise InputError(f"architecture must be 'aligned' or 'paper', not {self.architecture!r}.")
        given: dict[str, Any] = {}
        for name in ("n_masks", "mask_size", "hidden_size", "steps", "learning_rate"):
            if (value := getattr(self, name)) is None:
                continue
            kind, noun = (Real, "number") if name == "learning_rate" else (Integral, "whole number")
            if not (isinstance(value, kind) and 0 < float(value) < np.inf):
                raise InputError(f"{name} must be a {noun} above 0, or None, not {value!r}.")
            given[name] = value
        plan = _PLANS[self.architecture](samples, columns, outputs)
        if size := given.pop("mask_size", None):
            plan = replace(plan, families=tuple(replace(family, size=size) for family in plan.families))
        plan = replace(plan, **given)
        # Every family needs a mask, and every team a mask of each family.
        families = plan.families[: plan.n_masks]
        return replace(plan, families=families, teams=min(plan.teams, plan.n_masks // len(families)))

    def _train(
        self, X: np.ndarray, outcome: np.ndarray, weight: np.ndarray, groups: Any = None
    ) -> tuple[list[Targets], np.ndarray]:
        """Fit to an (outputs, samples) outcome. Return the targets, and each sample's team.

        Where there are several teams, a sample's team is the one that never saw it.
        """
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        plan = self._plan(len(X), X.shape[1], len(outcome))
        subject = np.arange(len(X)) if groups is None else np.unique(groups, return_inverse=True)[1]
        plan = replace(plan, teams=min(plan.teams, int(subject.max()) + 1))
        device = choose_device(self.device, plan, len(X))
        order = rng.permutation(len(X))
        encoding, encoded = learn_encoding(X, order, plan.ramps)
        self.encoding_ = encoding._asdict()

        # Dealt out in order of the outcome, so that every team sees its whole range.
        level = np.bincount(subject, outcome[0]) / np.bincount(subject)
        tie_break = np.bincount(subject, order)
        team = (np.lexsort((tie_break, level)).argsort() % plan.teams)[subject]
        included = ((team[order] != np.arange(plan.teams)[:, None]) | (plan.teams == 1)).astype(np.float32)
        examples = Examples(
            encoded, outcome[:, order].astype(np.float32), included * np.float32(weight[order])
        )

        varying = encoding.gain[:: encoding.pieces, 0] > 0
        usable = np.flatnonzero(varying | ~varying.any())
        t = evidence(encoded, examples.outcome, included).reshape(plan.teams, -1, encoding.pieces)
        # The best of a column's pieces would make noise look like a widespread signal.
        teams_of = [np.arange(count) % plan.teams for count in family_counts(plan, t[:, usable, 0])]
        t = t.max(axis=2)
        masks = [
            usable[draw_masks(family, team_of, t[:, usable], rng)]
            for family, team_of in zip(plan.families, teams_of, strict=True)
        ]
        self.mask_features_ = [mask for family in masks for mask in family]

        rows = [
            encoding.rows_of(each, not family.whitened)
            for each, family in zip(masks, plan.families, strict=True)
        ]
        network: Hypernetwork
        if self.architecture == "paper":
            network = PaperHypernetwork(rows[0], plan.hidden_size, len(outcome), rng, device)
        else:
            keys = [each + len(encoded) * of[:, None] for each, of in zip(rows, teams_of, strict=True)]
            emphasis = (t.repeat(encoding.pieces) + 1) ** plan.emphasis
            emphases = [emphasis[key] for key in keys]
            pooled = [family.pooled for family in plan.families]
            network = AlignedHypernetwork(keys, emphases, pooled, plan.hidden_size, len(outcome), rng, device)
        return train(network, rows, examples, plan, rng, device), team

    def _keep(self, families: list[Targets]) -> None:
        self.targets_: list[dict[str, Any]] = [family._asdict() for family in families]

    @property
    def _families(self) -> list[Targets]:
        return [Targets(**family) for family in self.targets_]

    def _checked(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "targets_")
        return validate_data(self, X, reset=False, dtype=_FLOATS)

    def _chunks(self, X: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        encoding = Encoding(**self.encoding_)
        values = max(len(encoding.gain), *(family.masks.size for family in self._families))
        for rows in gen_batches(len(X), max(8, _CHUNK_VALUES // values)):
            yield rows, encoding.apply(X[rows])

    def _outputs(self, X: np.ndarray) -> Iterator[np.ndarray]:
        """(samples, targets, outputs), a few samples at a time."""
        for _, encoded in self._chunks(X):
            yield np.concatenate([family.outputs(encoded) for family in self._families]).transpose(2, 0, 1)

    def _mean_output(self, X: Any) -> np.ndarray:
        return np.concatenate([chunk.mean(axis=1) for chunk in self._outputs(self._checked(X))])

    def feature_contributions(self, X: Any) -> np.ndarray:
        """Say how far each column moved the mean output from that of an average training sample.

        Parameters
        ----------
        X : array-like of shape (samples, features)
            Finite numbers, in the columns of the training table.

        Returns
        -------
        ndarray of shape (samples, features, outputs)
            Logits, with an output for each class; for a regressor, one output in the outcome's units.
        """
        X = self._checked(X)
        result = np.zeros((*X.shape, self._families[0].offset.shape[1]))
        for rows, encoded in self._chunks(X):
            for family in self._families:
                pieces = family.contributions(encoded)
                result[rows] += pieces.reshape(X.shape[1], -1, *pieces.shape[1:]).sum(axis=1).swapaxes(0, 1)
        result /= len(self.mask_features_)
        return result


class HyperTabClassifier(ClassifierMixin, _HyperTab):
    """HyperTab for two or more classes, which it weights as equally common.

    It takes any numeric table and scales it itself. For raw abundances, use ``make_model("hypertab")``.
    A parameter left as None is chosen from the shape of the training table.

    Parameters
    ----------
    n_masks : int, optional
        The number of target networks.
    mask_size : int, optional
        The number of columns that each target sees. By default some see few and some many.
    hidden_size : int, optional
        The units in a target's hidden layer.
    steps : int, optional
        The number of training steps.
    learning_rate : float, optional
        The rate at the first step. It falls in a straight line to 0.
    architecture : {"aligned", "paper"}, default="aligned"
        "paper" is the method as published.
    device : str, default="auto"
        Where to train: "auto", or a torch device such as "cpu" or "cuda". Prediction is on the CPU.
    random_state : int, optional
        The seed of the masks, the initial weights and the order of training.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, in the order of the probabilities.
    mask_features_ : list of ndarray
        The positions of the columns that each target network sees.
    n_features_in_ : int
        The number of columns of the training table.

    See Also
    --------
    HyperTabRegressor : The same for a continuous outcome.

    Examples
    --------
    >>> from hypertab import HyperTabClassifier
    >>> from hypertab.simulation import synthetic_task
    >>> table = synthetic_task()
    >>> X, y = table.drop(columns="label"), table["label"]
    >>> model = HyperTabClassifier(n_masks=20, random_state=0).fit(X, y)
    >>> model.target_logits(X[:3]).shape[:2]
    (3, 20)
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Train the hypernetwork, and keep the target networks that it makes.

        Parameters
        ----------
        X : array-like of shape (samples, features)
            Finite numbers, in any units.
        y : array-like of shape (samples,)
            Labels of at least two classes.

        Returns
        -------
        self
            The fitted estimator.
        """
        X, y = validate_data(self, X, y, dtype=_FLOATS)
        check_classification_targets(y)
        self.classes_, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        if len(counts) < 2:
            raise InputError("The outcome has only one class. Give samples of at least two.")
        families, _ = self._train(X, np.eye(len(counts))[:, codes], counts.mean() / counts[codes])
        self._keep([family.centred() for family in families])
        return self

    def target_logits(self, X: Any) -> np.ndarray:
        """Give every target network's vote.

        Parameters
        ----------
        X : array-like of shape (samples, features)
            Finite numbers, in the columns of the training table.

        Returns
        -------
        ndarray of shape (samples, targets, classes)
            Logits, which add up to zero over the classes.
        """
        return np.concatenate(list(self._outputs(self._checked(X))))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give each class's probability.

        Parameters
        ----------
        X : array-like of shape (samples, features)
            Finite numbers, in the columns of the training table.

        Returns
        -------
        ndarray of shape (samples, classes)
            The softmax of the targets' mean logits, in the order of `classes_`.
        """
        return softmax(self._mean_output(X), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """Give each sample's most probable class.

        Parameters
        ----------
        X : array-like of shape (samples, features)
            Finite numbers, in the columns of the training table.

        Returns
        -------
        ndarray of shape (samples,)
            Labels from `classes_`.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class HyperTabRegressor(RegressorMixin, _HyperTab):
    """HyperTab for a continuous outcome.

    It scales the table and the outcome itself. For raw abundances, use
    ``make_model("hypertab", "regression")``.

    Parameters
    ----------
    n_masks, mask_size, hidden_size, steps : int, optional
        The number of target networks, the columns that each sees, its hidden units, and the training
        steps. Left as None, they are chosen from the shape of the training table.
    learning_rate : float, optional
        The rate at the first step, chosen likewise.
    architecture : {"aligned", "paper"}, default="aligned"
        "paper" is the method as published.
    device : str, default="auto"
        "auto", or the torch device to train on.
    random_state : int, optional
        The seed.

    Attributes
    ----------
    mask_features_ : list of ndarray
        The positions of the columns that each target network sees.
    n_features_in_ : int
        The number of columns of the training table.

    See Also
    --------
    HyperTabClassifier : The same for classes.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Train the hypernetwork, and scale its targets on samples that they never saw.

        Parameters
        ----------
        X : array-like of shape (samples, features)
            Finite numbers, in any units.
        y : array-like of shape (samples,)
            The outcome, in any units.
        groups : array-like of shape (samples,), optional
            Each row's subject, so that the scale is set on unseen subjects too.

        Returns
        -------
        self
            The fitted estimator.
        """
        X, y = validate_data(self, X, y, dtype=_FLOATS, y_numeric=True, ensure_min_samples=2)
        y = y.astype(float)
        centre, spread = y.mean(), y.std()
        standard = (y - centre) / (spread or 1)
        families, team = self._train(X, standard[None], np.ones(len(y)), groups)
        self._keep(families)
        factors = self._calibration(X, standard, team) if team.any() else np.ones(len(families))
        self._keep(
            [each.rescaled(factor * spread, centre) for each, factor in zip(families, factors, strict=True)]
        )
        return self

    def _calibration(self, X: np.ndarray, standard: np.ndarray, team: np.ndarray) -> np.ndarray:
        """A factor for each family, by least squares on samples that its targets never saw.

        It shrinks predictions toward the mean where there is little to learn, and stretches them where
        targets that each see a part of the signal are all too timid.
        """
        counts = np.array([len(family.masks) for family in self._families])
        outputs = np.concatenate(list(self._outputs(X)))[..., 0]
        unseen = np.column_stack(
            [
                part.mean(axis=1, where=np.arange(part.shape[1]) % (team.max() + 1) == team[:, None])
                for part in np.split(outputs, counts.cumsum()[:-1], axis=1)
            ]
        )
        # The penalty holds the families' shares together unless the samples say otherwise.
        alike = _ALIKE * (np.eye(len(counts)) - 1 / len(counts))
        shares, _ = nnls(np.vstack([unseen, alike]), np.append(standard, np.zeros(len(counts))))
        return np.maximum(shares, _LEAST_SHARE) * counts.sum() / counts

    def target_outputs(self, X: Any) -> np.ndarray:
        """Give every target network's prediction.

        Parameters
        ----------
        X : array-like of shape (samples, features)
            Finite numbers, in the columns of the training table.

        Returns
        -------
        ndarray of shape (samples, targets)
            In the outcome's units.
        """
        return np.concatenate(list(self._outputs(self._checked(X))))[..., 0]

    def predict(self, X: Any) -> np.ndarray:
        """Predict the outcome.

        Parameters
        ----------
        X : array-like of shape (samples, features)
            Finite numbers, in the columns of the training table.

        Returns
        -------
        ndarray of shape (samples,)
            The mean of the targets' predictions.
        """
        return self._mean_output(X)[:, 0]
