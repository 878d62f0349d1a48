"""A data set's columns and splits, as the commands that read it see them."""

import numpy as np
import pandas as pd
import pytest

import memorability
from tests.support.cli import run_cli, run_cli_json


def test_kept_columns_pass_through_score_match_and_evaluate(synthetic_dataset_path, tmp_path):
    input_path = tmp_path / "input.csv"
    scored_path = tmp_path / "scored.csv"
    table = pd.read_csv(synthetic_dataset_path).head(12).drop(columns="long_term")
    table["Kind"] = "a"
    table["path"] = [str(synthetic_dataset_path.parent / name) for name in table.path]
    table.to_csv(input_path, index=False)

    run_cli("score", input_path, "--keep-columns", "-o", scored_path)

    scored_table = pd.read_csv(scored_path)
    assert scored_table.Kind.tolist() == ["a"] * 12
    assert scored_table.predicted_kind[0] == "footage"
    expected_score = memorability.score(table.path[1], caption=table.caption[1])
    assert scored_table.short_term[1] == expected_score.short_term
    assert memorability.match(scored_table, 3)[0]["Kind"] == "a"

    rows = run_cli_json("evaluate", scored_path, "--inputs", "both", "--predictions", "short_term")
    model_row, predictions_row = rows[::3]  # the model has a row for each of three targets
    assert predictions_row["model"] == "short_term"
    assert predictions_row["spearman"] == pytest.approx(model_row["spearman"])


def test_nan_caption_from_pandas_counts_as_missing(synthetic_dataset_path):
    result = memorability.score(synthetic_dataset_path.parent / "0.jpg", caption=np.nan)
    assert result.status == "ok"


def test_train_command_combines_two_splits(synthetic_dataset_path, tmp_path):
    options = "--recipe linear --inputs video --split train --split dev".split()
    run_cli("train", synthetic_dataset_path, *options, "-o", tmp_path)
    assert "60 rows" in (tmp_path / "README.md").read_text()
