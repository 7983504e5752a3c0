"""Saving and loading, and the files of released versions.

stored/simulated_skops_models.zip was written by the format-1 release, from 36 simulated samples: every model
for both tasks and every transform, with its options and what it predicted for new.csv. Never remake it.
"""

import json
import sys
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import sklearn
import torch
import xgboost

from hypertab import InputError, make_model
from hypertab.models.baselines.ridge import RidgeLogistic
from hypertab.models.registry import MODELS
from hypertab.models.storage import UnusableModelError, dump_model, load_model
from hypertab.models.storage.model_zip import seal
from hypertab.models.storage.stored_kinds import KINDS

RELEASED = ZipFile(BytesIO((Path(__file__).parent / "stored/simulated_skops_models.zip").read_bytes()))
CASES = json.loads(RELEASED.read("expected.json"))
NEW = pd.read_csv(RELEASED.open("new.csv"), index_col=0)
RELEASED_WITH_SKLEARN = "1.9.1"
OPAQUE = [case for case in CASES if case.startswith(("random-forest", "svc"))]


def released(case):
    return RELEASED.read(f"{case}.skops")


def table(case):
    return NEW.iloc[:, : CASES[case]["columns"]]


def predict(model, case):
    is_class = CASES[case]["options"]["task"] == "classification"
    return (model.predict_proba if is_class else model.predict)(table(case))


def fitted(case):
    return make_model(**CASES[case]["options"], random_state=0).fit(table(case), np.arange(len(NEW)) % 2)


def edited(data, old, new):
    """The same file, still sound, with a change to its JSON."""
    with ZipFile(BytesIO(data)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    name = "model.json" if "model.json" in files else "schema.json"
    assert old.encode() in files[name]
    sealed = seal(files | {name: files[name].replace(old.encode(), new.encode())})
    return sealed if name == "model.json" else sealed[:-66] + bytes(2)  # a skops file has no zip comment


def field_names(data):
    """Each kind that a file holds, with its fields."""
    found = set()

    def note(node):
        if "kind" in node and not KINDS[node["kind"]].home.startswith("sklearn"):
            found.add((node["kind"], *sorted(node["fields"])))
        return node

    json.loads(ZipFile(BytesIO(data)).read("model.json"), object_hook=note)
    return found


def test_a_format_1_hypertab_tells_its_families_apart():
    case = next(case for case in CASES if CASES[case]["options"]["name"] == "hypertab")
    model = load_model(released(case))["model"]
    kinds = set(zip(model.mask_families_, map(len, model.mask_features_), strict=True))
    assert len(kinds) == len(set(model.mask_families_)) > 1


@pytest.mark.parametrize("case", CASES)
def test_a_format_1_model_predicts_as_it_did_and_again_once_saved_anew(case):
    if case in OPAQUE and sklearn.__version__ != RELEASED_WITH_SKLEARN:
        with pytest.raises(UnusableModelError, match=RELEASED_WITH_SKLEARN):
            load_model(released(case))
        return
    model = load_model(released(case))
    # The tolerance is for another processor's rounding.
    np.testing.assert_allclose(predict(model, case), CASES[case]["predicted"], rtol=1e-5, atol=1e-6)
    again = load_model(dump_model(model))
    np.testing.assert_array_equal(predict(again, case), predict(model, case))
    assert len(again[:-1].get_feature_names_out()) == again[:-1].transform(table(case)).shape[1]


@pytest.mark.parametrize("case", [case for case in CASES if case not in OPAQUE])
def test_an_attribute_changes_only_with_an_upgrade_of_the_stored_ones(case):
    old, new = (field_names(dump_model(model)) for model in (load_model(released(case)), fitted(case)))
    # Today's pipelines have further steps, and no longer this one.
    assert {kind for kind in old if kind[0] != "with covariates"} <= new


@pytest.mark.parametrize("case", ["hypertab regression", "random-forest classification", "svc regression"])
def test_a_file_names_no_code_and_is_the_same_each_time(case):
    data = dump_model(model := fitted(case))
    text = ZipFile(BytesIO(data)).read("model.json").decode()
    for word in ("hypertab.", "sklearn", type(model["model"]).__name__, "FeatureFilter"):
        assert word not in text
    assert dump_model(fitted(case)) == data


def test_every_model_has_kinds_that_are_classes():
    assert all(
        isinstance(KINDS[f"{name} {task}"].cls, type)
        for name in MODELS
        for task in ("classifier", "regressor")
    )


def test_an_older_kind_passes_through_each_later_upgrade_once(monkeypatch):
    def add(step):
        return lambda fields: fields | {"steps_": [*fields.get("steps_", []), step]}

    first = dump_model(fitted("ridge classification"))
    monkeypatch.setattr(RidgeLogistic, "stored_upgrades", (add(2),), raising=False)
    second = dump_model(load_model(first))
    monkeypatch.setattr(RidgeLogistic, "stored_upgrades", (add(2), add(3)))
    assert load_model(first)["model"].steps_ == load_model(second)["model"].steps_ == [2, 3]


@pytest.mark.parametrize("case", CASES)
def test_only_a_librarys_opaque_state_is_lost_to_an_upgrade(case, monkeypatch):
    files = [released(case), dump_model(fitted(case))]
    for library in (sklearn, xgboost, torch, np):
        monkeypatch.setattr(library, "__version__", "99.0.0")
    for data in files:
        if case in OPAQUE:
            with pytest.raises(
                UnusableModelError, match=r"^it was saved with scikit-learn 1\.\d+\.\d+, and 99"
            ):
                load_model(data)
        else:
            assert np.isfinite(predict(load_model(data), case)).all()


def test_an_older_xgboost_does_not_load_a_newer_ones_trees(monkeypatch):
    files = [released("xgboost regression"), dump_model(fitted("xgboost regression"))]
    monkeypatch.setattr(xgboost, "__version__", "2.1.4")
    for data in files:
        with pytest.raises(UnusableModelError, match=r"xgboost \d+\.\d+\.\d+, and 2\.1\.4 is installed"):
            load_model(data)


def flipped(data, place):
    return data[:place] + bytes([data[place] ^ 1 << place % 8]) + data[place + 1 :]


def test_damage_anywhere_is_noticed():
    data = dump_model(fitted("ridge classification"))
    cut = [data[:length] for length in range(len(data))]
    for damaged in [
        b"not a model",
        data + b"\0",
        *cut,
        *(flipped(data, place) for place in range(len(data))),
    ]:
        with pytest.raises(UnusableModelError, match="damaged"):
            load_model(damaged)


def test_damage_to_a_format_1_file_is_noticed_unless_it_changes_nothing():
    data = released("ridge classification")
    sound, noticed = dump_model(load_model(data)), 0
    for place in range(len(data)):
        with pytest.raises(UnusableModelError):
            load_model(data[:place])
        try:
            assert dump_model(load_model(flipped(data, place))) == sound
        except UnusableModelError:
            noticed += 1
    assert noticed > len(data) / 2


@pytest.mark.parametrize(
    ("is_old", "old", "new", "message"),
    [
        (False, '"format": 2', '"format": 3', "Upgrade HyperTab"),
        (False, '"ridge classifier", "version": 1', '"ridge classifier", "version": 2', "Upgrade HyperTab"),
        (False, '"ridge classifier"', '"this:s"', "never writes"),
        (False, '"tuple"', '"call"', "never writes"),
        (True, '"hypertab.models.ridge"', '"this"', "never writes"),
        (True, '"ObjectNode"', '"FunctionNode"', "never writes"),
        (True, '"StandardScaler"', '"MinMaxScaler"', "never writes"),
    ],
)
def test_what_is_newer_or_foreign_is_refused_and_never_imported(is_old, old, new, message):
    data = released("ridge classification") if is_old else dump_model(fitted("ridge classification"))
    with pytest.raises(InputError, match=message) as refusal:
        load_model(edited(data, old, new))
    assert not isinstance(refusal.value, UnusableModelError)
    assert "this" not in sys.modules


def test_only_models_are_saved_and_loaded():
    with pytest.raises(TypeError, match="cannot be saved"):
        dump_model({"model": print})
    with pytest.raises(InputError, match="never writes"):
        load_model(dump_model({"model": 1}))
