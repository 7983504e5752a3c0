import streamlit as st

from hypertab.report import taxon_charts, vote_charts
from hypertab.ui.runs.run_sections import choose_class, choose_model, kept, open_run, remembered, section
from hypertab.ui.widgets import one_of

_, results = open_run("Explain")
dataset = results.dataset
noun = "feature" if dataset.units == "numeric" else "taxon"


def name(source: str) -> str:
    return vote_charts.source_name(results, source)


def inside() -> None:
    model = choose_model(list(results.ensembles))
    section(vote_charts.introduction, results, model)
    section(vote_charts.by_class, results, model, choose_class(results))
    sources = kept(vote_charts.sources_by_influence, results, model)
    source = st.selectbox(
        f"See the votes with and without this {noun}",
        sources,
        format_func=name,
        width=480,
        **remembered(f"taxon in {model}"),
    )
    section(vote_charts.by_taxon, results, model, source)


def one_sample() -> None:
    model = choose_model(list(results.ensembles))
    rows = sorted(row for each in results.ensembles[model] for row in each.rows.tolist())
    left, right = st.columns(2)
    row = left.selectbox("Sample", rows, format_func=dataset.samples.__getitem__, **remembered("sample"))
    pushing = vote_charts.pushing_sources(results, model, row)
    source = right.selectbox(
        f"Mark the networks that see this {noun}",
        pushing,
        format_func=name,
        **remembered(f"marked in {model} {row}"),
    )
    section(vote_charts.by_sample, results, model, row, source)
    targets = vote_charts.network_count(results, model, row)
    target = st.number_input(
        f"Look at one target network (1 to {targets})",
        1,
        targets,
        width=320,
        **remembered(f"one of {targets} networks"),
    )
    section(vote_charts.one_network, results, model, row, target - 1)


tabs = {
    "What matters": lambda: section(taxon_charts.importance, results, choose_model(results.settings.models))
}
if results.ensembles:
    tabs |= {"Inside HyperTab": inside, "One sample": one_sample}
if dataset.units != "numeric":
    tabs["Differential abundance"] = lambda: section(taxon_charts.differential, results)
one_of(tabs, "explain tab")
