"""Selecting the thumbnails of open media, and writing them with their contact sheet."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from memorability.editing.analysis.segments import TIME_DECIMALS
from memorability.editing.selection.candidate_selection import (
    THUMBNAIL_PASSES,
    merge_similar_shots,
    select_candidates,
)
from memorability.editing.selection.constraints import SelectionConstraints
from memorability.editing.selection.contact_sheet import Tile, draw_contact_sheet
from memorability.editing.selection.reframing import reframe_image
from memorability.editing.selection.thumbnail_candidates import (
    ThumbnailCandidate,
    collect_candidates,
)
from memorability.editing.selection.thumbnail_sampling import plan_sample_groups
from memorability.media.base import Media
from memorability.media.decoding.limits import TIME_TOLERANCE_S
from memorability.progress import format_count
from memorability.scoring.analysis import Analysis
from memorability.scoring.analysis_cache import NO_CACHE, AnalysisCache
from memorability.scoring.task import ScoringTask
from memorability.storage.atomic import write_atomically
from memorability.timecode import TimeRange

_THUMBNAIL_JPEG_QUALITY = 95
_CONTACT_SHEET_JPEG_QUALITY = 90


@dataclass(frozen=True)
class Thumbnail:
    """One selected frame.

    Attributes:
        time_s: Its time in the video.
        path: The JPEG that was written.
        short_term: Its score.
        shot: Its shot's number, from 1.

    Example:
        >>> memorability.thumbnails("examples/sample.mp4", 1)[0].path
        'sample-thumbnails...sample-1.jpg'
    """

    time_s: float
    path: str
    short_term: float | None
    shot: int


def write_thumbnails(
    media: Media,
    analysis: Analysis,
    constraints: SelectionConstraints,
    task: ScoringTask,
    *,
    paths: Sequence[Path],
    thread_count: int,
    cache: AnalysisCache = NO_CACHE,
) -> list[Thumbnail]:
    """Write the best frames as full-size JPEGs, and return them with the best first.

    `paths` has one path for each requested thumbnail, followed by that of the contact sheet. The
    caller has checked them.
    """
    *thumbnail_paths, contact_sheet_path = paths
    count = len(thumbnail_paths)
    runtime = task.create_runtime(thread_count)

    constraints = constraints.align_with_shots(analysis.windows)
    groups = plan_sample_groups(analysis, constraints, count)
    candidates = cache.get_or_compute(
        list[ThumbnailCandidate],
        partial(collect_candidates, media, groups, task.model, runtime),
        extractor_names=task.list_extractors("video"),
        parameters=(task.model.manifest, groups),
    )
    candidates = merge_similar_shots(candidates)
    required = _find_required_candidates(candidates, constraints.required_ranges)
    picks = islice(select_candidates(candidates, THUMBNAIL_PASSES, required), count)
    selected = sorted(picks, key=lambda candidate: candidate.display_order)
    if not selected:
        raise constraints.create_no_footage_error("thumbnail")

    thumbnails_by_time = {
        candidate.item.time_s: Thumbnail(
            time_s=round(candidate.item.time_s, TIME_DECIMALS),
            path=str(path),
            short_term=candidate.score,
            shot=candidate.item.shot,
        )
        for candidate, path in zip(selected, thumbnail_paths, strict=False)
    }

    # Frames must be decoded in time order.
    selected.sort(key=lambda candidate: candidate.item.time_s)
    frames = media.get_frames_at([candidate.item.time_s for candidate in selected], full_size=True)
    tiles_by_time = {}
    for candidate, frame in zip(selected, frames, strict=True):
        thumbnail = thumbnails_by_time[candidate.item.time_s]
        image = frame.image
        if constraints.aspect_ratio:
            image = reframe_image(image, constraints.aspect_ratio, runtime)
        with write_atomically(thumbnail.path) as temporary_path:
            image.save(temporary_path, quality=_THUMBNAIL_JPEG_QUALITY, subsampling="4:4:4")
        tile = Tile.from_full_size_image(image, thumbnail.time_s, candidate.score)
        tiles_by_time[candidate.item.time_s] = tile

    contact_sheet = draw_contact_sheet([tiles_by_time[time_s] for time_s in thumbnails_by_time])
    with write_atomically(contact_sheet_path) as temporary_path:
        contact_sheet.save(temporary_path, quality=_CONTACT_SHEET_JPEG_QUALITY)
    return list(thumbnails_by_time.values())


def _find_required_candidates(
    candidates: Sequence[ThumbnailCandidate], required_ranges: Iterable[TimeRange]
) -> Iterator[ThumbnailCandidate]:
    """Yield the best candidate of each required range that has one."""
    for start_s, end_s in required_ranges:
        inside = [
            item for item in candidates if start_s - TIME_TOLERANCE_S <= item.item.time_s < end_s
        ]
        if inside:
            yield min(inside, key=lambda candidate: candidate.selection_order)


def describe_thumbnail_shortfall(count: int, requested_count: int) -> str | None:
    """Return a warning if there are fewer thumbnails than requested, and otherwise None."""
    if count >= requested_count:
        return None
    return f"Found only {format_count(count, 'thumbnail')}: the other frames are too much alike."
