"""Which taxa matter, over all folds, and which way they point."""

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import stats

from hypertab.design.dataset import Dataset
from hypertab.evaluation.explain.importance import Importance, block_of
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.splits import evaluated_rows
from hypertab.evaluation.stats.inference import ALPHA

STABLE_TOP = 10
_MOST_FOLDS = 2 / 3
_DIFFERENTIAL_COLUMNS = ("log_fold_change", "standard_error", "p_value", "q_value")
_IMPORTANCE_COLUMNS = [
    *("model", "feature", "importance", "direction", "name", "stability"),
    *("low", "high", "beats_noise", "source", "column"),
]
_NOTHING_TESTED = Importance(np.empty(0, dtype=int), np.empty(0))
_TABLES: WeakKeyDictionary[Results, pd.DataFrame] = WeakKeyDictionary()


def column_values(dataset: Dataset, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Some columns of the models' table, with taxa as shares of their sample."""
    tables = [
        dataset.values,
        *(each.values for each in dataset.added),
        dataset.covariate_table("chosen").to_numpy(),
    ]
    values, places = np.empty((len(rows), len(columns)), dtype=np.float32), block_of(dataset, columns)
    for place in np.unique(places):
        block, own = dataset.blocks[place], places == place
        values[:, own] = tables[place][np.ix_(rows, columns[own] - block.columns.start)]
        if block.is_composition:
            values[:, own] /= (tables[place].sum(axis=1) if place else dataset.totals)[rows, None]
    return values


def importance_table(results: Results) -> pd.DataFrame:
    """Each model's features, the most important first. One that a fold did not test is zero there.

    Among hundreds of taxa, some go with the outcome by luck in every fold alike, and so look important and
    stable. A taxon therefore `beats_noise` only if its link is stronger than the luckiest would have, and the
    model beats chance and gains from it. Only such a taxon has a `stability`.
    """
    if results not in _TABLES:
        _TABLES[results] = _importance_table(results)
    return _TABLES[results]


def _importance_table(results: Results) -> pd.DataFrame:
    dataset = results.dataset
    features = dataset.table(np.arange(1)).columns.to_numpy(dtype=object)
    table = pd.concat([_over_folds(results, model) for model in results.settings.models], ignore_index=True)
    tested, position = np.unique(table["column"], return_inverse=True)
    table["feature"] = features[table["column"]]
    table["direction"] = _directions(results, tested)[position]
    table["name"] = [dataset.names.get(feature, feature) for feature in table["feature"]]
    table["source"] = [dataset.blocks[place].name for place in block_of(dataset, table["column"].to_numpy())]
    return table[_IMPORTANCE_COLUMNS]


def _over_folds(results: Results, model: str) -> pd.DataFrame:
    fits = [fit.importance for fit in results.of("main", model) if fit.importance] or [_NOTHING_TESTED]
    columns = np.unique(np.concatenate([fit.columns for fit in fits]))
    costs = np.zeros((len(fits), len(columns)))
    for fold, fit in enumerate(fits):
        costs[fold, np.searchsorted(columns, fit.columns)] = fit.costs
    mean, freedom = costs.mean(axis=0), max(len(fits) - 1, 1)
    variance = (1 / len(fits) + results.evidence.test_to_train) * ((costs - mean) ** 2).sum(axis=0) / freedom
    half = stats.t.ppf(1 - ALPHA / 2, freedom) * np.sqrt(variance)
    on_top = (stats.rankdata(-costs, method="max", axis=1) <= STABLE_TOP) & (costs > 0)
    gains = (costs > 0).mean(axis=0) >= _MOST_FOLDS
    beats_noise = (results.link_q_values[columns] < ALPHA) & gains & (mean > 0) & results.beats_chance(model)
    found = {
        "importance": mean,
        "low": mean - half,
        "high": mean + half,
        "beats_noise": beats_noise,
        "stability": np.where(beats_noise, on_top.mean(axis=0), np.nan),
    }
    table = pd.DataFrame(found).assign(model=model, column=columns)
    return table.sort_values("importance", ascending=False, kind="stable")


def _directions(results: Results, columns: np.ndarray) -> np.ndarray:
    dataset, target = results.dataset, results.settings.target
    rows = evaluated_rows(dataset, results.settings)
    y = dataset.y[rows]
    ranks = pd.DataFrame(column_values(dataset, rows, columns)).rank()
    if dataset.continuous:
        rising = (stats.rankdata(y) - (len(y) + 1) / 2) @ ranks.fillna(ranks.mean()).fillna(0).to_numpy() > 0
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
