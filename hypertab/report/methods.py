"""A methods text, built from what ran."""

import numpy as np
import pandas as pd

from hypertab.design.name_hints import name_hint
from hypertab.design.statement import classes_text, study_noun
from hypertab.evaluation.explain.importance import CANDIDATES
from hypertab.evaluation.explain.noise_test import SHUFFLES
from hypertab.evaluation.fit_plan import INNER_FOLDS
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.splits import OWN_SHARE
from hypertab.models.registry import model_spec
from hypertab.preprocessing.ancombc import MIN_PREVALENCE, PSEUDOCOUNT
from hypertab.report.blocks import Block, Note, Table
from hypertab.report.performance import input_of
from hypertab.report.phrases import label
from hypertab.report.references import cited_in
from hypertab.settings import NO_COLUMN
from hypertab.wording import count, listed


def methods(results: Results) -> list[Block]:
    paragraphs = (
        _data(results),
        _validation(results),
        _models(results),
        _statistics(results),
        _taxa(results),
    )
    software = listed((f"{name} {version}" for name, version in results.versions.items()), 20)
    files = pd.DataFrame(results.dataset.files, columns=["File", "SHA-256"])
    texts = [" ".join(sentences) for sentences in paragraphs]
    return [
        *map(Note, texts),
        Note(f"Software: {software}."),
        Note(f"References: {' '.join(cited_in(' '.join(texts)))}"),
        Table(
            "Input files",
            files,
            "To repeat the run: hypertab evaluate --settings settings.json --out NEW_FOLDER",
        ),
    ]


def _data(results: Results) -> list[str]:
    dataset, settings, evidence = results.dataset, results.settings, results.evidence
    sentences = [
        f"{settings.target} was predicted for {len(evidence.y):,} samples from {len(dataset.features):,} "
        f"features ({'plain numbers' if dataset.units == 'numeric' else dataset.units})."
    ]
    if dataset.classes:
        sizes = np.bincount(evidence.y, minlength=len(dataset.classes)).tolist()
        sized = dict(zip(dataset.classes, sizes, strict=True))
        sentences.append(f"The classes were {classes_text(sized, settings, None)}.")
    if len(dataset.classes) == 2:
        sentences.append(f"The positive class was {dataset.classes[-1]}.")
    if dataset.log_offset is not None:
        sentences.append(f"The outcome was modelled and scored as {results.modelled_outcome}.")
    if lost := [f"{number:,} with {reason}" for reason, number in dataset.set_aside.items() if number]:
        loaded = len(dataset.y) + sum(dataset.set_aside.values())
        sentences.append(f"Of {loaded:,} samples, these were left out: {'; '.join(lost)}.")
    if others := [
        *(f"{count(len(each.features), 'feature')} of {each.name}" for each in dataset.added),
        *settings.covariates,
    ]:
        sentences.append(f"The models were also given {listed(others, None)}.")
    if results.of("inputs"):
        sentences.append(
            f"To check for confounding, {listed(dataset.confounders, None)} were used alone, and together "
            f"with the features in {label(settings.lead_model)}."
        )
    if (others or dataset.confounders) and results.combines_sources:
        sentences.append(
            "Each table had a model of its own, and metadata columns a penalised regression on their ranks. "
            "These were combined with non-negative weights, fitted to held-out predictions inside each "
            "training fold (stacking). A source's gain was tested by a paired t-test over the folds."
        )
    return sentences


def _validation(results: Results) -> list[str]:
    settings, scores = results.settings, results.scores
    if results.leaves_studies_out:
        design = f"leaving out each {study_noun(settings)} in turn ({scores['fold'].nunique()} in all)"
    else:
        design = (
            f"{count(scores['repeat'].nunique(), 'repeat')} of stratified {scores['fold'].nunique()}-fold "
            "cross-validation"
        )
    sentences = [f"All models were evaluated on the same splits, by {design} (seed {settings.seed})."]
    if results.dataset.grouped:
        linked = (
            "Technical replicates"
            if settings.group == NO_COLUMN
            else f"Samples with the same {settings.group}, and any technical replicates,"
        )
        sentences.append(f"{linked} were never split between training and testing.")
    if settings.borrow_for is not None:
        sentences.append(
            f"Only samples of {settings.borrow_for} were tested. The other studies joined each training "
            f"fold, whose own samples were repeated to make up at least about {OWN_SHARE:.0%} of it."
        )
    rare = (
        f", and those in fewer than {settings.min_prevalence * 100:g}% of samples,"
        if settings.min_prevalence
        else ""
    )
    return [
        *sentences,
        f"Constant features{rare} were dropped; this and every other learned step used training folds only.",
    ]


def _models(results: Results) -> list[str]:
    settings = results.settings

    def described(model: str) -> str:
        citation = model_spec(model).citation
        return f"{label(model)}{citation and f' ({citation})'} on {input_of(results, model)}"

    sentences = [f"The models were {listed(map(described, settings.models), 50)}."]
    if settings.transform == "ancombc":
        sentences.append(
            "In this adaptation, ANCOM-BC (Lin and Peddada, 2020) was fitted on the training fold, and "
            "each sample's log abundances were offset by their mean deviation over the taxa that it found "
            "unchanged."
        )
    if results.dataset.classes:
        sentences.append("Classes were weighted as equally common.")
    tuned = (
        f"Each model was tuned with {settings.trials} trials (its defaults, then Optuna's TPE sampler; "
        f"Akiba et al., 2019), scored by {INNER_FOLDS}-fold cross-validation inside each training fold."
    )
    return [*sentences, tuned if settings.tune else "All models ran at their defaults, without tuning."]


def _chance_test(results: Results) -> str:
    if results.leaves_studies_out:
        test = "a two-sided t-test of the left-out studies' mean score, allowing for differences between them"
    elif results.dataset.continuous:
        test = "a one-sided t-test of R² with the same variance"
    else:
        test = "a one-sided test of the AUROC, with the Mann-Whitney variance inflated for cross-validation"
    shared = (
        f"; {label(results.settings.lead_model)}, fixed in advance, had nine tenths of the 5% error rate and "
        "the other models shared the rest"
    )
    return f"Each model was compared with chance by {test}{shared if results.settings.models[1:] else ''}."


def _statistics(results: Results) -> list[str]:
    sentences = [
        "Scores are means over the folds. Intervals and paired t-tests use a variance corrected for "
        "overlapping folds (Nadeau and Bengio, 2003), with no credit for repeats in the tests between "
        "models; intervals of scores between 0 and 1 were widened, where needed, to the score interval for "
        "the number of subjects (Wilson, 1927).",
        _chance_test(results),
        "Tests between all pairs of models were corrected for their number (Holm, 1979).",
    ]
    if results.of("permutation"):
        sentences.append(
            f"The whole pipeline of {label(results.settings.lead_model)} was rerun, with one repeat of the "
            f"splits, on {results.settings.permutations} permutations of the outcome that kept subjects, "
            "pairs and studies intact."
        )
    return sentences


def _taxa(results: Results) -> list[str]:
    sentences = [
        f"Importance is the loss on held-out samples when one feature's value is replaced by a training "
        f"sample's, for the {CANDIDATES} features most correlated with the outcome in each training fold. "
        "A feature was named only if its link to the outcome also passed a permutation test corrected for "
        f"all features (max-T; Westfall and Young, 1993; {SHUFFLES} permutations of subjects)."
    ]
    if (found := results.differential) is None:
        return sentences
    counts = (
        ""
        if results.dataset.units == "counts"
        else f" Counts were proportions times {results.settings.depth_column}."
    )
    sentences.append(
        "Differential abundance was estimated with ANCOM-BC (Lin and Peddada, 2020) in scikit-bio "
        f"{results.versions.get('scikit-bio')} (pseudocount {PSEUDOCOUNT}), on one sample of each subject "
        f"and outcome, for taxa in at least {MIN_PREVALENCE:.0%} of them.{counts}"
    )
    if not found.shuffled:
        return [*sentences, "Its p-values had Holm's correction."]
    adjusted = [name for name in found.adjusted_for if name_hint(name) != "read depth"]
    adjusted += [results.settings.study or ""] * results.leaves_studies_out
    adjustment = f", and both tests were adjusted for {listed(adjusted, None)}" if adjusted else ""
    sentences.append(
        f"Reads were first subsampled so that depth did not differ with the outcome{adjustment}. A taxon's "
        "p-value was the larger of ANCOM-BC's and that of a permutation test on ranks. The false discovery "
        "rate was controlled (Benjamini and Hochberg, 1995), and no taxon was named unless the max-T test "
        "over all taxa had p < 0.025."
    )
    return sentences
