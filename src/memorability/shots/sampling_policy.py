"""Choosing the times at which to sample a video, from its duration alone."""

import random
from dataclasses import dataclass

MIN_FRAMES = 3
MAX_DEFAULT_FRAMES = 48
_SECONDS_PER_FRAME = 3
# Not 0.5, so that the count never changes at a round duration, which two encodings may straddle.
_ROUNDING_OFFSET = 0.44


@dataclass(frozen=True)
class SamplingPolicy:
    """A rule that gives the sample times of a video.

    Attributes:
        count: The number of equal spans, each sampled once. None derives it from the duration.
        fractions: Fixed fractions of the duration to sample, instead of equal spans.
        is_jittered: Sample each span at a seeded random point instead of its midpoint, so that a
            looping video cannot alias with the samples.
    """

    count: int | None = None
    fractions: tuple[float, ...] = ()
    is_jittered: bool = False

    def compute_times(self, duration_s: float | None) -> list[float]:
        """Return the sample times in seconds. `duration_s` is None for a still image."""
        if duration_s is None:
            return [0.0]
        if self.fractions:
            return [fraction * duration_s for fraction in self.fractions]

        default_count = get_default_frame_count(duration_s)
        frame_count = self.count or min(max(default_count, MIN_FRAMES), MAX_DEFAULT_FRAMES)
        if self.is_jittered:
            return draw_stratified_times(duration_s, frame_count, seed=0)
        return [(index + 0.5) * duration_s / frame_count for index in range(frame_count)]


def draw_stratified_times(duration_s: float, sample_count: int, seed: int) -> list[float]:
    """Return one random time in each of `sample_count` equal spans."""
    rng = random.Random(seed)
    return [(index + rng.random()) * duration_s / sample_count for index in range(sample_count)]


def get_default_frame_count(duration_s: float) -> int:
    """Return the number of frames for `duration_s`, with no lower or upper limit."""
    return int(duration_s / _SECONDS_PER_FRAME + _ROUNDING_OFFSET)
