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
_NAMED = 4
_NOISE = "could be noise"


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


def leading_note(results: Results, model: str) -> Note:
    table, noun = (
        importance_table(results),
        "feature" if results.dataset.units == "numeric" or len(results.dataset.blocks) > 1 else "taxon",
    )
    named = table[(table["model"] == model) & table["beats_noise"]]
    if not results.beats_chance(model):
        return Note(f"{label(model)} does not detectably beat chance, so no {noun} can be named.", "caution")
    if named.empty:
        return Note(
            f"No single {noun} that {label(model)} uses stands out from noise. The signal may be spread over "
            "many, or the study too small to name one.",
            "caution",
        )
    leading = [f"{row.name} ({row.direction})" for row in named.head(_NAMED).itertuples()]
    more = f" In all, {len(named)} stand out from noise." if len(named) > _NAMED else ""
    return Note(f"{label(model)} relies most on {listed(leading)}.{more} That shows a link, not a cause.")


def importance(results: Results, model: str) -> list[Block]:
    top, note = top_taxa(results, model), leading_note(results, model)
    if top.empty:
        return [note]
    continuous = results.dataset.continuous
    loss = "R² lost" if continuous else "Probability lost for the true class (percentage points)"
    values, *ends = top[["importance", "low", "high"]].to_numpy().T * (1 if continuous else 100)
    kinds = top["direction"].where(top["beats_noise"], _NOISE).tolist()
    colours = direction_colours(results) | {_NOISE: GREY}
    chart = Chart(
        "importance",
        f"What {label(model)} relies on",
        plots.bars(top["name"].tolist(), values, kinds, colours, loss, ends),
        "How much worse held-out predictions get when this one value is swapped for another sample's, with "
        "its 95% interval. A grey bar could be luck: among so many features, some go with any outcome. Taxa "
        "that go together share the credit.",
    )
    if (named := top[top["beats_noise"]]).empty:
        return [note, chart]
    stability = {
        "Feature": named["name"],
        "Direction": named["direction"],
        "Stability": named["stability"].map("{:.0%}".format),
    }
    reading = f"For those that beat noise: the share of folds in which each was among the top {STABLE_TOP}."
    return [
        note,
        chart,
        _abundance(results, named.head(_BOXES)),
        Table("How stable is the ranking?", pd.DataFrame(stability), reading),
    ]


def _abundance(results: Results, top: pd.DataFrame) -> Chart:
    dataset = results.dataset
    rows = evaluated_rows(dataset, results.settings)
    axis, zeros = "Value", ""
    if (taxa := top["source"].isin([block.name for block in dataset.blocks if block.is_composition])).any():
        top, axis, zeros = (
            top[taxa],
            "Share of the sample (log scale)",
            " Only samples that have the taxon are drawn.",
        )
    values = column_values(dataset, rows, top["column"].to_numpy())
    series = [Series(name, colour, values[own]) for name, colour, own in outcome_groups(results, rows)]
    figure = plots.boxes(top["name"].tolist(), series, axis, bool(zeros))
    return Chart(
        "abundance",
        "The leading features in each group",
        figure,
        f"Each box holds the middle half of a group's samples, and its whiskers 90% of them.{zeros}",
    )


def differential_method(results: Results) -> str:
    found = results.differential
    if found is None or not found.shuffled:
        return (
            "These are ANCOM-BC's own p-values with Holm's correction, as an earlier version stored them. "
            "They name too many taxa, so repeat the run before you report any."
        )
    adjusted = [*found.adjusted_for, *([results.settings.study or ""] if results.leaves_studies_out else [])]
    return (
        "Each is tested on its own, apart from the "
        f"models{', adjusted for ' * bool(adjusted)}{listed(adjusted, None)}. It counts only if ANCOM-BC and "
        "a permutation test agree; q is the false discovery rate (Benjamini and Hochberg)."
    )


def differential(results: Results) -> list[Block]:
    table = differential_table(results)
    if table is None:
        refusals = [fit.refusal for fit in results.of("differential")]
        needs = (
            "ANCOM-BC's differential abundance needs read counts, or every sample's read depth in a metadata "
            "column. Counts are never made up from proportions, so it was not run."
        )
        return [Note(refusals[0] if refusals else results.left_out.get("Differential abundance", needs))]
    found = table[table["q_value"] < ALPHA]
    blocks: list[Block] = [
        Note(
            f"{found['feature'].nunique()} of the {table['feature'].nunique()} common taxa differ with "
            f"{results.settings.target}. {differential_method(results)}",
            "plain" if results.differential and results.differential.shuffled else "caution",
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
        reading = "Up to 50 taxa with a q below 0.05. differential.csv has all."
        blocks.append(Table("Taxa that differ", pd.DataFrame(shown).head(50), reading))
    return blocks
