"""Writing the files of a pick, in a worker process."""

from dataclasses import dataclass
from pathlib import Path

from memorability.editing.export.writers import EXPORT_SUFFIXES
from memorability.editing.scoring_task_wrapper import ScoringTaskWrapper
from memorability.editing.selection.constraints import parse_aspect_ratio
from memorability.editing.selection.footage import MIN_CLIP_S
from memorability.editing.selection.shot_excerpts import ShotRequest, list_shot_candidates
from memorability.editing.selection.shot_selection import (
    Selection,
    describe_selection_shortfall,
    render_sequence,
)
from memorability.editing.selection.shot_sequence import (
    ShotCandidate,
    get_excerpt_length,
    select_by_count,
    select_by_duration,
)
from memorability.editing.selection.teaser import Teaser
from memorability.errors import Failure, MemorabilityError, Parameter, UsageError
from memorability.execution.failures import classify_error
from memorability.web.download_task import (
    DownloadRequest,
    UploadedVideo,
    write_teaser_file,
    write_thumbnail_archive,
)
from memorability.web.entry_file import read_entry
from memorability.web.picks import PickItem, PickRequest, PickResult, PickSource, list_chosen_shots

_NO_FOOTAGE_MESSAGE = "No shot of footage is left to choose from. Exclude fewer shots"
_GRAPHICS_ADVICE = ", or tick “Allow graphics” to use title cards and slides."


@dataclass(frozen=True)
class PickTask(ScoringTaskWrapper):
    """Writes a pick's files to `output_directory`. Its messages name the page's controls."""

    output_directory: Path

    def run(self, item: PickRequest, thread_count: int) -> PickResult | Failure:
        try:
            if item.kind == "thumbnails":
                return self._write_thumbnails(item.sources[0], thread_count)
            if item.kind == "teaser":
                return self._write_teaser(item.sources[0], thread_count)
            return self._write_sequence(item, thread_count)
        except MemorabilityError as error:
            if _names_parameter(error, "graphics"):
                return Failure("missing_input", _NO_FOOTAGE_MESSAGE + _GRAPHICS_ADVICE)
            return Failure("missing_input", str(error))
        except Exception as error:
            return classify_error(error)

    def create_error_result(self, item: PickRequest, failure: Failure) -> Failure:
        return failure

    def _write_thumbnails(self, source: PickSource, thread_count: int) -> PickResult:
        request = _create_download_request(source, self.output_directory / "thumbnails.zip")
        thumbnails, warning = write_thumbnail_archive(request, self.scoring, thread_count)
        items = [
            PickItem(source.number, row.shot, row.time_s, row.time_s, Path(row.path).name)
            for row in thumbnails
        ]
        return PickResult(request.output_path.name, items, warning)

    def _write_teaser(self, source: PickSource, thread_count: int) -> PickResult:
        request = _create_download_request(source, self.output_directory / "teaser.mp4")
        try:
            teaser, warning = write_teaser_file(request, self.scoring, thread_count)
        except UsageError as error:
            if not _names_parameter(error, "keep"):
                raise
            kept_s = sum(end_s - start_s for start_s, end_s in request.constraint_arguments["keep"])
            raise UsageError(
                f"The kept shots last {kept_s:.1f} s, but the teaser only "
                f"{request.teaser_length_s:g} s. Keep fewer shots, or make it longer."
            ) from None

        items = [PickItem(source.number, row.shot, row.start_s, row.end_s) for row in teaser]
        return _add_exports(
            PickResult(request.output_path.name, items, warning), teaser, request.output_path
        )

    def _write_sequence(self, request: PickRequest, thread_count: int) -> PickResult:
        choices = request.sequence
        duration_s = choices.amount if choices.unit == "seconds" else None
        count = None if duration_s else max(1, round(choices.amount))
        shot_request = ShotRequest(get_excerpt_length(duration_s), choices.graphics)
        candidates, required = _collect_candidates(request, shot_request)
        if duration_s is None:
            sequence = select_by_count(candidates, count or 1, required)
        elif len(required) * MIN_CLIP_S <= duration_s:
            sequence = select_by_duration(candidates, duration_s, required)
        else:
            raise UsageError(
                f"{len(required)} kept shots need at least {len(required) * MIN_CLIP_S:g} s. "
                "Keep fewer shots, or make the sequence longer."
            )

        output_path = self.output_directory / "sequence.mp4"
        paths = [source.upload_path for source in request.sources]
        aspect_ratio = parse_aspect_ratio(choices.aspect) if choices.aspect else None
        render_sequence(sequence, paths, output_path, self.scoring, thread_count, aspect_ratio)

        selection = Selection(sequence, list(map(str, paths)), inputs=paths, errors=[])
        numbers_by_path = {str(source.upload_path): source.number for source in request.sources}
        items = [
            PickItem(numbers_by_path[str(row.path)], row.shot, row.start_s, row.end_s)
            for row in selection
        ]
        warning = describe_selection_shortfall(selection, count, duration_s) or ""
        return _add_exports(PickResult(output_path.name, items, warning), selection, output_path)


def _load_video(source: PickSource) -> UploadedVideo:
    entry = read_entry(source.entry_path)
    if not (entry and entry.metadata):
        raise UsageError(f"{source.file_name} has no timeline to choose from.")
    return UploadedVideo.from_entry(source.upload_path, source.file_name, entry)


def _create_download_request(source: PickSource, output_path: Path) -> DownloadRequest:
    video = _load_video(source)
    choices = source.choices
    arguments: dict[str, object] = {"aspect": choices.aspect or None, "graphics": choices.graphics}
    for choice in ("keep", "exclude"):
        shots = list_chosen_shots(video.analysis.windows, choices, choice)
        arguments[choice] = [(shot.start_s, shot.end_s) for shot in shots]
    assert choices.seconds
    return DownloadRequest(video, output_path, choices.count, choices.seconds, arguments)


def _collect_candidates(
    request: PickRequest, shot_request: ShotRequest
) -> tuple[list[ShotCandidate], list[ShotCandidate]]:
    """Return the candidates that are not excluded, and those of them that are kept."""
    candidates = []
    required = []
    for index, source in enumerate(request.sources):
        _, analysis, metadata = _load_video(source)
        kept, excluded = (
            {shot.shot for shot in list_chosen_shots(analysis.windows, source.choices, choice)}
            for choice in ("keep", "exclude")
        )
        for candidate in list_shot_candidates(analysis, metadata, index, shot_request):
            shot_number = candidate.item.windows[0].shot
            if shot_number not in excluded:
                candidates.append(candidate)
            if shot_number in kept:
                required.append(candidate)

    if not candidates:
        advice = "." if shot_request.allows_graphics else _GRAPHICS_ADVICE
        raise UsageError(_NO_FOOTAGE_MESSAGE + advice)
    return candidates, required


def _add_exports(result: PickResult, rows: Teaser | Selection, video_path: Path) -> PickResult:
    """Write each format that can represent `rows` beside the video, and warn of the others."""
    paths = [video_path.with_name(video_path.stem + suffix) for suffix in EXPORT_SUFFIXES]
    try:
        rows.export(*paths)
    except UsageError as error:
        result.warning = f"{result.warning} {error}".strip()
    result.export_names = [path.name for path in paths if path.exists()]
    return result


def _names_parameter(error: MemorabilityError, name: str) -> bool:
    return any(isinstance(part, Parameter) and part.name == name for part in error.message_parts)
