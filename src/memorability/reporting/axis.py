"""`Axis`: the linear scale of a chart."""

from collections.abc import Sequence
from typing import NamedTuple

_MIN_SCORE_SPAN = 0.15  # a narrower axis would exaggerate noise
_MIN_TOTAL_PADDING = 0.04
_DEFAULT_SCORE = 0.8  # the centre of an axis that has no scores
_LIMIT_DECIMALS = 2
_HALF_ROUNDING_STEP = 0.005  # added before rounding, so that the limits round outwards
_POSITION_DECIMALS = 3


class Axis(NamedTuple):
    low: float
    high: float

    @classmethod
    def from_scores(cls, scores: Sequence[float]) -> Axis:
        """Create a padded axis that contains `scores`, within the range 0 to 1."""
        min_score = min(scores, default=_DEFAULT_SCORE)
        max_score = max(scores, default=_DEFAULT_SCORE)
        padding = max(_MIN_SCORE_SPAN - (max_score - min_score), _MIN_TOTAL_PADDING) / 2
        low = round(min_score - padding - _HALF_ROUNDING_STEP, _LIMIT_DECIMALS)
        high = round(max_score + padding + _HALF_ROUNDING_STEP, _LIMIT_DECIMALS)
        return cls(low=max(low, 0), high=min(high, 1))

    def to_percent(self, value: float) -> float:
        """Return the position of `value` along the axis, from 0 to 100."""
        fraction = (value - self.low) / (self.high - self.low)
        clamped_fraction = min(max(fraction, 0), 1)
        return round(100 * clamped_fraction, _POSITION_DECIMALS)
