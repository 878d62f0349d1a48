"""Creating a download from an analysed upload, in a worker process."""

import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from memorability.editing.analysis.segments import Segment
from memorability.editing.analysis.timeline import Timeline
from memorability.editing.export.source_metadata import SourceMetadata
from memorability.editing.scoring_task_wrapper import ScoringTaskWrapper
from memorability.editing.selection.constraints import SelectionConstraints
from memorability.editing.selection.end_card import find_omitted_end_card
from memorability.editing.selection.render import render_segments
from memorability.editing.selection.teaser import Teaser, describe_teaser_shortfall, write_teaser
from memorability.editing.selection.thumbnail_selection import (
    Thumbnail,
    describe_thumbnail_shortfall,
    write_thumbnails,
)
from memorability.errors import Failure, UsageError
from memorability.execution.failures import classify_error
from memorability.media.conversion.images import scale_size
from memorability.media.source import open_media
from memorability.reporting.entry import ReportEntry
from memorability.scoring.analysis import Analysis
from memorability.scoring.task import ScoringTask
from memorability.storage.urls import redact_text
from memorability.web.store import PREVIEW_FILE_NAME

_MAX_PREVIEW_SIDE_PX = 640


class UploadedVideo(NamedTuple):
    path: Path  # in the store
    analysis: Analysis
    metadata: SourceMetadata

    @classmethod
    def from_entry(cls, path: Path, name: str, entry: ReportEntry) -> Self:
        """`name` is the client's name for the file, and `entry` must have metadata."""
        assert entry.metadata
        metadata = replace(entry.metadata, path=str(path), name=name, is_upload=True)
        return cls(path, entry.analysis, metadata)


class DownloadRequest(NamedTuple):
    """A request for one file.

    Attributes:
        video: Its source.
        output_path: The file to write, in an empty directory. Its name selects the kind of
            download.
        thumbnail_count: The number of frames in a set of thumbnails.
        teaser_length_s: The length of a teaser.
        constraint_arguments: Keyword arguments of `SelectionConstraints.from_arguments`.
    """

    video: UploadedVideo
    output_path: Path
    thumbnail_count: int
    teaser_length_s: float
    constraint_arguments: Mapping[str, Any]

    def parse_constraints(self) -> SelectionConstraints:
        return SelectionConstraints.from_arguments(self.video.metadata, **self.constraint_arguments)


@dataclass(frozen=True)
class DownloadTask(ScoringTaskWrapper):
    """Writes a preview, a teaser, a set of thumbnails or a timeline export."""

    def run(self, item: DownloadRequest, thread_count: int) -> Failure | str:
        """Write `item.output_path`. Return the shortfall warning, or "" if there is none."""
        try:
            return self._write_output(item, thread_count)
        except UsageError as error:
            return Failure("missing_input", redact_text(str(error)))
        except Exception as error:
            return classify_error(error)

    def create_error_result(self, item: DownloadRequest, failure: Failure) -> Failure:
        return failure

    def _write_output(self, request: DownloadRequest, thread_count: int) -> str:
        video = request.video
        warning = ""
        if request.output_path.name == PREVIEW_FILE_NAME:
            _write_preview(video, request.output_path, thread_count)
        elif request.output_path.suffix == ".mp4":
            _, warning = write_teaser_file(request, self.scoring, thread_count)
        elif request.output_path.suffix == ".zip":
            _, warning = write_thumbnail_archive(request, self.scoring, thread_count)
        else:
            Timeline(video.analysis, video.metadata, video.path).export(request.output_path)
        return warning


def write_teaser_file(
    request: DownloadRequest, scoring: ScoringTask, thread_count: int
) -> tuple[Teaser, str]:
    """Return the teaser and any warning about it."""
    video = request.video
    constraints = request.parse_constraints()
    with open_media(video.path, thread_count) as media:
        teaser = write_teaser(
            media,
            video.analysis,
            video.metadata,
            constraints,
            scoring,
            length_s=request.teaser_length_s,
            path=request.output_path,
            thread_count=thread_count,
        )

    warnings = [describe_teaser_shortfall(teaser, request.teaser_length_s)]
    if find_omitted_end_card(video.analysis.windows, constraints, teaser):
        warnings.append("The end card is left out. Keep its shot to include it.")
    return teaser, " ".join(filter(None, warnings))


def write_thumbnail_archive(
    request: DownloadRequest, scoring: ScoringTask, thread_count: int
) -> tuple[list[Thumbnail], str]:
    """Return the thumbnails, which are also left beside the archive, and any warning."""
    count = request.thumbnail_count
    names = [*(f"thumbnail-{rank}.jpg" for rank in range(1, count + 1)), "sheet.jpg"]
    with open_media(request.video.path, thread_count) as media:
        thumbnails = write_thumbnails(
            media,
            request.video.analysis,
            request.parse_constraints(),
            scoring,
            paths=[request.output_path.with_name(name) for name in names],
            thread_count=thread_count,
        )

    with zipfile.ZipFile(request.output_path, "w") as archive:
        for thumbnail in thumbnails:
            archive.write(thumbnail.path, Path(thumbnail.path).name)
    return thumbnails, describe_thumbnail_shortfall(len(thumbnails), count) or ""


def _write_preview(video: UploadedVideo, output_path: Path, thread_count: int) -> None:
    """Transcode the whole video to a small MP4."""
    metadata = video.metadata
    scale = min(1, _MAX_PREVIEW_SIDE_PX / max(metadata.size))
    preview_metadata = replace(metadata, size=scale_size(*metadata.size, scale))
    whole_video = Segment(shot=1, start_s=0, end_s=metadata.duration_s, short_term=None)
    with open_media(video.path, thread_count) as media:
        render_segments(media, preview_metadata, [whole_video], output_path)
