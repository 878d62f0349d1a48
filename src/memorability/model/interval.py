"""The 80% prediction interval around a score.

It is stored as two quantiles of the held-out errors, each divided by sqrt(score * (1 - score)).
"""

import numpy as np
from numpy.typing import NDArray

type Scores = NDArray[np.float64]
type ErrorQuantiles = tuple[float, float]

SCORE_RANGE = (0.01, 0.99)  # no clip is certain to be remembered or forgotten
INTERVAL_WIDTH_IN_SD = 2.563  # the width of an 80% interval, in standard deviations
_INTERVAL_QUANTILES = (0.1, 0.9)
_QUANTILE_DECIMALS = 4


def fit_error_quantiles(predicted: Scores, actual: Scores) -> ErrorQuantiles:
    """Return the 10th and 90th percentiles of the standardised errors of held-out predictions."""
    predicted = predicted.clip(*SCORE_RANGE)
    errors = (actual - predicted) / _compute_bernoulli_sd(predicted)
    low, high = np.quantile(errors, _INTERVAL_QUANTILES, method="weibull")
    return round(float(low), _QUANTILE_DECIMALS), round(float(high), _QUANTILE_DECIMALS)


def compute_interval_bounds(scores: Scores, quantiles: ErrorQuantiles) -> tuple[Scores, Scores]:
    """Return the lower and upper bounds. Each interval contains its score."""
    low_quantile, high_quantile = quantiles
    error_scale = _compute_bernoulli_sd(scores)
    lower_bounds = scores + min(low_quantile, 0) * error_scale
    upper_bounds = scores + max(high_quantile, 0) * error_scale
    return lower_bounds, upper_bounds


def _compute_bernoulli_sd(scores: Scores) -> Scores:
    """Return the SD of one trial at each hit rate. It is highest at 0.5, and 0 at 0 and 1."""
    return np.sqrt(scores * (1 - scores))
