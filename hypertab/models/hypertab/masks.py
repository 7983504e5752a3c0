"""Choose the columns that each target network sees."""

import numpy as np
from sklearn.utils import gen_batches

from hypertab.models.hypertab.encoding import learn_encoding
from hypertab.models.hypertab.hyperparameters import Family

_SHARPNESS = 0.5
# Past this |t| a column is surely real. Its odds then grow slowly, or it would crowd out all others.
_SURE = 4.0
_TAIL = 2
_BLOCK_VALUES = 2**19  # encoded at a time, so that a large table is never copied whole


def screen(
    X: np.ndarray, order: np.ndarray, outcome: np.ndarray, included: np.ndarray, ramps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's largest |t| over its pieces, as (teams, columns), and whether it varies at all."""
    t, varying = [], []
    for block in gen_batches(X.shape[1], max(1, _BLOCK_VALUES // len(X))):
        encoding, encoded = learn_encoding(X[:, block], order, ramps)
        t.append(evidence(encoded, outcome, included).reshape(len(included), -1, encoding.pieces).max(axis=2))
        varying.append(encoding.gain[:: encoding.pieces, 0] > 0)
    return np.hstack(t), np.concatenate(varying)


def evidence(encoded: np.ndarray, outcome: np.ndarray, included: np.ndarray) -> np.ndarray:
    """Each encoded row's largest |t| against any output, for each team: (teams, rows).

    `outcome` is (outputs, samples), and `included` marks each team's training samples: (teams, samples).
    """
    included = included[:, None]
    count = included.sum(axis=2, keepdims=True)
    centred = (outcome - (outcome * included).sum(axis=2, keepdims=True) / count) * included
    variance = np.vecdot(encoded, encoded) / encoded.shape[1]
    norms = np.sqrt(np.vecdot(centred, centred)[..., None] * variance * count)
    # One product for all teams reads the table once.
    products = (centred.reshape(-1, encoded.shape[1]) @ encoded.T).reshape(norms.shape)
    correlation = np.abs(products / (norms + 1e-12)).max(axis=1)
    # The floor keeps a perfectly separating column finite, and on top.
    return correlation * np.sqrt(count[:, 0] / np.maximum(1 - correlation**2, 0.01))


def draw_masks(family: Family, team_of: np.ndarray, t: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A mask of distinct columns for each entry of `team_of`, given |t| as (teams, columns)."""
    size = min(family.size, t.shape[1])
    masks = np.empty((len(team_of), size), np.int64)
    for team in np.unique(team_of):
        members = team_of == team
        if family.informed:
            masks[members] = _informed(t[team], members.sum(), size, rng)
        else:
            masks[members] = _even(t.shape[1], members.sum(), size, rng)
    return np.sort(masks, axis=1)


def covering_masks(columns: np.ndarray, count: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Go round and round the shuffled columns, so that none is left out while another is taken twice."""
    return np.sort(np.resize(rng.permutation(columns), (count, min(size, len(columns)))), axis=1)


def _informed(t: np.ndarray, count: int, size: int, rng: np.random.Generator) -> np.ndarray:
    odds = np.exp(_SHARPNESS * np.minimum(t, _SURE) ** 2) * np.maximum(t / _SURE, 1) ** _TAIL
    # The first arrivals of exponential clocks are a weighted draw without replacement.
    arrival = rng.standard_exponential((count, len(t)), dtype=np.float32) / odds
    return np.argpartition(arrival, size - 1, axis=1)[:, :size]


def _even(columns: int, count: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Deal shuffled columns out like cards: uniform masks in which all columns appear about equally often."""
    hands = columns // size
    decks = rng.permuted(np.tile(np.arange(columns), (-(-count // hands), 1)), axis=1)
    return decks[:, : hands * size].reshape(-1, size)[:count]
