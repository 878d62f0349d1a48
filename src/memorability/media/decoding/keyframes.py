"""Estimating cut times from the keyframe index, without decoding."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from memorability.media.decoding.video_clock import MICROSECONDS_PER_S
from memorability.media.decoding.video_demuxer import VideoDemuxer

_REGULAR_INTERVAL_FRACTION = 0.25  # of all keyframe intervals; a more common length is regular


class _Keyframe(NamedTuple):
    frame_index: int
    timestamp: int


def find_irregular_keyframes(demuxer: VideoDemuxer) -> list[float]:
    """Return the times of keyframes off the regular interval, which many encoders put at cuts.

    Only an index of every frame, as in MP4, shows the interval. If there is one such keyframe per
    second or more, they are not cuts and the result is empty.
    """
    keyframes = [
        _Keyframe(frame_index, entry.timestamp)
        for frame_index, entry in enumerate(demuxer.stream.index_entries)
        if entry.is_keyframe
    ]
    intervals = [
        current.frame_index - previous.frame_index for previous, current in pairwise(keyframes)
    ]
    interval_counts = Counter(intervals)
    max_irregular_count = max(1, len(intervals) * _REGULAR_INTERVAL_FRACTION)

    times_s = set()
    for interval, keyframe in zip(intervals, keyframes[1:], strict=True):
        if interval_counts[interval] <= max_irregular_count:
            time_s = (keyframe.timestamp - keyframes[0].timestamp) * demuxer.time_base_s
            times_s.add(round(time_s * MICROSECONDS_PER_S) / MICROSECONDS_PER_S)

    cut_times_s = sorted(time_s for time_s in times_s if 0 < time_s < demuxer.duration_s)
    return cut_times_s if len(cut_times_s) < demuxer.duration_s else []
