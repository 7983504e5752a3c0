"""The methods text on the data: how the files were read, and which samples and outcome were used."""

from collections.abc import Iterator

import numpy as np

from hypertab.conditions import Condition
from hypertab.design.sample_flow import at_the_start, flow_table
from hypertab.design.statement import classes_text
from hypertab.evaluation.run_results import Results
from hypertab.wording import count, examples, listed, percent, quoted

_MOST_VALUES = 12


def files(results: Results) -> Iterator[str]:
    reading = results.settings.reading
    stated = {
        f"the table had {(reading.orientation or '').replace('-', ' ')}": reading.orientation,
        f"its units were {reading.units}": reading.units,
        f"it was the sheet {reading.sheet}": reading.sheet,
        f"the sample IDs were in {reading.id_column}": reading.id_column,
        f"{listed(reading.metadata_fields, None)} in the table was metadata": reading.metadata_fields,
        f"{examples(reading.trained_on)} were known to be features": reading.trained_on,
    }
    clauses = [
        *(clause for clause, given in stated.items() if given),
        *(f"{file} was used as {role}" for file, role in reading.roles.items()),
        *(f"{file} held {name}" for file, name in reading.added_tables.items()),
        *(f"the units of {name} were {units}" for name, units in reading.added_units.items()),
        *(f"{name} was read as {kind}" for name, kind in reading.column_types.items()),
    ]
    if clauses:
        yield f"These were set when reading the files: {'; '.join(clauses)}."
    if reading.repair_ids:
        yield "Sample IDs that software had altered were matched too, where that was one-to-one."


def features(results: Results) -> Iterator[str]:
    dataset, reading = results.dataset, results.settings.reading
    if cutoff := reading.cutoff or dataset.how_read.get("cutoff"):
        yield f"The OTUs were those of mothur's label {cutoff}."
    if reading.drop_organelles:
        yield "Any features whose lineage named a chloroplast or a mitochondrion were removed."
    if rank := reading.rank or dataset.how_read.get("rank"):
        yield f"Taxa were analysed at the rank of {rank}."
    yield from (cost.replace(" (--rank)", "") for cost in dataset.costs)
    units = "plain numbers" if dataset.units == "numeric" else dataset.units
    yield f"The table had {count(len(dataset.features), 'feature')} ({units})."


def samples(results: Results) -> Iterator[str]:
    settings = results.settings
    if settings.keep:
        yield f"Only samples with {listed(map(_condition, settings.keep), None)} were eligible."
    by_value = (
        Condition(column=name, operator="=", values=each) for name, each in settings.reading.leave_out.items()
    )
    if unwanted := [*settings.leave_out, *by_value]:
        yield f"Samples with {listed(map(_condition, unwanted), None, 'or with')} were excluded."
    if settings.depth_column:
        used = results.dataset.units not in ("counts", "numeric")
        yield f"Read depths were {'taken' if used else 'not taken'} from {settings.depth_column}."
    if settings.min_depth:
        yield f"Samples with fewer than {settings.min_depth:,} reads were excluded."
    flow = flow_table(results.dataset, settings)
    if lost := [f"{row.removed:,} {row.step[0].lower()}{row.step[1:]}" for row in flow[1:-1].itertuples()]:
        yield f"Of {at_the_start(flow)}, these were set aside: {'; '.join(lost)}."


def _condition(condition: Condition) -> str:
    if condition.operator not in ("=", "!="):
        return f"{condition.column} {condition.operator} {condition.values[0].strip()}"
    values = listed(map(quoted, condition.values), None, "or")
    if len(condition.values) > _MOST_VALUES:
        values = f"one of {examples(condition.values)} (listed in settings.json)"
    return f"{condition.column} {'other than ' * (condition.operator == '!=')}{values}"


def outcome(results: Results) -> Iterator[str]:
    dataset, settings, y = results.dataset, results.settings, results.evidence.y
    yield f"The outcome, {settings.target}, was predicted for {count(len(y), 'sample')} by {dataset.task}."
    if dataset.classes:
        sizes = dict(
            zip(dataset.classes, np.bincount(y, minlength=len(dataset.classes)).tolist(), strict=True)
        )
        yield f"The classes were {classes_text(sizes, settings, None)}."
    if settings.positive:
        yield f"The positive class was {settings.positive}."
    if dataset.continuous:
        scale = "on its own scale" if dataset.log_offset is None else f"as {results.modelled_outcome}"
        yield f"It was modelled and scored {scale}."
    if dataset.units != "numeric":
        yield "Shannon diversity (natural logarithm) was computed from these features, with no rarefying."


def filters(results: Results) -> Iterator[str]:
    share = results.settings.min_prevalence
    rare = f", and those in fewer than {percent(share)} of samples," if share else ""
    yield f"Constant features{rare} were dropped; this and every other learned step used training folds only."
    if results.dataset.units == "numeric":
        yield "Missing values were filled with training medians."
    else:
        yield "The software did not rarefy the models' input."
