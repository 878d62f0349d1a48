"""The forgetting curve that a report plots for each input."""

from typing import NamedTuple

from memorability.model.manifest import Manifest
from memorability.scoring.records import Score

_LONG_TERM_TOLERANCE = 1e-3


class CurvePoint(NamedTuple):
    lag: float
    score: float


def compute_forgetting_curve(row: Score, manifest: Manifest) -> list[CurvePoint]:
    """Return the score at the model's minimum, reference and maximum lags, if it has a decay."""
    lags = manifest.lags
    if not lags or row.short_term is None or row.decay is None:
        return []

    reference_lag = min(max(lags.reference, lags.low), lags.high)
    points = []
    for lag in sorted({lags.low, reference_lag, lags.high}):
        score = row.short_term + lags.compute_score_change(row.decay, lag)
        points.append(CurvePoint(lag, score=min(max(score, 0), 1)))

    # A trained long-term score is independent of the decay. Points below it would contradict it.
    min_score = (row.long_term or 0) - _LONG_TERM_TOLERANCE
    return [point for point in points if point.score >= min_score]
