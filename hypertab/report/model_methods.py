"""The methods text on the models, and on how they were validated."""

from collections.abc import Iterator

from hypertab.design.statement import study_noun
from hypertab.evaluation.fit_plan import INNER_FOLDS
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.splits import OWN_SHARE
from hypertab.models.registry import model_spec
from hypertab.preprocessing.transforms import TRANSFORM_LABELS
from hypertab.report.performance import input_of
from hypertab.report.phrases import label
from hypertab.settings import NO_COLUMN
from hypertab.wording import count, listed

_CALIBRATED = ("hypertab", "svc", "xgboost")


def splits(results: Results) -> Iterator[str]:
    settings, scores, evidence = results.settings, results.scores, results.evidence
    if results.leaves_studies_out:
        design = (
            f"leaving out each {study_noun(settings)} in turn ({scores['fold'].nunique()} values of "
            f"{settings.study})"
        )
    else:
        design = (
            f"{count(evidence.repeats, 'repeat')} of stratified {scores['fold'].nunique()}-fold "
            "cross-validation"
        )
    yield f"All models were evaluated on the same splits, by {design}, with seed {settings.seed}."
    if settings.group != NO_COLUMN:
        yield (
            f"Samples with the same {settings.group}, and any technical replicates, were never split between "
            "training and testing."
        )
    elif results.dataset.grouped:
        yield "Technical replicates were kept in one fold, and all other samples counted as independent."
    else:
        yield "All samples counted as independent."
    if settings.borrow_for is not None:
        yield (
            f"Only samples with {settings.study} {settings.borrow_for} were tested. The others joined each "
            f"training fold, whose own samples were repeated to make up at least about {OWN_SHARE:.0%} of "
            "it. The gain was a paired t-test against the same folds without them, with Holm's correction "
            "over the models."
        )
    yield "The final models were fitted on all samples; no score comes from them."
    if results.of("transfer"):
        yield (
            f"{label(settings.lead_model)} was also trained on each {study_noun(settings)} alone, and tested "
            f"on each other one and, by {settings.folds}-fold cross-validation, on itself."
        )


def models(results: Results) -> Iterator[str]:
    settings = results.settings

    def described(model: str) -> str:
        citation = model_spec(model).citation
        return f"{label(model)}{citation and f' ({citation})'} on {input_of(results, model)}"

    several = len(settings.models) > 1
    yield f"The {'models were' if several else 'model was'} {'; '.join(map(described, settings.models))}."
    if several:
        yield f"{label(settings.lead_model)} was the primary model, set before the run."
    yield from _hypertab(results)
    if settings.transform == "ancombc":
        yield (
            "In this adaptation, ANCOM-BC (Lin and Peddada, 2020) was fitted on the training fold, and "
            "each sample's log abundances were offset by their mean deviation over the taxa that it found "
            "unchanged."
        )
    if results.dataset.classes:
        yield "Classes were weighted as equally common."
        calibrated = [
            label(model) for model in settings.models if model.removesuffix("+views") in _CALIBRATED
        ]
        if calibrated and not _of_version_0_1(results):
            yield f"{listed(calibrated, None)} had probabilities calibrated on held-out training samples."
    yield from (f"{what} failed and was left out." for what in results.left_out)


def _of_version_0_1(results: Results) -> bool:
    return not results.combines_sources


def _hypertab(results: Results) -> Iterator[str]:
    """Neither of ours is the method as it was published."""
    kinds = {model.removesuffix("+views") for model in results.settings.models}
    if "hypertab" in kinds or results.of("masks"):
        added = (
            "with broad random masks beside them"
            if _of_version_0_1(results)
            else "and it adds networks that compare samples by their ranks (a kernel ridge regression), "
            "mixed with the others by their answers for held-out training samples"
        )
        yield (
            "This HyperTab is a modified implementation, and not the method as published (Wydmański et al., "
            "2023): its hypernetwork keeps a row of weights for each feature, its masks favour features that "
            f"go with the outcome in the training fold, {added}."
        )
    if "hypertab-paper" in kinds:
        yield (
            f"{label('hypertab-paper')}, has the published uniform masks and hypernetwork, but its scaling, "
            "loss and optimiser are not as published."
        )
    if any(input_of(results, model) == TRANSFORM_LABELS["views"] for model in results.settings.models):
        yield (
            "The views were the presence, and the square root of the share, of each taxon and, where "
            "lineages were known, of each genus, family and order."
        )


def tuning(results: Results) -> Iterator[str]:
    if not results.settings.tune:
        yield "All models ran at this software's defaults, without tuning."
        return
    yield (
        f"Each model was tuned with {results.settings.trials} trials (its defaults, then Optuna's TPE "
        f"sampler; Akiba et al., 2019), scored by {INNER_FOLDS}-fold cross-validation inside each training "
        "fold."
    )


def sources(results: Results) -> Iterator[str]:
    dataset, lead = results.dataset, label(results.settings.lead_model)
    tables = [f"{count(len(each.features), 'feature')} of {each.name}" for each in dataset.added]
    if others := [*tables, *dataset.covariates]:
        yield f"The models were also given {listed(others, None)}."
    if any(each.units == "numeric" for each in dataset.added):
        yield "Plain numbers in an added table were replaced by their ranks, and gaps by the training median."
    if confounders := bool(results.of("inputs")):
        yield (
            f"To check for confounding, prediction from {listed(dataset.confounders, None)} alone was "
            f"compared with that from them and the features together, in {lead}."
        )
    if not (others or confounders):
        return
    if _of_version_0_1(results):
        yield "Metadata columns were given to a model as further columns of its table."
    else:
        yield (
            "Each table had a model of its own, and any metadata columns a penalised regression on their "
            "ranks, in which a missing number counted as the training median. These were combined with "
            "non-negative weights, fitted to held-out predictions inside each training fold (stacking)."
        )
    if confounders or not _of_version_0_1(results):
        yield "A source's gain was tested by a paired t-test over all folds and repeats."
        if dataset.classes:
            yield "Its gain in sensitivity had a paired subject bootstrap interval, widened by one case."
