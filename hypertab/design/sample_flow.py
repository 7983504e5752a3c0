"""The samples from the files to the analysis. Each row's count is the last one's, less those removed."""

import numpy as np
import pandas as pd

from hypertab.design.dataset import Dataset
from hypertab.design.preparation import tested_rows
from hypertab.settings import Settings
from hypertab.wording import count


def at_the_start(flow: pd.DataFrame) -> str:
    """Such as "490 samples in the files"."""
    return f"{count(flow['samples'][0], 'sample')} {flow['step'][0].lower()}"


def flow_table(dataset: Dataset, settings: Settings) -> pd.DataFrame:
    tested = len(tested_rows(dataset.studies, len(dataset.y), settings))
    removed = {
        "Only in the metadata": dataset.only_in_metadata,
        **{
            "Only in the table" if reason == "no metadata" else f"With {reason}": number
            for reason, number in dataset.set_aside.items()
        },
        f"Not of {settings.borrow_for}, so used for training only": len(dataset.y) - tested,
    }
    start = "In the table" if dataset.only_in_metadata is None else "In the files"
    steps = {start: 0} | {step: lost for step, lost in removed.items() if lost} | {"Analysed": 0}
    lost = np.array(list(steps.values()))
    return pd.DataFrame(
        {"step": list(steps), "removed": lost, "samples": tested + lost.sum() - lost.cumsum()}
    )
