"""Loading features: missing inputs, the cache and precomputed files."""

import shutil

import numpy as np
import pandas as pd
import pytest

from memorability import DataError, evaluate
from memorability.datasets.feature_loader import FeatureLoader
from memorability.execution.runner import Runner
from tests.support.data_files import load_dataset_from_files


@pytest.fixture
def incomplete_dataset(tmp_path, photo_directory):
    """A data set of a valid image, a missing file and an empty file."""
    shutil.copy(photo_directory / "coffee.jpg", tmp_path / "a.jpg")
    files = {"table.csv": "path,score\na.jpg,0.5\nother/a.jpg,0.5\nb.jpg,0.5\n", "b.jpg": ""}
    return load_dataset_from_files(tmp_path, files)


def test_missing_file_raises(incomplete_dataset):
    with pytest.raises(DataError, match=r"row 3: .*other/a.jpg is missing"):
        FeatureLoader().load(incomplete_dataset, ["colour"])


def test_unreadable_file_raises(incomplete_dataset):
    with pytest.raises(DataError, match=r"row 4: .*empty"):
        FeatureLoader().load(incomplete_dataset.take([0, 2]), ["colour"])


def test_skip_missing_drops_rows_with_warnings(incomplete_dataset, caplog):
    dataset, _ = FeatureLoader(skip_missing=True).load(incomplete_dataset, ["colour"])
    assert len(dataset) == 1
    assert caplog.text.count("Left out 1 row ") == 2


def test_cache_is_keyed_by_content(tmp_path, photo_directory, monkeypatch):
    dataset = load_dataset_from_files(tmp_path, {"table.csv": "path,score\na.jpg,0.5\n"})

    def load_colourfulness(photo_name):
        shutil.copy(photo_directory / photo_name, tmp_path / "a.jpg")
        _, [features] = FeatureLoader().load(dataset, ["colourfulness"])
        return features["colourfulness"]

    def assert_no_requests(runner, task, requests):
        assert not requests
        return []

    coffee_colourfulness = load_colourfulness("coffee.jpg")
    assert load_colourfulness("camera.jpg") < 1 < coffee_colourfulness

    monkeypatch.setattr(Runner, "map", assert_no_requests)
    assert load_colourfulness("coffee.jpg") == coffee_colourfulness


def test_bernoulli_recipe_runs_on_precomputed_features(tmp_path):
    rng = np.random.default_rng(0)
    scores = rng.uniform(0.4, 0.95, 120)
    table_path = tmp_path / "scores.csv"
    pd.DataFrame({"id": range(len(scores)), "score": scores}).to_csv(table_path, index=False)
    for feature_name in ("ResNet50", "EfficientNetB3"):
        feature_directory = tmp_path / feature_name
        feature_directory.mkdir()
        for item_id, score in enumerate(scores):
            np.save(feature_directory / f"{item_id}.npy", score + rng.normal(0, 0.05, (3, 16)))

    evaluation = evaluate(table_path, recipes=["bernoulli"], folds=2)

    assert evaluation.rows()[0]["spearman"] > 0.8
