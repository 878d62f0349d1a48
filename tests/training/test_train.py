"""The public `train` call: transforms, seeds, splits, targets and the output directory."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import memorability
from memorability.errors import UsageError
from tests.support.cli import run_cli, run_cli_json


def train_mse_model(dataset, output_directory, seed=0):
    return memorability.train(dataset, "mse", output_directory, inputs="captions", seed=seed)


def test_predictions_invert_square_transform(dataset, tmp_path):
    model = memorability.train(dataset, "bernoulli", tmp_path / "model", inputs="captions")

    evaluation = memorability.evaluate(dataset, [model])

    [run] = [run for run in evaluation.runs if run.target == "score"]
    expected_mean = evaluation.data.column("score").mean()
    assert run.predicted.mean() == pytest.approx(expected_mean, abs=0.03)


def test_model_depends_on_seed_but_not_on_other_splits(dataset, tmp_path):
    changed_records = [
        replace(record, values={"score": 0.1}) if record.split == "dev" else record
        for record in dataset.records
    ]
    changed_dataset = replace(dataset, records=changed_records)
    model_directory = tmp_path / "model"

    original_label = train_mse_model(dataset, model_directory).label

    assert train_mse_model(changed_dataset, model_directory).label == original_label
    assert train_mse_model(dataset, model_directory, seed=1).label != original_label


def test_output_directory_with_other_files_is_rejected(dataset, synthetic_dataset_path):
    with pytest.raises(UsageError, match="holds other files"):
        memorability.train(dataset, "linear", synthetic_dataset_path.parent)


def test_duplicate_content_across_splits_is_reported(dataset, tmp_path, caplog):
    *other_records, last_record = dataset.records
    copy_path = Path(shutil.copy(dataset.records[0].path, tmp_path))
    records = [*other_records, replace(last_record, path=copy_path)]

    memorability.train(replace(dataset, records=records), "linear", tmp_path / "model")

    assert re.search(r"leaked between splits.*row 61 repeats .*row 2\.", caplog.text)


def test_manifest_stores_custom_target(synthetic_dataset_path, tmp_path):
    table_path = tmp_path / "scores.csv"
    table_path.write_text(synthetic_dataset_path.read_text().replace("long_term", "Brand recall"))
    model_directory = tmp_path / "model"
    data_arguments = [table_path, "--inputs", "captions"]
    train_options = ["--recipe", "linear", "--target", "brand recall", "-o", model_directory]

    run_cli("train", *data_arguments, *train_options)
    [row] = run_cli_json("evaluate", *data_arguments, "--model", model_directory)

    assert row["target"] == "brand_recall"
    assert row["mae"] < 0.06
