"""Scanning a video for its shots, its windows and the features of each window."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from memorability.inference.runtime import Runtime
from memorability.media.base import Frame, Media
from memorability.scoring.window_features import WindowFeatureExtractor, WindowFeatures
from memorability.shots.shot_detector import GrayscaleFrameBatch, ShotDetector
from memorability.shots.windows import (
    WINDOW_S,
    WindowSpan,
    predict_inexact_sample_times,
    predict_sample_times,
    split_into_windows,
)
from memorability.timecode import TimeRange

_MAX_BUFFERED_FRAMES = 64  # if more are predicted, each is encoded as soon as it is decoded
_DAMAGE_TOLERANCE_S = 0.05  # damage this close to a window's edge does not count

type TimedFrames = Iterator[tuple[float, Frame]]
# Takes the frames and the video's duration, and reports progress as it yields the same frames.
type ProgressCallback = Callable[[TimedFrames, float], TimedFrames]


class VideoFeatures(NamedTuple):
    """The result of a scan. The lists are parallel. The server stores the fields in this order."""

    spans: list[WindowSpan]
    windows: list[WindowFeatures]
    damage_flags: list[bool]
    grayscale_frames: GrayscaleFrameBatch
    aspect_ratio: float


def extract_video_features(
    media: Media,
    extractor_names: Iterable[str],
    runtime: Runtime,
    *,
    with_previews: bool,
    progress: ProgressCallback | None,
) -> VideoFeatures:
    """Detect the shots of `media`, and extract the features of each window.

    The frames to score depend on the cuts. The scan collects those that the estimated cuts
    predict, and a second pass decodes any others.
    """
    duration_s = media.duration_s or 0.0
    detector = ShotDetector(media)
    extractor = WindowFeatureExtractor(extractor_names, runtime, with_previews=with_previews)
    predicted_times_s = []
    if extractor.is_framewise:
        predicted_times_s = predict_sample_times(duration_s, media.estimate_cut_times())

    is_buffered = len(predicted_times_s) <= _MAX_BUFFERED_FRAMES
    if predicted_times_s and is_buffered:
        predicted_times_s = _add_inexact_sample_times(media, predicted_times_s)

    timed_frames = media.prefetch_items(detector.scan(predicted_times_s))
    if progress is not None:
        timed_frames = progress(timed_frames, duration_s)
    collector = _WindowCollector(media, extractor)
    if is_buffered:
        collector.buffer_frames(timed_frames)
    else:
        collector.encode_frames(timed_frames)

    spans = split_into_windows(detector.shots, detector.flashes)
    return VideoFeatures(
        spans=spans,
        windows=collector.extract_windows(spans),
        damage_flags=_flag_damaged_spans(spans, detector.damaged_ranges),
        grayscale_frames=detector.grayscale_frames,
        aspect_ratio=detector.aspect_ratio,
    )


def _add_inexact_sample_times(media: Media, predicted_times_s: list[float]) -> list[float]:
    """Add the times that are scored if `media` has cuts that no keyframe marks."""
    inexact_cuts = media.estimate_inexact_cuts()
    if not inexact_cuts:
        return predicted_times_s
    cuts = [*inexact_cuts, *([time_s] for time_s in media.estimate_cut_times())]
    duration_s = media.duration_s or 0.0
    max_window_count = len(cuts) + 1 + duration_s / WINDOW_S
    if max_window_count * max(map(len, cuts)) > _MAX_BUFFERED_FRAMES:
        return predicted_times_s
    return sorted({*predicted_times_s, *predict_inexact_sample_times(duration_s, cuts)})


class _WindowCollector:
    """Holds the frames or features from the scan until the windows are known."""

    def __init__(self, media: Media, extractor: WindowFeatureExtractor) -> None:
        self._media = media
        self._extractor = extractor
        self._frames_by_time: dict[float, Frame] = {}
        self._windows_by_sample_times: dict[tuple[float, ...], WindowFeatures] = {}

    def buffer_frames(self, timed_frames: TimedFrames) -> None:
        self._frames_by_time.update(timed_frames)

    def encode_frames(self, timed_frames: TimedFrames) -> None:
        """Extract each frame's features as a single-frame window, and discard the frame."""
        for time_s, frame in timed_frames:
            self._windows_by_sample_times[(time_s,)] = self._extractor.extract_from_frame(frame)

    def extract_windows(self, spans: Sequence[WindowSpan]) -> list[WindowFeatures]:
        """Return the features of each span, decoding missing frames only as they are needed."""
        missing_frames = self._decode_missing_frames(spans)
        windows = []
        for span in spans:
            window = self._windows_by_sample_times.get(span.sample_times_s)
            if window is None:
                window = self._extract_window(span, missing_frames)
            windows.append(window)
            self._release_frames_before(span.start_s)
        return windows

    def _decode_missing_frames(self, spans: Sequence[WindowSpan]) -> TimedFrames:
        """Return a lazy second pass over the frames that `spans` need and the scan did not give."""
        required_times_s: set[float] = set()
        for span in spans:
            if span.sample_times_s not in self._windows_by_sample_times:
                required_times_s.update(*self._extractor.compute_sample_times(span).values())
        missing_times_s = sorted(required_times_s - self._frames_by_time.keys())
        if not missing_times_s:
            return iter(())
        frames = self._media.prefetch_items(self._media.get_frames_at(missing_times_s))
        return zip(missing_times_s, frames, strict=True)

    def _extract_window(self, span: WindowSpan, missing_frames: TimedFrames) -> WindowFeatures:
        times_by_extractor = self._extractor.compute_sample_times(span)
        for required_time_s in chain.from_iterable(times_by_extractor.values()):
            while required_time_s not in self._frames_by_time:
                time_s, frame = next(missing_frames)
                self._frames_by_time[time_s] = frame

        frames_by_extractor = {}
        for name, times_s in times_by_extractor.items():
            frames_by_extractor[name] = [self._frames_by_time[time_s] for time_s in times_s]
        return self._extractor.extract_from_frames(frames_by_extractor)

    def _release_frames_before(self, start_s: float) -> None:
        self._frames_by_time = {
            time_s: frame for time_s, frame in self._frames_by_time.items() if time_s >= start_s
        }


def _flag_damaged_spans(
    spans: Sequence[WindowSpan], damaged_ranges: Sequence[TimeRange]
) -> list[bool]:
    damage_starts_s, damage_ends_s = np.reshape(damaged_ranges, (-1, 2)).T
    flags = []
    for span in spans:
        starts_before_end = damage_starts_s < span.end_s - _DAMAGE_TOLERANCE_S
        ends_after_start = damage_ends_s > span.start_s + _DAMAGE_TOLERANCE_S
        flags.append(bool((starts_before_end & ends_after_start).any()))
    return flags
