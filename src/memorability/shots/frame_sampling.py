"""Decoding sampled frames, and replacing those that are blank or damaged."""

from collections.abc import Iterable
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from memorability.media.base import Frame, Media
from memorability.shots.blank import is_blank
from memorability.shots.sampling_policy import SamplingPolicy

_MIN_USABLE_FRACTION = 0.75  # of the requested frames; fewer start a search on a finer grid
_GRID_GROWTH_FACTOR = 5
_MAX_GRID_FRAMES = 144  # a video with no usable frame on a grid this fine is blank


class SampledFrames(NamedTuple):
    frames: dict[SamplingPolicy, list[Frame]]  # a list is empty if the media is blank throughout
    blank_fraction: float  # of all decoded frames


def sample_frames(media: Media, policies: Iterable[SamplingPolicy]) -> SampledFrames:
    """Decode the frames of all `policies` in one pass.

    Where blank or damaged frames leave a policy too few, finer grids are searched for usable ones.
    """
    times_by_policy = {policy: policy.compute_times(media.duration_s) for policy in policies}
    sampler = _FrameSampler(media)
    sampler.decode_frames(chain.from_iterable(times_by_policy.values()))
    frames_by_policy = {
        policy: sampler.select_frames(times_s) for policy, times_s in times_by_policy.items()
    }
    return SampledFrames(frames_by_policy, sampler.blank_fraction)


class _FrameSampler:
    """Selects frames that are not blank, and decodes each timestamp only once."""

    def __init__(self, media: Media) -> None:
        self._media = media
        self._frames_by_time: dict[float, Frame | None] = {}  # None for a blank frame

    @property
    def blank_fraction(self) -> float:
        if not self._frames_by_time:
            return 0.0
        return fmean(frame is None for frame in self._frames_by_time.values())

    def decode_frames(self, times_s: Iterable[float]) -> None:
        new_times_s = sorted(set(times_s) - self._frames_by_time.keys())
        if not new_times_s:
            return
        for time_s, frame in zip(new_times_s, self._media.get_frames_at(new_times_s), strict=True):
            self._frames_by_time[time_s] = None if is_blank(frame.image) else frame

    def select_frames(self, times_s: list[float]) -> list[Frame]:
        """Return up to one frame for each time. Damaged frames are used only if all are damaged."""
        duration_s = self._media.duration_s
        frames = self._get_non_blank_frames(times_s)
        grid_size = len(times_s)
        required_count = _MIN_USABLE_FRACTION * len(times_s)
        while (
            duration_s
            and len(_drop_damaged_frames(frames)) < required_count
            and grid_size < _MAX_GRID_FRAMES
        ):
            grid_size = min(_GRID_GROWTH_FACTOR * grid_size, _MAX_GRID_FRAMES)
            frames = self._get_non_blank_frames(SamplingPolicy(grid_size).compute_times(duration_s))
            required_count = 1  # any usable frame ends the search

        frames = _drop_damaged_frames(frames) or frames
        frame_count = min(len(times_s), len(frames))
        indices = [int((index + 0.5) * len(frames) / frame_count) for index in range(frame_count)]
        return [frames[index] for index in indices]

    def _get_non_blank_frames(self, times_s: list[float]) -> list[Frame]:
        self.decode_frames(times_s)
        frames = (self._frames_by_time[time_s] for time_s in times_s)
        return [frame for frame in frames if frame is not None]


def _drop_damaged_frames(frames: list[Frame]) -> list[Frame]:
    return [frame for frame in frames if not frame.is_damaged]
