"""How few taxa will do."""

import numpy as np
import pandas as pd

from hypertab.evaluation.panel_fits import TOLERANCE
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.smallest_panel import LARGE_LOSS, PanelCurve, smallest_panel
from hypertab.evaluation.stats.metrics import chance_level
from hypertab.models.registry import model_spec
from hypertab.report import plots
from hypertab.report.blocks import Block, Chart, Note, Table
from hypertab.report.performance import scored_axis
from hypertab.report.phrases import label, score_name
from hypertab.report.plots import Series, class_colour
from hypertab.wording import listed


def panel(results: Results) -> list[Block]:
    if (curve := smallest_panel(results)) is None:
        return []
    members = [_members(results, curve)] if curve.members else []
    return [panel_note(results, curve), _chart(results, curve), *members]


def taxa_noun(results: Results, number: int = 2) -> str:
    one, several = ("feature", "features") if results.dataset.units == "numeric" else ("taxon", "taxa")
    return one if number == 1 else several


def panel_note(results: Results, curve: PanelCurve) -> Note:
    dataset, taxa, score = results.dataset, taxa_noun(results), score_name(results)
    everything = f"{label(results.settings.lead_model)} on all {len(dataset.features):,}"
    if curve.finding == "no signal":
        return Note(
            f"No panel is named, since {everything} {taxa} does not detectably beat chance.", "caution"
        )
    scores = (
        f"Panels whose {taxa} and size were chosen inside each training fold reach {score} "
        f"{curve.nested:z.2f}, against {curve.all_taxa.value:z.2f} for {everything}: a change of "
        f"{curve.change:+z.2f}."
    )
    if not curve.members:
        return Note(
            f"No panel of up to {max(curve.by_size)} {taxa} was shown to do about as well as all. {scores}",
            "caution",
        )
    size, names = len(curve.members), listed(dataset.names[each] for each in curve.members)
    text = f"about as well as all has {size} {taxa_noun(results, size)}: {names}. {scores}"
    if curve.change.low >= -LARGE_LOSS:
        return Note(f"The smallest panel that does {text}")
    return Note(
        f"The smallest panel that may do {text} This study cannot rule out a loss of more than {LARGE_LOSS}.",
        "caution",
    )


def _chart(results: Results, curve: PanelCurve) -> Chart:
    taxa, sizes, model = taxa_noun(results), np.array(list(curve.by_size)), results.settings.lead_model
    values, low, high = np.array([[each.value, each.low, each.high] for each in curve.by_size.values()]).T
    of_all = np.full(2, curve.all_taxa.value)
    series = [
        Series("Panel", class_colour(1), values, sizes, band=(low, high)),
        Series(f"{label(model)}, all {taxa}", model_spec(model).colour, of_all, sizes[[0, -1]]),
    ]
    guessing = ([1, sizes[-1]], [chance_level(results.dataset.continuous)] * 2)
    return Chart(
        "panel",
        f"{score_name(results)} by the number of {taxa}",
        plots.lines(series, f"Number of {taxa}", scored_axis(results), guessing, "lines+markers", log_x=True),
        f"Scores on held-out samples, with 95% intervals; the dotted line is guessing. Each training fold "
        f"chose its own {taxa}, and a panel within {TOLERANCE} of all counts as about as good. A point that "
        "is picked from this curve is a little too high, so quote the score of the panels whose size was "
        "also chosen in training.",
    )


def _members(results: Results, curve: PanelCurve) -> Table:
    dataset, taxon = results.dataset, taxa_noun(results, 1)
    rows = [
        {taxon.capitalize(): dataset.names[feature], "Training folds that chose it": f"{share:.0%}"}
        for feature, share in curve.members.items()
    ]
    measured = (
        "Only these need to be measured."
        if dataset.units == "numeric"
        else "A lab would have to measure each as a share of the whole sample, and so the total too, as "
        "with a universal 16S assay; it need not identify any other taxon. Another assay needs its own "
        "validation."
    )
    return Table(
        "The smallest panel",
        pd.DataFrame(rows),
        f"Chosen from all the samples, in this order. A {taxon} that few folds chose could as well be "
        f"another; being here does not show that it matters on its own. {measured}",
    )
