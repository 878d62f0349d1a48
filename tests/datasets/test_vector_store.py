"""Features that exceed the memory budget, and so are read from a temporary file."""

import numpy as np
import pytest

import memorability
from memorability.datasets import vector_store
from memorability.datasets.feature_loader import FeatureLoader

CAPTIONS = ["A dog", "Two extraordinarily large elephants", "A dog", "A chef is cooking pasta"]


@pytest.fixture
def dataset(tmp_path):
    path = tmp_path / "scores.csv"
    lines = [f"{index},{caption},0.{index + 5}" for index, caption in enumerate(CAPTIONS)]
    path.write_text("\n".join(["id,caption,score", *lines]))
    return memorability.load_dataset(path)


def test_vectors_beyond_budget_are_read_on_access(monkeypatch):
    arrays = np.random.default_rng(0).random((4, 3, 5), np.float32)
    monkeypatch.setattr(vector_store, "MEMORY_BUDGET_BYTES", arrays[0].nbytes)
    store = vector_store.VectorStore()

    rows = [vector_store.StoredFeatures({"x": store.add_vectors(array)}) for array in arrays]
    del store

    assert [np.shares_memory(row["x"], arrays) for row in rows] == [True, False, False, False]
    np.testing.assert_array_equal([row["x"] for row in reversed(rows)], arrays[::-1])


def test_budget_changes_no_loaded_or_saved_features(dataset, monkeypatch, tmp_path):
    _, expected_rows = FeatureLoader().load(dataset, ["words"])
    monkeypatch.setattr(vector_store, "MEMORY_BUDGET_BYTES", 0)

    memorability.extract_features(dataset, "words").save(tmp_path / "words.npz")

    expected_terms = np.concatenate([row["words"] for row in expected_rows])
    with np.load(tmp_path / "words.npz") as arrays:
        np.testing.assert_array_equal(arrays["rows"], expected_terms)
        assert arrays["counts"].tolist() == [len(row["words"]) for row in expected_rows]
