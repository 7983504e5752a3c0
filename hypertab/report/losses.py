"""How many samples and features each step cost."""

import pandas as pd

from hypertab.design.dataset import Dataset
from hypertab.preprocessing.filters import kept_features
from hypertab.report.blocks import Block, Note, Table
from hypertab.settings import Settings
from hypertab.wording import percent


def losses(dataset: Dataset, settings: Settings) -> list[Block]:
    """What reading the files did, then a row for each later step."""
    samples, features = len(dataset.y) + sum(dataset.set_aside.values()), len(dataset.features)
    steps = [("As loaded", samples, features)]
    for reason, lost in dataset.set_aside.items():
        samples -= lost
        steps.append((f"Set aside samples with {reason}", samples, features))
    steps.append(("Dropped constant features", samples, int(kept_features(dataset.values, 0).sum())))
    if share := settings.min_prevalence:
        kept = int(kept_features(dataset.values, share).sum())
        steps.append((f"Dropped features in fewer than {percent(share)} of samples", samples, kept))
    table = pd.DataFrame(steps, columns=["Step", "Samples left", "Features left"])
    for unit in ("Samples", "Features"):
        table[f"{unit} lost"] = -table[f"{unit} left"].diff().fillna(0).astype(int)
    reading = (
        "Features are counted over all samples here. Each training fold drops its own, so it may keep fewer."
    )
    return [*(Note(note) for note in dataset.notes), Table("What each step cost", table, reading)]
