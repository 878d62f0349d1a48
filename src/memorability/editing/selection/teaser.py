"""`teaser`: the most memorable segments of a video, as an MP4 file."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from memorability.config import Config, Device
from memorability.editing.analysis.segments import TIME_DECIMALS, Segment
from memorability.editing.analysis.timeline import Timeline, analyse_video
from memorability.editing.export.edit import Clip, Edit, Marker
from memorability.editing.export.source_metadata import SourceMetadata
from memorability.editing.exportable_rows import TIME_RANGE_COLUMNS, ExportableRows
from memorability.editing.open_source import open_cached_source
from memorability.editing.output_paths import get_teaser_path, reserve_output
from memorability.editing.probe_metadata import probe_metadata
from memorability.editing.selection.audio_track import create_audio_decoder
from memorability.editing.selection.constraints import SelectionConstraints, TimeLike, TimeRangeLike
from memorability.editing.selection.end_card import find_omitted_end_card
from memorability.editing.selection.loudness import measure_loudness
from memorability.editing.selection.render import render_segments
from memorability.editing.selection.segment_candidates import MIN_WHOLE_SHOT_S
from memorability.editing.selection.segment_selection import select_segments
from memorability.errors import Parameter, UsageError
from memorability.execution.cores import get_core_count
from memorability.media.base import Media
from memorability.media.source import Source
from memorability.model.persistence import ModelLike
from memorability.progress import logger
from memorability.scoring.analysis import Analysis
from memorability.scoring.inputs import get_display_path
from memorability.scoring.task import ScoringTask
from memorability.storage.outputs import check_outputs
from memorability.storage.paths import StrPath
from memorability.tables.rows import get_column_types

_MIN_LENGTH_S = 0.5
_MAX_LENGTH_S = 3600
_MESSAGE_TIME_DECIMALS = 2


def teaser(
    source: Source | Timeline,
    seconds: float = 10,
    to: StrPath | None = None,
    *,
    start: TimeLike | None = None,
    end: TimeLike | None = None,
    exclude: Iterable[TimeRangeLike] = (),
    keep: Iterable[TimeRangeLike] = (),
    aspect: float | str | None = None,
    graphics: bool = False,
    render: bool = True,
    model: ModelLike = None,
    device: Device = "auto",
    weights: StrPath | None = None,
    jobs: int | None = None,
    cache: bool = True,
) -> Teaser:
    """Write a video's most memorable segments, in time order, as an MP4 with audio.

    Args:
        source: A video, or its `Timeline`, which avoids a second analysis.
        seconds: The length, from 0.5 to 3,600. It is exact, unless there is too little footage.
        to: The output file, or its directory. By default NAME-teaser.mp4, after the video, with a
            number if that exists.
        start: The earliest time to use: seconds, "1:15.5", or a source timecode.
        end: The latest time to use.
        exclude: Time ranges not to use, such as "12-15" or (12, 15).
        keep: Time ranges that the teaser must include.
        aspect: An aspect ratio to crop to around the subject, such as "9:16".
        graphics: Whether to allow title cards, slides and screens.
        render: Whether to write the MP4. Without it, the result can still be exported.
        model: A shipped model's name, a directory that `train` wrote, or a loaded `Model`.
        device: Where the encoder runs: "cpu", "cuda", or "auto" for CUDA where it loads.
        weights: A directory of pretrained weights, to use instead of the Hugging Face hub.
        jobs: The number of cores to use. All by default.
        cache: Whether to reuse and store the analysis of a video file, in the analysis cache.

    Returns:
        The `Teaser`, which lists its segments.

    Raises:
        MediaError: The file cannot be read, or is blank.
        UsageError: An argument is invalid, or the output would replace an input.
        ModelError: The model or its encoder cannot be loaded.

    Example:
        >>> memorability.teaser("examples/sample.mp4", 5, to="teaser.mp4").export("teaser.xml")
    """
    if not _MIN_LENGTH_S <= seconds <= _MAX_LENGTH_S:
        raise UsageError(
            f"The teaser length must be from {_MIN_LENGTH_S} to {_MAX_LENGTH_S} seconds, "
            f"not {seconds}."
        )
    if to and not render:
        raise UsageError(t"{Parameter('to')} has no effect with {Parameter('render', False)}.")
    config = Config(device=device, weights=weights, jobs=jobs, cache=cache)
    task = ScoringTask.from_model(model, config)
    core_count = get_core_count(config)
    video = source.source if isinstance(source, Timeline) else source
    display_path = get_display_path(video)

    with reserve_output(get_teaser_path(video, to), to) if render else nullcontext() as path:
        check_outputs([path], [display_path, *task.input_files])
        with open_cached_source(video, config, core_count) as (media, media_cache):
            metadata = probe_metadata(media, display_path)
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
            result = write_teaser(
                media,
                analysis,
                metadata,
                constraints,
                task,
                length_s=seconds,
                path=path,
                thread_count=core_count,
            )

    if shortfall := describe_teaser_shortfall(result, seconds):
        logger.warning(shortfall)
    if end_card := find_omitted_end_card(analysis.windows, constraints, result):
        start_s, end_s = (round(time_s, _MESSAGE_TIME_DECIMALS) for time_s in end_card)
        keep_parameter = Parameter("keep", [f"{start_s:g}-{end_s:g}"])
        logger.warning("The end card is left out. To include it, pass %s.", keep_parameter)
    return result


class Teaser(ExportableRows[Segment]):
    """A list of a teaser's `Segment` rows in time order, with the methods of `Rows`, and `export`.

    Attributes:
        path: The MP4 that was written, or None with `render=False`.

    Example:
        >>> segments = memorability.teaser("examples/sample.mp4", 5)
        >>> segments.path.name, segments.duration_s
        ('sample-teaser.mp4', 5.0)
    """

    def __init__(
        self, segments: Iterable[Segment], metadata: SourceMetadata, path: Path | None
    ) -> None:
        rows = []
        frame_count = 0
        for segment in segments:
            row = replace(
                segment,
                path=metadata.path,
                teaser_path=str(path) if path else None,
                teaser_start_s=round(float(frame_count / metadata.frame_rate), TIME_DECIMALS),
            )
            rows.append(row)
            frame_count += len(metadata.get_frame_range(segment.start_s, segment.end_s))
        super().__init__(rows, TIME_RANGE_COLUMNS | get_column_types(Segment), metadata)
        self.path = path

    @property
    def duration_s(self) -> float:
        """The teaser's length in seconds."""
        frame_ranges = (self.metadata.get_frame_range(row.start_s, row.end_s) for row in self)
        return round(float(sum(map(len, frame_ranges)) / self.metadata.frame_rate), TIME_DECIMALS)

    def _build_edit(self) -> Edit:
        """Return one clip for each segment, with its score in a marker."""
        clips = []
        for segment in self:
            frames = self.metadata.get_frame_range(segment.start_s, segment.end_s)
            name = f"Shot {segment.shot}"
            score = segment.short_term
            comment = "Not scored" if score is None else f"Memorability {score:.2f}"
            marker = Marker(frames, name, comment, colour="green")
            clips.append(Clip(frames, name, [marker]))
        return Edit(f"{self.metadata.name} teaser", self.metadata, clips)


def write_teaser(
    media: Media,
    analysis: Analysis,
    metadata: SourceMetadata,
    constraints: SelectionConstraints,
    task: ScoringTask,
    *,
    length_s: float,
    path: Path | None,
    thread_count: int,
) -> Teaser:
    """Select segments of open media, and render them to any `path`, which the caller checked."""
    loudness = None
    if audio_decoder := create_audio_decoder(media, metadata):
        loudness = partial(measure_loudness, audio_decoder, float(metadata.frame_rate))
    segments = select_segments(analysis, metadata, constraints, length_s, loudness)

    if path:
        runtime = task.create_runtime(thread_count)
        render_segments(
            media, metadata, segments, path, runtime=runtime, aspect_ratio=constraints.aspect_ratio
        )
    return Teaser(segments, metadata, path)


def describe_teaser_shortfall(result: Teaser, requested_length_s: float) -> str | None:
    """Return a warning if `result` is over a frame shorter than requested, and otherwise None."""
    frame_duration_s = 1 / result.metadata.frame_rate
    if result.duration_s >= requested_length_s - frame_duration_s:
        return None
    if result.duration_s > requested_length_s - MIN_WHOLE_SHOT_S:
        return f"The teaser lasts only {result.duration_s:.1f} s: no other shot fits."
    return f"There is only {result.duration_s:.1f} s of usable footage."
