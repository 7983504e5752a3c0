"""A model as a clinical test: its cut-off, its calibration, and its worth at a prevalence."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hypertab.evaluation.run_results import Results
from hypertab.evaluation.screening import (
    Screening,
    benefit_of,
    decision_thresholds,
    detected_codes,
    net_benefit,
    net_benefit_band,
)
from hypertab.evaluation.stats.calibration import calibration
from hypertab.evaluation.stats.inference import Estimate
from hypertab.evaluation.stats.pooled import Pooled
from hypertab.models.registry import model_spec
from hypertab.report import plots
from hypertab.report.blocks import Block, Chart, Note, Table
from hypertab.report.phrases import contrast, label
from hypertab.report.plots import GREY, Series, class_colour
from hypertab.report.subgroup_charts import subgroup_blocks
from hypertab.wording import percent, readable_number

_PEOPLE = 10_000


def clinical_use(results: Results) -> list[Block]:
    blocks, codes = list[Block](), detected_codes(results)
    if codes and not results.has_signal:
        blocks.append(Note("No model detectably beats chance, so none is fit for use as a test.", "caution"))
    for code in codes:
        blocks += [
            cut_off_table(results, code, results.settings.specificity),
            calibration_table(results, code),
        ]
    if (prevalence := results.settings.prevalence) is not None:
        blocks += [
            predictive_value_table(results, codes[0], results.settings.specificity, prevalence),
            decision_curve(results, codes[0], prevalence),
        ]
    return blocks + subgroup_blocks(results)


def share_text(share: Estimate) -> str:
    """Near 0% or 100% the decimals are what matters."""
    from_the_ends = [min(each, 1 - each) for each in (share.value, share.low, share.high) if 0 < each < 1]
    return f"{share:.{int(np.clip(-np.log10(from_the_ends[0]), 0, 4)) if from_the_ends else 0}%}"


def cut_off_table(results: Results, code: int, specificity: float) -> Table:
    classes, rows = results.dataset.classes, []
    for model in results.ranking:
        test = Screening.of(results, model, code, specificity)
        scores = {"Sensitivity": f"{test.sensitivity:.0%}", "Specificity": f"{test.specificity:.0%}"}
        rows.append({"Model": label(model), "Cut-off": str(test.cut_off), **scores})
    usable = " Predict can apply it to new samples (--specificity)." * bool(results.settings.positive)
    return Table(
        f"The cut-off for {percent(specificity)} specificity: {contrast(classes, code)}",
        pd.DataFrame(rows),
        f"A sample is called {classes[code]} if its p_{classes[code]} is above the cut-off, which comes from "
        f"the held-out predictions.{usable} Its sensitivity and specificity, with 95% "
        "intervals, are what to expect of new samples: each fold was called by a cut-off from the other "
        "folds.",
    )


def calibration_table(results: Results, code: int) -> Table:
    found = {model: calibration(Pooled.of(results, model), code) for model in results.ranking}
    rows = [
        {"Model": label(model), "Slope": f"{each.slope:z.2f}", "Intercept": f"{each.intercept:z.2f}"}
        for model, each in found.items()
    ]
    return Table(
        f"Calibration: {contrast(results.dataset.classes, code)}",
        pd.DataFrame(rows),
        "With 95% intervals, once the probabilities allow for how common each class is in this study. The "
        "ideal slope is 1: below it a model is too sure, and above it too cautious. The ideal intercept is "
        "0: below it the probabilities are too high. Classes that do not overlap have no slope.",
    )


def predictive_value_table(results: Results, code: int, specificity: float, prevalence: float) -> Table:
    name, rows = results.dataset.classes[code], []
    for model in results.ranking:
        test = Screening.of(results, model, code, specificity)
        positive, negative = map(share_text, test.predictive_values(prevalence))
        cases = _PEOPLE * prevalence
        rows.append(
            {
                "Model": label(model),
                "Positive predictive value": positive,
                "Negative predictive value": negative,
                "Caught": _people(cases * test.sensitivity.value),
                "Missed": _people(cases * (1 - test.sensitivity.value)),
                "False alarms": _people((_PEOPLE - cases) * (1 - test.specificity.value)),
            }
        )
    return Table(
        f"Predictive values where {percent(prevalence)} of people are {name}",
        pd.DataFrame(rows),
        "The shares of positive and of negative calls that are right, with 95% intervals, at the cut-off "
        f"for {percent(specificity)} specificity. The counts are for every {_PEOPLE:,} people tested. All "
        "this holds only if that population's cases and non-cases are like this study's; in screening they "
        "are usually harder to tell apart.",
    )


def _people(number: float) -> str:
    return "undefined" if np.isnan(number) else readable_number(number, 1)


def decision_curve(results: Results, code: int, prevalence: float) -> Chart:
    model, name = results.settings.lead_model, results.dataset.classes[code]
    held_out, thresholds = Pooled.of(results, model), decision_thresholds(prevalence)
    population = code, prevalence, thresholds

    def curve(side: str, colour: str, benefit: np.ndarray) -> Series:
        return Series(side, colour, 100 * benefit, 100 * thresholds)

    low, high = net_benefit_band(held_out, *population)
    own = curve(label(model), model_spec(model).colour, net_benefit(held_out, *population))
    curves = [replace(own, band=(100 * low, 100 * high))]
    for at, (source, folds) in enumerate(results.alone(results.of("main", model)).items(), 1):
        alone = net_benefit(replace(held_out, predicted=np.concatenate(folds)), *population)
        curves.append(curve(f"{source[0].upper()}{source[1:]} alone", class_colour(at), alone))
    curves.append(curve("Treat all", GREY, benefit_of(1, 1, prevalence, thresholds)))
    return Chart(
        "decision_curve",
        f"Decision curve where {percent(prevalence)} of people are {name}",
        plots.lines(
            curves,
            "Threshold probability (%)",
            "Net benefit per 100 people",
            ([0, 100 * thresholds[-1]], [0, 0]),
            y_range=(-20 * prevalence, 105 * prevalence),
        ),
        "The threshold is the risk from which you would act, for example with a further test. Net benefit is "
        "the cases found, less the false alarms weighed by that threshold. The model is shown to help where "
        "its whole band, a 95% interval, is above both acting on everyone (treat all) and on no one (the "
        "dotted line). The probabilities allow for this prevalence. A gap between lines can be luck.",
    )
