"""The methods text on the statistics, and on the analyses that follow the scores."""

from collections.abc import Iterator

from hypertab.design.name_hints import name_hint
from hypertab.design.statement import study_noun
from hypertab.evaluation.explain.importance import CANDIDATES
from hypertab.evaluation.explain.noise_test import SHUFFLES
from hypertab.evaluation.fit_plan import INNER_FOLDS, panel_sizes
from hypertab.evaluation.panel_fits import TOLERANCE
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.smallest_panel import LARGE_LOSS
from hypertab.evaluation.stats.calibration import SLOPE_INFLATION
from hypertab.evaluation.stats.inference import LUCK_COUNTS, STUDIES_DIFFER
from hypertab.evaluation.stats.metrics import useful_score
from hypertab.evaluation.stats.pooled import INFLATION
from hypertab.preprocessing.ancombc import MIN_PREVALENCE, PSEUDOCOUNT
from hypertab.report.panel_curve import taxa_noun
from hypertab.report.phrases import label, score_name
from hypertab.wording import count, listed, percent


def statistics(results: Results) -> Iterator[str]:
    dataset, settings = results.dataset, results.settings
    averaged = " and, for AUROC, over each class against the rest" * (len(dataset.classes) > 2)
    yield (
        f"Scores are means over the folds{averaged}. Their 95% intervals and paired t-tests use a variance "
        "corrected for overlapping folds (Nadeau and Bengio, 2003)."
    )
    if dataset.classes:
        yield (
            "Intervals of AUROC, balanced accuracy and average precision were widened, where needed, to the "
            "score interval for the number of subjects (Wilson, 1927)."
        )
    yield from _chance_test(results)
    if settings.models[1:]:
        yield (
            f"{label(settings.lead_model)} had nine tenths of the 5% error rate, and the other models shared "
            "the rest. Tests between models gave no credit for repeats, and were corrected for the number of "
            "pairs (Holm, 1979)."
        )
    yield (
        "If no model beat chance, the result was called inconclusive unless the best interval ruled out an "
        f"{score_name(results)} of {useful_score(dataset.continuous)}."
    )


def _chance_test(results: Results) -> Iterator[str]:
    continuous, noun = results.dataset.continuous, study_noun(results.settings)
    if not results.leaves_studies_out:
        yield "Each model was compared with chance by " + (
            "a one-sided t-test of R² with the same variance."
            if continuous
            else "a one-sided test of the AUROC, with the Mann-Whitney variance inflated up to "
            f"{LUCK_COUNTS}-fold for cross-validation."
        )
        return
    yield (
        f"A model was taken to hold in a new {noun} if a two-sided t-test of its mean {score_name(results)} "
        f"over each left-out {noun} differed from chance, and the whole 95% interval lay above it."
    )
    if continuous:
        yield f"In a single {noun}, the interval was a bootstrap of subjects."
        return
    yield (
        f"For that test and interval, the variance was instead {LUCK_COUNTS} times the Mann-Whitney variance "
        f"within a {noun}, plus that from one {noun} to another, whose standard deviation was taken to be at "
        f"least {STUDIES_DIFFER}. In a single {noun}, the interval was the wider of Wilson's and one by "
        "subject (DeLong et al., 1988)."
    )


def permutations(results: Results) -> Iterator[str]:
    if results.of("permutation"):
        yield (
            f"The whole pipeline of {label(results.settings.lead_model)} was rerun, with one repeat of the "
            f"splits, on {results.settings.permutations} permutations of the outcome that kept subjects, "
            "pairs and studies intact."
        )


def clinical(results: Results) -> Iterator[str]:
    settings, with_classes = results.settings, bool(results.dataset.classes)
    if with_classes:
        yield (
            f"Sensitivity at {percent(settings.specificity)} specificity was read from the pooled held-out "
            "predictions, with the wider of a subject bootstrap and a Wilson interval. The cut-off was the "
            "lowest probability that reached this specificity in them. Its own sensitivity and specificity "
            "were estimated by calling each fold with a cut-off chosen on the other folds' subjects. For "
            "calibration, probabilities were corrected from equally common classes to their shares in the "
            "study; the slope is that of a logistic regression on their logit, and the intercept holds the "
            "slope at 1."
        )
    if settings.prevalence is not None:
        yield (
            f"For a prevalence of {percent(settings.prevalence)}, predictive values followed by Bayes' rule, "
            "with intervals combined from those of the sensitivity and the specificity. The decision curve "
            "(Vickers and Elkin, 2006) used probabilities corrected to that prevalence, and its pointwise "
            "band was combined in the same way."
        )
    if settings.subgroups:
        one_class = " A subgroup with one class was compared with all samples of the other classes."
        yield (
            f"Held-out predictions were also scored within subgroups by {listed(settings.subgroups, None)}, "
            "without refitting and without tests between them. A number with many values was cut into "
            f"thirds, and missing values made a subgroup of their own.{one_class * with_classes}"
        )
    if with_classes or settings.subgroups:
        topics = [*["the cut-off", "calibration"] * with_classes, *["subgroups"] * bool(settings.subgroups)]
        by_study = f", or by {study_noun(settings)} where that was wider" * results.leaves_studies_out
        below, above = (INFLATION * each for each in SLOPE_INFLATION)
        slope = f" (for the slope, {below:g}-fold below and {above:g}-fold above)" * with_classes
        yield (
            f"Intervals for {listed(topics)} used a robust variance clustered by subject and inflated "
            f"{INFLATION}-fold for cross-validation{slope}{by_study}."
        )
    if with_classes and settings.subgroups and results.leaves_studies_out:
        yield f"A subgroup's AUROC also allowed for a standard deviation of {STUDIES_DIFFER} between studies."
    if with_classes:
        yield (
            "For the cut-off's sensitivity and specificity they were no narrower than a Wilson interval, and "
            "were widened by the variance between folds, since the final model is one more fit."
        )


def taxa(results: Results) -> Iterator[str]:
    yield (
        f"Importance is the loss on held-out samples when one feature's value is replaced by a training "
        f"sample's, for the {CANDIDATES} features of each source most correlated with the outcome in each "
        "training fold. A feature was named only if the model beat chance, it had a loss in two thirds of "
        "the folds, and its link to the outcome passed a permutation test corrected for all features (max-T; "
        f"Westfall and Young, 1993; {SHUFFLES} permutations of subjects)."
    )
    if (found := results.differential) is None:
        return
    yield (
        "Differential abundance was estimated with ANCOM-BC (Lin and Peddada, 2020) in scikit-bio "
        f"{results.versions.get('scikit-bio')} (pseudocount {PSEUDOCOUNT}), on one sample of each subject "
        f"and outcome, for taxa in at least {MIN_PREVALENCE:.0%} of them."
    )
    if results.dataset.units != "counts":
        yield f"Counts were proportions times {results.settings.depth_column}."
    adjusted = [name for name in found.adjusted_for if name_hint(name) != "read depth"]
    adjusted += [results.settings.study or ""] * results.leaves_studies_out
    if not found.shuffled:
        yield from (f"It was adjusted for {name}." for name in adjusted)
        yield "Its p-values had Holm's correction."
        return
    adjustment = f", and both tests were adjusted for {listed(adjusted, None)}" if adjusted else ""
    yield (
        "A taxon's p-value was the larger of ANCOM-BC's and that of a permutation test on ranks. Reads were "
        f"first subsampled so that depth did not differ with the outcome{adjustment}. The false discovery "
        "rate was controlled (Benjamini and Hochberg, 1995), and no taxon was named unless the max-T test "
        "over all taxa had p < 0.025."
    )


def panel(results: Results) -> Iterator[str]:
    if not results.of("panel"):
        return
    noun, lead = taxa_noun(results), label(results.settings.lead_model)
    values = "values" if results.dataset.units == "numeric" else "shares of the whole sample"
    yield (
        f"Panels of {listed(map(str, panel_sizes(results.dataset)), None)} {noun} were chosen inside each "
        "training fold by penalised forward selection on ranks, and each was given to a penalised regression "
        f"on the ranks of its {values}. The smallest within {TOLERANCE} of the {score_name(results)} of "
        f"{lead} on all {noun} was chosen again from all samples. Its reported score is nested: each "
        f"training fold applied that rule in its own {INNER_FOLDS}-fold cross-validation, untuned, or else "
        f"took its best size. A panel was named only if all {noun} and the nested panels both beat chance, "
        f"and the nested score was at most {LARGE_LOSS} lower."
    )


def explorations(results: Results) -> Iterator[str]:
    if percents := sorted({fit.key.percent for fit in results.of("learning")}):
        yield (
            f"For a learning curve, the models were also trained on {listed(map(str, percents))}% of each "
            "training fold's subjects."
        )
    if fits := results.of("masks"):
        cells = len({(fit.key.n_masks, fit.key.mask_size) for fit in fits})
        yield (
            f"HyperTab was also scored with {count(cells, 'combination')} of the number and size of its "
            "masks, on one repeat; no reported model was chosen by that."
        )
