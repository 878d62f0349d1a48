"""Detecting a video's shots in one pass, with about a minute of colour proxies in memory."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memorability.media.base import Frame, Media, ProxyFrame
from memorability.media.decoding.limits import TIME_TOLERANCE_S
from memorability.shots.find_transitions import CONTEXT_S, find_transitions
from memorability.shots.proxy_sequence import ProxySequence
from memorability.timecode import TimeRange

_CHUNK_S = 60
_MAX_FRAME_GAP_S = 0.5  # in a damaged file, a longer gap between frames is lost footage
_MARGIN_FRACTION = 0.2  # of a gradual transition's length, since its faint ends are easily missed
_MIN_CUT_STEP_FRACTION = 0.6  # of the change across skipped frames; less is a gradual transition
_SHOT_END_MARGIN_S = 0.01

# Greyscale proxies are stored up to this count, or at this interval if that gives more.
_MAX_GRAYSCALE_FRAMES = 8000
_MAX_GRAYSCALE_INTERVAL_S = 0.5
_LOOKUP_TOLERANCE_S = 1e-3


class Shot(NamedTuple):
    """One shot. A video's shots tile its duration."""

    start_s: float
    end_s: float
    transition_free_range: TimeRange


class GrayscaleFrameBatch(NamedTuple):
    """Greyscale proxies from throughout a video, for comparing its frames."""

    times_s: NDArray[np.float64]
    frames: NDArray[np.uint8]  # frames x height x width

    def get_indices_between(self, start_s: float, end_s: float) -> range:
        """Return the indices of the frames from `start_s` up to, but excluding, `end_s`."""
        limits_s = [start_s - _LOOKUP_TOLERANCE_S, end_s - _LOOKUP_TOLERANCE_S]
        return range(*np.searchsorted(self.times_s, limits_s))

    def get_frames_between(self, start_s: float, end_s: float) -> NDArray[np.uint8]:
        indices = self.get_indices_between(start_s, end_s)
        return self.frames[indices.start : indices.stop]


class _Boundary(NamedTuple):
    """The time at which a shot starts, and the range of mixed frames around it."""

    time_s: float
    mixed_start_s: float
    mixed_end_s: float

    @classmethod
    def from_cut(cls, time_s: float) -> _Boundary:
        return cls(time_s, mixed_start_s=time_s, mixed_end_s=time_s)

    @property
    def is_gradual(self) -> bool:
        return self.mixed_start_s < self.mixed_end_s


class _InexactCut(NamedTuple):
    """A cut between two decoded frames that have skipped frames between them."""

    boundary_index: int
    frame_before: ProxyFrame
    frame_after: ProxyFrame


class ShotDetector:
    """Detects the shots of one video. Exhaust `scan` before reading any attribute.

    Attributes:
        aspect_ratio: The display aspect ratio, including any letterbox.
        flashes: The range between the unaffected frames on either side of each flash.
        damaged_ranges: The ranges whose frames are damaged or lost.
    """

    def __init__(self, media: Media) -> None:
        self.aspect_ratio = 1.0
        self.flashes: list[TimeRange] = []
        self.damaged_ranges: list[TimeRange] = []

        self._media = media
        self._duration_s = media.duration_s or 0.0
        self._boundaries: list[_Boundary] = []
        self._inexact_cuts: list[_InexactCut] = []
        self._frame_gaps: list[TimeRange] = []

        self._grayscale_times_s: list[float] = []
        self._grayscale_proxies: list[NDArray[np.uint8]] = []
        self._grayscale_interval_s = min(
            _MAX_GRAYSCALE_INTERVAL_S, self._duration_s / _MAX_GRAYSCALE_FRAMES
        )

    @property
    def grayscale_frames(self) -> GrayscaleFrameBatch:
        return GrayscaleFrameBatch(
            np.array(self._grayscale_times_s), np.array(self._grayscale_proxies)
        )

    @property
    def shots(self) -> list[Shot]:
        start = _Boundary.from_cut(0.0)
        end = _Boundary.from_cut(self._duration_s)
        interior = list(self._boundaries)

        # A fade at the very start or end of the video does not separate two shots.
        if interior and interior[0].is_gradual and interior[0].mixed_start_s <= 0:
            start = interior.pop(0)._replace(time_s=start.time_s)
        if (
            interior
            and interior[-1].is_gradual
            and interior[-1].mixed_end_s >= self._grayscale_times_s[-1]
        ):
            end = interior.pop()._replace(time_s=end.time_s)

        boundaries = [start, *interior, end]
        return [_create_shot(opening, closing) for opening, closing in pairwise(boundaries)]

    def scan(self, sample_times_s: Sequence[float]) -> Iterator[tuple[float, Frame]]:
        """Decode the video, and yield each of the ascending `sample_times_s` with its frame.

        A time is omitted if the decoder skipped its frame.
        """
        chunk: list[ProxyFrame] = []
        searched_until_s = -1.0
        proxy_frames = self._media.scan_proxies(sample_times_s)
        for frame, next_frame in pairwise(chain(proxy_frames, [None])):
            assert frame is not None
            end_s = self._get_frame_end_s(next_frame)
            if times_s := _select_times(sample_times_s, frame.time_s, end_s):
                sample = Frame(frame.time_s, frame.load_image(), frame.is_damaged)
                yield from ((time_s, sample) for time_s in times_s)

            self._record_damage(frame, next_frame, end_s)
            self._store_grayscale_proxy(frame)
            self.aspect_ratio = frame.aspect_ratio
            chunk.append(replace(frame, load_image=frame.proxy.copy))  # releases the decoded frame

            if next_frame is None:
                self._search_chunk(chunk, searched_until_s, math.inf)
            elif frame.time_s - searched_until_s > _CHUNK_S:
                until_s = frame.time_s - CONTEXT_S
                self._search_chunk(chunk, searched_until_s, until_s)
                searched_until_s = until_s
                chunk = [proxy for proxy in chunk if proxy.time_s > until_s - CONTEXT_S]
        chunk.clear()

        if self._media.damage_messages:
            self.damaged_ranges += self._frame_gaps
        self._refine_inexact_cuts()

    def _get_frame_end_s(self, next_frame: ProxyFrame | None) -> float:
        """Return when the frame before `next_frame` is replaced, perhaps by a skipped one."""
        if next_frame is None:
            return self._duration_s
        return min((next_frame.time_s, *next_frame.skipped_times_s))

    def _record_damage(
        self, frame: ProxyFrame, next_frame: ProxyFrame | None, end_s: float
    ) -> None:
        if frame.is_damaged:
            damage_end_s = end_s if next_frame is None else next_frame.time_s
            self.damaged_ranges.append((frame.time_s, damage_end_s))
        elif end_s - frame.time_s > _MAX_FRAME_GAP_S:
            self._frame_gaps.append((frame.time_s, end_s))

    def _store_grayscale_proxy(self, frame: ProxyFrame) -> None:
        times_s = self._grayscale_times_s
        if not times_s or frame.time_s - times_s[-1] >= self._grayscale_interval_s:
            times_s.append(frame.time_s)
            self._grayscale_proxies.append(np.asarray(frame.proxy.convert("L")))

    def _search_chunk(self, chunk: list[ProxyFrame], start_s: float, end_s: float) -> None:
        """Record the flashes of `chunk`, and its boundaries from `start_s` up to `end_s`."""
        times_s = [frame.time_s for frame in chunk]
        proxies = np.array([np.asarray(frame.proxy) for frame in chunk])
        sequence = ProxySequence(np.array(times_s), proxies)
        transitions, flashes = find_transitions(sequence)
        for flash in flashes:
            self.flashes.append((times_s[flash.before_index], times_s[flash.after_index]))

        for transition in transitions:
            time_s = times_s[transition.find_boundary_index(sequence)]
            frame_before = chunk[transition.before_index]
            frame_after = chunk[transition.after_index]
            if not start_s <= time_s < end_s:
                continue
            if self._boundaries and frame_before.time_s < self._boundaries[-1].time_s:
                continue

            if transition.is_gradual:
                margin_s = 0.0
                if transition.blank_boundary_index is None:
                    margin_s = _MARGIN_FRACTION * (frame_after.time_s - frame_before.time_s)
                boundary = _Boundary(
                    time_s, frame_before.time_s - margin_s, frame_after.time_s + margin_s
                )
            else:
                boundary = _Boundary.from_cut(time_s)
                if frame_after.skipped_times_s:
                    inexact_cut = _InexactCut(len(self._boundaries), frame_before, frame_after)
                    self._inexact_cuts.append(inexact_cut)
            self._boundaries.append(boundary)

    def _refine_inexact_cuts(self) -> None:
        """Decode the frames that were skipped at each cut, in one pass, to locate it exactly."""
        skipped_times_s: list[float] = []
        for cut in self._inexact_cuts:
            skipped_times_s += cut.frame_after.skipped_times_s
        skipped_frames = self._media.get_proxies_at(skipped_times_s)

        for boundary_index, frame_before, frame_after in self._inexact_cuts:
            frames_between = [
                frame
                for frame in islice(skipped_frames, len(frame_after.skipped_times_s))
                if frame_before.time_s < frame.time_s < frame_after.time_s
            ]
            frames = [frame_before, *frames_between, frame_after]
            self._boundaries[boundary_index] = _locate_boundary(frames)


def _select_times(times_s: Sequence[float], start_s: float, end_s: float) -> Sequence[float]:
    """Return those of the ascending `times_s` from `start_s` up to, but excluding, `end_s`."""
    start_index = bisect_left(times_s, start_s - TIME_TOLERANCE_S)
    stop_index = bisect_left(times_s, end_s - TIME_TOLERANCE_S)
    return times_s[start_index:stop_index]


def _locate_boundary(frames: list[ProxyFrame]) -> _Boundary:
    """Return the boundary at the largest step between consecutive `frames`."""
    proxies = np.array([frame.proxy for frame in frames], np.int16)
    steps = np.abs(np.diff(proxies, axis=0)).mean(axis=(1, 2, 3))
    time_s = frames[steps.argmax() + 1].time_s
    if steps.max() < _MIN_CUT_STEP_FRACTION * steps.sum():
        return _Boundary(time_s, mixed_start_s=frames[0].time_s, mixed_end_s=frames[-1].time_s)
    return _Boundary.from_cut(time_s)


def _create_shot(opening: _Boundary, closing: _Boundary) -> Shot:
    """If the two transitions overlap, the transition-free range is one instant in the shot."""
    free_start_s = opening.mixed_end_s
    free_end_s = closing.mixed_start_s
    if free_start_s < free_end_s:
        return Shot(opening.time_s, closing.time_s, (free_start_s, free_end_s))

    middle_s = (free_start_s + free_end_s) / 2
    middle_s = min(max(middle_s, opening.time_s), closing.time_s - _SHOT_END_MARGIN_S)
    return Shot(opening.time_s, closing.time_s, (middle_s, middle_s))
