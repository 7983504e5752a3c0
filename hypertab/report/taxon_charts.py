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
from hypertab.report.taxon_names import figure_names
from hypertab.wording import listed, readable_number, with_remark

_SHOWN = 15
_BOXED = 8
_BOXES_ON_A_PAGE = 36
_NAMED = 4
_NAMED_A_SIDE = 5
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
        limit = readable_number(results.dataset.labels(np.array([middle]))[0])
        groups = [(f"{target} up to {limit}", y <= middle), (f"{target} above {limit}", y > middle)]
    return [(name, class_colour(code), own) for code, (name, own) in enumerate(groups) if own.any()]


def top_taxa(results: Results, model: str) -> pd.DataFrame:
    table = importance_table(results)
    return table[(table["model"] == model) & (table["importance"] > 0)].head(_SHOWN)


def named_taxa(results: Results, model: str) -> pd.DataFrame:
    table = importance_table(results)
    return table[(table["model"] == model) & table["beats_noise"]]


def feature_noun(results: Results) -> str:
    return "feature" if results.dataset.units == "numeric" or len(results.dataset.blocks) > 1 else "taxon"


def leading_note(results: Results, model: str) -> Note:
    named, noun = named_taxa(results, model), feature_noun(results)
    if not results.beats_chance(model):
        return Note(f"{label(model)} does not detectably beat chance, so no {noun} can be named.", "caution")
    if named.empty:
        return Note(
            f"No single {noun} that {label(model)} uses stands out from noise. The signal may be spread over "
            "many, or the study too small to name one.",
            "caution",
        )
    leading = [with_remark(row.name, row.direction) for row in named.head(_NAMED).itertuples()]
    more = f" In all, {len(named)} stand out from noise." if len(named) > _NAMED else ""
    return Note(f"{label(model)} relies most on {listed(leading)}.{more} That shows a link, not a cause.")


def importance(results: Results, model: str) -> list[Block]:
    top, note = top_taxa(results, model), leading_note(results, model)
    if top.empty:
        return [note]
    continuous = results.dataset.continuous
    unit, loss = ("R²", "R²") if continuous else ("percentage points", "probability of the true class")
    values, *ends = top[["importance", "low", "high"]].to_numpy().T * (1 if continuous else 100)
    kinds = top["direction"].where(top["beats_noise"], _NOISE).tolist()
    colours = direction_colours(results) | {_NOISE: GREY}
    chart = Chart(
        "importance",
        f"What {label(model)} relies on",
        plots.bars(
            figure_names(results.dataset, top["feature"]),
            values,
            kinds,
            colours,
            f"Permutation importance ({unit})",
            ends,
        ),
        f"The {loss} that held-out predictions lose when this one value is swapped for another sample's. "
        "Error bars are 95% intervals over the folds. A grey bar could be luck: among so many features, some "
        "go with any outcome. Taxa that go together share the credit.",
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
        _abundance(results, model, named),
        Table("How stable is the ranking?", pd.DataFrame(stability), reading),
    ]


def _abundance(results: Results, model: str, top: pd.DataFrame) -> Chart:
    dataset, rows = results.dataset, evaluated_rows(results.dataset, results.settings)
    taxa = top[top["source"].isin([block.name for block in dataset.blocks if block.is_composition])]
    shown, axis = (taxa, "Relative abundance where present") if len(taxa) else (top, "Value")
    groups = outcome_groups(results, rows)
    shown = shown.head(min(_BOXED, max(1, _BOXES_ON_A_PAGE // len(groups))))
    values = column_values(dataset, rows, shown["column"].to_numpy())
    series = [Series(name, colour, values[own]) for name, colour, own in groups]
    zeros = (
        "Prevalence, at the right, is the share of a group's samples that have the taxon. Only those samples "
        "are drawn, on a log axis. "
    )
    return Chart(
        "abundance",
        f"The leading features of {label(model)} in each group",
        plots.boxes(figure_names(dataset, shown["feature"]), series, axis, where_present=not taxa.empty),
        f"{zeros * (not taxa.empty)}Each box holds the middle half of its samples, with a line at the "
        "median, and its whiskers 90%. Fewer than five are drawn as dots.",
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
    blocks += [_volcano(results, contrast, part) for contrast, part in table.groupby("contrast", sort=True)]
    if len(found):
        shown = {
            "Taxon": found["name"],
            "Direction": found["direction"],
            "Comparison": found["contrast"],
            "Fold change (natural log)": found["log_fold_change"].map(
                lambda change: "+" * (change > 0) + readable_number(change)
            ),
            "q": found["q_value"].map(lambda q: readable_number(q, 2)),
        }
        reading = "Up to 50 taxa with a q below 0.05. differential.csv has all."
        blocks.append(Table("Taxa that differ", pd.DataFrame(shown).head(50), reading))
    return blocks


def _volcano(results: Results, contrast: str, table: pd.DataFrame) -> Chart:
    differs = (table["q_value"] < ALPHA).to_numpy()
    kinds = table["direction"].where(differs, "no clear difference").to_numpy()
    change, height = table["log_fold_change"].to_numpy(), -np.log10(table["p_value"].to_numpy().clip(1e-300))
    series = [
        Series(kind, colour, height[own], change[own], table["name"][own].tolist())
        for kind, colour in ({"no clear difference": GREY} | direction_colours(results)).items()
        if (own := kinds == kind).any()
    ]
    plot = plots.lines(series, f"ln fold change, {contrast}", "−log10(p)", mode="markers")
    # Permutation p-values tie at their least, and then the larger change leads.
    order = np.lexsort((-np.abs(change), -height))
    order = order[differs[order]] if differs.any() else order[:_NAMED]
    top = np.concatenate([order[side][:_NAMED_A_SIDE] for side in (change[order] > 0, change[order] <= 0)])
    names = figure_names(results.dataset, table["feature"].iloc[top])
    plot = plots.with_names(plot, names, change[top], height[top])
    named = (
        "Coloured taxa have a q below 0.05, and the surest on each side are named."
        if differs.any()
        else "None has a q below 0.05, so those that are named, for the smallest p, could well be luck."
    )
    # A caption travels without the report's caution about the tests of an earlier version.
    earlier = (
        ""
        if results.differential and results.differential.shuffled
        else " An earlier version tested them, too leniently."
    )
    reading = (
        "Each dot is a taxon. Higher is surer, and further from zero is a larger change, by ANCOM-BC. "
        f"{named}{earlier}"
    )
    return Chart("volcano", f"Volcano plot: {contrast}", plot, reading)
