import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hypertab import InputError, Study, evaluate, load_run
from hypertab.design.preparation import prepare
from hypertab.evaluation.source_gains import chosen_sources
from hypertab.evaluation.stats.inference import Estimate
from hypertab.io import AddedTableOffered, ReadOptions, load_study
from hypertab.report.gains import gain_note, gain_text
from hypertab.report.sections import UNDRAWN
from hypertab.report.source_charts import sources
from tests.studies import metabolites, quick, simulated

STUDY = simulated(80, effect=0.5)
COMPOUNDS = metabolites(STUDY)
QUICK = {"target": "diagnosis", "models": "hypertab,ridge", "repeats": 1, "jobs": 1}


def written(folder, **tables):
    folder.mkdir(exist_ok=True)
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv")
    return [folder / f"{name}.csv" for name in tables]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    # Turned round, in another order, without three samples, and with a copy of the outcome.
    saved = COMPOUNDS.assign(Diagnosis=(STUDY.metadata["diagnosis"] == "case") * 1).iloc[:2:-1].T
    return written(folder, counts=STUDY.table, metadata=STUDY.metadata, mtb=saved)


@pytest.fixture(scope="module")
def run(files):
    return evaluate(
        files[:2], add_table=f"metabolites={files[2]}", covariates="age", out=files[0].parent / "run", **QUICK
    )


def test_samples_that_a_table_lacks_are_counted_and_named(run):
    assert run.design["Samples"] == "77 of 80 are used. Set aside: 3 with nothing in the table metabolites."
    assert any(all(sample in line for sample in STUDY.table.index[:3]) for line in run.verdict)
    assert run.results.dataset.added[0].features == list(COMPOUNDS)


def test_each_source_is_scored_alone_and_credited(run):
    means = run.scores.groupby("model").mean()
    assert (means["metabolites alone: auroc"] > means["taxa alone: auroc"]).all()
    assert (means["auroc"] > means["metabolites alone: auroc"] - 0.05).all()
    assert run.predictions.filter(like="alone: p_case").notna().sum().tolist() == [2 * 77] * 3
    assert run.importance.iloc[0]["source"] == "metabolites"
    assert set(run.importance["source"]) == {"taxa", "metabolites", "covariates"}
    assert any("Adding metabolites raises it" in line for line in run.verdict)
    drawn = {line.name.partition(":")[0] for line in run.figures["sources_roc"].data}
    assert drawn >= {"Taxa alone", "Metabolites alone", "Covariates alone", "Together"}
    assert UNDRAWN not in (run.path / "report.html").read_text(encoding="utf-8")


def test_the_taxa_alone_are_what_a_run_without_the_others_gives(run):
    kept = STUDY.table.index[3:]
    plain = evaluate(STUDY.table.loc[kept], STUDY.metadata, **QUICK)
    np.testing.assert_allclose(run.scores["taxa alone: auroc"], plain.scores["auroc"])


def test_a_loss_is_not_blamed_on_the_study(run):
    comparison = chosen_sources(run.results, "ridge")
    spoiled = type(comparison)(**vars(comparison) | {"together": [1 - each for each in comparison.together]})
    assert "a loss, and a failure of the model" in gain_note(spoiled, "taxa").text


def test_rounding_never_hides_whether_a_gain_may_be_nothing():
    assert gain_text(Estimate(0.011, -0.002, 0.024)) == "+0.011 (-0.002 to +0.024)"
    assert gain_text(Estimate(0.011, 0.002, 0.02)) == "+0.011 (+0.002 to +0.020)"
    assert gain_text(Estimate(0.1, 0.05, 0.15)) == "+0.10 (+0.05 to +0.15)"


def test_a_specificity_is_named_as_it_was_given(run):
    assert "at 99.5% specificity" in sources(run.results, "ridge", [1], 0.995)[-1].title


def test_it_resumes_and_repeats(run, files, tmp_path):
    resumed = run.save(tmp_path / "resumed")
    for lost in (resumed / "summary.json", *sorted((resumed / "fits").iterdir())[::2]):
        lost.unlink()
    (tmp_path / "alone").mkdir()
    settings = shutil.copy(run.path / "settings.json", tmp_path / "alone")
    for again in (
        evaluate(settings=resumed / "settings.json", out=resumed),
        evaluate(settings=settings),
        load_run(run.path),
    ):
        pd.testing.assert_frame_equal(again.predictions, run.predictions)
    other = written(tmp_path / "other", mtb=COMPOUNDS.iloc[3:] * 2)[0]
    with pytest.raises(InputError, match="other data"):
        evaluate(files[:2], add_table={"metabolites": other}, covariates="age", out=resumed, **QUICK)


def test_new_samples_need_the_same_tables(run):
    new = simulated(30, effect=0.5, seed=5)
    compounds, given = metabolites(new, seed=5), (new.table, new.metadata[["age"]])
    with pytest.warns(UserWarning, match="nothing in the table metabolites"):
        found = run.predict(*given, add_table={"metabolites": compounds.iloc[:0:-1, ::-1]})
    assert found["prediction"].isna().tolist() == [True] + [False] * 29
    assert (found["prediction"] == new.metadata["diagnosis"].to_numpy()).mean() > 0.7
    for tables, cause in [
        ({}, "added tables 'metabolites'"),
        ({"metabolites": compounds.drop(columns="m0")}, "metabolites: .*lacks"),
        ({"metabolites": np.log(compounds)}, "metabolites: "),
    ]:
        with pytest.raises(InputError, match=cause):
            run.predict(*given, add_table=tables)


def test_a_number_is_predicted_from_an_added_table():
    outcome = pd.DataFrame({"dose": np.log(COMPOUNDS["m5"])})
    run = evaluate(STUDY.table, outcome, add_table={"metabolites": COMPOUNDS}, **QUICK | {"target": "dose"})
    assert run.scores["r2"].mean() > 0.5 > run.scores["taxa alone: r2"].mean() + 0.4
    assert UNDRAWN not in (run.path / "report.html").read_text(encoding="utf-8")


def numbered(table):
    return table.set_axis([f"OTU_{number}" for number in range(table.shape[1])], axis=1)


def test_fungi_beside_bacteria_are_offered_and_never_stacked_as_two_studies(tmp_path):
    fungi = numbered(simulated(80, seed=3).table.iloc[:, :70]).set_axis(STUDY.table.index)
    bacteria, metadata = written(tmp_path / "16S", table=numbered(STUDY.table), metadata=STUDY.metadata)
    (its,) = written(tmp_path / "ITS", table=fungi)
    with pytest.raises(AddedTableOffered) as offer:
        load_study([bacteria, metadata, its])
    assert offer.value.files == ("ITS/table.csv",)
    study = load_study(
        [bacteria, metadata, its], options=ReadOptions(added_tables={"ITS/table.csv": "fungi"})
    )
    np.testing.assert_array_equal(study.added["fungi"].table, fungi)
    run = evaluate([bacteria, metadata], add_table=[f"fungi={its}"], **QUICK)
    assert {"OTU_1", "OTU_1 (fungi)"} <= set(run.results.dataset.table(np.arange(1)))


def test_altered_ids_are_repaired_only_on_request():
    options = QUICK | {"add_table": {"metabolites": COMPOUNDS.rename(index=str.upper)}, "models": "ridge"}
    with pytest.raises(InputError, match="--repair-ids"):
        evaluate(STUDY.table, STUDY.metadata, **options)
    assert (
        evaluate(STUDY.table, STUDY.metadata, repair_ids=True, **options).design["Samples"]
        == "All 80 are used."
    )


@pytest.mark.parametrize(
    ("added", "cause"), [("mtb.csv", "a name"), ({"taxa": COMPOUNDS}, "cannot be called")]
)
def test_an_added_table_needs_a_name_of_its_own(added, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(STUDY.table, STUDY.metadata, add_table=added, **QUICK)


def test_published_metabolomes_are_offered(shared):
    assert load_study(sorted((shared / "studies/sinha").iterdir())).offered_tables == ("mtb.tsv.gz",)
    with pytest.raises(AddedTableOffered, match="mtb"):
        load_study(sorted((shared / "studies/he").iterdir()))


def test_a_feature_is_dropped_for_its_name_only_if_it_is_a_copy_and_is_then_named():
    metadata, rng = STUDY.metadata, np.random.default_rng(0)
    namesakes = {
        "DIAGNOSIS": rng.random(80),
        "Age": metadata["age"].astype(float) * 12,
        "Sex": (metadata["sex"] == "male") + 1.0,
        "BMI": rng.random(80),
        "Sequencing_run": rng.random(80),
    }
    study = replace(STUDY, added={"metabolites": Study(COMPOUNDS.assign(**namesakes), units="numeric")})
    dataset, _ = prepare(study, quick())
    assert dataset.added[0].features == [*COMPOUNDS, "BMI", "Sequencing_run"]
    assert any("'DIAGNOSIS', 'Age', 'Sex'. To use one anyway" in warning for warning in dataset.warnings)
