"""What can be said while a run is still training."""

from collections.abc import Sequence
from dataclasses import replace

from hypertab.evaluation.run_results import Results
from hypertab.report import performance, vote_charts
from hypertab.report.blocks import Block, Chart, Note
from hypertab.report.phrases import label, score_name
from hypertab.wording import listed


def early_blocks(results: Results, planned: Sequence[str]) -> list[Block]:
    """Scores and votes, which will not change. No claim is made, since the tests need every model."""
    done, metric = results.settings.models, results.metrics[0]
    scores = listed(f"{label(model)} {results.estimates[model][metric]:.2f}" for model in done)
    waiting = [*(label(model) for model in planned if model not in done), "the verdict"]
    blocks: list[Block] = [
        Note(
            f"Partial results. {score_name(results)} on held-out samples, with its 95% interval: {scores}. "
            f"Still to come: {listed(waiting, None)}.",
            "caution",
        ),
        *(Note(text, "caution") for text in (*results.dataset.questions.values(), *results.dataset.warnings)),
    ]
    charts = [next(block for block in performance.scores(results) if isinstance(block, Chart))]
    last = max(0, len(results.dataset.classes) - 1)
    charts += [vote_charts.by_class(results, model, last) for model in list(results.ensembles)[:1]]
    return blocks + [replace(chart, half_width=len(charts) > 1) for chart in charts]
