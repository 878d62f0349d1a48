"""The endpoints through which the page reads and changes a comparison and its files."""

import time
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Request, Response, UploadFile, status
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from memorability.web.browser_identity import get_browser_id
from memorability.web.comparison import ExpectedFile
from memorability.web.page_state import build_page_state
from memorability.web.routes.dependencies import (
    LimitsDependency,
    ReportDependency,
    ServiceDependency,
    UploadDependency,
    get_comparison,
)
from memorability.web.routes.file_names import clean_file_name, get_display_name
from memorability.web.routes.responses import encode_response
from memorability.web.routes.strict_route import StrictRoute
from memorability.web.service import MAX_FILES_PER_COMPARISON, IncomingFile
from memorability.web.templating import render_template
from memorability.web.urls import get_api_url

_MAX_TITLE_LENGTH = 200
_MAX_FILE_BYTES = 2**53

router = APIRouter(route_class=StrictRoute, include_in_schema=False)


class _ComparisonChange(BaseModel, extra="forbid"):
    title: str | None = Field(None, max_length=_MAX_TITLE_LENGTH)
    is_removed: bool | None = None


class _FileChange(BaseModel, extra="forbid"):
    is_removed: bool


class _DroppedFile(BaseModel, extra="forbid"):
    name: str = Field(min_length=1)
    byte_count: int = Field(ge=0, le=_MAX_FILE_BYTES)


class _UploadSlot(BaseModel):
    number: int
    is_accepted: bool


@router.get("/v1/reports/{key}/state")
def get_state(
    key: str, request: Request, service: ServiceDependency, report: ReportDependency
) -> Response:
    browser_id = get_browser_id(request)
    if browser_id and browser_id not in report.comparison.browser_ids:
        service.register_browser(key, browser_id)
    return encode_response(build_page_state(service, key, report))


@router.get("/v1/reports/{key}/body")
def get_report_body(key: str, report: ReportDependency) -> HTMLResponse:
    """Render the report as a fragment of the page."""
    return render_template(
        "report_body.html",
        report=report.build_view(),
        manifest=report.manifest,
        api_url=get_api_url(key),
    )


@router.patch("/v1/reports/{key}/state")
def change_comparison(key: str, change: _ComparisonChange, service: ServiceDependency) -> None:
    with service.edit_comparison(key) as comparison:
        if change.title is not None:
            comparison.title = change.title.strip()
        if change.is_removed is not None:
            comparison.removed_s = time.time() if change.is_removed else None


@router.patch("/v1/reports/{key}/expected-files", dependencies=[Depends(get_comparison)])
def expect_files(
    key: str,
    files: Annotated[list[_DroppedFile], Body(max_length=MAX_FILES_PER_COMPARISON)],
    service: ServiceDependency,
    limits: LimitsDependency,
) -> list[_UploadSlot]:
    """Record dropped files before their upload."""
    expected_files = [ExpectedFile(clean_file_name(file.name), file.byte_count) for file in files]
    numbers = service.expect_files(key, expected_files)
    return [
        _UploadSlot(number=number, is_accepted=file.byte_count <= limits.max_upload_bytes)
        for number, file in zip(numbers, files, strict=True)
    ]


@router.post(
    "/v1/reports/{key}/expected-files/{number}",
    status_code=status.HTTP_202_ACCEPTED,
    dependencies=[Depends(get_comparison)],
)
def upload_expected_file(
    key: str, number: int, file: UploadFile, service: ServiceDependency
) -> None:
    service.add_files(key, [IncomingFile(get_display_name(file), file.file, number)], captions=())


@router.patch("/v1/reports/{key}/files/{number}/state")
def change_file(key: str, number: int, change: _FileChange, service: ServiceDependency) -> None:
    service.set_file_removed(key, number, change.is_removed)


@router.put("/v1/reports/{key}/files/{number}/analysis")
def retry_analysis(key: str, service: ServiceDependency, upload: UploadDependency) -> None:
    with service.lock:
        service.analyser.discard_failure(upload)
    service.open_comparison(key)  # starts the analysis
