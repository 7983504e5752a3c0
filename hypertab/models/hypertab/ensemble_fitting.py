"""Fitting all families of targets, and mixing them."""

from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from hypertab.models.held_out import deal_folds
from hypertab.models.hypertab.encoding import learn_encoding
from hypertab.models.hypertab.ensemble import Ensemble
from hypertab.models.hypertab.hypernetwork_training import Examples, choose_device, train
from hypertab.models.hypertab.hyperparameters import Plan
from hypertab.models.hypertab.masks import covering_masks, draw_masks, screen
from hypertab.models.hypertab.network import AlignedHypernetwork, Hypernetwork, PaperHypernetwork
from hypertab.models.hypertab.rank_targets import fit_rank_targets, learn_steps
from hypertab.models.temperature import fit_temperature

# Rank targets need memory as the square of their training samples, and time as the cube.
_MOST_COMPARED = 4000
# Between a sample's class and the others, as the rank targets' goal. The wider, the more they count.
_LOGIT_GAP = 8.0
_ALIKE = 2.5  # a family needs a clear lead on held-out samples to outweigh another
_LEAST_SHARE = 0.02


def fit_ensemble(
    X: np.ndarray, outcome: np.ndarray, subject: np.ndarray, plan: Plan, device: str, rng: np.random.Generator
) -> tuple[Ensemble, list[np.ndarray], np.ndarray]:
    """Fit to an (outputs, samples) outcome: one-hot classes, or a standardised number.

    Returns the ensemble, each target's columns, and the (samples, outputs) answers of the targets that never
    saw each sample. With one team those are NaN: the families count alike and nothing is calibrated.
    """
    classes = len(outcome) > 1
    value = outcome.argmax(axis=0) if classes else outcome[0]
    weight = len(X) / len(outcome) / outcome.sum(axis=1)[value] if classes else np.ones(len(X))
    plan = replace(plan, teams=min(plan.teams, int(subject.max()) + 1))
    team = deal_folds(value, subject, plan.teams, rng)
    ensemble, masks = _fit_trained(X, outcome, weight, team, plan, device, rng)

    goal = _LOGIT_GAP * (outcome - 1 / len(outcome)) if classes else outcome
    answers, rows = np.full(outcome.T.shape, np.nan), np.arange(len(X))
    if len(X) > _MOST_COMPARED:
        by_outcome = np.lexsort((rng.random(len(X)), value))
        rows = by_outcome[np.linspace(0, len(X) - 1, _MOST_COMPARED).astype(int)]
        X, goal, value, weight = X[rows], goal[:, rows], value[rows], weight[rows]
        subject, team = subject[rows], team[rows]
    held_out = _unseen_outputs(ensemble, X, team, plan.teams) if plan.teams > 1 else []
    if plan.rank_masks:
        steps = learn_steps(X)
        usable = np.unique(steps.column) if len(steps.column) else np.arange(X.shape[1])
        size = plan.rank_size or -(-plan.rank_cover * len(usable) // plan.rank_masks)
        broad = covering_masks(usable, plan.rank_masks, size, rng)
        ranked, unseen = fit_rank_targets(steps, broad, goal, weight, subject)
        ensemble = ensemble._replace(ranked=[ranked])
        masks.extend(broad)
        held_out.append(unseen)

    counts = np.array(ensemble.counts)
    shares, factor, shift = np.full(len(counts), 1 / len(counts)), 1.0, np.zeros(len(outcome))
    if plan.teams > 1:
        shares = _shares(np.array(held_out), goal, weight)
        mixed = np.tensordot(shares, held_out, 1).T
        if classes:
            factor, shift = fit_temperature(mixed, value)
        answers[rows] = factor * mixed + shift
    return ensemble.rescaled(factor * shares * counts.sum() / counts, shift), masks, answers


def _fit_trained(
    X: np.ndarray,
    outcome: np.ndarray,
    weight: np.ndarray,
    team: np.ndarray,
    plan: Plan,
    device_name: str,
    rng: np.random.Generator,
) -> tuple[Ensemble, list[np.ndarray]]:
    """Draw the masks of the plan's families, and train their hypernetwork."""
    device = choose_device(device_name, plan, len(X))
    order = rng.permutation(len(X))
    included = ((team[order] != np.arange(plan.teams)[:, None]) | (plan.teams == 1)).astype(np.float32)
    shuffled = outcome[:, order].astype(np.float32)

    t, varying = screen(X, order, shuffled, included, plan.ramps if plan.ramped_evidence else 0)
    usable = np.flatnonzero(varying | ~varying.any())
    teams_of = [np.arange(family.count) % plan.teams for family in plan.families]
    masks = [
        usable[draw_masks(family, team_of, t[:, usable], rng)]
        for family, team_of in zip(plan.families, teams_of, strict=True)
    ]

    columns = np.unique(np.concatenate(masks, axis=None))
    encoding, encoded = learn_encoding(X[:, columns], order, plan.ramps)
    rows = [
        encoding.rows_of(columns.searchsorted(each), not family.whitened)
        for each, family in zip(masks, plan.families, strict=True)
    ]
    network: Hypernetwork
    if plan.aligned:
        keys = [each + len(encoded) * of[:, None] for each, of in zip(rows, teams_of, strict=True)]
        emphasis = (t[:, columns].repeat(encoding.pieces) + 1) ** plan.emphasis
        emphases = [emphasis[key] for key in keys]
        network = AlignedHypernetwork(keys, emphases, plan.hidden_size, len(outcome), rng, device)
    else:
        network = PaperHypernetwork(rows[0], plan.hidden_size, len(outcome), rng, device)
    examples = Examples(encoded, shuffled, included * np.float32(weight[order]))
    families = train(network, rows, examples, plan, rng, device)
    if len(outcome) > 1:
        families = [family.centred() for family in families]
    return Ensemble(columns, encoding, families, []), [mask for family in masks for mask in family]


def _unseen_outputs(ensemble: Ensemble, X: np.ndarray, team: np.ndarray, teams: int) -> list[np.ndarray]:
    """For each trained family, the (outputs, samples) mean of the targets that never saw the sample."""
    unseen = np.empty((len(ensemble.trained), ensemble.trained[0].offset.shape[1], len(X)))
    for number in np.unique(team):
        members = [family.part(slice(number, None, teams)) for family in ensemble.trained]
        samples = np.flatnonzero(team == number)
        for rows, encoded in ensemble.chunks(X[samples]):
            unseen[..., samples[rows]] = [family.outputs(encoded).mean(axis=0) for family in members]
    return list(unseen)


def _shares(held_out: np.ndarray, goal: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """A positive factor for each family, by least squares on its (outputs, samples) held-out answers.

    It shrinks predictions where there is little to learn, and stretches them where targets that each see a
    part of the signal are all too timid.
    """
    families = len(held_out)
    scale = np.sqrt(weight / (np.square(goal).sum(axis=0).mean() or 1))
    # The penalty holds the families' shares together unless the samples say otherwise.
    alike = _ALIKE * (np.eye(families) - 1 / families)
    answers = (held_out * scale).reshape(families, -1).T
    shares, _ = nnls(np.vstack([answers, alike]), np.append(goal * scale, np.zeros(families)))
    return np.maximum(shares, _LEAST_SHARE)
