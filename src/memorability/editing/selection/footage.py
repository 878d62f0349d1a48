"""The ranges of an analysed video that a selection may use, and their quality as candidates."""

import io
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from PIL import Image

from memorability.editing.analysis.segments import compute_range_score
from memorability.editing.selection.analysed_windows import AnalysedWindow, list_analysed_windows
from memorability.editing.selection.appearance import Appearance
from memorability.editing.selection.candidate_selection import Candidate, Defect
from memorability.editing.selection.constraints import SelectionConstraints
from memorability.editing.selection.empty_ranges import find_empty_ranges
from memorability.editing.selection.frame_defects import has_major_defect
from memorability.editing.selection.intervals import intersect_intervals, subtract_intervals
from memorability.features.extractor import Vectors
from memorability.scoring.analysis import Analysis
from memorability.shots.shot_detector import GrayscaleFrameBatch
from memorability.timecode import TimeRange

MIN_CLIP_S = 0.49  # half a second, less rounding; a shorter clip looks like a flash
# What is left of a shot beside a typed time, if it is shorter than this and than half the shot.
_MAX_SLIVER_S = 0.5


@dataclass(frozen=True, kw_only=True)
class FootageRange:
    """An allowed, transition-free part of one shot.

    Attributes:
        time_range: The part, in which the subject is either present or absent throughout.
        available_range: The allowed, transition-free range around it.
        is_empty: Whether a fixed camera shows only its background.
        windows: The windows that overlap `time_range`.
        grayscale_frames: The proxies of the whole video.
    """

    time_range: TimeRange
    available_range: TimeRange
    is_empty: bool
    windows: Sequence[AnalysedWindow]
    grayscale_frames: GrayscaleFrameBatch

    @property
    def shot(self) -> int:
        return self.windows[0].window.shot

    @property
    def length_s(self) -> float:
        start_s, end_s = self.time_range
        return end_s - start_s

    def iter_window_ranges(self) -> Iterator[TimeRange]:
        """Yield the part of each window that is in `time_range`."""
        for window in self.windows:
            yield from intersect_intervals(window.span.transition_free_range, [self.time_range])

    def find_window(self, time_range: TimeRange) -> AnalysedWindow:
        """Return the window whose scored frame best represents `time_range`."""
        middle_s = sum(time_range) / 2
        return min(self._own_windows, key=lambda item: abs(item.frame_time_s - middle_s))

    def create_candidate[Item](
        self,
        item: Item,
        time_range: TimeRange,
        source_key: Hashable = None,
        embedding: Vectors | None = None,
    ) -> Candidate[Item]:
        """Describe a part of this range.

        Args:
            item: What the candidate stands for.
            time_range: The part.
            source_key: What tells the shots of several files apart.
            embedding: The vector to compare it by, instead of that of its window.
        """
        window = self.find_window(time_range)
        times_s, proxies = self.grayscale_frames
        proxy = proxies[min(bisect_left(times_s, window.frame_time_s), len(proxies) - 1)]
        own_rows = [item.window for item in self._own_windows]
        return Candidate(
            item=item,
            shot=(source_key, self.shot),
            score=compute_range_score(own_rows, *time_range),
            defect=Defect.MAJOR if self.is_empty or _has_major_defect(window) else Defect.NONE,
            appearance=Appearance.from_frame(
                window.embedding if embedding is None else embedding, proxy
            ),
        )

    @cached_property
    def _own_windows(self) -> Sequence[AnalysedWindow]:
        """The windows whose scored frame is in this range, since others may show no subject."""
        start_s, end_s = self.time_range
        windows = [item for item in self.windows if start_s <= item.frame_time_s < end_s]
        return windows or self.windows


def list_footage_ranges(
    analysis: Analysis, constraints: SelectionConstraints
) -> list[FootageRange]:
    """Return the usable ranges, in time order."""
    assert analysis.video_features
    grayscale_frames = analysis.video_features.grayscale_frames

    footage_ranges = []
    for windows in _iter_usable_runs(analysis, constraints):
        empty_ranges = find_empty_ranges(windows, grayscale_frames)
        for available_range in _iter_available_ranges(windows, constraints.allowed_ranges):
            parts = dict.fromkeys(subtract_intervals([available_range], empty_ranges), False)
            parts |= dict.fromkeys(intersect_intervals(available_range, empty_ranges), True)
            footage_ranges += [
                FootageRange(
                    time_range=time_range,
                    available_range=available_range,
                    is_empty=is_empty,
                    windows=_select_overlapping_windows(windows, time_range),
                    grayscale_frames=grayscale_frames,
                )
                for time_range, is_empty in sorted(parts.items())
            ]
    return footage_ranges


def _has_major_defect(window: AnalysedWindow) -> bool:
    if window.window.kind == "graphic" or not window.preview:
        return False
    return has_major_defect(Image.open(io.BytesIO(window.preview)), window.embedding)


def _iter_usable_runs(
    analysis: Analysis, constraints: SelectionConstraints
) -> Iterator[list[AnalysedWindow]]:
    """Yield each run of consecutive usable windows within one shot."""
    runs = groupby(
        list_analysed_windows(analysis),
        key=lambda item: (item.window.shot, constraints.is_usable(item.window)),
    )
    for (_, is_usable), run in runs:
        if is_usable:
            yield list(run)


def _iter_available_ranges(
    windows: Sequence[AnalysedWindow], allowed_ranges: Sequence[TimeRange]
) -> Iterator[TimeRange]:
    """Yield the allowed parts of a run, without the slivers that a rounded time leaves."""
    run_start_s, _ = windows[0].span.transition_free_range
    _, run_end_s = windows[-1].span.transition_free_range
    min_length_s = min(_MAX_SLIVER_S, (run_end_s - run_start_s) / 2)
    for start_s, end_s in intersect_intervals((run_start_s, run_end_s), allowed_ranges):
        is_whole_allowed_range = (start_s, end_s) in allowed_ranges and len(allowed_ranges) == 1
        if end_s - start_s >= min_length_s or is_whole_allowed_range:
            yield start_s, end_s


def _select_overlapping_windows(
    windows: Sequence[AnalysedWindow], time_range: TimeRange
) -> list[AnalysedWindow]:
    start_s, end_s = time_range
    return [item for item in windows if item.span.start_s < end_s and item.span.end_s > start_s]
