"""Evaluating saved models: which rows and targets are used."""

from dataclasses import replace

import pytest

import memorability
from memorability.errors import DataError


def test_training_rows_are_skipped(synthetic_dataset_path, tmp_path, caplog):
    dataset = memorability.load_dataset(synthetic_dataset_path)
    model = memorability.train(dataset, "linear", tmp_path / "model")
    renamed_records = [replace(record, id=f"other {record.id}") for record in dataset.records]
    renamed_dataset = replace(dataset, records=renamed_records)

    evaluation = memorability.evaluate(renamed_dataset, [model], split="all")

    assert evaluation.rows()[0]["n"] == 12
    assert "Left out 48 rows" in caplog.text
    with pytest.raises(DataError, match="trained on all"):
        memorability.evaluate(dataset, [model], split="train")


def test_long_term_is_derived_for_short_term_model(synthetic_dataset_path):
    evaluation = memorability.evaluate(
        synthetic_dataset_path, target="long_term", inputs="captions"
    )

    [row] = evaluation.rows()
    assert row["target"] == "long_term"
    assert row["spearman"] > 0.5
