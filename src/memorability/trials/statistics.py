"""Weighted correlations, confidence intervals and grouped means, in NumPy alone.

`counts` and `weights` have a row for each resample and a column for each value. `counts` says how
often a value is drawn, and each row of `weights` sums to 1.
"""

import math

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]

_CONFIDENCE_QUANTILES = (0.025, 0.975)
_CONFIDENCE_Z = 1.96
_MIN_VARIANCE = 1e-20  # at or below this, the values are treated as constant


def compute_spearman(x: FloatArray, y: FloatArray) -> float:
    """Return the Spearman rank correlation, or NaN if either input is constant."""
    counts = np.ones((1, len(x)))
    weights = counts / len(x)
    with np.errstate(divide="ignore", invalid="ignore"):
        x_ranks = compute_weighted_ranks(x, counts)
        y_ranks = compute_weighted_ranks(y, counts)
        return float(compute_weighted_correlation(x_ranks, y_ranks, weights)[0])


def compute_confidence_interval(resampled: FloatArray) -> tuple[float, float]:
    """Return the central 95% interval of the finite values, or NaNs if there are none."""
    finite_values = resampled[np.isfinite(resampled)]
    if not len(finite_values):
        return np.nan, np.nan
    low, high = np.quantile(finite_values, _CONFIDENCE_QUANTILES)
    return float(low), float(high)


def compute_wilson_interval(rate: float, trial_count: float) -> tuple[float, float]:
    """Return the 95% interval of a binomial rate. Unlike the normal one, it holds near 0 and 1."""
    prior_count = _CONFIDENCE_Z**2
    centre = (rate * trial_count + prior_count / 2) / (trial_count + prior_count)
    spread = math.sqrt(rate * (1 - rate) * trial_count + prior_count / 4)
    margin = _CONFIDENCE_Z * spread / (trial_count + prior_count)
    return max(0, centre - margin), min(1, centre + margin)


def compute_weighted_ranks(values: FloatArray, counts: FloatArray) -> FloatArray:
    """Return the mid-rank of each value in each resample. Tied values have the same rank."""
    order = np.argsort(values)
    _, tie_starts, tie_codes = np.unique(values[order], return_index=True, return_inverse=True)
    tie_sizes = counts.take(order, axis=1)
    if len(tie_starts) < len(values):
        tie_sizes = np.add.reduceat(tie_sizes, tie_starts, axis=1)
    mid_ranks = tie_sizes.cumsum(axis=1) - tie_sizes / 2
    return np.asarray(mid_ranks.take(tie_codes[np.argsort(order)], axis=1))


def subtract_weighted_mean(values: FloatArray, weights: FloatArray) -> FloatArray:
    return np.asarray(values - np.vecdot(weights, values)[:, None])


def compute_weighted_variance(centred: FloatArray, weights: FloatArray) -> FloatArray:
    """Return the variance of mean-centred values in each resample, or NaN if they are constant."""
    variance = np.vecdot(weights * centred, centred)
    return np.asarray(np.where(variance > _MIN_VARIANCE, variance, np.nan))


def compute_weighted_correlation(x: FloatArray, y: FloatArray, weights: FloatArray) -> FloatArray:
    """Return the Pearson correlation in each resample."""
    x = subtract_weighted_mean(x, weights)
    y = subtract_weighted_mean(y, weights)
    variance_product = compute_weighted_variance(x, weights) * compute_weighted_variance(y, weights)
    return np.asarray(np.vecdot(weights * x, y) / np.sqrt(variance_product))


def compute_group_sums(
    codes: np.ndarray, group_count: int, values: np.ndarray | None = None
) -> FloatArray:
    """Sum `values` for each code below `group_count`. Without `values`, count the codes."""
    return np.bincount(codes, weights=values, minlength=group_count).astype(float)


def compute_group_means(codes: np.ndarray, group_count: int, values: np.ndarray) -> FloatArray:
    """Average the non-NaN `values` of each code below `group_count`. An empty group gives NaN."""
    has_value = ~np.isnan(values.astype(float))
    valid_codes = codes[has_value]
    counts = compute_group_sums(valid_codes, group_count)
    sums = compute_group_sums(valid_codes, group_count, values[has_value])
    return sums / np.where(counts, counts, np.nan)
