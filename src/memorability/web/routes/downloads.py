"""The endpoints that serve one upload, and the files generated from it."""

import asyncio
import shutil
from concurrent.futures import Future
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Annotated
from weakref import WeakValueDictionary

from fastapi import APIRouter, HTTPException, Query, Response, status
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from memorability.editing.export.writers import EXPORT_SUFFIXES
from memorability.errors import Failure
from memorability.reporting.entry import ReportEntry
from memorability.web.analysis_tasks import list_windows
from memorability.web.comparison import Upload
from memorability.web.download_task import DownloadRequest, DownloadTask, UploadedVideo
from memorability.web.error_responses import COMPARISON_ERRORS, declare_errors
from memorability.web.playback import PlaybackTask
from memorability.web.routes.dependencies import ServiceDependency, UploadDependency
from memorability.web.routes.strict_route import StrictRoute
from memorability.web.schemas import TimelineScores, declare_content
from memorability.web.service import Service
from memorability.web.store import PLAYBACK_FILE_NAME, PREVIEW_FILE_NAME, UPLOAD_FILE_NAME

_DOWNLOAD_NAMES = (
    "thumbnails.zip",
    "teaser.mp4",
    PREVIEW_FILE_NAME,
    "timeline.json",  # has its own route
    *(f"timeline{suffix}" for suffix in EXPORT_SUFFIXES),
)

# A player's requests are exempt from the queue limit, so those for one preview share its work.
_preview_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

router = APIRouter(route_class=StrictRoute, responses=COMPARISON_ERRORS | declare_errors(409))


@router.get("/v1/reports/{key}/files/{number}/original", include_in_schema=False)
def download_original(service: ServiceDependency, upload: UploadDependency) -> FileResponse:
    """Serve the upload itself, for the page's video player."""
    upload_directory = service.store.get_upload_directory(upload.sha256)
    return FileResponse(upload_directory / UPLOAD_FILE_NAME, media_type="video/mp4")


@router.get("/v1/reports/{key}/files/{number}/playback.json", include_in_schema=False)
async def get_playback(service: ServiceDependency, upload: UploadDependency) -> FileResponse:
    """Return the upload's `Playback`, for the page's video player."""
    upload_directory = service.store.get_upload_directory(upload.sha256)
    playback_path = upload_directory / PLAYBACK_FILE_NAME
    if not playback_path.exists():
        task = PlaybackTask(service.scoring_task)
        await _await_result(service.workers.submit_score(task, upload_directory))
    return FileResponse(playback_path)


@router.get("/v1/reports/{key}/files/{number}/timeline.json", name="file_timeline")
def get_timeline(service: ServiceDependency, upload: UploadDependency) -> TimelineScores:
    """Return one video's shot scores, in the form of `POST /v1/timeline`."""
    analysis = _load_entry(service, upload).analysis
    if not analysis.windows:
        raise HTTPException(status.HTTP_404_NOT_FOUND, "That file has no timeline.")
    return TimelineScores(score=analysis.row, windows=list_windows(analysis))


@router.get(
    "/v1/reports/{key}/files/{number}/{name}",
    name="download",
    response_class=Response,
    responses=declare_content("*/*") | declare_errors(507),
)
async def download_generated_file(
    service: ServiceDependency,
    upload: UploadDependency,
    name: str,
    count: Annotated[int, Query(ge=1, le=100)] = 3,
    seconds: Annotated[float, Query(ge=0.5, le=600)] = 10,
    aspect: str | None = None,
    keep: Annotated[list[str] | None, Query()] = None,
    exclude: Annotated[list[str] | None, Query()] = None,
    graphics: bool = False,
) -> FileResponse:
    """Download `thumbnails.zip`, `teaser.mp4`, `preview.mp4`, or `timeline` plus an extension."""
    entry = await run_in_threadpool(_load_entry, service, upload)
    if name not in _DOWNLOAD_NAMES or not entry.metadata:
        raise HTTPException(
            status.HTTP_404_NOT_FOUND,
            f"Each video with a timeline offers: {', '.join(_DOWNLOAD_NAMES)}.",
        )

    upload_directory = service.store.get_upload_directory(upload.sha256)
    preview_path = upload_directory / PREVIEW_FILE_NAME
    constraint_arguments = {
        "aspect": aspect,
        "keep": keep or (),
        "exclude": exclude or (),
        "graphics": graphics,
    }
    async with AsyncExitStack() as stack:
        if name == PREVIEW_FILE_NAME:
            await stack.enter_async_context(
                _preview_locks.setdefault(upload.sha256, asyncio.Lock())
            )
            if preview_path.exists():
                return FileResponse(preview_path)

        scratch_directory = service.store.create_scratch_directory()
        stack.callback(shutil.rmtree, scratch_directory, ignore_errors=True)
        output_path = scratch_directory / name
        request = DownloadRequest(
            video=UploadedVideo.from_entry(upload_directory / UPLOAD_FILE_NAME, upload.name, entry),
            output_path=output_path,
            thumbnail_count=count,
            teaser_length_s=seconds,
            constraint_arguments=constraint_arguments,
        )
        task = DownloadTask(service.analyser.create_scoring_task(upload))
        future = service.workers.submit_analysis(
            partial(service.workers.run_analysis, task, request)
        )
        shortfall = await _await_result(future)

        if name == PREVIEW_FILE_NAME:
            output_path.replace(preview_path)
            return FileResponse(preview_path)

        return FileResponse(
            output_path,
            headers={"X-Shortfall": shortfall} if shortfall else {},
            filename=f"{Path(upload.name).stem}-{name}",
            background=BackgroundTask(stack.pop_all().aclose),  # deletes the file once it is sent
        )


def _load_entry(service: Service, upload: Upload) -> ReportEntry:
    entry = service.analyser.load_entry(upload)
    if entry is None:
        raise HTTPException(status.HTTP_409_CONFLICT, "That file is not ready yet.")
    return entry


async def _await_result[Result](future: Future[Failure | Result]) -> Result:
    """Return the result of a worker's task, or raise its failure."""
    result = await asyncio.wrap_future(future)
    if not isinstance(result, Failure):
        return result
    if result.retryable:
        raise HTTPException(status.HTTP_500_INTERNAL_SERVER_ERROR, result.message)
    raise HTTPException(status.HTTP_422_UNPROCESSABLE_CONTENT, result.message)
