"""Recovering known scores and decays from simulated logs."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import pearsonr

from memorability import trials

ITEM_COUNT = 150
PARTICIPANT_COUNT = 400
REFERENCE_LAG = 80
MIN_LAG = 9
MAX_LAG = 139
ODD_ITEM_EXTRA_LAG = 60


def write_simulated_log(path, compute_hit_probability):
    """Show every item to every participant, at longer lags for the odd-numbered items."""
    rng = np.random.default_rng(1)
    item, participant = np.indices((ITEM_COUNT, PARTICIPANT_COUNT)).reshape(2, -1)
    lag = rng.integers(MIN_LAG, MAX_LAG + 1, len(item)) + ODD_ITEM_EXTRA_LAG * (item % 2)
    is_hit = rng.random(len(item)) < compute_hit_probability(item, lag)
    columns = {"id": item, "participant": participant, "lag": lag, "correct": is_hit}
    pl.DataFrame(columns).write_csv(path)
    return path


def get_column(rows, name):
    return np.array([row[name] for row in rows])


def compute_mean_error(actual, expected):
    return np.abs(actual - expected).mean()


def test_linear_correction_recovers_scores_and_decays(tmp_path):
    rng = np.random.default_rng(0)
    true_scores = rng.uniform(0.45, 0.8, ITEM_COUNT)
    true_decays = rng.uniform(-0.0028, 0, ITEM_COUNT)
    log_path = write_simulated_log(
        tmp_path / "log.csv",
        lambda item, lag: true_scores[item] + true_decays[item] * (lag - REFERENCE_LAG),
    )

    rows = trials(log_path)

    hit_rates = get_column(rows, "hit_rate")
    assert compute_mean_error(get_column(rows, "score"), true_scores) < 0.025
    assert compute_mean_error(hit_rates, true_scores) > 0.025

    decays = get_column(rows, "decay")
    assert pearsonr(decays, true_decays).statistic > 0.75
    assert decays.mean() == pytest.approx(true_decays.mean(), abs=1e-4)

    mean_lags = (MIN_LAG + MAX_LAG) / 2 + ODD_ITEM_EXTRA_LAG * (np.arange(ITEM_COUNT) % 2)
    true_hit_rates = true_scores + true_decays * (mean_lags - REFERENCE_LAG)
    expected_ceiling = pearsonr(hit_rates, true_hit_rates).statistic
    [reliability] = rows.reliability
    assert reliability["noise_ceiling"] == pytest.approx(expected_ceiling, abs=0.015)


def test_log_correction_recovers_scores_and_decay(tmp_path):
    true_scores = np.linspace(0.5, 0.8, ITEM_COUNT)
    slope = -0.08
    log_path = write_simulated_log(
        tmp_path / "log.csv",
        lambda item, lag: true_scores[item] + slope * np.log(lag / REFERENCE_LAG),
    )

    rows = trials(log_path, correction="log")

    assert compute_mean_error(get_column(rows, "score"), true_scores) < 0.022
    assert get_column(rows, "decay") == pytest.approx(slope / REFERENCE_LAG, rel=0.15)
