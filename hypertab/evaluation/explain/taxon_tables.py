"""Which taxa matter, over all folds, and which way they point."""

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from hypertab.design.dataset import Dataset
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.splits import evaluated_rows

STABLE_TOP = 10
_DIFFERENTIAL_COLUMNS = ("log_fold_change", "standard_error", "p_value", "q_value")
_TABLES: WeakKeyDictionary[Results, pd.DataFrame] = WeakKeyDictionary()


def column_values(dataset: Dataset, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Some columns of the models' table, with taxa as shares of their sample."""
    taxa = columns < len(dataset.features)
    values = np.empty((len(rows), len(columns)), dtype=np.float32)
    values[:, taxa] = dataset.values[np.ix_(rows, columns[taxa])]
    if dataset.units != "numeric":
        values[:, taxa] /= dataset.totals[rows, None]
    values[:, ~taxa] = dataset.covariate_table("chosen").to_numpy()[rows][
        :, columns[~taxa] - len(dataset.features)
    ]
    return values


def importance_table(results: Results) -> pd.DataFrame:
    """`model, feature, importance, direction, name, stability, column`, the most important first.

    A taxon that a fold did not test counts as zero there. Stability is the share of folds that put it
    among their top ten.
    """
    if results not in _TABLES:
        _TABLES[results] = _importance_table(results)
    return _TABLES[results]


def _importance_table(results: Results) -> pd.DataFrame:
    dataset = results.dataset
    features = np.array([*dataset.features, *dataset.covariate_table("chosen").columns], dtype=object)
    parts = []
    for model in results.settings.models:
        fits = [fit.importance for fit in results.of("main", model) if fit.importance]
        columns, costs = np.concatenate([fit.columns for fit in fits]), [fit.costs for fit in fits]
        on_top = [(rankdata(-cost, method="max") <= STABLE_TOP) & (cost > 0) for cost in costs]
        folds = pd.DataFrame({"importance": np.concatenate(costs), "stability": np.concatenate(on_top)})
        summed = folds.groupby(columns).sum() / len(fits)
        parts.append(summed.sort_values("importance", ascending=False, kind="stable").assign(model=model))
    table = pd.concat(parts).reset_index(names="column")
    tested, position = np.unique(table["column"], return_inverse=True)
    table["feature"] = features[table["column"]]
    table["direction"] = _directions(results, tested)[position]
    table["name"] = [dataset.names.get(feature, feature) for feature in table["feature"]]
    return table[["model", "feature", "importance", "direction", "name", "stability", "column"]]


def _directions(results: Results, columns: np.ndarray) -> np.ndarray:
    dataset, target = results.dataset, results.settings.target
    rows = evaluated_rows(dataset, results.settings)
    y = dataset.y[rows]
    ranks = pd.DataFrame(column_values(dataset, rows, columns)).rank()
    if dataset.continuous:
        rising = (rankdata(y) - (len(y) + 1) / 2) @ ranks.fillna(ranks.mean()).fillna(0).to_numpy() > 0
        return np.where(rising, f"rises with {target}", f"falls with {target}")
    means = ranks.groupby(y).mean().fillna(0)
    return np.array([f"higher in {dataset.classes[code]}" for code in means.idxmax()])


def differential_table(results: Results) -> pd.DataFrame | None:
    """ANCOM-BC's result for each taxon and contrast, or None where it could not run."""
    if (found := results.differential) is None:
        return None
    dataset = results.dataset
    features = [dataset.features[column] for column in found.tested]
    if dataset.continuous:
        target = results.settings.target
        contrasts = [
            (f"per unit of {results.modelled_outcome}", f"rises with {target}", f"falls with {target}")
        ]
    else:
        reference, *others = dataset.classes
        contrasts = [
            (f"{name} against {reference}", f"higher in {name}", f"higher in {reference}") for name in others
        ]
    parts = [
        pd.DataFrame(
            {
                "name": [dataset.names[feature] for feature in features],
                "contrast": contrast,
                "direction": np.where(found.log_fold_change[:, term] > 0, up, down),
                **{name: getattr(found, name)[:, term] for name in _DIFFERENTIAL_COLUMNS},
                "feature": features,
            }
        )
        for term, (contrast, up, down) in enumerate(contrasts)
    ]
    return pd.concat(parts).sort_values("p_value", kind="stable", ignore_index=True)
