"""Splitting shots into windows of a few seconds, and choosing the frames to score in each."""

import math
from collections.abc import Iterable, Sequence
from itertools import cycle, pairwise, product
from typing import NamedTuple

import numpy as np

from memorability.shots.sampling_policy import MIN_FRAMES, SamplingPolicy, get_default_frame_count
from memorability.shots.shot_detector import Shot
from memorability.timecode import TimeRange

WINDOW_S = 3.0
LONG_VIDEO_THRESHOLD_S = 180  # a longer video's windows are aligned to a grid of WINDOW_S
_MIN_TRUSTED_CUT_COUNT = 3  # fewer estimated cuts may be spurious keyframes in one shot


class WindowSpan(NamedTuple):
    """The times of one window. A video's spans tile its duration."""

    shot: int  # the shot's number, from 1
    start_s: float
    end_s: float
    transition_free_range: TimeRange
    sample_times_s: tuple[float, ...]  # of the frames to score

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


def split_into_windows(
    shots: Sequence[Shot], flashes: Sequence[TimeRange] = ()
) -> list[WindowSpan]:
    """Split each shot into windows, whose sample times avoid transitions and `flashes`.

    In a short video, the windows of a shot do not depend on its position.
    """
    is_long_video = shots[-1].end_s > LONG_VIDEO_THRESHOLD_S
    is_only_shot = len(shots) == 1

    spans = []
    for shot_number, shot in enumerate(shots, start=1):
        if is_long_video:
            edges_s = _compute_grid_edges(*shot.transition_free_range)
        else:
            edges_s = _compute_even_edges(*shot.transition_free_range, is_only_shot=is_only_shot)
        free_ranges = list(pairwise(edges_s))
        frame_count = MIN_FRAMES if is_only_shot and len(free_ranges) == 1 else 1

        # The first and last windows extend over the transitions, to the ends of the shot.
        full_ranges = pairwise([shot.start_s, *edges_s[1:-1], shot.end_s])
        for (start_s, end_s), free_range in zip(full_ranges, free_ranges, strict=True):
            if is_long_video:
                times_s = [_compute_grid_time(*free_range)]
            else:
                times_s = _compute_even_times(*free_range, frame_count)
            sample_times_s = tuple(_move_before_flash(time_s, flashes) for time_s in times_s)
            spans.append(WindowSpan(shot_number, start_s, end_s, free_range, sample_times_s))
    return spans


def predict_sample_times(duration_s: float, estimated_cuts_s: Sequence[float]) -> list[float]:
    """Return the times that are scored if the estimated cuts are right.

    If there are too few cuts to trust, the times for a video with no cuts are included too.
    """
    hypotheses = [estimated_cuts_s]
    if len(estimated_cuts_s) < _MIN_TRUSTED_CUT_COUNT:
        hypotheses.append([])

    return _collect_sample_times(duration_s, hypotheses)


def predict_inexact_sample_times(
    duration_s: float, possible_times_by_cut: Sequence[Sequence[float]]
) -> list[float]:
    """Return every time that may be scored if each cut is at one of its possible times."""
    cuts = sorted(map(sorted, possible_times_by_cut))
    max_time_count = max(map(len, cuts), default=1)

    # A shot depends on two adjacent cuts, so alternating two choices gives every combination.
    hypotheses = [
        [times_s[choice % len(times_s)] for times_s, choice in zip(cuts, cycle(choices))]
        for choices in product(range(max_time_count), repeat=2)
    ]
    return _collect_sample_times(duration_s, hypotheses)


def _collect_sample_times(duration_s: float, hypotheses: Iterable[Sequence[float]]) -> list[float]:
    """Return the times that are scored under any of `hypotheses`, which are lists of cut times."""
    times_s: set[float] = set()
    for cuts_s in hypotheses:
        shots = [
            Shot(start_s, end_s, transition_free_range=(start_s, end_s))
            for start_s, end_s in pairwise([0.0, *cuts_s, duration_s])
        ]
        for span in split_into_windows(shots):
            times_s.update(span.sample_times_s)
    return sorted(times_s)


def _compute_even_edges(start_s: float, end_s: float, *, is_only_shot: bool) -> list[float]:
    window_count = max(1, get_default_frame_count(end_s - start_s))
    if is_only_shot and window_count > 1:
        # A clip of one shot is scored from the same frames as in training.
        window_count = max(window_count, MIN_FRAMES)
    return list(np.linspace(start_s, end_s, window_count + 1).tolist())


def _compute_even_times(start_s: float, end_s: float, frame_count: int) -> list[float]:
    offsets_s = SamplingPolicy(frame_count).compute_times(end_s - start_s)
    return [start_s + offset_s for offset_s in offsets_s]


def _compute_grid_edges(start_s: float, end_s: float) -> list[float]:
    """Return both ends, and the grid lines that are at least half a window inside them."""
    first_line = math.ceil(start_s / WINDOW_S + 0.5)
    last_line = math.floor(end_s / WINDOW_S - 0.5)
    return [start_s, *(line * WINDOW_S for line in range(first_line, last_line + 1)), end_s]


def _compute_grid_time(start_s: float, end_s: float) -> float:
    """Return the nearest centre of a grid cell if it is in the range, and else the midpoint."""
    middle_s = (start_s + end_s) / 2
    cell_centre_s = (middle_s // WINDOW_S + 0.5) * WINDOW_S
    return cell_centre_s if start_s <= cell_centre_s < end_s else middle_s


def _move_before_flash(time_s: float, flashes: Sequence[TimeRange]) -> float:
    for flash_start_s, flash_end_s in flashes:
        if flash_start_s < time_s < flash_end_s:
            return flash_start_s
    return time_s
