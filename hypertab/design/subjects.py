"""Groups: the codes of the samples that must stay on one side of every split."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def linked(samples: int, pairs: np.ndarray) -> np.ndarray:
    graph = coo_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=(samples, samples))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def joined(*codes: np.ndarray) -> np.ndarray:
    """One code for samples that share any of these, directly or through others. A -1 links nothing."""
    rows, links = np.arange(len(codes[0])), []
    for each in codes:
        _, first, inverse = np.unique(each, return_index=True, return_inverse=True)
        links.append(np.column_stack([rows, first[inverse]])[each >= 0])
    return linked(len(rows), np.vstack(links))


def crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One code, from 0, for each combination of two codes."""
    return pd.factorize((first + 1) * (int(second.max(initial=0)) + 2) + second + 1)[0]


def sizes_by_row(codes: np.ndarray) -> np.ndarray:
    """For each row, how many rows have its code."""
    return np.bincount(codes + 1)[codes + 1]


def nests_in(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether samples that share a code of `inner` always share one of `outer`."""
    return joined(inner, outer).max() == joined(outer).max()


def subjects_in_each_class(y: np.ndarray, groups: np.ndarray, classes: int) -> np.ndarray:
    return np.bincount(np.unique(np.column_stack([groups, y]), axis=0)[:, 1], minlength=classes)
