"""What the report opens with, and what its figures claim."""

from collections import Counter
from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
from sklearn.metrics import precision_recall_curve, roc_curve

from hypertab.design.preparation import prepare
from hypertab.evaluation.explain.taxon_tables import differential_table
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.stats import curves
from hypertab.evaluation.stats.inference import subject_bootstrap, wilson
from hypertab.evaluation.stats.roc_bands import roc_band
from hypertab.report import performance, vote_charts
from hypertab.report.blocks import Chart, Note, Table
from hypertab.report.drawing import Band, Whiskers
from hypertab.report.sections import first_screen, named_charts, report_sections, verdict_details
from hypertab.report.taxon_names import figure_names
from hypertab.report.verdict import verdict
from tests.studies import evaluate, quick, simulated, with_columns


@pytest.fixture(scope="module")
def results():
    """A signal, with a site that goes with the outcome and so explains it."""
    study = simulated(80, effect=2)
    site = (study.metadata["diagnosis"] == "case") ^ (np.arange(80) < 3)
    study = with_columns(study, site=site.map({True: "north", False: "south"}))
    return evaluate(study, models=("hypertab", "ridge"), repeats=2, confounders=("site",))


def texts(blocks, tone=None):
    return [block.text for block in blocks if isinstance(block, Note) and tone in (None, block.tone)]


def test_the_first_screen_has_the_answer_the_score_every_caution_one_figure_and_the_taxa(results):
    answer, score, *cautions, chart, taxa = first_screen(results)
    assert answer == verdict(results)[0]
    assert score.stress == f"AUROC {results.estimates[results.ranking[0]]['auroc']:.2f}"
    assert score.stress in score.text
    assert texts(cautions) == texts(verdict(results), "caution") != []
    assert (type(chart), type(taxa)) == (Chart, Table)
    assert "Parvimonas micra" in taxa.frame["Taxon"].tolist()
    assert sorted(texts([*first_screen(results), *verdict_details(results)])) == sorted(
        texts(verdict(results))
    )


def test_a_permutation_test_that_disagrees_is_not_folded_away():
    results = evaluate(simulated(40, effect=2), explain=False, permutations=3)
    assert results.has_signal
    assert any("Permutation test" in text for text in texts(first_screen(results), "caution"))


def test_each_warning_is_said_once(results):
    sections = report_sections(results)
    # That paragraph is pasted into a paper, where it stands alone.
    assert "could be recognising" in sections.pop("Results paragraph")[0].text
    said = " ".join(texts(chain.from_iterable(sections.values())))
    cautions = texts(verdict(results), "caution")
    assert any("no detectable gain" in text for text in cautions)
    assert Counter(said.count(text) for text in [*cautions, "could be recognising"]).keys() == {1}


def test_without_a_signal_the_first_screen_names_no_taxon():
    blocks = first_screen(evaluate(simulated(40, effect=0)))
    assert not any(isinstance(block, Table) for block in blocks)
    assert "no taxon can be named" in blocks[-1].text


def test_the_legend_gives_the_auroc_of_the_score_table(results):
    table, roc = performance.score_table(results).frame, named_charts(results)["roc"]
    assert [mark.name for mark in roc.drawing.key] == (table["Model"] + ": " + table["AUROC"]).tolist()
    assert (roc.figure.layout.xaxis.title.text, roc.figure.layout.yaxis.title.text) == (
        "1 − specificity",
        "Sensitivity",
    )
    assert sum(isinstance(mark, Band) for mark in roc.drawing.marks) == 2


def test_with_three_classes_the_legends_are_in_a_table_and_average_to_the_score():
    results = evaluate(simulated(60), target="sequencing_run", study="none", explain=False)
    scores = performance.scores(results)[-1].frame["Ridge"]
    legends = [performance.ranking_curves(results, code)[0].drawing.key[0].name for code in range(3)]
    assert legends == ("Ridge: " + scores).tolist()
    assert scores.str[:4].astype(float).mean() == pytest.approx(
        results.estimates["ridge"]["auroc"].value, abs=0.005
    )


def test_curves_with_ties_agree_with_scikit_learn(results):
    fit = results.of("main", "ridge")[0]
    fit = replace(fit, predicted=fit.predicted.round(1))
    one_fold, sides = replace(results, fits=[fit]), (results.dataset.y[fit.rows], fit.predicted[:, 1])
    assert curves.mean_roc(one_fold, "ridge", 1) == pytest.approx(
        np.interp(curves.GRID, *roc_curve(*sides)[:2])
    )
    precision, recall, _ = precision_recall_curve(*sides)
    assert curves.mean_precision(one_fold, "ridge", 1)[-1] == precision[recall == 1].max()


@pytest.mark.parametrize("specificity", [0.5, 0.9, 0.99])
def test_the_interval_of_a_sensitivity_is_that_of_a_plain_bootstrap(results, specificity):
    rows, predicted = results.pooled("ridge")
    predicted = np.random.default_rng(0).normal(predicted, 0.4).round(1)
    positive, groups = results.dataset.y[rows] == 1, results.dataset.groups[rows]
    plain = subject_bootstrap(
        lambda own: curves.caught(positive[own], predicted[own, 1], specificity), groups
    )
    found = curves.sensitivity_of(results.dataset, rows, predicted, 1, specificity)
    assert found == plain.widened_to(wilson(plain.value, 40))


def band_of(results, times=1):
    rows, predicted = curves.held_out(results, "ridge")[1:]
    return np.array(roc_band(results, rows * times, predicted * times, 1))


def test_a_band_rests_on_subjects_and_not_on_repeats_or_visits():
    results = evaluate(simulated(60, effect=3), explain=False)
    low, high = band_of(results, 100)
    curve = curves.mean_roc(results, "ridge", 1)
    assert np.all((low - 1e-9 <= curve) & (curve <= high + 1e-9))
    # Wilson's lowest share, when all of 30 cases are caught, is 0.886.
    assert low.max() < 0.89
    assert low[0] == 0
    fewer = replace(results, dataset=replace(results.dataset, groups=np.arange(60) // 6))
    assert band_of(fewer, 100)[0].max() < 0.75


def test_bands_hold_the_diagonal_when_there_is_no_signal():
    held = []
    for seed in range(20):
        low, high = band_of(evaluate(simulated(40, effect=0, seed=seed), explain=False))
        held.append((low <= curves.GRID) & (high >= curves.GRID))
    assert np.mean(held) > 0.93


def test_taxa_have_error_bars_italics_names_and_their_prevalence(results):
    charts = {name: chart.drawing for name, chart in named_charts(results).items()}
    assert any(isinstance(mark, Whiskers) for mark in charts["importance"].marks)
    assert "<i>Parvimonas micra</i>" in named_charts(results)["importance"].figure.layout.yaxis.ticktext
    assert differential_table(results)["name"][0] in charts["volcano"].margin.ticks.values()
    assert charts["abundance"].x.log
    assert charts["prevalence"].x.log
    dataset, first = results.dataset, charts["abundance"].y.ticks[0]
    present = dataset.values[:, list(dataset.names.values()).index(first)] > 0
    shown = [text for at, text in sorted(charts["abundance"].margin.ticks.items())[:2]]
    assert shown == [f"{present[dataset.y == code].mean():.0%}" for code in (0, 1)]
    assert "ordination" in charts


@pytest.mark.parametrize(
    "italics",
    [
        {
            "k__Bacteria;f__Lachnospiraceae;g__": "Lachnospiraceae",
            "k__Bacteria;g__Clostridium;s__Clostridium_sp_CAG_58": "Clostridium",
            "k__Bacteria;g__Blautia;s__obeum": "Blautia obeum",
            "k__Bacteria;s__Lachnospiraceae_bacterium_5_1": "Lachnospiraceae",
            "k__Bacteria;g__Escherichia-Shigella": "Escherichia-Shigella",
            "k__Bacteria;g__CAG-41": "",
            "Otu0001": "",
        },
        {"Bacteroides_fragilis": "Bacteroides_fragilis", "Prevotella": "Prevotella", "Dorea 2": "Dorea"},
        {"Butyrate": "", "Lysine biosynthesis": "", "Urea": "", "Glycolysis": ""},
    ],
    ids=["lineages", "bare taxa", "metabolites"],
)
def test_only_latin_names_are_in_italics(italics):
    study = simulated(20)
    table = (study.table.iloc[:, : len(italics)] + 1).set_axis(list(italics), axis=1)
    dataset, _ = prepare(replace(study, table=table), quick())
    assert [name.italic for name in figure_names(dataset, italics)] == list(italics.values())


def test_the_first_fits_of_one_model_can_be_shown(results):
    fits = [fit for fit in results.of("main", "hypertab") if fit.key.repeat == 1]
    partial = Results(
        results.dataset, results.settings.model_copy(update={"models": ("hypertab",)}), fits, {}
    )
    chart, table = performance.scores(partial)
    assert table.frame["AUROC"][0].startswith(f"{partial.fold_scores('hypertab').mean():.2f} (")
    assert chart.figure.data
    assert vote_charts.by_class(partial, "hypertab", 1).figure.data


def test_large_outcomes_are_written_out():
    study = with_columns(simulated(40, effect=2), income=np.linspace(10_000, 90_000, 40).round())
    results = evaluate(study, target="income", models=("hypertab",))
    assert "," in performance.score_table(results).frame["MAE"][0]
    assert vote_charts.by_class(results, "hypertab", 0).drawing.key[0].name == "Truly income up to 50,000"
    assert "e+" not in " ".join(texts(vote_charts.by_sample(results, "hypertab", 0)))
