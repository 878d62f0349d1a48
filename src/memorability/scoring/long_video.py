"""Estimating a long video's score from random frames, where that is cheaper than a scan."""

import itertools
import math
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memorability.features.extract import is_framewise
from memorability.features.extractor import Features
from memorability.media.base import Media
from memorability.scoring.records import Kind, Score
from memorability.scoring.row_builder import RowBuilder, add_media_fields
from memorability.scoring.window_features import WindowFeatureExtractor
from memorability.shots.sampling_policy import draw_stratified_times

_TARGET_STANDARD_ERROR = 0.004
_PILOT_BATCH_SIZE = 64
_MIN_BATCH_SIZE = 16
# Seeking to a frame and encoding it costs at most as much as scanning this much video.
_SAMPLE_COST_S = 6.0
# A shorter video is always scanned, since an abandoned pilot batch would cost too much.
_MIN_DURATION_S = 1.5 * _PILOT_BATCH_SIZE * _SAMPLE_COST_S
# A rare kind of shot may not have been sampled, so the variance includes one outlier this large.
_UNSEEN_SCORE_DIFFERENCE = 0.2


class _Sample(NamedTuple):
    footage_features: list[Features]  # one for each frame that is footage
    kind_counts: Counter[Kind]  # of all frames
    standard_error: float  # of the mean score of the footage


def estimate_long_video(media: Media, row_builder: RowBuilder) -> Score | None:
    """Return the estimated row, or None if a scan is required or would be as cheap."""
    duration_s = media.duration_s or 0
    if not is_framewise(row_builder.model.manifest.extractors) or duration_s < _MIN_DURATION_S:
        return None
    sample = _sample_until_precise(media, duration_s, row_builder)
    if sample is None:
        return None

    row = row_builder.build_row(
        sample.footage_features,
        kind="footage",
        frame_count=len(sample.footage_features),
        standard_error=sample.standard_error,
    )
    seconds_per_frame = duration_s / sample.kind_counts.total()
    return add_media_fields(
        row,
        media,
        blank_s=sample.kind_counts["blank"] * seconds_per_frame,
        graphic_s=sample.kind_counts["graphic"] * seconds_per_frame,
    )


def _sample_until_precise(
    media: Media, duration_s: float, row_builder: RowBuilder
) -> _Sample | None:
    """Draw stratified batches of frames until the standard error reaches its target.

    Returns None if the video should be scanned instead: that would be cheaper, the file is
    damaged, or at least half of a batch is graphics or blank.
    """
    extractor = WindowFeatureExtractor(
        row_builder.model.manifest.extractors, row_builder.runtime, with_previews=False
    )
    footage_features: list[Features] = []
    kind_counts: Counter[Kind] = Counter()
    sum_variance = _UNSEEN_SCORE_DIFFERENCE**2  # of the sum of the scores
    batch_size = _PILOT_BATCH_SIZE

    for seed in itertools.count():
        if (kind_counts.total() + batch_size) * _SAMPLE_COST_S > duration_s:
            return None
        times_s = draw_stratified_times(duration_s, batch_size, seed)
        frames = media.prefetch_items(media.get_frames_at(times_s))
        batch = [extractor.extract_from_frame(frame) for frame in frames]
        batch_footage = [window.features for window in batch if window.kind == "footage"]
        if media.damage_messages or 2 * len(batch_footage) <= len(batch):
            return None

        footage_features += batch_footage
        kind_counts.update(window.kind for window in batch)
        scores = row_builder.predict_rates(batch_footage)
        sum_variance += len(batch_footage) * _estimate_stratum_variance(scores)
        standard_error = math.sqrt(sum_variance) / len(footage_features)
        if standard_error <= _TARGET_STANDARD_ERROR:
            break

        sampled_count = kind_counts.total()
        required_count = sampled_count * (standard_error / _TARGET_STANDARD_ERROR) ** 2
        batch_size = max(math.ceil(required_count) - sampled_count, _MIN_BATCH_SIZE)
    return _Sample(footage_features, kind_counts, standard_error)


def _estimate_stratum_variance(scores: NDArray[np.float64]) -> float:
    """Apply the successive-difference estimator to one score from each consecutive stratum."""
    return float(np.square(np.diff(scores)).mean() / 2)
