"""The state that a comparison's page polls for: its title, files, choices and picks."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from memorability.web.comparison import ExpectedFile, FileChoices, SequenceChoices, Upload
from memorability.web.comparison_report import ComparisonFile, ComparisonReport, FileState
from memorability.web.picks import PickRequest, PickResult, PickSource
from memorability.web.service import Service
from memorability.web.store import UPLOAD_FILE_NAME
from memorability.web.urls import get_api_url

# The default teaser is a third of the video, within these limits.
_DEFAULT_TEASER_FRACTION = 1 / 3
_MIN_DEFAULT_TEASER_S = 1
_MAX_DEFAULT_TEASER_S = 15


class FileItem(Struct):
    number: int
    name: str
    byte_count: int
    state: FileState
    step: str
    progress: float = 0


class PickState(Struct):
    """A pick's latest result, and the job for the current choices.

    Attributes:
        url: The directory of the result's files.
        is_outdated: Whether the result was made with other choices.
    """

    is_pending: bool = False
    error: str | None = None
    result: PickResult | None = None
    url: str | None = None
    is_outdated: bool = False


class PageState(Struct):
    title: str
    default_title: str
    revision: str
    is_complete: bool
    files: list[FileItem]
    choices: dict[str, FileChoices | SequenceChoices]  # by file number, and "sequence"
    picks: dict[str, PickState]  # by `PickRequest.name`


def build_page_state(service: Service, key: str, report: ComparisonReport) -> PageState:
    choices: dict[str, FileChoices | SequenceChoices] = {}
    picks = {}
    with service.lock:  # a job must not end between reading the results and the jobs
        stored_picks = service.pick_jobs.read_picks(key)
        for request in iter_pick_requests(service, report):
            if request.kind == "sequence":
                choices[request.name] = request.sequence
            else:
                [source] = request.sources
                choices[str(source.number)] = source.choices

            state = picks[request.name] = PickState()
            job = service.pick_jobs.get_job(key, request.name)
            if job and job.fingerprint == request.fingerprint:
                state.is_pending = job.error is None
                state.error = job.error
            if stored_pick := stored_picks.get(request.name):
                state.result = stored_pick.result
                state.url = f"{get_api_url(key)}/picks/{request.name}/{stored_pick.fingerprint}"
                state.is_outdated = stored_pick.fingerprint != request.fingerprint

    return PageState(
        title=report.comparison.title,
        default_title=report.default_title,
        revision=report.revision,
        is_complete=report.is_complete,
        files=[_describe_file(service, file) for file in report.files],
        choices=choices,
        picks=picks,
    )


def iter_pick_requests(service: Service, report: ComparisonReport) -> Iterator[PickRequest]:
    """Yield the request that the current choices make for each pick of the page."""
    model_label = service.scoring_task.model.label
    sources = [_create_source(service, report, file) for file in report.files if file.is_video]
    for source in sources:
        yield PickRequest("thumbnails", [source], model_label)
        yield PickRequest("teaser", [source], model_label)
    if sources:
        yield PickRequest("sequence", sources, model_label, report.comparison.sequence)


def _create_source(service: Service, report: ComparisonReport, file: ComparisonFile) -> PickSource:
    upload = file.source
    assert isinstance(upload, Upload) and file.row and file.row.duration_s
    choices = report.comparison.choices.get(file.number, FileChoices())
    if choices.seconds is None:
        seconds = max(int(_DEFAULT_TEASER_FRACTION * file.row.duration_s), _MIN_DEFAULT_TEASER_S)
        choices = replace(choices, seconds=min(seconds, _MAX_DEFAULT_TEASER_S))
    if choices.graphics is None:
        choices = replace(choices, graphics=file.row.kind == "graphic")

    return PickSource(
        number=file.number,
        file_name=upload.name,
        upload_path=service.store.get_upload_directory(upload.sha256) / UPLOAD_FILE_NAME,
        entry_path=service.analyser.get_entry_path(upload),
        choices=choices,
    )


def _describe_file(service: Service, file: ComparisonFile) -> FileItem:
    item = FileItem(file.number, file.name, 0, file.state, file.message)
    if isinstance(file.source, ExpectedFile):
        item.byte_count = file.source.byte_count
        return item

    upload_directory = service.store.get_upload_directory(file.source.sha256)
    with suppress(OSError):
        item.byte_count = (upload_directory / UPLOAD_FILE_NAME).stat().st_size
    if file.state in (FileState.ANALYSING, FileState.SCORED):
        status = service.analyser.get_status(file.source)
        item.step = status.step or ""
        item.progress = status.progress
    return item
