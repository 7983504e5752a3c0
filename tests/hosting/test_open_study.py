"""What becomes of a study's files and choices as they are added, replaced and taken up again."""

import os
import shutil
import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hypertab.conditions import Condition
from hypertab.design.preparation import prepare
from hypertab.errors import InputError
from hypertab.hosting import recovery
from hypertab.hosting.study_shelf import DAY, RECORD, NoSuchStudyError, remove_expired
from hypertab.io import Source
from hypertab.io.cells import grid
from hypertab.runs.folder import RunFolder
from hypertab.settings import Settings
from hypertab.simulation import simulate_study
from hypertab.taxonomy import RANKS
from hypertab.ui.study.arrivals import is_correction
from hypertab.ui.study.open_study import OpenStudy
from tests.hosting.support import configure, finish_next, job
from tests.runs.test_stored import unpacked
from tests.studies import quick


def numbered(seed, subjects=24):
    """Every study has the same IDs and taxa."""
    made = simulate_study(subjects, taxa=30, seed=seed)
    ids = [f"S{number}" for number in range(subjects)]
    return made.counts.set_axis(ids).rename_axis("sample_id"), made.metadata.set_axis(ids).rename_axis(
        "sample_id"
    )


COUNTS, METADATA = numbered(0)
OTHER_COUNTS, OTHER_METADATA = numbered(1)
RULE = Condition.model_validate("sample_id=S1")


def upload(held, replacing=None, **tables):
    files = [(name, table.to_csv().encode()) for name, table in tables.items()]
    held.upload(files, next((file for file in held.saved.files if file.name == replacing), None))
    held.save()
    return held


def names(held):
    return sorted(file.name for file in held.saved.files)


@pytest.fixture
def held(first):
    made = upload(OpenStudy.new(first), counts=COUNTS, metadata=METADATA)
    for field, value in {"target": "diagnosis", "group": "none", "leave_out": (RULE,)}.items():
        made.choose(field, value)
    made.read_as(rank="genus")
    made.save()
    return made


def test_a_study_comes_back_from_the_shelf_as_it_was(held, first):
    again = OpenStudy.from_shelf(first, held.id)
    assert again.choices == held.choices == {"target": "diagnosis", "group": "none", "leave_out": (RULE,)}
    assert again.reading.study.table.equals(held.reading.study.table)
    assert again.reading.study.rank == "genus"


def test_files_are_parsed_once(held, monkeypatch):
    monkeypatch.setattr(grid, "read_numbers", lambda *_: pytest.fail("parsed again"))
    held.read_as(rank="phylum")
    assert held.reading.study.rank == "phylum"


def test_a_reading_that_cannot_work_is_explained_and_undone(held):
    held.read_as(id_column="nothing")
    assert (held.options.id_column, held.reading.problem) == (None, None)
    assert "nothing" in held.refusals[0]


@pytest.mark.parametrize("name", ["counts", "other"])
@pytest.mark.parametrize("with_metadata", [False, True])
def test_another_study_waits_and_then_inherits_nothing(held, name, with_metadata):
    before = held.saved.model_copy(deep=True)
    upload(held, **{name: OTHER_COUNTS}, **({"metadata": OTHER_METADATA} if with_metadata else {}))
    assert held.saved.waiting
    assert held.saved.files == before.files
    fresh = held.split_off()
    assert (fresh.choices, fresh.saved.reading) == ({}, {})
    assert fresh.reading.study.table.to_numpy().tolist() == OTHER_COUNTS.to_numpy().tolist()
    assert bool(fresh.reading.study.columns) == with_metadata
    assert held.saved.model_copy(update={"uploads": before.uploads}) == before


def test_another_studys_table_never_gets_the_old_labels_unasked(held):
    upload(held, "counts", other=OTHER_COUNTS)
    assert names(held) == ["counts", "metadata"]
    held.discard_waiting()
    held.remove(held.saved.files[0])
    upload(held, other=OTHER_COUNTS)
    assert (names(held), len(held.saved.waiting)) == (["metadata"], 1)
    held.accept(replace_rivals=False)
    assert held.reading.study.match.matched == len(COUNTS)


def test_merging_in_other_samples_starts_the_choices_afresh(held):
    upload(held, counts=OTHER_COUNTS, metadata=OTHER_METADATA).accept(replace_rivals=False)
    assert held.choices == {"target": "diagnosis"}
    assert "start afresh" in held.notices[0]
    labels = held.reading.study.metadata["diagnosis"].tolist()
    assert labels == [*METADATA["diagnosis"], *OTHER_METADATA["diagnosis"]]


def test_a_corrected_table_under_a_new_name_keeps_the_metadata_and_choices(first):
    broken = COUNTS.astype(object).mask(COUNTS.max(axis=None) == COUNTS, "many")
    held = upload(OpenStudy.new(first), counts=broken, metadata=METADATA)
    assert "'many' is not a number" in str(held.reading.problem)
    held.choose("target", "diagnosis")
    upload(held, mended=COUNTS)
    assert (names(held), held.reading.problem, held.choices) == (
        ["mended", "metadata"],
        None,
        {"target": "diagnosis"},
    )
    assert len(list((first.shelf.path(held.id) / "files").iterdir())) == 2


def test_corrected_metadata_takes_the_place_of_the_old(held):
    mended = METADATA.copy()
    mended.loc["S3", "diagnosis"] = "unsure"
    upload(held, mended=mended)
    assert names(held) == ["counts", "mended"]
    assert held.reading.study.metadata.loc["S3", "diagnosis"] == "unsure"
    upload(held, "mended", recoded=METADATA[["diagnosis"]].replace("case", "ill"))
    assert (names(held), held.options.rank) == (["counts", "recoded"], "genus")


def test_further_metadata_is_added_unless_it_has_the_same_columns(held):
    upload(held, more=METADATA[[]].assign(diet=["a", "b"] * 12))
    assert names(held) == ["counts", "metadata", "more"]
    upload(held, rival=METADATA[[]].assign(diet=["c", "d"] * 12))
    assert [source.name for source in held.arrival().rivals] == ["more"]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(2, 1000), st.booleans())
def test_a_correction_is_told_from_a_table_with_the_same_labels(seed, turned):
    def source(table):
        return Source.from_bytes("table.csv", (table.T if turned else table).to_csv().encode())

    rng = np.random.default_rng(seed)
    mended = COUNTS.mask(rng.random(COUNTS.shape) < 0.02, 7).sample(frac=0.9, random_state=seed)
    assert is_correction(source(mended), source(COUNTS))
    assert not is_correction(source(numbered(seed)[0]), source(COUNTS))


def test_a_study_is_private_and_its_id_is_no_path(held, second):
    for study_id in (held.id, f"../{held.workspace.id}/{held.id}"):
        with pytest.raises(NoSuchStudyError):
            OpenStudy.from_shelf(second, study_id)
    assert not held.workspace.instance.studies.stat().st_mode & 0o077


def test_a_study_counts_toward_the_quota(held, first):
    assert first.stored_bytes() > len(COUNTS.to_csv())
    configure(first.instance, storage_gb=(first.stored_bytes() + 100) / 1e9)
    upload(held, other=OTHER_COUNTS)
    assert "each person may store" in held.refusals[0]
    assert not held.saved.waiting
    with pytest.raises(InputError, match="each person may store"):
        first.submit(*job())


def test_a_study_expires_but_its_run_still_gives_it_back(held, first, second):
    run = first.submit(*prepare(held.reading.study, quick(folds=3)), held.id)
    finish_next(first.instance)
    recent = upload(OpenStudy.new(first), counts=COUNTS)
    os.utime(first.shelf.path(held.id) / RECORD, (time.time() - 31 * DAY,) * 2)
    remove_expired(first.instance)
    assert [study.id for study in first.shelf.studies()] == [recent.id]
    again = OpenStudy.from_shelf(first, first.take_up(run))
    assert (again.choices, again.options) == (held.choices, held.options)
    assert again.reading.study.metadata.equals(held.reading.study.metadata)
    second.open_shared(first.share(run))
    with pytest.raises(InputError, match="not available"):
        second.take_up(run)


def test_recovery_moves_the_studies_too(held, first, second):
    assert recovery.redeem(second, recovery.issue_token(first.instance, first.id)) == (0, 1)
    assert ([study.id for study in second.shelf.studies()], first.shelf.studies()) == ([held.id], [])


@pytest.mark.parametrize("held_before", [1, 3])
def test_another_samples_profile_replaces_none(first, held_before):
    lineages = {rank: [f"{rank}{number}" for number in range(20)] for rank in RANKS}

    def profile(number):
        shares = np.random.default_rng(number).dirichlet(np.ones(20))
        return pd.DataFrame({"abundance": shares, **lineages}, pd.RangeIndex(100, 120, name="tax_id"))

    held = upload(OpenStudy.new(first), **{f"gut{number}": profile(number) for number in range(held_before)})
    upload(held, later=profile(9))
    assert len(held.saved.waiting) == 1
    held.accept(replace_rivals=False)
    assert len(held.reading.study.table) == held_before + 1


def test_the_same_files_again_change_nothing(held):
    held.note_run("a run")
    upload(held, counts=COUNTS, metadata=METADATA)
    held.choose("group", "none")
    assert (held.is_trained, held.saved.waiting, held.notices) == (True, [], [])


def test_a_table_of_the_same_samples_leaves_the_choices_alone(held):
    before = held.choices
    compounds = pd.DataFrame(np.random.default_rng(0).lognormal(size=(24, 30)), COUNTS.index).add_prefix(
        "OTU_"
    )
    held.read_as(rank=None, units="counts")
    upload(held, compounds=compounds).accept(replace_rivals=False)
    held.add_as_table("compounds")
    assert (list(held.reading.study.added), held.choices, held.options.units) == (
        ["compounds"],
        before,
        "counts",
    )


def test_a_study_that_a_released_version_saved_opens_with_its_choices(first, tmp_path):
    run = RunFolder(unpacked("simulated_format_3", tmp_path))
    shutil.copytree(run.path / "inputs", first.shelf.path(study_id := first.shelf.new_id()))
    held = OpenStudy.from_shelf(first, study_id)
    dataset, chosen = prepare(held.reading.study, Settings(**held.choices))
    assert (dataset.samples, chosen) == (run.dataset().samples, run.settings())
    assert np.array_equal(dataset.values, run.dataset().values)


def test_a_table_in_place_of_the_example_is_not_called_simulated(first):
    held = OpenStudy.new(first)
    held.saved.remark = "Simulated."
    assert "Simulated." in upload(held, counts=COUNTS, metadata=METADATA).reading.study.warnings
    upload(held, "counts", mine=OTHER_COUNTS).accept(replace_rivals=True)
    assert "Simulated." not in held.reading.study.warnings
