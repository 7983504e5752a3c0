"""A run's whole report, in reading order."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain

from plotly.graph_objects import Figure

from hypertab.design.dataset import Dataset
from hypertab.design.statement import design_lines
from hypertab.errors import failure_text
from hypertab.evaluation.run_results import Results
from hypertab.report import certainty, performance, taxon_charts, vote_charts
from hypertab.report.blocks import Block, Chart, Note, Table
from hypertab.report.clinical import clinical_use
from hypertab.report.confounders import confounders
from hypertab.report.exploration import exploration
from hypertab.report.losses import losses
from hypertab.report.methods import methods
from hypertab.report.on_screen import titled_spec
from hypertab.report.opening import headline_chart, leading_taxa
from hypertab.report.panel_curve import panel
from hypertab.report.participants import participants
from hypertab.report.preview import Preview
from hypertab.report.results_text import results_paragraph
from hypertab.report.source_charts import sources
from hypertab.report.studies import studies
from hypertab.report.verdict import verdict
from hypertab.settings import Settings

UNDRAWN = "This part could not be made; please report it."


def first_screen(results: Results) -> list[Block]:
    """The answer, the score, the cautions that qualify them, one figure and the leading taxa."""
    return _opening(results)[0]


def verdict_details(results: Results) -> list[Block]:
    """The sentences of the verdict that the first screen leaves out."""
    return _parted_verdict(results)[1]


def _parted_verdict(results: Results) -> tuple[list[Block], list[Block]]:
    notes = list(dict.fromkeys(verdict(results)))
    details: list[Block] = [note for note in notes if note.tone == "plain" and not note.stress]
    return [note for note in notes if note not in details], details


def _opening(results: Results) -> tuple[list[Block], list[Block]]:
    """The first screen, and what is folded under it."""
    visible, details = _parted_verdict(results)
    visible += guarded(lambda: headline_chart(results))
    visible += guarded(lambda: leading_taxa(results))
    return visible, details


def not_yet_said(blocks: Iterable[Block], before: Iterable[Block]) -> list[Block]:
    """Without the cautions that were given before."""
    said = {block.text for block in before if isinstance(block, Note) and block.tone == "caution"}
    return [block for block in blocks if not (isinstance(block, Note) and block.text in said)]


def report_sections(results: Results) -> dict[str, list[Block]]:
    classes, settings = results.dataset.classes, results.settings
    codes = [1] if len(classes) == 2 else list(range(len(classes)))

    def scores() -> list[Block]:
        curves = (block for code in codes for block in performance.ranking_curves(results, code))
        return [*performance.scores(results), *curves, *performance.errors(results)]

    def sureness() -> list[Block]:
        blocks = certainty.tests(results)
        for code in codes:
            blocks.append(certainty.sensitivity_table(results, code, settings.specificity))
            blocks.append(certainty.calibration_chart(results, code))
        return blocks

    builders: dict[str, Callable[[], Sequence[Block]]] = {
        "Design": lambda: _design(results),
        "Who was studied": lambda: who_was_studied(results),
        "Scores": scores,
        "Certainty": sureness,
        "Clinical use": lambda: clinical_use(results),
        "Sources": lambda: sources(results, settings.lead_model, codes, settings.specificity),
        "Confounders": lambda: confounders(results, codes, settings.specificity),
        "Studies": lambda: studies(results),
        "Taxa": lambda: [
            each for model in _explained(results) for each in taxon_charts.importance(results, model)
        ],
        "Smallest panel": lambda: panel(results),
        "Differential abundance": lambda: (
            [] if results.dataset.units == "numeric" else taxon_charts.differential(results)
        ),
        "Inside HyperTab": lambda: _inside(results, codes),
        "Further analyses": lambda: exploration(results),
        "Results paragraph": lambda: results_paragraph(results),
        "Methods": lambda: account(results),
    }
    sections = dict(zip(("Verdict", "More on the verdict"), _opening(results), strict=True))
    for heading, build in builders.items():
        sections[heading] = not_yet_said(guarded(build), chain.from_iterable(sections.values()))
    return sections


def _design(results: Results) -> list[Block]:
    """The verdict warns of the batches."""
    return design_notes(replace(results.dataset, batches={}), results.settings)


def who_was_studied(results: Results) -> list[Block]:
    preview = Preview(results.dataset)
    return [*participants(results), *preview.ordination(results.settings), *preview.filters(results.settings)]


def guarded(build: Callable[[], Sequence[Block]]) -> list[Block]:
    """One part that cannot be drawn must not cost the rest of the report."""
    try:
        return list(build())
    except Exception as error:
        return [Note(f"{UNDRAWN} {failure_text(error)}", "caution")]


def _explained(results: Results) -> list[str]:
    """The first model, and the best."""
    return list(dict.fromkeys([results.settings.lead_model, results.ranking[0]]))


def named_charts(results: Results) -> dict[str, Chart]:
    """Of several with one name, as for several classes or models, the later ones get _2, _3 and so on."""
    charts, uses = {}, Counter[str]()
    for block in chain.from_iterable(report_sections(results).values()):
        if isinstance(block, Chart):
            uses[block.name] += 1
            charts[block.name if uses[block.name] == 1 else f"{block.name}_{uses[block.name]}"] = block
    return charts


def named_figures(results: Results) -> dict[str, Figure]:
    """Each with its title, since no page gives it one."""
    return {
        name: Figure(titled_spec(chart.drawing, chart.title)) for name, chart in named_charts(results).items()
    }


def headline_sections(results: Results) -> dict[str, list[Block]]:
    """What a notebook shows of a run."""
    curves = performance.ranking_curves(results, 1) if len(results.dataset.classes) == 2 else []
    return {
        "Scores": [*performance.scores(results), *curves],
        "Taxa": taxon_charts.importance(results, results.settings.lead_model),
    }


def design_notes(dataset: Dataset, settings: Settings) -> list[Block]:
    return [Note(f"{topic}: {text}") for topic, text in design_lines(dataset, settings).items()]


def account(results: Results) -> list[Block]:
    return methods(results) + losses(results.dataset, results.settings)


def _inside(results: Results, codes: list[int]) -> list[Block]:
    model = next(iter(results.ensembles), None)
    if model is None:
        return []
    return [
        vote_charts.introduction(results, model),
        *(vote_charts.by_class(results, model, code) for code in codes or [0]),
        *vote_charts.by_taxon(results, model, vote_charts.sources_by_influence(results, model)[0]),
    ]


def brief(results: Results) -> list[Block]:
    """The answers without their figures, for a terminal."""
    settings, classes = results.settings, results.dataset.classes
    binary = len(classes) == 2
    by_source = sources(results, settings.lead_model, [1] * binary, settings.specificity)
    return [
        *verdict(results),
        performance.score_table(results),
        *([certainty.sensitivity_table(results, 1, settings.specificity)] if binary else []),
        *(block for block in by_source if isinstance(block, Table)),
        *guarded(lambda: clinical_use(results) if settings.prevalence or settings.subgroups else []),
        *guarded(lambda: studies(results)),
        *guarded(lambda: exploration(results)),
        *(taxon_charts.leading_note(results, model) for model in _explained(results)),
        *guarded(lambda: panel(results)),
    ]
