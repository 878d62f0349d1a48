"""Scoring sampled frames as thumbnails, and rating their defects."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, islice
from typing import NamedTuple

from memorability.editing.analysis.heat_map import (
    encode_frame,
    extract_image_features,
    predict_scores,
)
from memorability.editing.analysis.reasons import is_dark
from memorability.editing.analysis.segments import SCORE_DECIMALS
from memorability.editing.selection.appearance import Appearance
from memorability.editing.selection.candidate_selection import Candidate, Defect
from memorability.editing.selection.frame_defects import (
    has_major_defect,
    measure_edge_sharpness,
    measure_subject_area,
)
from memorability.editing.selection.thumbnail_sampling import SampleGroup
from memorability.features.graphics import is_graphic
from memorability.features.low_level import compute_sharpness
from memorability.inference.runtime import Runtime
from memorability.media.base import Frame, Media
from memorability.media.decoding.limits import TIME_TOLERANCE_S
from memorability.model.model import Model
from memorability.shots.blank import is_blank
from memorability.shots.darkness import create_grayscale_proxies

_MIN_SUBJECT_AREA = 2  # in patches
# Relative to the best candidate of the same shot.
_MIN_RELATIVE_SHARPNESS = 0.85
_MIN_RELATIVE_SUBJECT_AREA = 0.25
_AMPLE_SHARPNESS = 2.8  # above this, the measure follows the content and not the focus


class ThumbnailFrame(NamedTuple):
    time_s: float
    shot: int
    sharpness: float
    subject_area: int  # in patches


type ThumbnailCandidate = Candidate[ThumbnailFrame]


def collect_candidates(
    media: Media, groups: Sequence[SampleGroup], model: Model, runtime: Runtime
) -> list[ThumbnailCandidate]:
    """Evaluate the sharpest frame of each group, skipping damaged, blank and disallowed frames."""
    times_s = list(chain.from_iterable(group.times_s for group in groups))
    frames = media.prefetch_items(media.get_frames_at(times_s))

    candidates = []
    for group in groups:
        frame = _select_sharpest_frame(islice(frames, len(group.times_s)), group)
        if frame and (candidate := _create_candidate(frame, group, model, runtime)):
            candidates.append(candidate)
    return list(_flag_inferior_frames(candidates))


def _select_sharpest_frame(frames: Iterable[Frame], group: SampleGroup) -> Frame | None:
    """Prefer a frame that starts within the allowed range. Otherwise give one that range's time."""
    valid_frames = [frame for frame in frames if not (frame.is_damaged or is_blank(frame.image))]
    min_time_s = group.earliest_frame_s - TIME_TOLERANCE_S
    frame = max(
        valid_frames,
        key=lambda frame: (frame.time_s >= min_time_s, compute_sharpness(frame.image)),
        default=None,
    )
    if frame and frame.time_s < min_time_s:
        return replace(frame, time_s=group.earliest_frame_s)
    return frame


def _create_candidate(
    frame: Frame, group: SampleGroup, model: Model, runtime: Runtime
) -> ThumbnailCandidate | None:
    encoding = encode_frame(frame.image, runtime, with_regions=False)
    if not group.allows_graphics and is_graphic(encoding.vector, frame.image):
        return None

    subject_area = measure_subject_area(encoding)
    defect = Defect.NONE
    if group.is_unfit or has_major_defect(frame.image, encoding.vector):
        defect = Defect.MAJOR
    elif is_dark(frame.image) or subject_area < _MIN_SUBJECT_AREA:
        defect = Defect.MINOR

    [score] = predict_scores(model, [extract_image_features(model, frame.image, runtime)])
    [proxy] = create_grayscale_proxies([frame.image])
    sharpness = min(measure_edge_sharpness(frame.image), _AMPLE_SHARPNESS)
    return Candidate(
        item=ThumbnailFrame(frame.time_s, group.shot, sharpness, subject_area),
        shot=group.shot,
        score=round(score, SCORE_DECIMALS),
        defect=defect,
        appearance=Appearance.from_frame(encoding.vector, proxy),
    )


def _flag_inferior_frames(candidates: Sequence[ThumbnailCandidate]) -> Iterator[ThumbnailCandidate]:
    """Rank frames against the others of their shot, so that a soft shot still gives its best."""
    for _, group in groupby(candidates, lambda candidate: candidate.shot):
        shot_candidates = list(group)
        frames = [item.item for item in shot_candidates if item.defect == Defect.NONE]
        max_sharpness = max((frame.sharpness for frame in frames), default=0)
        max_area = max((frame.subject_area for frame in frames), default=0)

        for candidate in shot_candidates:
            is_inferior = (
                candidate.item.sharpness < _MIN_RELATIVE_SHARPNESS * max_sharpness
                or candidate.item.subject_area < _MIN_RELATIVE_SUBJECT_AREA * max_area
            )
            defect = max(candidate.defect, Defect.SLIGHT if is_inferior else Defect.NONE)
            yield replace(candidate, defect=defect)
