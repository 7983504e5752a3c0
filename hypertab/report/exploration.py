"""The optional analyses: more samples, other masks, and what tuning chose."""

from collections import Counter

import numpy as np
import pandas as pd

from hypertab.evaluation.analyses import learning_scores, mask_grid
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.stats.inference import ALPHA, paired_difference
from hypertab.report import plots
from hypertab.report.blocks import Block, Chart, Note, Table
from hypertab.report.performance import model_series, scored_axis
from hypertab.report.phrases import label, score_name
from hypertab.wording import readable_number


def exploration(results: Results) -> list[Block]:
    settings = results.settings
    return [
        *(_learning_curve(results) if settings.learning_curve else []),
        *(_masks(results) if results.of("masks") else []),
        *([_tuning(results)] if settings.tune else []),
    ]


def _learning_curve(results: Results) -> list[Block]:
    scores = learning_scores(results)
    if len(scores) < 2:
        return [Note("There are too few samples to draw a learning curve.")]
    sizes, (lead, *others) = np.array(list(scores)), results.settings.models
    means = {
        model: np.array([np.nanmean(each[model]) for each in scores.values()]) for model in (lead, *others)
    }
    half = int(sizes[np.abs(sizes[:-1] - sizes[-1] / 2).argmin()])
    gain, p_value = paired_difference(scores[sizes[-1]][lead], scores[half][lead], results.evidence)
    outlook = (
        "It is still learning, so more samples would probably help."
        if p_value < ALPHA and gain.value > 0
        else "That is no detectable gain, so it is unclear whether more samples would help."
    )
    blocks: list[Block] = [
        Note(
            f"From {half:,} to {sizes[-1]:,} training samples, {label(lead)} gains {gain:+.3f} in "
            f"{score_name(results)}. {outlook}"
        ),
        Chart(
            "learning_curve",
            "Would more samples help? (learning curve)",
            plots.lines(
                [model_series(model, values, sizes) for model, values in means.items()],
                "Training samples",
                scored_axis(results),
                mode="lines+markers",
            ),
            "The held-out samples are the same throughout. A line that still climbs at the right would "
            "gain from more.",
        ),
    ]
    if others:
        leads = [model_series(model, means[lead] - means[model], sizes) for model in others]
        figure = plots.lines(
            leads,
            "Training samples",
            f"Lead in {score_name(results)}",
            (sizes[[0, -1]].tolist(), [0, 0]),
            "lines+markers",
        )
        blocks.append(
            Chart(
                "learning_leads",
                f"The lead of {label(lead)} over each model",
                figure,
                f"Above the dotted line, {label(lead)} is ahead.",
            )
        )
    return blocks


def _masks(results: Results) -> list[Block]:
    grid = mask_grid(results)
    span = (float(grid.min(axis=None)), float(grid.max(axis=None)))
    return [
        Note("Exploration, not a score to publish: the best of many cells is partly luck.", "caution"),
        Chart(
            "mask_grid",
            f"{score_name(results)} of HyperTab by the number and size of its masks",
            plots.heat_map(grid, "Number of masks (networks)", "Features in each mask", span),
            "Darker is better. If small masks do well, a few features carry the signal; if only large ones "
            "do, it is spread thin. No cell is a score to publish.",
        ),
    ]


def _tuning(results: Results) -> Table:
    def shown(params: dict[str, object]) -> str:
        values = (
            f"{name} {readable_number(value)}" if isinstance(value, float) else f"{name} {value}"
            for name, value in params.items()
        )
        return ", ".join(values) or "its defaults"

    rows = []
    for model in results.settings.models:
        kept = Counter(not fit.params for fit in results.of("main", model))
        rows.append(
            {
                "Model": label(model),
                "Folds that kept the defaults": f"{kept[True]} of {kept.total()}",
                "Chosen for the final model": shown(results.of("final", model)[0].params),
            }
        )
    reading = (
        f"Each model had {results.settings.trials} trials inside each training fold; held-out samples "
        "took no part."
    )
    return Table("What tuning chose", pd.DataFrame(rows), reading)
