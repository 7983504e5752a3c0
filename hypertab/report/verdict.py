"""What a run found, in plain words."""

import math
from typing import Literal

from hypertab.design.statement import batches_text, scale_text, study_noun
from hypertab.evaluation.analyses import borrowing_gains, permutation_test, study_estimates
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.source_gains import against_confounders, chosen_sources
from hypertab.evaluation.stats.holdout import beats_chance
from hypertab.evaluation.stats.inference import (
    ALPHA,
    rules_out_a_useful_score,
    subjects_to_settle,
)
from hypertab.evaluation.stats.metrics import METRICS, useful_score
from hypertab.report.blocks import Note
from hypertab.report.gains import gain_notes
from hypertab.report.phrases import label, outcome_name, p_text, predictor_name, score_name
from hypertab.settings import NO_COLUMN
from hypertab.wording import listed

Finding = Literal["better than chance", "inconclusive", "no better than chance", "cannot be tested"]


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
    if results.has_signal:
        notes += gain_notes(chosen_sources(results, settings.lead_model))
        notes += gain_notes(against_confounders(results))
    notes.append(borrowing_note(results))
    cautions = [
        f"{what} was left out, since it could not be made. {why}" for what, why in results.left_out.items()
    ]
    cautions += [*dataset.questions.values(), *dataset.warnings]
    return [note for note in notes if note] + [Note(text, "caution") for text in cautions]


def _batch_notes(results: Results) -> list[Note]:
    cure = "To check, run it again with each left out in turn (--study)."
    cure = cure if any(results.dataset.batches.values()) else "This study cannot tell the two apart."
    text = batches_text(results.dataset, results.settings)
    return [Note(f"{text} {cure}", "caution")] if text else []


def finding(results: Results) -> Finding:
    estimate = results.estimates[results.ranking[0]][results.metrics[0]]
    if results.has_signal:
        return "better than chance"
    if math.isnan(estimate.value):
        return "cannot be tested"
    ruled_out = rules_out_a_useful_score(estimate, results.dataset.continuous)
    return "no better than chance" if ruled_out else "inconclusive"


def _answer(results: Results) -> Note:
    predictor, outcome = predictor_name(results), outcome_name(results)
    if not results.has_signal:
        return Note(_no_signal(results, f"{outcome} from {predictor.rstrip(',')}"), "caution")
    model = min(
        filter(results.beats_chance, results.settings.models), key=results.chance_p_values.__getitem__
    )
    p_value = p_text(results.chance_p_values[model])
    lead = f"{predictor[0].upper()}{predictor[1:]} predicts {outcome} better than chance"
    if results.leaves_studies_out:
        estimate = results.estimates[model][results.metrics[0]]
        return Note(
            f"{lead}, also in a {study_noun(results.settings)} that the models never saw: {label(model)} "
            f"reaches {score_name(results)} {estimate:.2f}, {p_value}. {_held(results, model)}",
            "good",
        )
    where = f" in {results.settings.borrow_for}" if results.settings.borrow_for else ""
    return Note(f"{lead}{where} (one-sided {p_value}).", "good")


def _no_signal(results: Results, task: str) -> str:
    found, best, continuous = finding(results), results.ranking[0], results.dataset.continuous
    estimate, noun = results.estimates[best][results.metrics[0]], study_noun(results.settings)
    if found == "cannot be tested":
        return (
            f"Predicting {task} cannot be tested: each {noun} has only one outcome, so the two cannot be "
            "told apart."
        )
    tried = len(results.ranking)
    text = f"no model detectably predicts {task}"
    text += f" in a {noun} that it never saw" if results.leaves_studies_out else ""
    text += f", allowing for the {tried} that were tried." if tried > 1 else "."
    useful = f"{score_name(results)} {useful_score(continuous)}"
    held = f" {_held(results, best)}" if results.leaves_studies_out else ""
    if found == "no better than chance":
        return (
            f"No better than chance: {text} A score as high as {useful} is ruled out; a weaker link is "
            f"not.{held}"
        )
    if results.leaves_studies_out:
        return f"Inconclusive: {text}{held} Testing on more of them would settle it."
    needed = subjects_to_settle(estimate, continuous, results.evidence.subjects)
    unit = (
        "independent groups"
        if results.dataset.grouped and results.settings.group != NO_COLUMN
        else "subjects"
    )
    return (
        f"Inconclusive: {text} But this study is too small to rule out a useful score, such as {useful}. "
        f"Roughly {needed:,} {unit}, in place of {results.evidence.subjects:,}, would settle it."
    )


def _held(results: Results, model: str) -> str:
    """In how many of the left-out studies the model beat chance on their own."""
    estimates = {study: by_model[model] for study, by_model in study_estimates(results).items()}
    untestable = [study for study, estimate in estimates.items() if math.isnan(estimate.value)]
    held = sum(beats_chance(estimate, results.evidence) for estimate in estimates.values())
    noun = "studies" if study_noun(results.settings) == "study" else f"values of {results.settings.study}"
    text = f"Taken one by one, it held in {held} of {len(estimates) - len(untestable)} {noun}."
    return f"{text} {listed(untestable)} cannot be tested, having only one outcome." if untestable else text


def _best(results: Results) -> Note | None:
    best, metric = results.ranking[0], results.metrics[0]
    estimate = results.estimates[best][metric]
    if math.isnan(estimate.value):
        return None
    highest = " highest" if len(results.ranking) > 1 else ""
    wide = ", which is wide when few are left out" if results.leaves_studies_out else ""
    brackets = "" if math.isnan(estimate.low) else f"The brackets give the 95% interval{wide}. "
    score = f"{score_name(results)} {estimate:z.2f}"
    return Note(
        f"{label(best)} scored{highest} on held-out samples: {score}. "
        f"{brackets}{score_name(results)} is {METRICS[metric].meaning}.",
        stress=score,
    )


def _rivals(results: Results) -> Note | None:
    best = results.ranking[0]
    against_best = [each for each in results.comparisons if each.better == best]
    if not against_best:
        return None
    tied = [label(each.worse) for each in against_best if each.p_value >= ALPHA]
    beaten = [
        label(each.worse) for each in against_best if each.p_value < ALPHA and results.beats_chance(best)
    ]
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
        f"{len(test.shuffled)} shuffles of the outcome as on the true one ({p_text(test.p_value)}).",
        "caution" if results.has_signal and test.p_value >= ALPHA else "plain",
    )


def borrowing_note(results: Results) -> Note | None:
    if not results.of("alone"):
        return None
    model = results.settings.lead_model
    gain, p_value = borrowing_gains(results)[model]
    judged = "no detectable difference" if p_value >= ALPHA else "a gain" if gain.value > 0 else "a loss"
    return Note(
        f"Borrowing from the other studies changed the {score_name(results)} of {label(model)} by "
        f"{gain:+.3f}: {judged} ({p_text(p_value)}).",
        stress=judged,
    )
