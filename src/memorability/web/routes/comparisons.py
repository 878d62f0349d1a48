"""The endpoints that create, poll and delete comparisons."""

from statistics import fmean

from fastapi import APIRouter, Depends, HTTPException, Response, UploadFile, status
from fastapi.responses import HTMLResponse

from memorability.reporting.page import render_report_page
from memorability.scoring.records import Score, Window
from memorability.web.analysis_tasks import configure_task, list_windows
from memorability.web.comparison import StoredComparison, Upload
from memorability.web.comparison_report import FileState
from memorability.web.error_responses import COMPARISON_ERRORS, UPLOAD_ERRORS, declare_errors
from memorability.web.middleware import create_busy_error
from memorability.web.routes.dependencies import (
    LimitsDependency,
    ReportDependency,
    ServiceDependency,
    get_comparison,
)
from memorability.web.routes.file_names import get_display_name
from memorability.web.routes.form_fields import CaptionField, FramesField, LagField, parse_captions
from memorability.web.routes.strict_route import StrictRoute
from memorability.web.schemas import (
    ComparisonLink,
    ComparisonStatus,
    CreatedComparison,
    FileStatus,
    declare_content,
)
from memorability.web.service import IncomingFile, Service
from memorability.web.upload_analyser import UploadStatus
from memorability.web.urls import get_api_url

_PROGRESS_DECIMALS = 3

router = APIRouter(route_class=StrictRoute, responses=COMPARISON_ERRORS)


@router.post(
    "/v1/reports",
    name="start_report",
    status_code=status.HTTP_202_ACCEPTED,
    responses=UPLOAD_ERRORS,
)
def create_comparison(
    service: ServiceDependency,
    limits: LimitsDependency,
    file: list[UploadFile],
    caption: CaptionField = None,
    lag: LagField = None,
    frames: FramesField = None,
) -> CreatedComparison:
    """Start a comparison of one or more uploads. `lag` and `frames` also apply to later ones."""
    captions = parse_captions(caption)
    configure_task(service.scoring_task, lag=lag, frames=frames, captions=captions)  # validates
    if service.count_pending_comparisons() >= limits.max_queued_requests:
        raise create_busy_error()

    key = service.create_comparison(lag, frames)
    try:
        service.add_files(key, _list_incoming_files(file), captions)
    except BaseException:
        service.delete_comparison(key)
        raise
    return CreatedComparison(url=get_api_url(key), page=f"/c/{key}")


@router.post(
    "/v1/reports/{key}/files",
    name="add_files",
    status_code=status.HTTP_202_ACCEPTED,
    dependencies=[Depends(get_comparison)],
    responses=UPLOAD_ERRORS,
)
def add_files(
    key: str, service: ServiceDependency, file: list[UploadFile], caption: CaptionField = None
) -> ComparisonLink:
    """Add uploads, even while others are being analysed."""
    service.add_files(key, _list_incoming_files(file), parse_captions(caption))
    return ComparisonLink(url=get_api_url(key))


@router.get("/v1/reports/{key}", name="report_status")
def get_comparison_status(
    service: ServiceDependency, report: ReportDependency, rows: bool = True
) -> ComparisonStatus:
    """Return the progress from 0 to 1, each file's step and, once done, its row and shot scores."""
    uploads = report.comparison.active_uploads
    statuses = {number: service.analyser.get_status(upload) for number, upload in uploads.items()}
    is_done = all(file_status.is_done for file_status in statuses.values())
    progress_values = [file_status.progress for file_status in statuses.values()]
    has_rows = is_done and rows
    files = []
    for number, upload in uploads.items():
        windows = _load_windows(service, upload) if has_rows else None
        files.append(_describe_file(number, upload, statuses[number], windows))
    return ComparisonStatus(
        done=is_done,
        progress=round(fmean(progress_values or [1]), _PROGRESS_DECIMALS),
        rows=_list_rows(service, report.comparison) if has_rows else None,
        files=files,
        revision=report.revision,
    )


@router.delete("/v1/reports/{key}", name="delete_report", status_code=status.HTTP_204_NO_CONTENT)
def delete_comparison(key: str, service: ServiceDependency) -> None:
    """Delete a comparison, and the uploads that no other comparison has."""
    service.delete_comparison(key)


@router.delete(
    "/v1/reports/{key}/files/{number}", name="remove_file", status_code=status.HTTP_204_NO_CONTENT
)
def remove_file(key: str, number: int, service: ServiceDependency) -> None:
    """Remove one upload, and cancel its analysis."""
    service.delete_file(key, number)


@router.get(
    "/v1/reports/{key}/report.html",
    name="report_file",
    response_class=Response,
    responses=declare_content("text/html") | declare_errors(409),
)
def download_report(report: ReportDependency) -> HTMLResponse:
    """Download the report as one HTML file. The answer is 409 until every upload is done."""
    if any(file.state == FileState.ANALYSING for file in report.files):
        raise HTTPException(status.HTTP_409_CONFLICT, "The report is not ready yet.")

    html = render_report_page(report.build_view(), report.manifest, report.comparison.title)
    return HTMLResponse(html, headers={"Content-Disposition": 'attachment; filename="report.html"'})


def _list_incoming_files(files: list[UploadFile]) -> list[IncomingFile]:
    return [IncomingFile(name=get_display_name(file), stream=file.file) for file in files]


def _list_rows(service: Service, comparison: StoredComparison) -> list[Score]:
    rows = map(service.analyser.get_row, comparison.active_uploads.values())
    return [row for row in rows if row]


def _load_windows(service: Service, upload: Upload) -> list[Window]:
    entry = service.analyser.load_entry(upload)
    return list_windows(entry.analysis) if entry else []


def _describe_file(
    number: int, upload: Upload, file_status: UploadStatus, windows: list[Window] | None
) -> FileStatus:
    return FileStatus(
        number=number,
        name=upload.name,
        done=file_status.is_done,
        failed=file_status.is_failed,
        step=file_status.step,
        progress=file_status.progress,
        windows=windows,
    )
