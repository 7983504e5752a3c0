"""A results paragraph to paste into a manuscript."""

from collections.abc import Iterator

import numpy as np

from hypertab.design.sample_flow import at_the_start, flow_table
from hypertab.design.statement import batches_text, study_noun
from hypertab.evaluation.analyses import permutation_test
from hypertab.evaluation.explain.taxon_tables import differential_table
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.screening import Screening, detected_codes
from hypertab.evaluation.smallest_panel import smallest_panel
from hypertab.evaluation.source_gains import Folds, SourceComparison, against_confounders, chosen_sources
from hypertab.evaluation.stats.calibration import calibration
from hypertab.evaluation.stats.inference import ALPHA, fold_estimate
from hypertab.evaluation.stats.metrics import useful_score
from hypertab.evaluation.stats.pooled import Pooled
from hypertab.evaluation.subgroup_scores import subgroups
from hypertab.report.blocks import Block, Note
from hypertab.report.clinical import share_text
from hypertab.report.gains import gain_text, others_name, source_name
from hypertab.report.panel_curve import panel_note, taxa_noun
from hypertab.report.participants import analysed_text
from hypertab.report.phrases import label, outcome_name, p_text, predictor_name, score_name
from hypertab.report.taxon_charts import named_taxa
from hypertab.report.verdict import borrowing_note, finding
from hypertab.wording import listed, percent, with_remark

_NAMED = 5


def results_paragraph(results: Results) -> list[Block]:
    """It leads with the first model, which was fixed before any score was seen."""
    flow = flow_table(results.dataset, results.settings)
    among = f"Of {at_the_start(flow)}, we" if flow["removed"].any() else "We"
    parts = [_score, _gains, _as_a_test, _subgroups, _taxa] if results.has_signal else [_score]
    sentences = [
        f"{among} analysed {analysed_text(results)}.",
        *(each for part in parts for each in part(results)),
    ]
    return [Note(" ".join(filter(None, [*sentences, batches_text(results.dataset, results.settings)])))]


def _score(results: Results) -> Iterator[str]:
    lead, best, metric = results.settings.lead_model, results.ranking[0], results.metrics[0]
    noun, found, score = study_noun(results.settings), finding(results), score_name(results)
    if found == "cannot be tested":
        yield f"Prediction could not be tested, since each {noun} had only one outcome."
        return

    def against_chance(model: str) -> str:
        sides = "two-sided" if results.leaves_studies_out else "one-sided"
        better = "better" if results.beats_chance(model) else "not detectably better"
        return f"{better} than chance ({sides} {p_text(results.chance_p_values[model])})"

    where = f"With each {noun} left out in turn" if results.leaves_studies_out else "In cross-validation"
    yield (
        f"{where}, {label(lead)} predicted {outcome_name(results)} from {predictor_name(results)} with an "
        f"{score} of {results.estimates[lead][metric]:z.2f}, which was {against_chance(lead)}; brackets give "
        "95% confidence intervals."
    )
    if results.leaves_studies_out:
        by_study = results.fold_scores(lead)
        yield f"From {noun} to {noun} it ran from {np.nanmin(by_study):z.2f} to {np.nanmax(by_study):z.2f}."
    if best != lead:
        pair = next(each for each in results.comparisons if (each.better, each.worse) == (best, lead))
        own = "" if results.beats_chance(lead) else f", {against_chance(best)}"
        ahead = "detectably" if pair.p_value < ALPHA and results.beats_chance(best) else "not detectably"
        yield (
            f"The highest of the {len(results.ranking)} models was {label(best)}, at "
            f"{results.estimates[best][metric]:z.2f}{own}; it was {ahead} ahead of {label(lead)} "
            f"({p_text(pair.p_value)})."
        )
    elif results.ranking[1:]:
        others = (
            f"{label(model)} {results.estimates[model][metric].value:z.2f}" for model in results.ranking[1:]
        )
        yield f"The other models scored no higher: {listed(others, None)}."
    if not results.beats_chance(lead) and not results.beats_chance(best):
        yield from (
            f"{label(model)} was {against_chance(model)}."
            for model in results.ranking
            if results.beats_chance(model)
        )
    if not results.has_signal:
        ruled_out = "was ruled out" if found == "no better than chance" else "could not be ruled out"
        yield f"An {score} as high as {useful_score(results.dataset.continuous)} {ruled_out}."
    if test := permutation_test(results):
        yield f"A test with {len(test.shuffled):,} permutations of the outcome gave {p_text(test.p_value)}."
    if note := borrowing_note(results):
        yield note.text


def _gains(results: Results) -> Iterator[str]:
    table, lead = results.dataset.blocks[0].name, results.settings.lead_model
    chosen = chosen_sources(results, lead)

    def score(comparison: SourceComparison, folds: Folds) -> str:
        return f"{fold_estimate(comparison.scores(folds), results.metrics[0], results.evidence):z.2f}"

    if chosen:
        yield f"By itself, {source_name(chosen, table)} reached {score(chosen, chosen.alone[table])}."
    for comparison in filter(None, [chosen, against_confounders(results)]):
        gain, p_value = comparison.gain(table)
        yield (
            f"From {others_name(comparison, table)} alone, the {score_name(results)} was "
            f"{score(comparison, comparison.without[table])}; adding "
            f"{source_name(comparison, table)} changed it by {gain_text(gain)}, {p_text(p_value)}."
        )


def _as_a_test(results: Results) -> Iterator[str]:
    settings, codes = results.settings, detected_codes(results)
    if len(codes) != 1:
        return
    test = Screening.of(results, settings.lead_model, codes[0], settings.specificity)
    yield (
        f"At the cut-off of {test.cut_off}, chosen for {percent(settings.specificity)} specificity, "
        f"{label(settings.lead_model)} detected {settings.positive} with a sensitivity of "
        f"{test.sensitivity:.0%} and a specificity of {test.specificity:.0%}."
    )
    if settings.prevalence is not None:
        positive, negative = map(share_text, test.predictive_values(settings.prevalence))
        yield (
            f"At a prevalence of {percent(settings.prevalence)}, the positive predictive value would be "
            f"{positive} and the negative {negative}."
        )
    found = calibration(Pooled.of(results, settings.lead_model), codes[0])
    yield f"The calibration slope was {found.slope:z.2f} and the intercept {found.intercept:z.2f}."


def _subgroups(results: Results) -> Iterator[str]:
    found = subgroups(results, results.settings.lead_model)
    scores = [score for each in found if not np.isnan(score := each.scores[results.metrics[0]].value)]
    if scores[1:]:
        yield (
            f"Over {len(scores)} subgroups by {listed(results.settings.subgroups, None)}, the "
            f"{score_name(results)} ran from {min(scores):z.2f} to {max(scores):z.2f}; differences were not "
            "tested."
        )


def _taxa(results: Results) -> Iterator[str]:
    lead = results.settings.lead_model
    named = named_taxa(results, lead)
    if named.empty:
        yield f"No single feature that {label(lead)} used stood out from noise."
    else:
        leading = (with_remark(row.name, row.direction) for row in named.head(_NAMED).itertuples())
        yield f"{label(lead)} relied most on {listed(leading)}."
    if (differential := differential_table(results)) is not None:
        differing = differential.loc[differential["q_value"] < ALPHA, "feature"].nunique()
        yield (
            f"Of {differential['feature'].nunique():,} {taxa_noun(results)} tested, {differing:,} differed "
            f"in abundance (q < {ALPHA})."
        )
    if curve := smallest_panel(results):
        yield panel_note(results, curve).text
