"""Finding the times at which a fixed camera shows only its background.

The background is the picture that recurs most exactly. It counts as empty only if the shot's other
frames have more detail or look more like a subject, which rules out a speaker who sits still.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from memorability.editing.selection.analysed_windows import AnalysedWindow
from memorability.editing.selection.frame_defects import compute_subject_margin
from memorability.editing.selection.intervals import subtract_intervals
from memorability.shots.shot_detector import GrayscaleFrameBatch
from memorability.timecode import TimeRange

_MAX_BACKGROUND_CANDIDATES = 64  # frames, which are compared in pairs
_MIN_BACKGROUND_SHARE = 0.1  # of the frames; with less, the camera is not fixed

# Levels are after scaling each frame's median to 128, which cancels automatic exposure.
_NORMALISED_MEDIAN_LEVEL = 128
_MIN_MEDIAN_LEVEL = 16  # limits the gain on a dark frame
_CHANGED_PIXEL_LEVELS = 20
_MAX_BACKGROUND_CHANGE = 0.01  # the fraction of changed pixels

# A subject at the edge of the frame, with under this fraction of its usual area, is absent.
_MIN_SUBJECT_AREA_RATIO = 0.4
_MIN_SUBJECT_MARGIN_GAIN = 0.005
_MIN_DETAIL_RATIO = 1.2
_EPSILON = 1e-6
_MIN_EMPTY_RANGE_S = 0.3

# A subject that stays this long spends its first and last moments entering and leaving.
_MIN_TRIMMED_PRESENCE_S = 3.0
_ENTRANCE_S = 0.6


def find_empty_ranges(
    shot_windows: Sequence[AnalysedWindow], grayscale_frames: GrayscaleFrameBatch
) -> list[TimeRange]:
    """Return the ranges of one shot in which its subject is absent."""
    start_s = shot_windows[0].span.start_s
    end_s = shot_windows[-1].span.end_s
    indices = grayscale_frames.get_indices_between(start_s, end_s)
    if len(shot_windows) < 2 or not indices:
        return []

    frames = _equalise_exposure(grayscale_frames.get_frames_between(start_s, end_s))
    is_empty = _flag_background_frames(frames)
    edges_s = [start_s, *grayscale_frames.times_s[indices[1:]].tolist(), end_s]
    ranges = list(_iter_flagged_ranges(is_empty, edges_s))
    if not ranges or not (
        _has_more_detail(frames, is_empty) or _has_subject_outside(ranges, shot_windows)
    ):
        return []
    presences = subtract_intervals([(start_s, end_s)], ranges)
    trimmed = [_trim_entrances(presence, (start_s, end_s)) for presence in presences]
    return subtract_intervals([(start_s, end_s)], trimmed)


def _trim_entrances(presence: TimeRange, shot_range: TimeRange) -> TimeRange:
    start_s, end_s = presence
    if end_s - start_s < _MIN_TRIMMED_PRESENCE_S:
        return presence
    if start_s not in shot_range:
        start_s += _ENTRANCE_S
    if end_s not in shot_range:
        end_s -= _ENTRANCE_S
    return start_s, end_s


def _equalise_exposure(frames: NDArray[np.uint8]) -> NDArray[np.float32]:
    medians = np.median(frames, axis=(1, 2), keepdims=True).clip(_MIN_MEDIAN_LEVEL)
    return np.asarray(frames * (_NORMALISED_MEDIAN_LEVEL / medians).astype(np.float32))


def _has_more_detail(frames: NDArray[np.float32], is_background: NDArray[np.bool_]) -> bool:
    """Return whether the other frames have clearly more edges, as when a car crosses tarmac."""
    detail = np.abs(np.diff(frames, axis=2)).mean(axis=(1, 2))
    ratio = np.median(detail[~is_background]) / (np.median(detail[is_background]) + _EPSILON)
    return bool(ratio > _MIN_DETAIL_RATIO)


def _flag_background_frames(frames: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Flag the frames that nearly equal the background. If the camera moves, none does."""
    samples = frames[:: 1 + len(frames) // _MAX_BACKGROUND_CANDIDATES]
    match_shares = [
        np.mean(_measure_changes(samples, sample) < _MAX_BACKGROUND_CHANGE) for sample in samples
    ]
    changes = _measure_changes(frames, samples[np.argmax(match_shares)])
    subject_areas = changes[changes >= _MAX_BACKGROUND_CHANGE]
    if max(match_shares) < _MIN_BACKGROUND_SHARE or not subject_areas.size:
        return np.zeros(len(frames), bool)
    min_area = max(_MAX_BACKGROUND_CHANGE, _MIN_SUBJECT_AREA_RATIO * np.median(subject_areas))
    return np.asarray(changes < min_area)


def _measure_changes(
    frames: NDArray[np.float32], reference: NDArray[np.float32]
) -> NDArray[np.float64]:
    """Return the fraction of each frame's pixels that differ from `reference`."""
    return np.asarray((np.abs(frames - reference) > _CHANGED_PIXEL_LEVELS).mean(axis=(1, 2)))


def _iter_flagged_ranges(flags: NDArray[np.bool_], edges_s: Sequence[float]) -> Iterator[TimeRange]:
    for is_flagged, run in groupby(range(len(flags)), key=lambda index: flags[index]):
        indices = list(run)
        start_s = edges_s[indices[0]]
        end_s = edges_s[indices[-1] + 1]
        if is_flagged and end_s - start_s >= _MIN_EMPTY_RANGE_S:
            yield start_s, end_s


def _has_subject_outside(ranges: Sequence[TimeRange], windows: Sequence[AnalysedWindow]) -> bool:
    """Return whether the scored frames outside `ranges` look more like a subject than those in."""
    inside_margins: list[float] = []
    outside_margins: list[float] = []
    for window in windows:
        is_inside = any(start_s <= window.frame_time_s < end_s for start_s, end_s in ranges)
        margins = inside_margins if is_inside else outside_margins
        margins.append(compute_subject_margin(window.embedding))

    if not (inside_margins and outside_margins):
        return False
    return bool(np.mean(outside_margins) - np.mean(inside_margins) > _MIN_SUBJECT_MARGIN_GAIN)
