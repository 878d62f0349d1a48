"""`timeline`: scoring each shot of a video."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, SupportsFloat

from memorability.config import Config, Device
from memorability.editing.analysis.findings import Finding, collect_findings
from memorability.editing.analysis.segments import group_by_shot
from memorability.editing.analysis.verdicts import TimelineVerdict
from memorability.editing.export.edit import Clip, Edit, Marker
from memorability.editing.export.source_metadata import SourceMetadata
from memorability.editing.exportable_rows import TIME_RANGE_COLUMNS, ExportableRows
from memorability.editing.open_source import open_cached_source
from memorability.editing.probe_metadata import get_video_duration, probe_metadata
from memorability.errors import UsageError, require_extra
from memorability.execution.cores import get_core_count
from memorability.media.base import Frame, Media
from memorability.media.memory_source import AnySource, resolve_source
from memorability.media.source import Source
from memorability.model.model import Model
from memorability.model.persistence import ModelLike
from memorability.progress import track_progress
from memorability.scoring.analysis import Analysis, MediaAnalyser
from memorability.scoring.analysis_cache import AnalysisCache
from memorability.scoring.inputs import get_display_path
from memorability.scoring.records import Window
from memorability.scoring.task import ScoringTask
from memorability.scoring.window_frame import WindowFrame
from memorability.shots.windows import LONG_VIDEO_THRESHOLD_S
from memorability.storage.paths import StrPath
from memorability.tables.rows import get_column_types

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKER_COLOURS = {"strong": "green", "weak": "red", "held": "red", "damaged": "purple"}
_DEFAULT_MARKER_COLOUR = "yellow"

type _TimedFrame = tuple[float, Frame]


class Timeline(ExportableRows[Window]):
    """A video's windows, in order: a list of `Window` with the methods of `Rows`, and `export`.

    Attributes:
        score: The whole video's `Score`: the time-weighted mean of its footage windows.
        findings: A `Finding` for each time range to review, and for the strongest shots.
        verdict: The score and the findings, as lines of text.

    Example:
        >>> windows = memorability.timeline("examples/sample.mp4")
        >>> [window.start_s for window in windows]
        [0.0, 2.5, 5.0, 7.5]
        >>> windows.export("timeline.xml")
    """

    def __init__(self, analysis: Analysis, metadata: SourceMetadata, source: Source) -> None:
        windows = (replace(window, path=analysis.row.path) for window in analysis.windows)
        super().__init__(windows, TIME_RANGE_COLUMNS | get_column_types(Window), metadata)
        self.analysis = analysis
        self.source = source
        self.score = analysis.row
        self.findings = collect_findings(self, self.score.value)

        window_features = analysis.video_features.windows if analysis.video_features else []
        for window, features in zip(self, window_features, strict=False):
            window._set_frame_reference(WindowFrame(source, features.time_s, features.preview))

    @property
    def verdict(self) -> str:
        """The score and the findings, as lines of text."""
        from memorability.reporting.finding_sentences import format_timeline_verdict

        return format_timeline_verdict(TimelineVerdict.from_findings(self.score, self.findings))

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Plot the windows' scores over time. Those that do not count are hatched, without a score.

        Args:
            ax: The Matplotlib axes to draw on. By default those of a new figure.

        Returns:
            The axes. New ones display as a notebook cell's value, and `.figure.savefig` saves them.
        """
        require_extra("notebook", "matplotlib")
        from memorability.reporting.result_plots import plot_timeline

        return plot_timeline(self.analysis.windows, self.score, ax)

    def _build_edit(self) -> Edit:
        """Build an edit of the whole video, with a clip per shot and a marker per finding."""
        markers = [_create_marker(finding, self.metadata) for finding in self.findings]
        clips = [_create_clip(windows, markers, self.metadata) for windows in group_by_shot(self)]
        return Edit(f"{self.metadata.name} timeline", self.metadata, clips)


def timeline(
    source: AnySource,
    *,
    fps: SupportsFloat | None = None,
    lag: float | None = None,
    model: ModelLike = None,
    device: Device = "auto",
    weights: StrPath | None = None,
    jobs: int | None = None,
    cache: bool = True,
) -> Timeline:
    """Score each shot of a video, with long shots split into windows of about three seconds.

    Args:
        source: A video: a path, a URL, a seekable binary file or encoded bytes; a (T, H, W, 3) RGB
            array or tensor; or any iterable of arrays, tensors, PIL images or PyAV frames.
        fps: The frames per second of an array or iterable.
        lag: The number of clips between the two showings. By default the model's reference, 80.
        model: A shipped model's name, a directory that `train` wrote, or a loaded `Model`.
        device: Where the encoder runs: "cpu", "cuda", or "auto" for CUDA where it loads.
        weights: A directory of pretrained weights, to use instead of the Hugging Face hub.
        jobs: The number of cores to use. All by default.
        cache: Whether to reuse and store the analysis of a video file, in the analysis cache.

    Returns:
        The `Timeline`, whose windows cover the video without gaps or overlaps.

    Raises:
        MediaError: The file cannot be read, or is a still image.
        UsageError: An argument is invalid, or the model cannot score frames alone.
        ModelError: The model or its encoder cannot be loaded.

    Example:
        >>> memorability.timeline("examples/sample.mp4")
        Timeline(4 rows)
    """
    config = Config(lag=lag, device=device, weights=weights, jobs=jobs, cache=cache)
    task = ScoringTask.from_model(model, config)
    core_count = get_core_count(config)
    source = resolve_source(source, fps)
    with open_cached_source(source, config, core_count) as (media, media_cache):
        analysis = analyse_video(media, source, task, core_count, media_cache)
        metadata = probe_metadata(media, get_display_path(source))
        return Timeline(analysis, metadata, source)


def analyse_video(
    media: Media,
    source: Source | Timeline,
    task: ScoringTask,
    core_count: int,
    cache: AnalysisCache,
) -> Analysis:
    """Analyse `media` shot by shot. If `source` is a `Timeline`, reuse its analysis."""
    if isinstance(source, Timeline):
        return source.analysis
    check_can_score_frames(task.model)
    duration_s = get_video_duration(media)

    # Decoding is the bottleneck in a long video, so further encoder threads would only wait.
    is_long_video = duration_s > LONG_VIDEO_THRESHOLD_S
    thread_count = max(1, core_count // 2) if is_long_video else core_count
    runtime = task.create_runtime(thread_count)

    analyser = MediaAnalyser(
        task.model,
        runtime,
        task.config.lag,
        with_previews=True,
        progress=_track_frames,
        cache=cache,
    )
    analysis = analyser.analyse_shots(media)
    row = replace(analysis.row, path=get_display_path(source))
    return replace(analysis, row=row)


def check_can_score_frames(model: Model) -> None:
    """Raise `UsageError` unless some head of `model` needs only video features."""
    manifest = model.manifest
    video_extractors = set(manifest.list_extractors("video"))
    if not any(manifest.get_head_features(head) <= video_extractors for head in manifest.heads):
        raise UsageError(f"Model {model.label} cannot score frames alone.")


def _track_frames(frames: Iterator[_TimedFrame], duration_s: float) -> Iterator[_TimedFrame]:
    return track_progress(frames, "Analysing", duration_s, _get_frame_time)


def _get_frame_time(timed_frame: _TimedFrame) -> float:
    time_s, _ = timed_frame
    return time_s


def _create_marker(finding: Finding, metadata: SourceMetadata) -> Marker:
    frame_range = metadata.get_frame_range(finding.start_s, finding.end_s)
    colour = _MARKER_COLOURS.get(finding.kind, _DEFAULT_MARKER_COLOUR)
    return Marker(frame_range, finding.kind.title(), finding.text.capitalize(), colour)


def _create_clip(
    windows: Sequence[Window], markers: Sequence[Marker], metadata: SourceMetadata
) -> Clip:
    """Create the clip of one shot's `windows`, with those of `markers` that start in it."""
    frame_range = metadata.get_frame_range(windows[0].start_s, windows[-1].end_s)
    clip_markers = [marker for marker in markers if marker.frames.start in frame_range]
    return Clip(frame_range, f"Shot {windows[0].shot}", clip_markers)
