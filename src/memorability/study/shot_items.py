"""Finding the footage shots of several videos, and those that the videos share."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from memorability.editing.analysis.shot_matching import (
    MIN_MATCH_CORRELATION,
    ShotSequence,
    compute_shot_similarity,
)
from memorability.editing.export.source_metadata import SourceMetadata
from memorability.editing.probe_metadata import probe_metadata
from memorability.editing.scoring_task_wrapper import ScoringTaskWrapper
from memorability.editing.selection.constraints import SelectionConstraints
from memorability.editing.selection.footage import MIN_CLIP_S, FootageRange, list_footage_ranges
from memorability.editing.selection.frame_ranges import get_displayed_frames
from memorability.errors import BLANK_MESSAGE, Failure, MediaError
from memorability.execution.failures import classify_error
from memorability.features.extractor import Vectors
from memorability.scoring.analysis import Analysis, MediaAnalyser
from memorability.scoring.analysis_cache import open_cached_media
from memorability.shots.shot_detector import GrayscaleFrameBatch
from memorability.timecode import TimeRange

_MAX_PROXY_COUNT = 100  # for each shot
# Pixels are compared only between shots whose SigLIP vectors have at least this cosine.
_MIN_SHARED_SHOT_COSINE = 0.75
_MAX_COMPARED_SHOTS = 8  # the most similar ones


class Shot(NamedTuple):
    """The usable part of one footage shot.

    Attributes:
        number: The shot's number in its video, from 1.
        frames: The part, in frames.
        time_range: The part, in seconds.
        pixel_count: The size of its frames.
        embedding: Its mean SigLIP vector, of unit length.
        proxies: Some of its frames, to find it in other videos.
    """

    number: int
    frames: range
    time_range: TimeRange
    pixel_count: int
    embedding: Vectors
    proxies: ShotSequence

    @property
    def length_s(self) -> float:
        start_s, end_s = self.time_range
        return end_s - start_s


class SharedShot(NamedTuple):
    """One item's shots.

    Attributes:
        indices: The shots that have its footage, the longest first.
        footage_index: Equal for crops to different aspect ratios, which are separate items.
    """

    indices: list[int]
    footage_index: int


class VideoShots(NamedTuple):
    shots: list[Shot]  # empty for a still image
    unused_count: int = 0  # of graphics, blanks and very short shots
    damage_message: str = ""


@dataclass(frozen=True)
class ShotListingTask(ScoringTaskWrapper):
    """Lists the shots of each file."""

    def run(self, source: str, thread_count: int) -> VideoShots | Failure:
        try:
            return self._list_shots(source, thread_count)
        except Exception as error:
            return classify_error(error)

    def create_error_result(self, source: str, failure: Failure) -> Failure:
        return failure

    def _list_shots(self, source: str, thread_count: int) -> VideoShots:
        runtime = self.scoring.create_runtime(thread_count)
        with open_cached_media(source, self.scoring.config, thread_count) as (media, cache):
            if not media.duration_s:
                return VideoShots(shots=[])
            analysis = MediaAnalyser(self.scoring.model, runtime, cache=cache).analyse_shots(media)
            metadata = probe_metadata(media, path=None)

        if analysis.row.status == "blank":
            raise MediaError(BLANK_MESSAGE)
        shots = _list_footage_shots(analysis, metadata)
        if not shots:
            raise MediaError("It has no shot of footage that lasts half a second.")
        damage_message = analysis.row.message if analysis.row.status == "partial" else None
        return VideoShots(shots, analysis.windows[-1].shot - len(shots), damage_message or "")


def group_shared_shots(shots: Sequence[Shot]) -> list[SharedShot]:
    """Group the shots that have the same footage, in the order of each group's longest shot."""
    shared_shots: dict[int, SharedShot] = {}
    embeddings = np.array([shot.embedding for shot in shots])
    is_longest = np.zeros(len(shots), bool)
    for index in sorted(range(len(shots)), key=lambda index: -shots[index].length_s):
        cosines = (embeddings @ embeddings[index]) * is_longest
        nearest_indices = np.argsort(-cosines)[:_MAX_COMPARED_SHOTS]
        footage_index = index
        for other_index in nearest_indices[
            cosines[nearest_indices] > _MIN_SHARED_SHOT_COSINE
        ].tolist():
            similarity = compute_shot_similarity(shots[index].proxies, shots[other_index].proxies)
            if similarity.correlations.item() <= MIN_MATCH_CORRELATION:
                continue
            if not similarity.is_reframed:
                shared_shots[other_index].indices.append(index)
                break
            footage_index = shared_shots[other_index].footage_index
        else:
            shared_shots[index] = SharedShot([index], footage_index)
            is_longest[index] = True
    return sorted(shared_shots.values())


def _list_footage_shots(analysis: Analysis, metadata: SourceMetadata) -> list[Shot]:
    """Take the longest part of each shot that shows its subject. No score affects the choice."""
    footage_ranges = list_footage_ranges(analysis, SelectionConstraints.from_arguments(metadata))
    usable_ranges = [footage for footage in footage_ranges if footage.length_s >= MIN_CLIP_S]
    shots = []
    for _, shot_ranges in groupby(usable_ranges, lambda footage: footage.shot):
        footage = max(shot_ranges, key=lambda footage: (not footage.is_empty, footage.length_s))
        shots.append(_create_shot(footage, metadata))
    return shots


def _create_shot(footage: FootageRange, metadata: SourceMetadata) -> Shot:
    time_range = footage.time_range
    frames = get_displayed_frames(metadata, time_range) or metadata.get_frame_range(*time_range)
    embedding = np.mean([window.embedding for window in footage.windows], axis=0)

    batch = footage.grayscale_frames
    indices = batch.get_indices_between(*time_range)
    indices = indices[:: 1 + len(indices) // _MAX_PROXY_COUNT] or range(
        indices.start - 1, indices.start
    )
    start_s, _ = time_range
    proxy_batch = GrayscaleFrameBatch(batch.times_s[indices] - start_s, batch.frames[indices])
    width, height = metadata.size
    proxies = ShotSequence(proxy_batch, width / height, shot_ranges=[(0, footage.length_s)])
    return Shot(
        number=footage.shot,
        frames=frames,
        time_range=time_range,
        pixel_count=width * height,
        embedding=embedding / np.linalg.norm(embedding),
        proxies=proxies,
    )
