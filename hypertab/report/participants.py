"""Who was studied: the flow of samples, and Table 1."""

import numpy as np
import pandas as pd

from hypertab.design.characteristics import HEADINGS, SHANNON, TOO_FEW, subjects_noun, table_1, undescribed
from hypertab.design.sample_flow import at_the_start, flow_table
from hypertab.design.strata import ENOUGH, RARE
from hypertab.evaluation.run_results import Results
from hypertab.report import plots
from hypertab.report.blocks import Block, Chart, Table
from hypertab.wording import count, listed

_CHARACTERISTICS = 16
_STUDIES = 6


def participants(results: Results) -> list[Block]:
    return [_flow(results), _table_1(results)]


def analysed_text(results: Results) -> str:
    """Such as "60 samples (30 control and 30 case) in 20 groups by cage"."""
    classes, evidence = results.dataset.classes, results.evidence
    sizes = listed(f"{np.sum(evidence.y == code):,} {name}" for code, name in enumerate(classes))
    text = count(len(evidence.y), "sample") + f" ({sizes})" * bool(classes)
    grouped = evidence.subjects < len(evidence.y)
    return text + f" in {evidence.subjects:,} {subjects_noun(results.settings)}" * grouped


def _flow(results: Results) -> Chart:
    flow = flow_table(results.dataset, results.settings)
    boxes = [at_the_start(flow), *(count(left, "sample") for left in flow["samples"][1:-2])]
    aside = [f"{row.step}: {row.removed:,}" for row in flow[1:-1].itertuples()]
    steps = zip(boxes, aside or [""], strict=True)
    return Chart(
        "flow",
        "Flow of samples",
        plots.flow([*steps, (f"Analysed: {analysed_text(results)}", "")]),
        "From the files to the analysis. The boxes to the side were set aside, each sample under the first "
        "reason that applies. Anyone who was excluded before the files were made is not counted.",
    )


def _table_1(results: Results) -> Table:
    dataset = results.dataset
    table = table_1(dataset, results.settings)
    left_out = undescribed(dataset, results.settings, table)
    names, by_study = table["characteristic"].unique(), len(set(dataset.studies))
    hidden = by_study if dataset.classes or by_study > _STUDIES else 0
    table = table[table["characteristic"].isin(names[:_CHARACTERISTICS])]
    titles = (table["characteristic"] + ", " + table["statistic"]).mask(
        table["characteristic"].duplicated(), ""
    )
    cells = table.iloc[:, len(HEADINGS) - 1 : table.shape[1] - hidden]
    frame = pd.concat([titles.rename(HEADINGS[0]), table["value"], cells], axis=1)

    reading = ["Percentages are of the whole column. Differences between columns are not tested."]
    if dataset.grouped:
        reading.append("What is the same in all the samples of a group counts once for the group.")
    if SHANNON in names:
        reading.append("Shannon diversity uses natural logarithms and all the features, with no rarefying.")
    if cells.isin([TOO_FEW, ""]).any(axis=None) or (table["value"] == RARE).any():
        reading.append(f"No value is named, and no summary given, for fewer than {ENOUGH}.")
    more = [count(len(names) - _CHARACTERISTICS, "further characteristic")] * (len(names) > _CHARACTERISTICS)
    if more := more + [f"a column for each {results.settings.study}"] * bool(hidden):
        reading.append(f"table1.csv also has {listed(more)}.")
    if left_out:
        reading.append(
            f"Not described, since their values are unclear or may identify people: {listed(left_out)}. A "
            "column that you choose for subgroups is always described."
        )
    return Table("Table 1: who was studied", frame.reset_index(drop=True), " ".join(reading))
