"""Metrics of agreement between predicted and human scores, and their bootstrap resamples."""

from collections.abc import Iterator

import numpy as np

from memorability.trials.statistics import (
    FloatArray,
    compute_weighted_correlation,
    compute_weighted_ranks,
    compute_weighted_variance,
    subtract_weighted_mean,
)

METRIC_NAMES = ("spearman", "pearson", "mse", "mae", "r2")
_RESAMPLE_COUNT = 1000
_MAX_BATCH_CELLS = 2_000_000  # resamples times items


def compute_metrics(predicted: FloatArray, actual: FloatArray) -> dict[str, float | None]:
    """Return each metric by name. One that is undefined for these values is None."""
    unit_counts = np.ones((1, len(actual)))
    values = compute_weighted_metrics(predicted, actual, unit_counts)[:, 0]
    return {
        name: None if np.isnan(value) else float(value)
        for name, value in zip(METRIC_NAMES, values, strict=True)
    }


def bootstrap_metrics(
    predicted: FloatArray, actual: FloatArray, groups: np.ndarray
) -> dict[str, FloatArray]:
    """Return each metric's value in every resample of whole groups.

    Equal `groups` give equal resamples, so the results for two models are paired.
    """
    batches = [
        compute_weighted_metrics(predicted, actual, counts)
        for counts in _iter_resample_counts(groups)
    ]
    return dict(zip(METRIC_NAMES, np.hstack(batches), strict=True))


def compute_weighted_metrics(
    predicted: FloatArray, actual: FloatArray, counts: FloatArray
) -> FloatArray:
    """Return a (metric, resample) array. `counts` is how often each resample draws each item."""
    weights = counts / counts.sum(axis=1, keepdims=True)
    errors = predicted - actual
    mse = weights @ np.square(errors)
    mae = weights @ np.abs(errors)

    with np.errstate(divide="ignore", invalid="ignore"):
        predicted_ranks = compute_weighted_ranks(predicted, counts)
        actual_ranks = compute_weighted_ranks(actual, counts)
        spearman = compute_weighted_correlation(predicted_ranks, actual_ranks, weights)
        pearson = compute_weighted_correlation(predicted, actual, weights)
        variance = compute_weighted_variance(subtract_weighted_mean(actual, weights), weights)
        r2 = 1 - mse / variance
    return np.array([spearman, pearson, mse, mae, r2])


def _iter_resample_counts(groups: np.ndarray) -> Iterator[FloatArray]:
    """Yield (resample, item) arrays of draw counts, in batches that limit memory."""
    group_indices = np.unique_inverse(groups).inverse_indices
    group_count = int(group_indices.max()) + 1
    max_batch_size = max(1, _MAX_BATCH_CELLS // len(group_indices))

    rng = np.random.default_rng(0)
    for start in range(0, _RESAMPLE_COUNT, max_batch_size):
        batch_size = min(max_batch_size, _RESAMPLE_COUNT - start)
        draws = rng.integers(group_count, size=(batch_size, group_count))
        counts = [np.bincount(draw, minlength=group_count)[group_indices] for draw in draws]
        yield np.array(counts, float)
