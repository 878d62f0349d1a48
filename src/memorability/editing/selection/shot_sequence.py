"""Choosing the shots of a sequence, and the length of each, by count or by total duration."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from memorability.editing.export.source_metadata import SourceMetadata
from memorability.editing.selection.candidate_selection import (
    SHOT_PASSES,
    Candidate,
    Defect,
    select_candidates,
)
from memorability.editing.selection.shot_excerpts import ShotExcerpts

_MAX_EXCERPT_S = 10.0  # of a shot that is selected by count
# A sequence of a given duration aims for this many shots, within the limits of length.
_PREFERRED_SHOT_COUNT = 5
_MIN_PREFERRED_LENGTH_S = 1.5
_MAX_PREFERRED_LENGTH_S = 5.0
_MAX_STRETCH_FRACTION = 0.3  # of the preferred length; a larger remainder gets another shot

type ShotCandidate = Candidate[ShotExcerpts]


class SequenceClip(NamedTuple):
    excerpts: ShotExcerpts
    frames: range  # of its source


class ShotSequence(NamedTuple):
    clips: list[SequenceClip]  # the best first
    metadata: SourceMetadata  # its frame rate and size


def get_excerpt_length(duration_s: float | None) -> float:
    """Return the seconds to take from a long shot. `duration_s` is None for selection by count."""
    if duration_s is None:
        return _MAX_EXCERPT_S
    length_s = max(duration_s / _PREFERRED_SHOT_COUNT, _MIN_PREFERRED_LENGTH_S)
    return min(length_s, _MAX_PREFERRED_LENGTH_S, duration_s)


def select_by_count(
    candidates: Sequence[ShotCandidate], count: int, required: Sequence[ShotCandidate] = ()
) -> ShotSequence:
    """Return the `required` ones of `candidates`, and the best others up to `count` in all."""
    ordered_candidates = select_candidates(candidates, SHOT_PASSES, required)
    picks = list(islice(ordered_candidates, max(count, len(required))))
    frame_ranges = [pick.item.select_frames(_MAX_EXCERPT_S) for pick in picks]
    return _create_sequence(picks, frame_ranges, _choose_format(picks, _MAX_EXCERPT_S))


def select_by_duration(
    candidates: Sequence[ShotCandidate], duration_s: float, required: Sequence[ShotCandidate] = ()
) -> ShotSequence:
    """Return shots that total `duration_s`, unless there is too little distinct footage."""
    preferred_s = get_excerpt_length(duration_s)
    picks: list[ShotCandidate] = []
    preferred_total_s = 0.0
    available_total_s = 0.0
    for candidate in select_candidates(candidates, SHOT_PASSES, required):
        is_nearly_full = preferred_total_s >= duration_s - _MAX_STRETCH_FRACTION * preferred_s
        # Longer excerpts of the earlier picks are better than a shot with a major defect.
        is_surplus = is_nearly_full or candidate.defect == Defect.MAJOR
        if available_total_s >= duration_s and is_surplus and candidate not in required:
            break
        picks.append(candidate)
        preferred_total_s += min(candidate.item.length_s, preferred_s)
        available_total_s += candidate.item.length_s

    metadata = _choose_format(picks, preferred_s)
    return _create_sequence(picks, _allocate_frames(picks, metadata, duration_s), metadata)


def _allocate_frames(
    picks: Sequence[ShotCandidate], sequence: SourceMetadata, duration_s: float
) -> list[range]:
    """Share the duration equally. What a short shot cannot fill goes to the longer ones."""
    remaining_frame_count = round(duration_s * sequence.frame_rate)
    frame_ranges = {}
    for index, pick in enumerate(sorted(picks, key=lambda pick: pick.item.length_s)):
        frame_count = round(remaining_frame_count / (len(picks) - index))
        frames = pick.item.select_frames(float(frame_count / sequence.frame_rate))
        frame_ranges[pick] = frames
        rate_ratio = sequence.frame_rate / pick.item.metadata.frame_rate
        remaining_frame_count -= round(len(frames) * rate_ratio)
    return [frame_ranges[pick] for pick in picks]


def _choose_format(picks: Sequence[ShotCandidate], excerpt_length_s: float) -> SourceMetadata:
    """Return the frame rate and size that most of the sequence has, so that least is converted."""
    seconds_by_rate: Counter[object] = Counter()
    seconds_by_size: Counter[object] = Counter()
    sources = [pick.item.metadata for pick in picks]
    for pick, source in zip(picks, sources, strict=True):
        length_s = round(min(pick.item.length_s, excerpt_length_s))
        seconds_by_rate[source.frame_rate] += length_s
        seconds_by_size[source.size] += length_s

    rate_source = max(sources, key=lambda item: (seconds_by_rate[item.frame_rate], item.frame_rate))
    size_source = max(sources, key=lambda item: (seconds_by_size[item.size], item.size))
    return replace(rate_source, size=size_source.size)


def _create_sequence(
    picks: Sequence[ShotCandidate], frame_ranges: Sequence[range], metadata: SourceMetadata
) -> ShotSequence:
    """Order the clips by the scores of their final excerpts."""
    clips_by_candidate = {
        replace(pick, score=pick.item.compute_score(frames)): SequenceClip(pick.item, frames)
        for pick, frames in zip(picks, frame_ranges, strict=True)
    }
    ordered = sorted(clips_by_candidate, key=lambda candidate: candidate.display_order)
    return ShotSequence([clips_by_candidate[candidate] for candidate in ordered], metadata)
