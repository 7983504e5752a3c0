import numpy as np
import pytest

from hypertab.evaluation import analyses
from hypertab.evaluation.explain.taxon_tables import differential_table, importance_table
from hypertab.evaluation.explain.votes import margins
from hypertab.evaluation.stats import curves
from hypertab.io import load_study
from hypertab.report.vote_charts import with_and_without
from hypertab.resources import SAMPLE_DATA
from hypertab.simulation import INFORMATIVE_COLUMN, PLANTED
from tests.studies import evaluate, several_studies, simulated

DIRECTIONS = {
    name.replace("_", " "): "higher in case" if change > 0 else "higher in control"
    for name, change in PLANTED.items()
}


@pytest.fixture(scope="module")
def example():
    study = load_study([SAMPLE_DATA / "simulated_counts.csv", SAMPLE_DATA / "simulated_metadata.csv"])
    return evaluate(study, models=("hypertab", "ridge"), repeats=3)


@pytest.mark.parametrize("model", ["hypertab", "ridge"])
def test_importance_finds_the_planted_taxa_and_their_directions(example, model):
    top = importance_table(example).query("model == @model").head(8)
    assert dict(zip(top["name"], top["direction"], strict=True)).items() >= DIRECTIONS.items()
    assert top["stability"].iloc[0] > 0.8
    assert (top["low"] < top["importance"]).all() and (top["importance"] < top["high"]).all()
    named = set(importance_table(example).query("model == @model and beats_noise")["name"])
    assert len(named) >= 4
    assert named <= DIRECTIONS.keys()


def test_differential_abundance_finds_the_planted_taxa(example):
    top = differential_table(example).head(len(PLANTED))
    assert dict(zip(top["name"], top["direction"], strict=True)) == DIRECTIONS


def test_importance_finds_the_known_cancer_markers(shared):
    study = load_study(sorted((shared / "cohorts" / "paper" / "YuJ_2015").iterdir()))
    top = importance_table(evaluate(study, target="label", models=("hypertab",), repeats=3)).head(15)
    genera = {name.split()[0] for name in top.query("direction == 'higher in CRC'")["name"]}
    assert genera >= {"Fusobacterium", "Parvimonas", "Peptostreptococcus", "Gemella"}


def test_the_recorded_votes_average_to_the_held_out_prediction(example):
    ensembles = example.ensembles["hypertab"]
    assert sorted(np.concatenate([each.rows for each in ensembles])) == list(range(120))
    for each in ensembles:
        log_odds = np.log(each.predicted[:, 1] / each.predicted[:, 0])
        np.testing.assert_allclose(each.votes[..., 1].mean(axis=1), log_odds, atol=1e-3)
        assert np.corrcoef(each.pushes.sum(axis=1), log_odds)[0, 1] > 0.9


def test_networks_that_see_the_informative_column_are_the_ones_that_know():
    results = evaluate(
        load_study([SAMPLE_DATA / "simulated_paper_task.csv"]), target="label", models=("hypertab",)
    )
    assert results.scores["balanced_accuracy"].mean() >= 0.94
    for each in results.ensembles["hypertab"]:
        for_truth = each.votes[np.arange(len(each.rows)), :, results.dataset.y[each.rows]]
        holds = each.targets_holding(INFORMATIVE_COLUMN)
        assert INFORMATIVE_COLUMN in each.sources_of(holds.argmax())
        assert for_truth[:, holds].mean() > 1 + for_truth[:, ~holds].mean()


def test_a_vote_leans_the_right_way_just_when_the_network_picks_the_true_class():
    study = simulated(90, effect=2)
    study.metadata.loc[study.metadata["diagnosis"] == "case", "diagnosis"] = ["a", "b", "b"] * 15
    results = evaluate(study, models=("hypertab",))
    for each in results.ensembles["hypertab"]:
        y = results.dataset.y[each.rows]
        np.testing.assert_array_equal(margins(each.votes, y) > 0, each.votes.argmax(axis=2) == y[:, None])


def test_the_votes_with_and_without_a_taxon_agree_with_its_importance(shared):
    study = load_study(sorted((shared / "cohorts" / "paper" / "ZellerG_2014").iterdir()))
    results = evaluate(study, target="label", models=("hypertab",), repeats=3)

    def gap(feature):
        shown, hidden = with_and_without(results, "hypertab", feature)
        return (shown - hidden).mean() if shown.size else 0

    table = importance_table(results)
    top = [gap(feature) for feature in table["feature"].head(3)]
    idle = [
        gap(feature) for feature in results.dataset.features[::10] if feature not in set(table["feature"])
    ]
    assert min(top) > 0
    assert np.mean(top) > np.quantile(np.abs(idle), 0.9)


def test_the_known_cancer_taxa_differ_beyond_the_confounders(shared):
    study = load_study(sorted((shared / "cohorts" / "paper" / "WirbelJ_2018").iterdir()))
    table = differential_table(evaluate(study, target="label", confounders=None))
    genera = {
        name.split()[0] for name in table.query("q_value < 0.05 and direction == 'higher in CRC'")["name"]
    }
    assert genera >= {"Fusobacterium", "Parvimonas", "Peptostreptococcus", "Gemella", "Solobacterium"}


def test_curves_agree_with_the_scores(example):
    scores = example.estimates["hypertab"]
    assert curves.mean_roc(example, "hypertab", 1).mean() == pytest.approx(scores["auroc"].value, abs=0.01)
    precision = curves.mean_precision(example, "hypertab", 1).mean()
    assert precision == pytest.approx(scores["average_precision"].value, abs=0.01)
    counts = curves.confusion(example, "hypertab")
    assert counts.sum() == pytest.approx(120)
    assert np.trace(counts) / 120 == pytest.approx(scores["balanced_accuracy"].value)
    loose, strict = (
        curves.sensitivity_at(example, "hypertab", 1, specificity) for specificity in (0.5, 0.99)
    )
    assert strict.low < strict.value < loose.value


def test_the_permutation_test_reruns_the_pipeline_on_shuffles():
    test = analyses.permutation_test(evaluate(simulated(60, effect=2), explain=False, permutations=19))
    assert test.p_value == 1 / 20
    assert test.shuffled.mean() == pytest.approx(0.5, abs=0.07)


def test_studies_transfer_and_a_small_one_gains_by_borrowing():
    study = several_studies(4, 40)
    matrix = analyses.transfer_matrix(evaluate(study, explain=False))
    assert matrix.shape == (4, 4)
    assert matrix.notna().all(axis=None)
    borrowing = evaluate(study, explain=False, borrow_for="study_0", repeats=2)
    assert analyses.borrowing_gains(borrowing)["ridge"][0].value > 0.02


def test_the_learning_curve_rises_with_samples():
    scores = analyses.learning_scores(evaluate(simulated(100), explain=False, learning_curve=True))
    assert list(scores) == [16, 28, 40, 60, 80]
    assert scores[80]["ridge"].mean() > scores[16]["ridge"].mean()
