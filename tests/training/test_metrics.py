"""Metrics, their bootstrap intervals, and the noise ceiling."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import mean_absolute_error, mean_squared_error, r2_score

from memorability.training.metrics import (
    bootstrap_metrics,
    compute_metrics,
    compute_weighted_metrics,
)
from memorability.trials.reliability import estimate_noise_ceiling
from memorability.trials.statistics import compute_confidence_interval


@given(seed=st.integers(0, 999), decimals=st.integers(1, 3))
def test_metrics_match_scipy_and_scikit_learn(seed, decimals):
    rng = np.random.default_rng(seed)
    predicted, actual = rng.random((2, 40)).round(decimals)  # rounding creates ties
    counts = rng.integers(3, size=40)
    repeated_predicted = predicted.repeat(counts)
    repeated_actual = actual.repeat(counts)
    expected_values = [
        stats.spearmanr(repeated_predicted, repeated_actual).statistic,
        stats.pearsonr(repeated_predicted, repeated_actual).statistic,
        mean_squared_error(repeated_actual, repeated_predicted),
        mean_absolute_error(repeated_actual, repeated_predicted),
        r2_score(repeated_actual, repeated_predicted),
    ]

    metrics = compute_metrics(repeated_predicted, repeated_actual)
    weighted_metrics = compute_weighted_metrics(predicted, actual, np.array([counts], float))

    assert list(metrics.values()) == pytest.approx(expected_values)
    assert weighted_metrics[:, 0] == pytest.approx(expected_values)


def test_constant_predictions_have_no_spearman():
    metrics = compute_metrics(np.full(5, 0.8), np.arange(5) / 5)

    assert metrics["spearman"] is None


def test_bootstrap_resamples_whole_groups():
    predicted, noise = np.random.default_rng(0).normal(size=(2, 200))
    actual = predicted + noise
    expected_interval = stats.pearsonr(predicted, actual).confidence_interval()

    # Copies of a row within its group must not narrow the interval.
    copy_count = 9
    groups = np.arange(200).repeat(copy_count)
    resamples = bootstrap_metrics(predicted.repeat(copy_count), actual.repeat(copy_count), groups)

    interval = compute_confidence_interval(resamples["pearson"])
    assert interval == pytest.approx(tuple(expected_interval), abs=0.025)


def test_noise_ceiling_equals_correlation_of_perfect_model():
    rng = np.random.default_rng(0)
    trial_counts = np.full(5000, 20)
    true_rates = rng.uniform(0.6, 0.95, len(trial_counts))
    observed_rates = rng.binomial(trial_counts, true_rates) / trial_counts
    expected_ceiling = stats.pearsonr(true_rates, observed_rates).statistic

    ceiling = estimate_noise_ceiling(observed_rates, trial_counts.astype(float))

    assert ceiling == pytest.approx(expected_ceiling, abs=0.02)
