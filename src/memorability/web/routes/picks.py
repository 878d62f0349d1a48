"""The endpoints through which the page stores choices, and makes and downloads picks."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends
from fastapi.responses import FileResponse
from msgspec.structs import replace
from pydantic import BaseModel, Field

from memorability.errors import UsageError
from memorability.web.comparison import FileChoices, ShotChoice
from memorability.web.middleware import create_busy_error
from memorability.web.page_state import iter_pick_requests
from memorability.web.routes.dependencies import (
    LimitsDependency,
    ReportDependency,
    ServiceDependency,
    get_comparison,
    get_upload,
)
from memorability.web.routes.strict_route import StrictRoute
from memorability.web.service import NotFoundError

_MAX_CHOSEN_SHOTS = 10_000

type _AspectRatio = Literal["", "16:9", "9:16", "1:1", "4:5"]
type _ShotKey = Annotated[str, Field(pattern=r"^[\d.]{1,24}-[\d.]{1,24}$")]

router = APIRouter(route_class=StrictRoute, include_in_schema=False)


# A change has only the fields that changed, so that two tabs cannot undo each other's choices.
class _FileChoicesChange(BaseModel, extra="forbid"):
    shots: dict[_ShotKey, ShotChoice | Literal[""]] = {}
    aspect: _AspectRatio | None = None
    graphics: bool | None = None
    count: int | None = Field(None, ge=1, le=100)
    seconds: float | None = Field(None, ge=0.5, le=600)


class _SequenceChoicesChange(BaseModel, extra="forbid"):
    amount: float | None = Field(None, ge=1, le=600)
    unit: Literal["seconds", "shots"] | None = None
    aspect: _AspectRatio | None = None
    graphics: bool | None = None


@router.patch("/v1/reports/{key}/choices/sequence")
def change_sequence_choices(
    key: str, change: _SequenceChoicesChange, service: ServiceDependency
) -> None:
    with service.edit_comparison(key) as comparison:
        comparison.sequence = replace(comparison.sequence, **change.model_dump(exclude_none=True))


@router.patch("/v1/reports/{key}/choices/{number}", dependencies=[Depends(get_upload)])
def change_file_choices(
    key: str, number: int, change: _FileChoicesChange, service: ServiceDependency
) -> None:
    with service.edit_comparison(key) as comparison:
        choices = comparison.choices.get(number, FileChoices())
        shots = {shot: choice for shot, choice in (choices.shots | change.shots).items() if choice}
        if len(shots) > _MAX_CHOSEN_SHOTS:
            raise UsageError(f"At most {_MAX_CHOSEN_SHOTS:,} shots of a video can have a choice.")
        fields = change.model_dump(exclude_none=True) | {"shots": shots}
        comparison.choices[number] = replace(choices, **fields)


@router.put("/v1/reports/{key}/picks/{pick_name}")
def start_pick(
    key: str,
    pick_name: str,
    service: ServiceDependency,
    limits: LimitsDependency,
    report: ReportDependency,
) -> None:
    """Start making a pick with the stored choices. The page polls for the result."""
    requests = {request.name: request for request in iter_pick_requests(service, report)}
    if pick_name not in requests:
        raise NotFoundError("That video has not been analysed, or was removed.")
    if service.pick_jobs.pending_count >= limits.max_queued_requests:
        raise create_busy_error()

    request = requests[pick_name]
    upload = report.comparison.uploads[request.sources[0].number]
    service.pick_jobs.start_job(key, request, service.analyser.create_scoring_task(upload))


@router.get(
    "/v1/reports/{key}/picks/{pick_name}/{fingerprint}/{file_name}",
    dependencies=[Depends(get_comparison)],
)
def download_pick(
    key: str, pick_name: str, fingerprint: str, file_name: str, service: ServiceDependency
) -> FileResponse:
    """Serve one file of a pick, if that is still the stored one."""
    stored_pick = service.pick_jobs.read_picks(key).get(pick_name)
    if stored_pick and stored_pick.fingerprint == fingerprint:
        directory = service.pick_jobs.get_directory(key, pick_name) / fingerprint
        paths = {path.name: path for path in directory.glob("*")}
        if file_name in paths:
            return FileResponse(paths[file_name])
    raise NotFoundError("That preview has been replaced. Reload the page.")
