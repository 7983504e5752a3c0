"""A DataFrame gives the study that the same data gives as a CSV file."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hypertab.errors import InputError
from hypertab.io import ReadOptions, load_study


@pytest.fixture
def both(write):
    """Load frames, require the study of their CSV files, and require that they are unchanged."""

    def both(tables, metadata=(), index=True, columns=(), **options):
        groups = {"table": tables, "metadata": metadata}
        before = [frame.copy() for frame in (*tables, *metadata)]
        paths = [
            [write(frame.to_csv(index=index), f"{role} {at}.csv") for at, frame in enumerate(frames, 1)]
            for role, frames in groups.items()
        ]
        study = load_study(tables, metadata, ReadOptions(**options), columns)
        expected = load_study(*paths, ReadOptions(**options), columns)
        pd.testing.assert_frame_equal(study.table, expected.table, check_exact=True)
        pd.testing.assert_frame_equal(study.metadata, expected.metadata)
        for name in ("units", "lineages", "rank", "match", "format", "choices"):
            assert getattr(study, name) == getattr(expected, name), name
        assert study.files == ()
        assert all(old.equals(new) for old, new in zip(before, (*tables, *metadata), strict=True))
        return study

    return both


def groups(index):
    return pd.DataFrame({"group": ["case", "control"] * (len(index) // 2)}, index)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40, derandomize=True)
@given(st.data())
def test_any_table_gives_the_study_of_its_csv(both, counts, data):
    scaled = {
        "counts": counts,
        "shares": counts.div(counts.sum(axis=1), axis=0),
        "logs": np.log(counts + 0.5),
    }
    table = scaled[data.draw(st.sampled_from(list(scaled)))]
    table = table.set_axis(data.draw(st.sampled_from([counts.index, range(1, 13), range(900, 912)])))
    extras = {"site": list("abc") * 4, "age": range(30, 42), "label": [0, 1] * 6, "ok": [True, False] * 6}
    added = pd.DataFrame(extras, table.index)[data.draw(st.lists(st.sampled_from(list(extras)), unique=True))]
    table = pd.concat(data.draw(st.permutations([table, added])), axis=1)
    both([table], [groups(table.index).iloc[data.draw(st.permutations(range(12)))][1:]])


def test_taxonomy_ranks_organelles_and_requested_columns(both, counts):
    lineages = (
        ["k__Bacteria;p__A;c__B"] * 4 + ["k__Bacteria;p__C;c__D"] * 3 + ["k__Bacteria;p__E;c__Chloroplast"]
    )
    taxonomy = pd.DataFrame({"Taxon": lineages}, counts.columns)
    study = both([counts, taxonomy], columns=["OTU_1"], rank="phylum", drop_organelles=True)
    assert (study.table.shape, list(study.columns)) == ((12, 2), ["OTU_1"])


def test_several_tables_are_merged_with_their_own_metadata(both, counts):
    study = both([counts, counts + 1], [groups(counts.index), groups(counts.index[::-1])])
    assert study.metadata.loc["table 2:gut-a"].to_dict() == {"group": "control", "study": "table 2"}


def test_ids_are_repaired_on_request(both, counts):
    metadata = groups(counts.index.str.replace("-", "."))
    with pytest.raises(InputError, match="--repair-ids"):
        load_study(counts, metadata)
    assert both([counts], [metadata], repair_ids=True).match.repaired


@pytest.mark.parametrize("name", ["sample_id", "tube", "mouse"])
@pytest.mark.parametrize("ids", [[f"t{number}" for number in range(12)], range(1, 13)])
@pytest.mark.parametrize("renumbered", [True, False])
def test_row_numbers_never_join_where_a_column_holds_the_ids(both, counts, name, ids, renumbered):
    index = pd.Index(ids, name=name)
    metadata = groups(index)[::-1].reset_index()
    metadata = metadata if renumbered else metadata.sort_values("group")
    study = both([counts.set_axis(index).reset_index()], [metadata], index=False)
    assert study.metadata["group"].tolist() == ["case", "control"] * 6


def test_row_numbers_are_not_matched_with_ids_that_count_from_one(counts):
    with pytest.raises(InputError, match="No sample ID is in both"):
        load_study(counts.reset_index(drop=True), groups(pd.Index(range(1, 13), name="id")).reset_index())


def test_frames_without_any_ids_are_joined_by_their_index(counts):
    outcome = pd.Series(range(100, 112), name="y")
    study = load_study(counts.reset_index(drop=True), outcome[::-1])
    assert study.columns["y"].sure_numbers().tolist() == outcome.tolist()


def test_a_plain_table_without_ids(both):
    table = pd.read_csv(io.StringIO("age,chol,slope,label\n63,233,1,0\n67,,2,1\n41,204,3,0\n"))
    assert both([table], index=False).units == "numeric"
    assert load_study(table.drop(columns="label"), table["label"]).units == "numeric"


@pytest.mark.filterwarnings("error")
def test_a_wide_frame_from_read_csv(both):
    table = (
        pd.DataFrame(np.random.default_rng(0).poisson(3, (6, 200))).add_prefix("OTU_").add_prefix("S", axis=0)
    )
    assert both([pd.read_csv(io.StringIO(table.to_csv()), index_col=0)]).table.shape == (6, 200)


def test_orientation_and_id_column_are_honoured(both, counts, same):
    same(both([counts.T], orientation="samples-in-columns"), counts)
    renamed = both([counts.assign(tube=range(50, 62))], id_column="tube")
    assert renamed.table.index[0] == "50"
    assert load_study(counts.T).table.shape == (8, 12)


def test_metadata_of_every_dtype_beside_a_file(write, counts):
    ids = list(range(101, 113))
    metadata = pd.DataFrame(
        {
            "ph": np.float32([6.125, 7.1, np.nan] * 4),
            "dose": pd.array([1, None, 300] * 4, "Int64"),
            "weight": [1.125, 300, 500] * 4,
            "ill": [True, False] * 6,
            "diet": pd.Categorical(["vegan", None, "mixed"] * 4),
            "seen": pd.to_datetime(["2024-03-01", None] * 6),
        },
        np.array(ids, dtype=float),
    )
    study = load_study(write(counts.set_axis(pd.Index(ids, name="sample_id"))), metadata)
    assert study.metadata[:3].to_numpy().tolist() == [
        ["6.125", "1", "1.125", "True", "vegan", "2024-03-01"],
        ["7.1", "", "300", "False", "", ""],
        ["", "300", "500", "True", "mixed", "2024-03-01"],
    ]
    assert [name for name, _ in study.files] == ["table.txt"]


def test_the_study_does_not_follow_later_changes_to_the_frame(counts, same):
    table = counts.astype(float)
    study = load_study(table)
    table.iloc[:] = 0
    same(study, counts)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.replace(t.iloc[1, 7], -3), r"row 2 \('gut-b'\), column 'OTU_8': -3 is negative"),
        (lambda t: t.astype(float).replace(t.iloc[1, 7], np.inf), "'inf' is not a number"),
        (lambda t: t.astype(object).replace(t.iloc[1, 7], "many"), "'many' is not a number"),
        (lambda t: t.rename({"gut-b": "gut-a"}), "duplicate sample IDs: 'gut-a'"),
        (lambda t: t.rename({"gut-b": None}), "row 2 has no sample ID"),
        (lambda t: t.rename(columns={"OTU_2": "OTU_1"}), "duplicate feature names"),
        (lambda t: t[:0], "no rows or no columns"),
        (lambda t: t.to_numpy(), "must be a path, a pandas DataFrame"),
    ],
)
def test_a_bad_frame_names_the_cause(counts, spoil, message):
    with pytest.raises(InputError, match=message):
        load_study(spoil(counts))
