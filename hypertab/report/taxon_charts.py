"""Which taxa matter."""

import numpy as np
import pandas as pd

from hypertab.evaluation.explain.taxon_tables import (
    STABLE_TOP,
    column_values,
    differential_table,
    importance_table,
)
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.splits import evaluated_rows
from hypertab.evaluation.stats.inference import ALPHA
from hypertab.report import plots
from hypertab.report.blocks import Block, Chart, Note, Table
from hypertab.report.phrases import label
from hypertab.report.plots import GREY, Series, class_colour
from hypertab.wording import listed

_SHOWN = 15
_BOXES = 8


def direction_colours(results: Results) -> dict[str, str]:
    if results.dataset.continuous:
        target = results.settings.target
        return {f"falls with {target}": class_colour(0), f"rises with {target}": class_colour(1)}
    return {f"higher in {name}": class_colour(code) for code, name in enumerate(results.dataset.classes)}


def outcome_groups(results: Results, rows: np.ndarray) -> list[tuple[str, str, np.ndarray]]:
    """Name, colour and membership among `rows` of each class, or of each half of a number."""
    y, target = results.dataset.y[rows], results.settings.target
    if not results.dataset.continuous:
        groups = [(name, y == code) for code, name in enumerate(results.dataset.classes)]
    else:
        middle = np.median(results.evidence.y)
        limit = results.dataset.labels(np.array([middle]))[0]
        groups = [(f"{target} up to {limit:.3g}", y <= middle), (f"{target} above {limit:.3g}", y > middle)]
    return [(name, class_colour(code), own) for code, (name, own) in enumerate(groups) if own.any()]


def top_taxa(results: Results, model: str) -> pd.DataFrame:
    table = importance_table(results)
    return table[(table["model"] == model) & (table["importance"] > 0)].head(_SHOWN)


def leading_note(results: Results, model: str, top: pd.DataFrame) -> Note:
    if top.empty:
        return Note(f"No feature helped {label(model)} on held-out samples.", "caution")
    if results.chance_p_values[model] >= ALPHA:
        return Note(
            f"{label(model)} is no better than chance, so its ranking of features may be noise.", "caution"
        )
    leading = (f"{row.name} ({row.direction})" for row in top.head(4).itertuples())
    return Note(f"{label(model)} relies most on {listed(leading)}. That shows a link, not a cause.")


def importance(results: Results, model: str) -> list[Block]:
    top = top_taxa(results, model)
    note = leading_note(results, model, top)
    if top.empty:
        return [note]
    continuous = results.dataset.continuous
    loss = "R² lost" if continuous else "Probability lost for the true class (percentage points)"
    values = top["importance"].to_numpy() * (1 if continuous else 100)
    names = top["name"].tolist()
    stability = pd.DataFrame(
        {
            "Feature": names,
            "Direction": top["direction"].tolist(),
            "Stability": [f"{share:.0%}" for share in top["stability"]],
        }
    )
    return [
        note,
        Chart(
            "importance",
            f"What {label(model)} relies on",
            plots.bars(names, values, top["direction"].tolist(), direction_colours(results), loss),
            "How much worse held-out predictions get when this one value is swapped for another sample's. "
            "Taxa that go together share the credit.",
        ),
        _abundance(results, top.head(_BOXES)),
        Table(
            "How stable is the ranking?",
            stability,
            f"The share of folds in which it was among the top {STABLE_TOP}. Trust those near 100%.",
        ),
    ]


def _abundance(results: Results, top: pd.DataFrame) -> Chart:
    dataset = results.dataset
    rows = evaluated_rows(dataset, results.settings)
    axis, zeros = "Value", ""
    if dataset.units != "numeric" and (taxa := top["column"] < len(dataset.features)).any():
        top, axis, zeros = (
            top[taxa],
            "Share of the sample (log scale)",
            " Absent taxa are drawn at the far left.",
        )
    values = column_values(dataset, rows, top["column"].to_numpy())
    if zeros:
        values = np.maximum(values, values[values > 0].min() / 2)
    series = [Series(name, colour, values[own]) for name, colour, own in outcome_groups(results, rows)]
    figure = plots.boxes(top["name"].tolist(), series, axis)
    if zeros:
        figure.update_xaxes(type="log", dtick=1, tickformat=".1~p")
    return Chart(
        "abundance",
        "The leading features in each group",
        figure,
        f"Each box holds the middle half of a group's samples, and its whiskers 90% of them.{zeros}",
    )


def differential(results: Results) -> list[Block]:
    table = differential_table(results)
    if table is None:
        refusals = [fit.refusal for fit in results.of("differential")]
        needs = (
            "ANCOM-BC's differential abundance needs read counts, or every sample's read depth in a metadata "
            "column. Counts are never made up from proportions, so it was not run."
        )
        return [Note(refusals[0] if refusals else needs)]
    found = table[table["q_value"] < ALPHA]
    blocks: list[Block] = [
        Note(
            f"ANCOM-BC finds {found['feature'].nunique()} of the {table['feature'].nunique()} common taxa to "
            f"differ with {results.settings.target}. It tests each taxon on its own, on all samples, apart "
            "from the models."
        )
    ]
    for contrast, part in table.groupby("contrast", sort=True):
        kinds = part["direction"].where(part["q_value"] < ALPHA, "no clear difference")
        height = -np.log10(part["p_value"].clip(lower=1e-300))
        series = [
            Series(
                kind,
                colour,
                height[own].to_numpy(),
                part["log_fold_change"][own].to_numpy(),
                part["name"][own].tolist(),
            )
            for kind, colour in ({"no clear difference": GREY} | direction_colours(results)).items()
            if (own := kinds == kind).any()
        ]
        figure = plots.lines(
            series, f"Fold change, {contrast} (natural log)", "Evidence (−log10 p)", mode="markers"
        )
        reading = (
            "Each dot is a taxon; point at one for its name. Higher is surer, and further out is a "
            "larger change."
        )
        blocks.append(Chart("volcano", f"Volcano plot: {contrast}", figure, reading))
    if len(found):
        shown = {
            "Taxon": found["name"],
            "Direction": found["direction"],
            "Comparison": found["contrast"],
            "Fold change (natural log)": found["log_fold_change"].map("{:+.3g}".format),
            "q": found["q_value"].map("{:.2g}".format),
        }
        reading = (
            "Up to 50 taxa whose p-value, corrected for the number of taxa (q), is below 0.05. "
            "differential.csv has all."
        )
        blocks.append(Table("Taxa that differ", pd.DataFrame(shown).head(50), reading))
    return blocks
