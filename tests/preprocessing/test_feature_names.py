import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from hypertab import make_model
from hypertab.preprocessing.pipeline import column_sources
from hypertab.preprocessing.transforms import TRANSFORM_LABELS
from hypertab.simulation import simulate_study

STUDY = simulate_study(30)


@pytest.mark.parametrize("transform", TRANSFORM_LABELS)
def test_every_column_has_its_own_name_after_its_source(transform):
    table = STUDY.counts.assign(never_seen=0)
    model = make_model("ridge", transform=transform)
    with pytest.raises(NotFittedError):
        model[:-1].get_feature_names_out()
    model.fit(table, STUDY.metadata["diagnosis"])
    names = model[:-1].get_feature_names_out()
    assert len(set(names)) == len(names) == model[:-1].transform(table).shape[1]
    assert list(model["prepare"].get_feature_names_out(table.columns)) == list(names)
    assert "never_seen" not in names
    for name, source in zip(names, column_sources(model["prepare"]), strict=True):
        assert name.endswith(source)


def test_the_names_of_views_say_what_each_column_holds_even_when_they_clash():
    table = pd.DataFrame({"a": [1, 0], "b": [3, 7], "Blautia (genus)": [0, 9]})
    lineages = {"a": "g__Blautia;s__obeum", "b": "g__Blautia;s__producta"}
    prepare = make_model("hypertab", lineages=lineages)["prepare"]
    views = pd.DataFrame(prepare.fit_transform(table), columns=prepare.get_feature_names_out())
    assert views.columns.is_unique
    assert views["presence of a"].tolist() == [1, 0]
    assert views["square root of a"].tolist() == [0.5, 0]
    assert views["square root of Blautia (genus)"].tolist() == [0, 0.75]
    assert views["presence of Blautia (genus) (2)"].tolist() == [1, 1]
