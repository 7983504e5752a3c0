"""What a run found, in plain words."""

import math

from hypertab.design.statement import batches_text, scale_text, study_noun
from hypertab.evaluation.analyses import borrowing_gains, permutation_test, scores_by_inputs
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.stats.inference import ALPHA, fold_estimate, paired_difference
from hypertab.evaluation.stats.metrics import METRICS
from hypertab.report.blocks import Note
from hypertab.report.phrases import label, outcome_name, p_text, predictor_name, score_name
from hypertab.wording import listed


def verdict(results: Results) -> list[Note]:
    """The answer comes first."""
    dataset, settings = results.dataset, results.settings
    notes = [_answer(results), _best(results), _rivals(results), permutation_note(results)]
    if dataset.log_offset is not None:
        notes.append(Note(f"{settings.target} is predicted as a number. {scale_text(dataset, settings)}"))
    notes += [
        Note(dataset.together) if dataset.grouped and dataset.together else None,
        *_batch_notes(results),
    ]
    notes += [covariate_note(results) if results.has_signal else None, borrowing_note(results)]
    cautions = [*dataset.questions.values(), *dataset.warnings]
    return [note for note in notes if note] + [Note(text, "caution") for text in cautions]


def _batch_notes(results: Results) -> list[Note]:
    cure = "To check, leave each out in turn, by making it the study column (--study)."
    cure = cure if any(results.dataset.batches.values()) else "This study cannot tell the two apart."
    text = batches_text(results.dataset, results.settings)
    return [Note(f"{text} {cure}", "caution")] if text else []


def _answer(results: Results) -> Note:
    predictor, outcome = predictor_name(results), outcome_name(results)
    if not results.has_signal:
        tried = len(results.ranking)
        allowing = f", allowing for the {tried} that were tried" if tried > 1 else ""
        return Note(
            f"No better than chance: no model detectably predicts {outcome} from "
            f"{predictor.rstrip(',')}{allowing}. A weak link could still show in a larger study.",
            "caution",
        )
    where = f", also in a {study_noun(results.settings)} that the models never saw"
    where = where if results.leaves_studies_out else ""
    where = f" in {results.settings.borrow_for}" if results.settings.borrow_for else where
    p_value = p_text(min(results.chance_p_values.values()))
    return Note(
        f"{predictor[0].upper()}{predictor[1:]} predicts {outcome} better than chance{where} ({p_value}).",
        "good",
    )


def _best(results: Results) -> Note:
    best, metric = results.ranking[0], results.metrics[0]
    estimate = results.estimates[best][metric]
    highest = " highest" if len(results.ranking) > 1 else ""
    wide = ", which is wide when few are left out" if results.leaves_studies_out else ""
    brackets = "" if math.isnan(estimate.low) else f"The brackets give the 95% interval{wide}. "
    return Note(
        f"{label(best)} scored{highest} on held-out samples: {score_name(results)} {estimate:.2f}. "
        f"{brackets}{score_name(results)} is {METRICS[metric].meaning}."
    )


def _rivals(results: Results) -> Note | None:
    best = results.ranking[0]
    against_best = [each for each in results.comparisons if each.better == best]
    if not against_best:
        return None
    tied = [label(each.worse) for each in against_best if each.p_value >= ALPHA]
    beaten = [label(each.worse) for each in against_best if each.p_value < ALPHA and results.has_signal]
    sentences = []
    if beaten:
        sentences.append(f"{label(best)} is detectably better than {listed(beaten, 12)}.")
    if tied:
        sentences.append(
            f"There is no detectable difference between it and {listed(tied, 12)}, so its lead may be luck, "
            "and its score a little high."
        )
    return Note(" ".join(sentences)) if sentences else None


def permutation_note(results: Results) -> Note | None:
    if (test := permutation_test(results)) is None:
        return None
    return Note(
        f"Permutation test: {label(results.settings.lead_model)} did as well on {test.as_good} of "
        f"{len(test.shuffled)} shuffles of the outcome as on the true one ({p_text(test.p_value)})."
    )


def covariate_note(results: Results) -> Note | None:
    scores = scores_by_inputs(results)
    if not scores:
        return None
    alone = fold_estimate(scores["covariates"], results.metrics[0], results.evidence)
    gain, p_value = paired_difference(scores["both"], scores["covariates"], results.evidence)
    lead = (
        f"From {listed(results.dataset.confounders, None)} alone, {label(results.settings.lead_model)} "
        f"reaches {score_name(results)} {alone:.2f}."
    )
    table = "the table" if results.dataset.units == "numeric" else "the microbiome"
    if p_value < ALPHA and gain.value > 0:
        return Note(f"{lead} Adding {table} raises it by {gain:.2f}, so they are not the whole story.")
    return Note(
        f"{lead} Adding {table} changes it by {gain:+.2f}, which is no detectable gain: this study cannot "
        f"show that {table} tells more than they do.",
        "caution",
    )


def borrowing_note(results: Results) -> Note | None:
    if results.settings.borrow_for is None:
        return None
    model = results.settings.lead_model
    gain, p_value = borrowing_gains(results)[model]
    judged = "no detectable difference" if p_value >= ALPHA else "a gain" if gain.value > 0 else "a loss"
    return Note(
        f"Borrowing from the other studies changed the {score_name(results)} of {label(model)} by "
        f"{gain:+.3f}: {judged} ({p_text(p_value)})."
    )
