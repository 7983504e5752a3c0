"""Whether the microbiome adds anything to the other sources, in words."""

from hypertab.design.sources import COVARIATES
from hypertab.evaluation.source_gains import CONFOUNDERS, SourceComparison
from hypertab.evaluation.stats.inference import ALPHA, Estimate, fold_estimate
from hypertab.report.blocks import Note
from hypertab.report.phrases import label, p_text, score_name
from hypertab.wording import listed

# A gain in AUROC or R² that a study would not want to have missed.
_USEFUL_GAIN = 0.05


def source_name(comparison: SourceComparison, source: str) -> str:
    dataset = comparison.results.dataset
    if source in (COVARIATES, CONFOUNDERS):
        return listed(dataset.covariates if source == COVARIATES else dataset.confounders, None)
    if source != dataset.blocks[0].name:
        return source
    main = "the table" if dataset.units == "numeric" else "the microbiome"
    with_added = CONFOUNDERS in comparison.alone and dataset.added
    return f"{main} with {listed((table.name for table in dataset.added), None)}" if with_added else main


def others_name(comparison: SourceComparison, source: str) -> str:
    return " with ".join(source_name(comparison, each) for each in comparison.alone if each != source)


def gain_text(gain: Estimate) -> str:
    """With a further digit, and its sign, where rounding would hide which side of zero the interval ends."""
    return f"{gain:+.3f}" if 0 < min(abs(gain.low), abs(gain.high)) < 0.005 else f"{gain:+z.2f}"


def gain_note(comparison: SourceComparison, source: str) -> Note:
    results, name = comparison.results, source_name(comparison, source)
    scores = comparison.scores(comparison.without[source])
    before = fold_estimate(scores, results.metrics[0], results.evidence)
    gain, p_value = comparison.gain(source)
    lead = (
        f"From {others_name(comparison, source)} alone, {score_name(results)} is {before:.2f}. Adding {name}"
    )
    change = f"{gain_text(gain)} for {label(comparison.model)}"
    if p_value < ALPHA and gain.value > 0:
        # What a source that the user added is worth belongs on the first screen.
        stress = "" if CONFOUNDERS in comparison.alone else gain_text(gain)
        return Note(f"{lead} raises it: {change}, {p_text(p_value)}.", stress=stress)
    if p_value < ALPHA:
        meaning = f"That is a loss, and a failure of the model; it does not show that {name} tells nothing"
    elif gain.high < _USEFUL_GAIN:
        meaning = "That is no detectable gain, and any that was missed is small"
    else:
        meaning = "That is no detectable gain, but this study is too small to rule one out"
    return Note(f"{lead} changes it by {change}. {meaning}.", "caution")


def gain_notes(comparison: SourceComparison | None) -> list[Note]:
    return [gain_note(comparison, source) for source in comparison.without] if comparison else []
