"""Extracting the features of one window from its frames."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from memorability.features.extract import (
    extract_frame_features,
    get_sampling_policies,
    is_framewise,
)
from memorability.features.extractor import Features, ensure_siglip
from memorability.features.graphics import is_graphic
from memorability.inference.runtime import Runtime
from memorability.media.base import Frame
from memorability.media.conversion.images import encode_preview_jpeg
from memorability.scoring.records import Kind
from memorability.shots.blank import is_blank
from memorability.shots.proxy_sequence import CHANGED_PIXEL_LEVELS
from memorability.shots.sampling_policy import SamplingPolicy
from memorability.shots.windows import WindowSpan

_PREVIEW_SIDE_PX = 320
_WINDOW_END_MARGIN_S = 0.01

# Frames that differ from a recent window's by no more than grain reuse its features.
_CACHE_SIZE = 8  # windows, since a talk alternates between the speaker and slides
_FINGERPRINT_SIZE = (48, 48)
_MAX_MEAN_DIFFERENCE_LEVELS = 1.2
_MAX_CHANGED_FRACTION = 0.005

type FramesByExtractor = Mapping[str, Sequence[Frame]]
type TimesByExtractor = Mapping[str, Sequence[float]]


class WindowFeatures(NamedTuple):
    """The content of one window. The server stores these fields in this order."""

    kind: Kind
    features: Features  # empty if the window is blank
    frame_count: int
    time_s: float  # of the middle frame
    preview: bytes  # that frame as a small JPEG, if previews were requested


class _CacheEntry(NamedTuple):
    fingerprint: NDArray[np.int16]
    features: Features


class WindowFeatureExtractor:
    """Runs a model's video extractors, and SigLIP, on the windows of one video."""

    def __init__(
        self, extractor_names: Iterable[str], runtime: Runtime, *, with_previews: bool
    ) -> None:
        extractor_names, self._siglip_name = ensure_siglip(extractor_names)
        self.is_framewise = is_framewise(extractor_names)
        self._policies = get_sampling_policies(extractor_names)
        self._runtime = runtime
        self._with_previews = with_previews
        self._cache: deque[_CacheEntry] = deque(maxlen=_CACHE_SIZE)

    def compute_sample_times(self, span: WindowSpan) -> TimesByExtractor:
        """Return each extractor's frame times. A custom sampling policy applies within `span`."""
        start_s, end_s = span.transition_free_range
        length_s = max(end_s - start_s - _WINDOW_END_MARGIN_S, 0)
        times_by_extractor: dict[str, Sequence[float]] = {}
        for name, policy in self._policies.items():
            if policy == SamplingPolicy():
                times_by_extractor[name] = span.sample_times_s
            else:
                offsets_s = policy.compute_times(length_s)
                times_by_extractor[name] = [start_s + offset_s for offset_s in offsets_s]
        return times_by_extractor

    def extract_from_frame(self, frame: Frame) -> WindowFeatures:
        """Extract the features of a window that `frame` represents for every extractor."""
        return self.extract_from_frames(dict.fromkeys(self._policies, (frame,)))

    def extract_from_frames(self, frames_by_extractor: FramesByExtractor) -> WindowFeatures:
        """Extract a window's features. Its middle usable frame replaces any blank frames."""
        all_frames = chain.from_iterable(frames_by_extractor.values())
        frames_by_time = {frame.time_s: frame for frame in all_frames}
        sorted_frames = sorted(frames_by_time.values(), key=lambda frame: frame.time_s)
        usable_frames = [frame for frame in sorted_frames if not is_blank(frame.image)]

        preview_candidates = usable_frames or list(frames_by_time.values())
        middle_frame = preview_candidates[len(preview_candidates) // 2]
        preview = b""
        if self._with_previews:
            preview = encode_preview_jpeg(middle_frame.image, _PREVIEW_SIDE_PX)
        if not usable_frames:
            return WindowFeatures(
                "blank", features={}, frame_count=0, time_s=middle_frame.time_s, preview=preview
            )

        usable_times_s = {frame.time_s for frame in usable_frames}
        usable_frames_by_extractor = {}
        for name, frames in frames_by_extractor.items():
            usable_frames_by_extractor[name] = [
                frame if frame.time_s in usable_times_s else middle_frame for frame in frames
            ]
        features = self._get_or_extract_features(usable_frames_by_extractor)

        mean_embedding = features[self._siglip_name].mean(axis=0)
        kind: Kind = "graphic" if is_graphic(mean_embedding, middle_frame.image) else "footage"
        return WindowFeatures(kind, features, len(usable_frames), middle_frame.time_s, preview)

    def _get_or_extract_features(self, frames_by_extractor: FramesByExtractor) -> Features:
        fingerprint = _compute_fingerprint(chain.from_iterable(frames_by_extractor.values()))
        for entry in self._cache:
            if _is_near_duplicate(entry.fingerprint, fingerprint):
                return entry.features
        features = extract_frame_features(frames_by_extractor, self._runtime)
        self._cache.appendleft(_CacheEntry(fingerprint, features))
        return features


def _compute_fingerprint(frames: Iterable[Frame]) -> NDArray[np.int16]:
    images = [frame.image.resize(_FINGERPRINT_SIZE, Image.Resampling.BOX) for frame in frames]
    return np.array(images, np.int16)


def _is_near_duplicate(first: NDArray[np.int16], second: NDArray[np.int16]) -> bool:
    if first.shape != second.shape:
        return False
    differences = np.abs(first - second)
    return bool(
        differences.mean() < _MAX_MEAN_DIFFERENCE_LEVELS
        and (differences > CHANGED_PIXEL_LEVELS).mean() < _MAX_CHANGED_FRACTION
    )
