"""The settings of one fit, chosen from the table's shape where the user gave none."""

from dataclasses import dataclass, replace

import numpy as np

BATCH_SAMPLES = 256
# Up to here a table is narrow: it can afford finer curves, and longer training.
_NARROW_COLUMNS = 128
# Up to this many cells, a table can afford ramps on every column, and overlapping rank masks.
_SMALL_CELLS = 2_000_000


@dataclass(frozen=True)
class Family:
    """Masks of one size, drawn in one way."""

    count: int
    size: int
    informed: bool = False  # drawn by each column's link to the outcome, or else uniformly
    # Trained on decorrelated columns, which brings out small differences between columns that move together.
    whitened: bool = False


@dataclass(frozen=True)
class Plan:
    families: tuple[Family, ...]  # those that are trained by gradient descent
    hidden_size: int
    steps: int
    learning_rate: float  # at the first step; it falls in a straight line to 0
    masks_per_step: int  # of each family
    aligned: bool = True  # which hypernetwork
    activation: str = "relu"
    noise: float = 0.0  # added to the inputs in training, in standard deviations
    emphasis: float = 0.0  # a feature's weights are scaled by (|t| + 1) to this power
    margin: float = 0.0  # the share of log(class frequency) added to the logits in training
    ramps: int = 0  # in each column's piecewise-linear encoding
    ramped_evidence: bool = False  # whether a column's |t| is that of its best piece
    teams: int = 1  # above 1, each team of targets trains without one part of the samples
    rank_masks: int = 0  # of the targets that compare a sample with the training samples
    rank_size: int | None = None
    rank_cover: int = 1  # where no size is given, the number of those masks that hold each column

    def with_masks(self, total: int) -> "Plan":
        """The same proportions in another number of masks. Every family that is kept has at least one."""
        usual = np.array([*(family.count for family in self.families), self.rank_masks])
        kept = (usual > 0) & (np.arange(len(usual)) < total)
        usual *= kept
        ends = np.round((total - kept.sum()) * usual.cumsum() / usual.sum())
        *counts, rank_masks = (kept + np.diff(ends, prepend=0).astype(int)).tolist()
        families = tuple(
            replace(family, count=count) for family, count in zip(self.families, counts, strict=True) if count
        )
        # Every team needs a mask of each family.
        teams = min(self.teams, *(family.count for family in families))
        return replace(self, families=families, rank_masks=rank_masks, teams=teams)


def aligned_plan(samples: int, columns: int, outputs: int) -> Plan:
    """Sharp masks, for a signal in a few columns, and broad ones, for a signal spread thin."""
    if columns <= _NARROW_COLUMNS:
        broad = max(2, round(0.7 * columns))
        families = [Family(32, max(2, columns // 10), informed=True), Family(32, broad)]
        if samples >= 5 * broad:  # enough to estimate the columns' correlations
            families.append(Family(32, broad, whitened=True))
        return Plan(
            families=tuple(families),
            hidden_size=32,
            steps=max(150, samples // 16),
            learning_rate=0.1,
            masks_per_step=4,
            noise=0.6,
            emphasis=0.9,
            ramps=4,
            ramped_evidence=True,
            margin=0.25,
            teams=4,
            rank_masks=16,
            rank_size=broad,
        )
    small = samples * columns <= _SMALL_CELLS
    return Plan(
        families=(Family(64, 64 if outputs == 1 else 10, informed=True),),
        hidden_size=8,
        steps=max(15, samples // 16) if outputs == 2 else max(40, samples // 8),
        learning_rate=0.08,
        masks_per_step=8,
        activation="tanh",
        ramps=2,
        ramped_evidence=small,
        margin=0.25,
        teams=8,
        rank_masks=16,
        rank_cover=3 if small else 1,
    )


def paper_plan(samples: int, columns: int, outputs: int) -> Plan:
    """The many small masks that the paper advises for few samples, trained 20 at a time."""
    return Plan(
        families=(Family(100, min(max(2, columns // 2), 50)),),
        hidden_size=10,
        steps=max(300 if columns <= _NARROW_COLUMNS else 60, samples // 16),
        learning_rate=5e-3,
        masks_per_step=20,
        aligned=False,
    )
