"""The settings of one fit, chosen from the table's shape where the user gave none."""

from dataclasses import dataclass

BATCH_SAMPLES = 256
# Up to here a table is narrow: it can afford finer curves, and longer training.
_NARROW_COLUMNS = 128
# Ramps triple the memory of a fit, which a very large table cannot spare.
_RAMPED_CELLS = 20_000_000


@dataclass(frozen=True)
class Family:
    """Masks of one size, drawn in one way."""

    size: int
    informed: bool = False  # drawn by each column's link to the outcome, or else uniformly
    # One step size for all features. Where most are noise, a step size each would amplify them.
    pooled: bool = False
    # Trained on decorrelated columns, which brings out small differences between columns that move together.
    whitened: bool = False


@dataclass(frozen=True)
class Plan:
    families: tuple[Family, ...]
    n_masks: int
    hidden_size: int
    steps: int
    learning_rate: float  # at the first step; it falls in a straight line to 0
    masks_per_step: int  # of each family
    activation: str = "relu"
    noise: float = 0.0  # added to the inputs in training, in standard deviations
    emphasis: float = 0.0  # a feature's weights are scaled by (|t| + 1) to this power
    informed_decay: float = 0.0  # how fast informed masks give way to the others as the signal spreads
    margin: float = 0.0  # the share of log(class frequency) added to the logits in training
    ramps: int = 0  # in each column's piecewise-linear encoding
    teams: int = 1  # above 1, each team of targets trains without one part of the samples


def aligned_plan(samples: int, columns: int, outputs: int) -> Plan:
    """Sharp masks, for a signal in a few columns, and broad ones, for a signal spread thin."""
    teams = min(4, samples) if outputs == 1 else 1
    if columns <= _NARROW_COLUMNS:
        broad = max(2, round(0.7 * columns))
        families = [Family(max(2, columns // 10), informed=True), Family(broad)]
        if samples >= 5 * broad:  # enough to estimate the columns' correlations
            families.append(Family(broad, whitened=True))
        return Plan(
            families=tuple(families),
            n_masks=32 * len(families),
            hidden_size=32,
            steps=max(150, samples // 16),
            learning_rate=0.1,
            masks_per_step=4,
            noise=0.6,
            emphasis=0.9,
            ramps=4,
            margin=0.25,
            teams=teams,
        )
    # 64 broad masks hold every column at least twice.
    broad = max(min(128, columns // 2), columns // 32)
    return Plan(
        families=(Family(10, informed=True), Family(broad, pooled=True)),
        n_masks=128,
        hidden_size=8,
        steps=max(15, samples // 16) if outputs == 2 else max(40, samples // 8),
        learning_rate=0.08,
        masks_per_step=8,
        activation="tanh",
        informed_decay=1.5,
        ramps=2 if samples * columns <= _RAMPED_CELLS else 0,
        margin=0.25,
        teams=teams,
    )


def paper_plan(samples: int, columns: int, outputs: int) -> Plan:
    """The many small masks that the paper advises for few samples, trained 20 at a time."""
    return Plan(
        families=(Family(min(max(2, columns // 2), 50)),),
        n_masks=100,
        hidden_size=10,
        steps=max(300 if columns <= _NARROW_COLUMNS else 60, samples // 16),
        learning_rate=5e-3,
        masks_per_step=20,
    )
