from dataclasses import replace

import numpy as np
import pytest

from hypertab.report.blocks import Chart, Note
from hypertab.runs.engine import execute
from hypertab.runs.folder import RunFolder
from hypertab.ui.runs.run_comparison import comparison
from tests.hosting.support import job

MODELS = ("ridge", "svc")


def finished(path, dataset, settings):
    folder = RunFolder.create(path, dataset, settings)
    execute(folder, jobs=1)
    return path.name, folder


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return finished(tmp_path_factory.mktemp("base"), *job(models=MODELS))


def test_separate_studies_are_ranked_even_if_their_ids_recur(base, tmp_path):
    dataset, settings = job(study=1, models=MODELS, seed=7)
    other = finished(tmp_path, replace(dataset, samples=job()[0].samples), settings)
    scores, differences, *ranking = comparison([base, other])
    for (_, folder), cell in zip((base, other), scores.frame["Ridge"], strict=True):
        assert cell.startswith(f"{folder.summary()['scores']['ridge']['auroc']['value']:.2f} (")
    assert differences.frame.to_dict("list") == {"Run": [base[0], other[0]], "Seed": ["0", "7"]}
    assert [type(block) for block in ranking] == [Note, Chart]


def renamed(dataset):
    return replace(dataset, samples=[f"x{sample}" for sample in dataset.samples])


def collapsed(dataset):
    starts = range(0, len(dataset.features), 2)
    return replace(
        dataset, values=np.add.reduceat(dataset.values, starts, axis=1), features=dataset.features[::2]
    )


@pytest.mark.parametrize("disguise", [renamed, collapsed])
def test_the_same_samples_do_not_count_as_two_studies(base, tmp_path, disguise):
    dataset, settings = job(models=MODELS)
    blocks = comparison([base, finished(tmp_path, disguise(dataset), settings)])
    assert "share samples" in blocks[-1].text
    assert not any(isinstance(block, Chart) for block in blocks)


def flags(seed, columns):
    dataset, settings = job(study=seed, models=MODELS)
    values = (np.random.default_rng(seed).random((len(dataset.y), columns)) < 0.4).astype("float32")
    features, samples = [f"q{number}" for number in range(columns)], job()[0].samples
    return replace(dataset, values=values, features=features, samples=samples), settings


@pytest.mark.parametrize("columns", [4, 80])
def test_unrelated_tables_of_flags_share_no_samples(tmp_path, columns):
    runs = [finished(tmp_path / str(seed), *flags(seed, columns)) for seed in (1, 2)]
    assert isinstance(comparison(runs)[-1], Chart)
    dataset, settings = flags(1, columns)
    again = finished(tmp_path / "again", renamed(dataset) if columns > 4 else dataset, settings)
    assert "share samples" in comparison([runs[0], again])[-1].text
