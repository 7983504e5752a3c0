"""A methods text, built from what ran."""

from collections.abc import Callable, Iterator

import pandas as pd

from hypertab import __version__
from hypertab.evaluation.run_results import Results
from hypertab.report import analysis_methods as analysis
from hypertab.report import data_methods as data
from hypertab.report import model_methods as model
from hypertab.report.blocks import Block, Note, Table
from hypertab.report.references import cited_in
from hypertab.wording import listed

Writer = Callable[[Results], Iterator[str]]

# Each paragraph's writers, and the fields of Settings and ReadOptions that each answers for. The tests
# require that every field is here, and that changing it changes what its writer says.
PARAGRAPHS: list[dict[Writer, tuple[str, ...]]] = [
    {
        data.files: (
            *("reading.orientation", "reading.units", "reading.sheet", "reading.id_column"),
            *("reading.repair_ids", "reading.metadata_fields", "reading.roles", "reading.column_types"),
            *("reading.added_tables", "reading.added_units", "reading.trained_on"),
        ),
        data.features: ("reading.cutoff", "reading.drop_organelles", "reading.rank"),
        data.samples: ("keep", "leave_out", "reading.leave_out", "depth_column", "min_depth"),
        data.outcome: ("target", "task", "classes", "positive", "outcome_scale"),
    },
    {
        model.splits: ("folds", "repeats", "seed", "group", "study", "borrow_for"),
        data.filters: ("min_prevalence",),
    },
    {
        model.models: ("models", "transform"),
        model.tuning: ("tune", "trials"),
        model.sources: ("covariates", "confounders"),
    },
    {analysis.statistics: (), analysis.permutations: ("permutations",)},
    {analysis.clinical: ("specificity", "prevalence", "subgroups")},
    {analysis.taxa: (), analysis.panel: ("panel",), analysis.explorations: ("learning_curve", "mask_grid")},
]
_YOURS = (
    "The files cannot tell these, which STORMS and TRIPOD+AI also ask for: the study's design, setting and "
    "dates; eligibility and ethics; how the outcome was assessed, and whether blind; the reason for the "
    "sample size; sampling, storage, sequencing and the making of the table; any other runs that you tried; "
    "and where the data can be had."
)


def methods(results: Results) -> list[Block]:
    texts = [" ".join(each for writer in writers for each in writer(results)) for writers in PARAGRAPHS]
    return [
        *map(Note, filter(None, texts)),
        Note(_software(results)),
        Note(f"References: {' '.join(cited_in(' '.join(texts)))}"),
        Note(_YOURS),
        Table(
            "Input files",
            pd.DataFrame(results.dataset.files, columns=["File", "SHA-256"]),
            "To repeat the run: hypertab evaluate --settings settings.json --out NEW_FOLDER",
        ),
    ]


def _software(results: Results) -> str:
    text = f"Software: {listed((f'{name} {version}' for name, version in results.versions.items()), None)}."
    if results.versions.get("hypertab", __version__) == __version__:
        return text
    return (
        f"{text} The intervals, tests and cut-offs here were computed from that run's stored results by "
        f"hypertab {__version__}, and can differ from those in its first report."
    )
