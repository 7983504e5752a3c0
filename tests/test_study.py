"""A study built by hand."""

import numpy as np
import pandas as pd
import pytest

from hypertab.errors import InputError
from hypertab.study import Study

TABLE = pd.DataFrame({"a": [1, 2, 3], "b": [4, 5, 6]}, index=[7, 8, 9])


def test_metadata_is_joined_by_id_and_not_by_position():
    metadata = pd.DataFrame({"dx": ["nine", "other", "seven"], "age": [90, 1, 70]}, index=["9", "1", " 7"])
    columns = Study(TABLE, metadata).columns
    assert columns["dx"].labels.tolist() == ["seven", "", "nine"]
    np.testing.assert_array_equal(columns["age"].numbers, [70, np.nan, 90])


@pytest.mark.parametrize(
    ("table", "metadata", "cause"),
    [
        (TABLE, pd.DataFrame({"dx": list("abc")}), "No sample ID is in both"),
        (TABLE, pd.DataFrame({"dx": list("abc")}, [7, 7, 8]), "duplicate sample IDs in the metadata: '7'"),
        (TABLE.set_axis(["a", "a"], axis=1), pd.DataFrame(), "duplicate feature names"),
        (TABLE.assign(b=["x", "y", "z"]), pd.DataFrame(), "numbers only"),
        (TABLE.assign(b=[1, -2, 3]), pd.DataFrame(), "Sample '8' has -2 for 'b'"),
        (TABLE.assign(b=[1, 2, np.nan]), pd.DataFrame(), "Sample '9' has nan"),
        (TABLE[:0], pd.DataFrame(), "no samples"),
    ],
)
def test_a_study_that_cannot_be_right_is_refused(table, metadata, cause):
    with pytest.raises(InputError, match=cause):
        Study(table, metadata)
