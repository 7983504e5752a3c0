"""HyperTab as scikit-learn estimators."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from hypertab.errors import InputError
from hypertab.models.hypertab.encoding import Encoding
from hypertab.models.hypertab.ensemble import Ensemble
from hypertab.models.hypertab.hyperparameters import Plan, aligned_plan, paper_plan
from hypertab.models.hypertab.rank_targets import RankTargets
from hypertab.models.hypertab.targets import Targets

_PLANS = {"aligned": aligned_plan, "paper": paper_plan}
_FLOATS = [np.float64, np.float32]


def _name_arrays(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 1 kept the arrays of the encoding and of each family by position."""
    encoding = ("start", "span", "centre", "gain")
    targets = ("activation", "masks", "first", "bias", "second", "offset")
    return fields | {
        "encoding_": dict(zip(encoding, fields["encoding_"], strict=True)),
        "targets_": [dict(zip(targets, family, strict=True)) for family in fields["targets_"]],
    }


def _add_rank_targets(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 2 had no rank targets, encoded every column, and did not bound its predictions."""
    counts = [len(family["masks"]) for family in fields["targets_"]]
    return fields | {
        "encoded_columns_": np.arange(fields["n_features_in_"]),
        "rank_targets_": [],
        "held_out_outputs_": None,
        "mask_families_": np.repeat(np.arange(len(counts)), counts),
        **({} if "classes_" in fields else {"outcome_range_": np.array([-np.inf, np.inf])}),
    }


class _HyperTab(BaseEstimator):
    stored_upgrades = (_name_arrays, _add_rank_targets)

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
            families = tuple(replace(family, size=size) for family in plan.families)
            plan = replace(plan, families=families, rank_size=size)
        if total := given.pop("n_masks", None):
            plan = plan.with_masks(total)
        return replace(plan, **given)

    def _train(self, X: np.ndarray, outcome: np.ndarray, groups: Any) -> Ensemble:
        from hypertab.models.hypertab.ensemble_fitting import fit_ensemble

        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        plan = self._plan(len(X), X.shape[1], len(outcome))
        check_consistent_length(X, groups)
        subject = np.arange(len(X)) if groups is None else np.unique(groups, return_inverse=True)[1]
        ensemble, self.mask_features_, self.held_out_outputs_ = fit_ensemble(
            X, outcome, subject, plan, self.device, rng
        )
        self.mask_families_ = np.repeat(np.arange(len(ensemble.counts)), ensemble.counts)
        return ensemble

    def _keep(self, ensemble: Ensemble) -> None:
        """As plain arrays, which a model file can hold."""
        self.encoded_columns_, self.encoding_ = ensemble.columns, ensemble.encoding._asdict()
        self.targets_ = [family._asdict() for family in ensemble.trained]
        self.rank_targets_ = [family._asdict() for family in ensemble.ranked]

    @property
    def _ensemble(self) -> Ensemble:
        return Ensemble(
            self.encoded_columns_,
            Encoding(**self.encoding_),
            [Targets(**family) for family in self.targets_],
            [RankTargets(**family) for family in self.rank_targets_],
        )

    def _checked(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "targets_")
        return validate_data(self, X, reset=False, dtype=_FLOATS)

    def _outputs(self, X: Any) -> np.ndarray:
        X = self._checked(X)
        return self._ensemble.outputs(X)

    def target_outputs_without(self, X: Any, owners: Any) -> tuple[np.ndarray, np.ndarray]:
        """Give each trained target's output with one feature hidden, that is, held at its training average.

        Parameters
        ----------
        X : array-like of shape (samples, features)
            Finite numbers, in the columns of the training table.
        owners : array-like of int, shape (features,)
            Columns with the same number are hidden together.

        Returns
        -------
        pairs : ndarray of shape (pairs, 2)
            A target, and an owner in its mask. Targets that read ranks are left out.
        outputs : ndarray of shape (samples, pairs, outputs)
            Logits or, for a regressor, the one estimate.
        """
        X = self._checked(X)
        return self._ensemble.outputs_without(X, np.asarray(owners))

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
        return self._ensemble.contributions(X)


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
        "paper" is the paper's architecture, with our scaling and optimiser.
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
    mask_families_ : ndarray of shape (targets,)
        A number for each target, equal for those of the same kind and mask size.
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

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Make the target networks, and mix and calibrate them on samples that they never saw.

        Parameters
        ----------
        X : array-like of shape (samples, features)
            Finite numbers, in any units.
        y : array-like of shape (samples,)
            Labels of at least two classes.
        groups : array-like of shape (samples,), optional
            Each row's subject, so that a subject's samples are held out together.

        Returns
        -------
        self
            The fitted estimator.
        """
        X, y = validate_data(self, X, y, dtype=_FLOATS)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The outcome has only one class. Give samples of at least two.")
        self._keep(self._train(X, np.eye(len(self.classes_))[:, codes], groups))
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
        return self._outputs(X)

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
        return softmax(self._outputs(X).mean(axis=1), axis=1)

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
        "paper" is the paper's architecture, with our scaling and optimiser.
    device : str, default="auto"
        "auto", or the torch device to train on.
    random_state : int, optional
        The seed.

    Attributes
    ----------
    mask_features_ : list of ndarray
        The positions of the columns that each target network sees.
    mask_families_ : ndarray of shape (targets,)
        A number for each target, equal for those of the same kind and mask size.
    outcome_range_ : ndarray of shape (2,)
        The least and the greatest training outcome.
    n_features_in_ : int
        The number of columns of the training table.

    See Also
    --------
    HyperTabClassifier : The same for classes.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Make the target networks, and mix and scale them on samples that they never saw.

        Parameters
        ----------
        X : array-like of shape (samples, features)
            Finite numbers, in any units.
        y : array-like of shape (samples,)
            The outcome, in any units.
        groups : array-like of shape (samples,), optional
            Each row's subject, so that a subject's samples are held out together.

        Returns
        -------
        self
            The fitted estimator.
        """
        X, y = validate_data(self, X, y, dtype=_FLOATS, y_numeric=True, ensure_min_samples=2)
        y = y.astype(float)
        centre, spread = y.mean(), y.std()
        standard = (y - centre) / (spread or 1)
        ensemble = self._train(X, standard[None], groups)
        self._keep(ensemble.rescaled(spread, np.array([centre])))
        self.held_out_outputs_ = self.held_out_outputs_ * spread + centre
        self.outcome_range_ = np.array([y.min(), y.max()])
        return self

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
        return self._outputs(X)[..., 0]

    def predict(self, X: Any) -> np.ndarray:
        """Predict the outcome.

        Parameters
        ----------
        X : array-like of shape (samples, features)
            Finite numbers, in the columns of the training table.

        Returns
        -------
        ndarray of shape (samples,)
            The mean of the targets' predictions, kept within `outcome_range_`.
        """
        return self.target_outputs(X).mean(axis=1).clip(*self.outcome_range_)
