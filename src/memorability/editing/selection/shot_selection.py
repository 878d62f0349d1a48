"""`select_shots`: the best distinct shots of many files, as rows, a video or an export."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from memorability.config import Config, Device
from memorability.editing.analysis.compare import ANALYSIS_TIMEOUT_S
from memorability.editing.analysis.segments import TIME_DECIMALS
from memorability.editing.export.edit import Clip, Edit, Marker
from memorability.editing.exportable_rows import ExportableRows
from memorability.editing.output_paths import get_selection_path, reserve_output
from memorability.editing.selection.constraints import parse_aspect_ratio
from memorability.editing.selection.render import SourceClip, render_clips
from memorability.editing.selection.shot_excerpts import ShotRequest
from memorability.editing.selection.shot_search import search_shots
from memorability.editing.selection.shot_sequence import (
    SequenceClip,
    ShotSequence,
    get_excerpt_length,
    select_by_count,
    select_by_duration,
)
from memorability.errors import Parameter, UsageError
from memorability.execution.cores import get_core_count
from memorability.media.source import Source
from memorability.model.persistence import ModelLike
from memorability.progress import format_count, logger
from memorability.scoring.inputs import Sources, create_items
from memorability.scoring.records import Score
from memorability.scoring.task import ScoringTask
from memorability.storage.outputs import check_outputs
from memorability.storage.paths import StrPath
from memorability.tables.rows import get_column_types

_DEFAULT_COUNT = 10
_MIN_DURATION_S = 0.5
_MAX_DURATION_S = 3600
_DURATION_TOLERANCE_S = 0.1  # a source's frames may not divide the sequence's evenly


@dataclass(frozen=True)
class SelectedShot:
    """One shot, or the best part of a long one.

    Attributes:
        path: The file that it is in. None if that was not given by name.
        start_s, end_s: Its times in that file.
        short_term: Its mean score.
        shot: The shot's number in that file, from 1.

    Example:
        >>> memorability.select_shots("examples/sample.mp4", count=1)[0].length_s
        2.5
    """

    path: str | None
    start_s: float
    end_s: float
    short_term: float
    shot: int

    @property
    def length_s(self) -> float:
        """The duration in seconds."""
        return self.end_s - self.start_s


class Selection(ExportableRows[SelectedShot]):
    """A list of `SelectedShot`, the best first, with the methods of `Rows`, and `export`.

    Attributes:
        path: The MP4 that was written, or None.
        errors: The error row of each file that could not be read.

    Example:
        >>> shots = memorability.select_shots("examples", duration=5)
        >>> shots.duration_s
        5.0
        >>> shots.export("selects.xml")
    """

    def __init__(
        self,
        sequence: ShotSequence,
        paths: Sequence[str | None],
        inputs: Iterable[StrPath | None],
        errors: list[Score],
    ) -> None:
        rows = [_create_row(clip, paths[clip.excerpts.source_index]) for clip in sequence.clips]
        super().__init__(rows, get_column_types(SelectedShot), sequence.metadata)
        self._inputs = list(inputs)
        self._clips_by_row = dict(zip(rows, sequence.clips, strict=True))
        self.errors = errors
        self.path: Path | None = None

    @property
    def duration_s(self) -> float:
        """The total length in seconds."""
        return round(sum(row.length_s for row in self), TIME_DECIMALS)

    def _build_edit(self) -> Edit:
        """Return a clip for each row, in the list's current order, with its score in a marker."""
        clips = []
        for row in self:
            excerpts, frames = self._clips_by_row[row]
            source = excerpts.metadata
            name = f"{source.name} shot {row.shot}"
            marker = Marker(frames, name, f"Memorability {row.short_term:.2f}", colour="green")
            clips.append(Clip(frames, name, [marker], source))
        return Edit("Selected shots", self.metadata, clips)


def select_shots(
    sources: Sources,
    count: int | None = None,
    *,
    duration: float | None = None,
    to: StrPath | None = None,
    aspect: float | str | None = None,
    graphics: bool = False,
    model: ModelLike = None,
    device: Device = "auto",
    weights: StrPath | None = None,
    jobs: int | None = None,
    cache: bool = True,
) -> Selection:
    """Rank the shots of many videos, keep one of each group of similar takes, and return the best.

    Blurred, nearly black and empty shots come after all others. A long shot gives its best part:
    up to 10 s when selecting by count.

    Args:
        sources: Videos, directories or URLs, or one of them. Still images are left out.
        count: The number of shots. There are fewer if too few differ. By default 10.
        duration: The total length in seconds, from 0.5 to 3,600, instead of a count.
        to: An MP4 file to join the shots in, the best first. By default none is written.
        aspect: An aspect ratio to crop that file's shots to, around their subjects, such as "9:16".
        graphics: Whether to allow title cards, slides and screens.
        model: A shipped model's name, a directory that `train` wrote, or a loaded `Model`.
        device: Where the encoder runs: "cpu", "cuda", or "auto" for CUDA where it loads.
        weights: A directory of pretrained weights, to use instead of the Hugging Face hub.
        jobs: The number of cores to use. All by default.
        cache: Whether to reuse and store the analysis of a video file, in the analysis cache.

    Returns:
        The `Selection`. A file that cannot be read is logged, and listed in its `errors`.

    Raises:
        MediaError: No file has a usable shot.
        UsageError: An argument is invalid, or the output would replace an input.
        ModelError: The model or its encoder cannot be loaded.

    Example:
        >>> memorability.select_shots(["examples/sample.mp4"], count=2, to="best.mp4")
        Selection(2 rows)
    """
    _check_amount(count, duration)
    aspect_ratio = None if aspect is None else parse_aspect_ratio(aspect)
    if aspect_ratio and to is None:
        raise UsageError(t"{Parameter('aspect')} crops the video, so it needs {Parameter('to')}.")
    config = Config(
        device=device, weights=weights, jobs=jobs, cache=cache, timeout_s=ANALYSIS_TIMEOUT_S
    )
    task = ScoringTask.from_model(model, config)
    items = list(create_items(sources, caption=None, captions=None))
    paths = [item.path for item in items]
    inputs = [*task.input_files, *paths]
    output_path = None if to is None else get_selection_path(to)
    check_outputs([output_path], inputs)

    request = ShotRequest(get_excerpt_length(duration), allows_graphics=graphics)
    candidates, errors = search_shots(items, task, request)
    if duration is None:
        sequence = select_by_count(candidates, count or _DEFAULT_COUNT)
    else:
        sequence = select_by_duration(candidates, duration)
    selection = Selection(sequence, paths, inputs, errors)
    if shortfall := describe_selection_shortfall(selection, count, duration):
        logger.warning(shortfall)

    if output_path is not None:
        core_count = get_core_count(config)
        with reserve_output(output_path, to) as selection.path:
            sources_by_index = [item.source for item in items]
            render_sequence(
                sequence, sources_by_index, selection.path, task, core_count, aspect_ratio
            )
    return selection


def render_sequence(
    sequence: ShotSequence,
    sources: Sequence[Source | None],
    output_path: Path,
    task: ScoringTask,
    thread_count: int,
    aspect_ratio: float | None,
) -> None:
    """Encode `sequence`, whose clips refer to `sources` by index."""
    clips = []
    for excerpts, frames in sequence.clips:
        source = sources[excerpts.source_index]
        assert source is not None
        clips.append(SourceClip(source, excerpts.metadata, frames))
    render_clips(
        clips,
        sequence.metadata,
        output_path,
        thread_count=thread_count,
        runtime=task.create_runtime(thread_count),
        aspect_ratio=aspect_ratio,
    )


def _check_amount(count: int | None, duration: float | None) -> None:
    if count is not None and duration is not None:
        raise UsageError(t"Give either {Parameter('count')} or {Parameter('duration')}.")
    if count is not None and count < 1:
        raise UsageError(t"{Parameter('count')} must be 1 or more, not {count}.")
    if duration is not None and not _MIN_DURATION_S <= duration <= _MAX_DURATION_S:
        raise UsageError(
            t"{Parameter('duration')} must be from {_MIN_DURATION_S} to {_MAX_DURATION_S} seconds, "
            t"not {duration}."
        )


def _create_row(clip: SequenceClip, path: str | None) -> SelectedShot:
    excerpts, frames = clip
    start_s, end_s = excerpts.get_time_range(frames)
    return SelectedShot(
        path=path,
        start_s=round(start_s, TIME_DECIMALS),
        end_s=round(end_s, TIME_DECIMALS),
        short_term=excerpts.compute_score(frames),
        shot=excerpts.windows[0].shot,
    )


def describe_selection_shortfall(
    selection: Selection, count: int | None, duration: float | None
) -> str | None:
    """Return a warning if `selection` has less than was requested, and otherwise None."""
    if count is not None and len(selection) < count:
        return f"Found only {format_count(len(selection), 'distinct shot')}."
    if duration is not None and selection.duration_s < duration - _DURATION_TOLERANCE_S:
        return f"The distinct shots last only {selection.duration_s:.1f} s."
    return None
