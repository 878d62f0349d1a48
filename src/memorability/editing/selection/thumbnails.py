"""`thumbnails`: the most memorable frames of a video, as JPEG files."""

from collections.abc import Iterable
from pathlib import Path

from memorability.config import Config, Device
from memorability.editing.analysis.timeline import Timeline, analyse_video
from memorability.editing.export.edit import Clip, Edit, Marker
from memorability.editing.export.source_metadata import SourceMetadata
from memorability.editing.exportable_rows import ExportableRows
from memorability.editing.open_source import open_cached_source
from memorability.editing.output_paths import reserve_thumbnail_paths
from memorability.editing.probe_metadata import probe_metadata
from memorability.editing.selection.constraints import SelectionConstraints, TimeLike, TimeRangeLike
from memorability.editing.selection.thumbnail_selection import (
    Thumbnail,
    describe_thumbnail_shortfall,
    write_thumbnails,
)
from memorability.errors import Parameter, UsageError
from memorability.execution.cores import get_core_count
from memorability.media.source import Source
from memorability.model.persistence import ModelLike
from memorability.progress import logger
from memorability.scoring.inputs import get_display_path
from memorability.scoring.task import ScoringTask
from memorability.storage.outputs import check_outputs
from memorability.storage.paths import StrPath
from memorability.tables.rows import get_column_types

_MAX_THUMBNAIL_COUNT = 100


def thumbnails(
    source: Source | Timeline,
    count: int = 3,
    to: StrPath | None = None,
    *,
    start: TimeLike | None = None,
    end: TimeLike | None = None,
    exclude: Iterable[TimeRangeLike] = (),
    keep: Iterable[TimeRangeLike] = (),
    aspect: float | str | None = None,
    graphics: bool = False,
    model: ModelLike = None,
    device: Device = "auto",
    weights: StrPath | None = None,
    jobs: int | None = None,
    cache: bool = True,
) -> Thumbnails:
    """Write a video's most memorable frames as full-size JPEGs, with a contact sheet.

    Frames with a sharp, whole subject are preferred. They come from different shots, if the video
    has enough shots, and none is a near-duplicate of another.

    Args:
        source: A video, or its `Timeline`, which avoids a second analysis.
        count: The number of thumbnails, up to 100. There are fewer if too few frames differ.
        to: The output directory. By default NAME-thumbnails, after the video. An earlier set is
            never replaced: the new one gets a number.
        start: The earliest time to use: seconds, "1:15.5", or a source timecode.
        end: The latest time to use.
        exclude: Time ranges not to use, such as "12-15" or (12, 15).
        keep: Time ranges that must each provide a thumbnail.
        aspect: An aspect ratio to crop to around the subject, such as "9:16".
        graphics: Whether to allow title cards, slides and screens.
        model: A shipped model's name, a directory that `train` wrote, or a loaded `Model`.
        device: Where the encoder runs: "cpu", "cuda", or "auto" for CUDA where it loads.
        weights: A directory of pretrained weights, to use instead of the Hugging Face hub.
        jobs: The number of cores to use. All by default.
        cache: Whether to reuse and store the analysis of a video file, in the analysis cache.

    Returns:
        The `Thumbnails`, by descending score. Any that is blurred, black or empty comes last.

    Raises:
        MediaError: The file cannot be read, or has no usable frame.
        UsageError: An argument is invalid, or an output cannot be written.
        ModelError: The model or its encoder cannot be loaded.

    Example:
        >>> memorability.thumbnails("examples/sample.mp4", 3, to="picks")
        Thumbnails(3 rows)
    """
    if not 1 <= count <= _MAX_THUMBNAIL_COUNT:
        raise UsageError(
            t"{Parameter('count')} must be from 1 to {_MAX_THUMBNAIL_COUNT}, not {count}."
        )
    config = Config(device=device, weights=weights, jobs=jobs, cache=cache)
    task = ScoringTask.from_model(model, config)
    core_count = get_core_count(config)
    video = source.source if isinstance(source, Timeline) else source

    with reserve_thumbnail_paths(video, count, to) as paths:
        check_outputs(paths)
        with open_cached_source(video, config, core_count) as (media, media_cache):
            metadata = probe_metadata(media, get_display_path(video))
            constraints = SelectionConstraints.from_arguments(
                metadata,
                start=start,
                end=end,
                exclude=exclude,
                keep=keep,
                aspect=aspect,
                graphics=graphics,
            )
            analysis = analyse_video(media, source, task, core_count, media_cache)
            rows = write_thumbnails(
                media,
                analysis,
                constraints,
                task,
                paths=paths,
                thread_count=core_count,
                cache=media_cache,
            )

    if shortfall := describe_thumbnail_shortfall(len(rows), count):
        logger.warning(shortfall)
    return Thumbnails(rows, metadata, contact_sheet=paths[-1])


class Thumbnails(ExportableRows[Thumbnail]):
    """A list of `Thumbnail`, the best first, with the methods of `Rows`, and `export`.

    Attributes:
        contact_sheet: The JPEG that shows them all, with their times and scores.

    Example:
        >>> memorability.thumbnails("examples/sample.mp4", 2).export("thumbnails.fcpxml")
    """

    def __init__(
        self, thumbnails: Iterable[Thumbnail], metadata: SourceMetadata, contact_sheet: Path
    ) -> None:
        super().__init__(thumbnails, get_column_types(Thumbnail), metadata)
        self.contact_sheet = contact_sheet

    def _build_edit(self) -> Edit:
        """Return the whole video as one clip, with a marker at each thumbnail."""
        metadata = self.metadata
        markers = [
            Marker(
                frames=metadata.get_frame_range(thumbnail.time_s, thumbnail.time_s),
                name=f"Thumbnail {rank}",
                comment=f"Memorability {thumbnail.short_term:.2f}",
                colour="green",
            )
            for rank, thumbnail in enumerate(self, 1)
        ]
        markers.sort(key=lambda marker: marker.frames.start)
        clip = Clip(range(metadata.frame_count), metadata.name, markers)
        return Edit(f"{metadata.name} thumbnails", metadata, [clip])
