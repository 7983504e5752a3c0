"""What becomes of a visitor's files as more are added."""

import pandas as pd
import pytest

from hypertab.io.cells import grid
from hypertab.ui.load.uploads import Uploads


def upload(uploads, **tables):
    uploads.add((name, table.to_csv().encode()) for name, table in tables.items())
    return uploads


def labels(counts, label):
    return pd.DataFrame({"label": label}, counts.index)


def test_files_are_parsed_once(counts, monkeypatch):
    uploads = upload(Uploads(), metadata=labels(counts, ["a", "b"] * 6))
    upload(uploads, counts=counts)
    monkeypatch.setattr(grid, "read_numbers", lambda *_: pytest.fail("parsed again"))
    uploads.choose(leave_out={"label": ("a",)})
    assert len(uploads.study.table) == 6


def test_a_corrected_file_replaces_the_earlier_one(counts):
    uploads = upload(Uploads(), counts=counts, metadata=labels(counts, "old"))
    upload(uploads, metadata=labels(counts, "new"))
    assert (uploads.study.metadata.iloc[0].tolist(), uploads.replaced) == (["new"], ["metadata"])
    upload(uploads, counts=counts, metadata=labels(counts, "newer"))
    assert uploads.study.metadata.iloc[0].tolist() == ["newer"]


def test_a_file_that_failed_gives_way_to_one_that_works(counts):
    uploads = upload(Uploads(), bad=counts.astype(object).mask(counts == counts.max(axis=None), "many"))
    assert "'many' is not a number" in str(uploads.problem)
    upload(uploads, good=counts)
    assert (uploads.problem, uploads.replaced) == (None, ["bad"])


def test_studies_with_the_same_file_names_and_ids_are_merged(counts):
    uploads = upload(Uploads(), counts=counts, metadata=labels(counts, "first"))
    upload(uploads, counts=counts * 2 + 1, metadata=labels(counts, "second"))
    pairs = uploads.study.metadata.drop_duplicates().to_numpy().tolist()
    assert pairs == [["first", "upload 1"], ["second", "upload 2"]]


def test_a_choice_that_cannot_work_is_explained_and_undone(counts):
    uploads = upload(Uploads(), counts=counts)
    uploads.choose(rank="genus")
    assert (uploads.options.rank, uploads.problem) == (None, None)
    assert "cannot be collapsed" in uploads.refusals[0]
