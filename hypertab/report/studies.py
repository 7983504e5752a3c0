"""Whether the result holds from one study to another."""

import pandas as pd

from hypertab.design.statement import study_noun
from hypertab.evaluation.analyses import borrowing_gains, study_estimates, transfer_matrix
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.stats.inference import ALPHA, Estimate, fold_estimate
from hypertab.evaluation.stats.metrics import chance_level
from hypertab.evaluation.stats.ranking import rank_models
from hypertab.report import plots
from hypertab.report.benchmark_page import ranking_blocks
from hypertab.report.blocks import Block, Chart, Table
from hypertab.report.phrases import label, p_text, score_name


def studies(results: Results) -> list[Block]:
    if results.settings.borrow_for is not None:
        return [_borrowing(results)] if results.of("alone") else []
    if not results.leaves_studies_out:
        return []
    rows = [
        {"Left out": study, **{label(model): _score_text(estimate) for model, estimate in estimates.items()}}
        for study, estimates in study_estimates(results).items()
    ]
    span = (chance_level(results.dataset.continuous), 1.0)
    ranking = rank_models(results.scores.pivot_table(results.metrics[0], "study", "model"))
    return [
        Table(
            f"{score_name(results)} in each {study_noun(results.settings)}, trained on the others",
            pd.DataFrame(rows),
            "With 95% intervals. A study with only one outcome cannot be tested.",
        ),
        Chart(
            "transfer",
            f"From one study to another: {score_name(results)} of {label(results.settings.lead_model)}",
            plots.heat_map(transfer_matrix(results), "Tested on", "Trained on", span),
            "Darker is better. The diagonal is cross-validation within a study. A cell is empty where there "
            "are too few samples, once duplicates and shared subjects are taken out.",
        ),
        *(ranking_blocks(ranking, score_name(results)) if ranking else []),
    ]


def _score_text(estimate: Estimate) -> str:
    return "cannot be tested" if pd.isna(estimate.value) else f"{estimate:.2f}"


def _borrowing(results: Results) -> Table:
    metric = results.metrics[0]
    alone = {model: results.fold_scores(model, purpose="alone") for model in results.settings.models}
    rows = [
        {
            "Model": label(model),
            "Alone": f"{fold_estimate(alone[model], metric, results.evidence):.2f}",
            "Borrowing": f"{results.estimates[model][metric]:.2f}",
            "Gain": f"{gain:+.3f}",
            "Finding": f"{'differs' if p_value < ALPHA else 'no detectable difference'} ({p_text(p_value)})",
        }
        for model, (gain, p_value) in borrowing_gains(results).items()
    ]
    return Table(
        f"What {results.settings.borrow_for} gains by borrowing, in {score_name(results)}",
        pd.DataFrame(rows),
        "Both are tested on the same held-out samples of this study. The other studies only ever join the "
        "training side.",
    )
