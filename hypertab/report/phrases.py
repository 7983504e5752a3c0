"""Small pieces of wording that all sections share."""

from hypertab.evaluation.run_results import Results
from hypertab.evaluation.stats.metrics import METRICS
from hypertab.models.registry import model_spec
from hypertab.wording import listed


def label(model: str) -> str:
    return model_spec(model).label


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}" if p_value < 0.1 else f"p = {p_value:.2f}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def score_name(results: Results) -> str:
    return METRICS[results.metrics[0]].label


def contrast(classes: list[str], code: int = -1) -> str:
    """What is being detected, such as "CRC against control"."""
    return f"{classes[code]} against {classes[0] if len(classes) == 2 else 'the rest'}"


def outcome_name(results: Results) -> str:
    classes, target = results.dataset.classes, results.settings.target
    if len(classes) == 2:
        return f"{target} ({contrast(classes)})"
    return f"{target} ({len(classes)} classes)" if classes else results.modelled_outcome


def predictor_name(results: Results) -> str:
    table = "the table" if results.dataset.units == "numeric" else "the microbiome"
    others = [*(added.name for added in results.dataset.added), *results.settings.covariates]
    return f"{table}, together with {listed(others, None)}," if others else table
