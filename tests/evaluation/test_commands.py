"""The research commands together: training, evaluating, submitting and extracting features."""

import csv

import numpy as np
import polars as pl
import pytest

from tests.support.cli import run_cli, run_cli_json

DEV_IDS = [str(index) for index in range(48, 60)]


def read_csv_rows(path):
    return list(csv.reader(path.read_text().splitlines()))


def test_train_evaluate_and_submit(synthetic_dataset_path, tmp_path):
    model_directory = tmp_path / "model"
    train_options = ["--recipe", "linear", "--inputs", "captions", "-o", model_directory]
    run_cli("train", synthetic_dataset_path, *train_options)

    predictions_path = tmp_path / "predictions.csv"
    model_options = ["--model", model_directory, "--model", "default"]
    output_options = ["--plots", tmp_path, "--predictions", predictions_path]
    short_term_row, long_term_row, default_model_row, *_ = run_cli_json(
        "evaluate", synthetic_dataset_path, *model_options, *output_options
    )
    assert short_term_row["n"] == len(DEV_IDS)
    assert short_term_row["target"] == "short_term"
    assert long_term_row["target"] == "long_term"
    assert short_term_row["spearman_low"] < short_term_row["spearman"]
    assert short_term_row["spearman"] < short_term_row["spearman_high"]
    assert short_term_row["mse"] < default_model_row["mse"]
    assert len(list(tmp_path.glob("*.png"))) == 6

    run_directory = tmp_path / "runs"
    submit_options = ["--team", "us", "--run", 2, "--split", "dev", "-o", run_directory]
    run_cli("submit", synthetic_dataset_path, "--model", model_directory, *submit_options)
    submitted_rows = read_csv_rows(run_directory / "me19mem_us_shortterm_run2.csv")
    ids, scores, confidences = zip(*submitted_rows, strict=True)
    expected_scores = pl.read_csv(predictions_path)["predicted"][: len(DEV_IDS)]
    assert list(ids) == DEV_IDS
    assert np.float64(scores) == pytest.approx(expected_scores, abs=1e-5)
    assert all(0 < float(confidence) < 1 for confidence in confidences)
    assert len(read_csv_rows(run_directory / "me19mem_us_longterm_run2.csv")) == len(DEV_IDS)

    image_path = synthetic_dataset_path.parent / "0.jpg"
    [error_row] = run_cli_json(
        "score", image_path, "--model", model_directory, expected_exit_code=1
    )
    assert "needs a caption" in error_row["message"]


def test_features_are_equal_in_npz_and_parquet(synthetic_dataset_path, tmp_path):
    npz_path = tmp_path / "features.npz"
    parquet_path = tmp_path / "features.parquet"

    for output_path in (npz_path, parquet_path):
        run_cli("features", synthetic_dataset_path, "--extractor", "colour", "-o", output_path)

    arrays = np.load(npz_path)
    table = pl.read_parquet(parquet_path)
    assert arrays["features"].shape == (60, 128)
    assert table.drop("id").to_numpy() == pytest.approx(arrays["features"])
    assert table["id"].to_list() == arrays["ids"].tolist()


@pytest.mark.parametrize(
    "command", ["evaluate", "features --extractor blur", "match --size 2", "trials"]
)
def test_command_does_not_overwrite_input_table(command, synthetic_dataset_path):
    result = run_cli(
        *command.split(), synthetic_dataset_path, "-o", synthetic_dataset_path, expected_exit_code=2
    )

    assert "overwritten" in result.stderr
