"""The `match` command."""

import numpy as np
import polars as pl
import pytest

from tests.support.cli import run_cli, run_cli_json

ROW_COUNT = 600


@pytest.fixture
def table():
    """Scores that are confounded with a numeric column and a categorical one."""
    rng = np.random.default_rng(0)
    brightness = rng.random(ROW_COUNT)
    is_indoors = rng.random(ROW_COUNT) < 0.5
    scores = 0.4 + 0.2 * brightness + 0.1 * is_indoors + 0.3 * rng.random(ROW_COUNT)
    return pl.DataFrame(
        {
            "id": range(ROW_COUNT),
            "short_term": scores,
            "Brightness": brightness,
            "location": np.where(is_indoors, "in", "out"),
        }
    )


@pytest.fixture
def table_path(table, tmp_path):
    path = tmp_path / "scores.csv"
    table.write_csv(path)
    return path


def test_match_balances_confounds(table, table_path, tmp_path):
    balance_path = tmp_path / "balance.csv"
    options = ["--size", 40, "--on", "brightness", "--on", "location", "--balance", balance_path]

    rows = run_cli_json("match", table_path, *options)

    high_ids = [int(row["id"]) for row in rows if row["set"] == "high"]
    low_ids = [int(row["id"]) for row in rows if row["set"] == "low"]
    assert len(high_ids) == len(low_ids) == 40
    assert len({*high_ids, *low_ids}) == 80

    high_set = table[high_ids]
    low_set = table[low_ids]
    assert high_set["short_term"].mean() - low_set["short_term"].mean() > 0.2
    assert high_set["Brightness"].mean() == pytest.approx(low_set["Brightness"].mean(), abs=0.02)
    high_indoor_count = len(high_set.filter(location="in"))
    low_indoor_count = len(low_set.filter(location="in"))
    assert high_indoor_count == pytest.approx(low_indoor_count, abs=1)

    balanced_columns = pl.read_csv(balance_path)["column"].to_list()
    assert balanced_columns == ["score", "brightness", "location=in", "location=out"]


def test_size_above_half_of_rows_is_rejected(table_path):
    run_cli("match", table_path, "--size", ROW_COUNT // 2 + 1, expected_exit_code=2)
