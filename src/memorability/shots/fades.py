"""Detecting fades to and from a flat colour."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from memorability.shots.proxy_sequence import ProxySequence
from memorability.shots.transition import MIN_SHOT_S, Transition

# A flat frame may still have a logo or subtitle outside its centre.
_CENTRE_ROWS = slice(3, 13)  # of 18
_CENTRE_COLUMNS = slice(2, -2)  # of 32
_GREEN_CHANNEL = 1
_MAX_CENTRE_RANGE_LEVELS = 8
_FLAT_TOLERANCE_LEVELS = 10
_MIN_FLAT_FRACTION = 0.8

_MIN_FADE_DISTANCE = 1.5  # a dim image can cross the flatness threshold with a smaller change
_MAX_FADE_S = 2.5

# A fade ends where the distance from the flat frame stops growing.
_LOOKAHEAD_S = 0.13
_MIN_END_DISTANCE = 1
_MIN_LINEAR_GROWTH_RATIO = 0.3  # of the growth that a linear fade would have
_MIN_RELATIVE_GROWTH = 0.15  # of the distance so far


def find_fades(sequence: ProxySequence) -> Iterator[Transition]:
    """Yield the transitions around each run of flat frames. A long run is a separate shot."""
    is_flat = _detect_flat_frames(sequence)
    run_edges = np.flatnonzero(np.diff(is_flat, prepend=False, append=False))
    for start_index, stop_index in run_edges.reshape(-1, 2).tolist():
        for fade in _find_fades_around_run(sequence, start_index, stop_index):
            if fade.before_index >= fade.after_index:
                continue
            end_indices = np.array([fade.before_index, fade.after_index])
            if sequence.compute_distance(end_indices, start_index).max() > _MIN_FADE_DISTANCE:
                yield fade


def _detect_flat_frames(sequence: ProxySequence) -> NDArray[np.bool_]:
    """Return a mask of the frames that are one colour, apart from overlays at their edges."""
    frames = sequence.downscaled
    centre_pixels = frames[:, _CENTRE_ROWS, _CENTRE_COLUMNS].reshape(len(frames), -1, 3)
    centre_ranges = np.ptp(centre_pixels[..., _GREEN_CHANNEL], axis=1)
    is_flat = np.asarray(centre_ranges < _MAX_CENTRE_RANGE_LEVELS)
    for index in np.flatnonzero(is_flat):
        background_colour = centre_pixels[index, 0]
        differences = np.abs(frames[index] - background_colour).max(axis=-1)
        is_flat[index] = (differences < _FLAT_TOLERANCE_LEVELS).mean() > _MIN_FLAT_FRACTION
    return is_flat


def _find_fades_around_run(
    sequence: ProxySequence, start_index: int, stop_index: int
) -> list[Transition]:
    """Return one transition through a short run of flat frames, or two around a long one."""
    last_flat_index = stop_index - 1
    before_index = _find_fade_end(sequence, start_index, direction=-1)
    after_index = _find_fade_end(sequence, last_flat_index, direction=1)
    if sequence.times_s[last_flat_index] - sequence.times_s[start_index] < MIN_SHOT_S:
        return [Transition(before_index, after_index)]
    return [
        Transition(before_index, start_index, blank_boundary_index=start_index),
        Transition(last_flat_index, after_index, blank_boundary_index=stop_index),
    ]


def _find_fade_end(sequence: ProxySequence, flat_index: int, direction: Literal[-1, 1]) -> int:
    """Return the frame, in `direction`, at which the distance from `flat_index` stops growing."""
    flat_time_s = sequence.times_s[flat_index]
    limit_index = int(sequence.find_nearest_indices(flat_time_s + direction * _MAX_FADE_S))
    indices = np.arange(flat_index, limit_index + direction, direction)
    distances = sequence.compute_distance(indices, flat_index)
    elapsed_s = np.abs(sequence.times_s[indices] - flat_time_s)

    last_offset = len(indices) - 1
    for offset in range(1, last_offset):
        lookahead_offset = int(np.searchsorted(elapsed_s, elapsed_s[offset] + _LOOKAHEAD_S))
        lookahead_offset = min(max(offset + 1, lookahead_offset), last_offset)
        distance = distances[offset]
        growth = distances[lookahead_offset] - distance
        linear_growth = distance * (elapsed_s[lookahead_offset] / elapsed_s[offset] - 1)
        min_growth = min(_MIN_LINEAR_GROWTH_RATIO * linear_growth, _MIN_RELATIVE_GROWTH * distance)
        if distance > _MIN_END_DISTANCE and growth < min_growth:
            return int(indices[offset])
    return int(indices[-1])
