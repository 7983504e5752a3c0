"""How sure the results are."""

import pandas as pd

from hypertab.evaluation.analyses import permutation_test
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.stats import curves
from hypertab.evaluation.stats.calibration import at_study_shares
from hypertab.evaluation.stats.inference import ALPHA
from hypertab.report import plots
from hypertab.report.blocks import Block, Chart, Table
from hypertab.report.performance import DIAGONAL, model_series, scored_axis
from hypertab.report.phrases import contrast, label, p_text, score_name
from hypertab.report.plots import GREY, Series
from hypertab.report.verdict import permutation_note
from hypertab.wording import percent


def tests(results: Results) -> list[Block]:
    chance = [
        {
            "Model": label(model),
            "Finding": "better than chance" if results.beats_chance(model) else "not detectably better",
            score_name(results): f"{results.estimates[model][results.metrics[0]]:.2f}",
            "Test": p_text(results.chance_p_values[model]),
        }
        for model in results.ranking
    ]
    # Without a signal, one model often fits a study's noise better than another.
    ahead = {
        model: "better" if results.beats_chance(model) else "neither beats chance"
        for model in results.ranking
    }
    pairs = [
        {
            "Model": label(each.better),
            "Against": label(each.worse),
            "Finding": ahead[each.better] if each.p_value < ALPHA else "no detectable difference",
            f"Lead in {score_name(results)}": f"{each.lead:+.3f}",
            "Test": p_text(each.p_value),
        }
        for each in results.comparisons
    ]
    corrected = "The p-values, unlike the intervals, are corrected for the number of"
    blocks: list[Block] = [
        Table(
            "Is each model better than chance?",
            pd.DataFrame(chance),
            f"Below 0.05 counts. {corrected} models; {label(results.settings.lead_model)}, which was fixed "
            "in advance, pays least."
            + ("" if results.leaves_studies_out else " They are one-sided, unlike the intervals."),
        )
    ]
    if pairs:
        reading = f"Each pair is compared on the same held-out samples. {corrected} pairs."
        blocks.append(Table("Is one model better than another?", pd.DataFrame(pairs), reading))
    if (test := permutation_test(results)) and (note := permutation_note(results)):
        figure = plots.histograms(
            [Series("", GREY, test.shuffled)], scored_axis(results), "Shuffles", test.observed, False
        )
        reading = (
            f"The bars are scores with the outcome shuffled, and the dotted line is the true one. {note.text}"
        )
        blocks.append(Chart("permutations", "Permutation test", figure, reading))
    return blocks


def sensitivity_table(results: Results, code: int, specificity: float) -> Table:
    rows = [
        {
            "Model": label(model),
            "Sensitivity": f"{curves.sensitivity_at(results, model, code, specificity):.0%}",
        }
        for model in results.ranking
    ]
    return Table(
        f"Sensitivity at {percent(specificity)} specificity: {contrast(results.dataset.classes, code)}",
        pd.DataFrame(rows),
        f"The share of {results.dataset.classes[code]} that is caught where {percent(specificity)} of the "
        "others are cleared, with its 95% interval. It is a point on the ROC curve, for comparing models; "
        "for a test with a fixed cut-off, quote the sensitivity and specificity of that cut-off.",
    )


def calibration_chart(results: Results, code: int) -> Chart:
    name, corrected = results.dataset.classes[code], at_study_shares(results)
    series = [
        model_series(model, *curves.calibration(corrected, model, code)[::-1])
        for model in results.settings.models
    ]
    return Chart(
        "calibration",
        f"Can the probabilities of {name} be taken at face value? (calibration)",
        plots.lines(
            series, f"Predicted probability of {name}", "Observed proportion", DIAGONAL, "lines+markers"
        ),
        f"Among samples given about the same probability, the share that truly is {name}. On the dotted "
        "line, a probability means what it says. The models weigh all classes as equally common, so their "
        "probabilities are first corrected to how common each is in this study; in a population it is "
        "another.",
    )
