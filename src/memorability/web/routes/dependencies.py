"""The values that FastAPI injects into endpoints."""

from typing import Annotated

from fastapi import Depends, Query, Request

from memorability.web.comparison import StoredComparison, Upload
from memorability.web.comparison_report import ComparisonReport
from memorability.web.options import RequestLimits
from memorability.web.service import NotFoundError, Service


async def get_service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def get_limits(request: Request) -> RequestLimits:
    limits: RequestLimits = request.app.state.limits
    return limits


ServiceDependency = Annotated[Service, Depends(get_service)]
LimitsDependency = Annotated[RequestLimits, Depends(get_limits)]


def get_comparison(
    key: str,
    service: ServiceDependency,
    mark_used: Annotated[bool, Query(alias="use", include_in_schema=False)] = True,
) -> StoredComparison:
    return service.open_comparison(key, mark_used=mark_used)


ComparisonDependency = Annotated[StoredComparison, Depends(get_comparison)]


def get_report(
    service: ServiceDependency, limits: LimitsDependency, comparison: ComparisonDependency
) -> ComparisonReport:
    return ComparisonReport(service, comparison, limits.max_upload_bytes)


ReportDependency = Annotated[ComparisonReport, Depends(get_report)]


def get_upload(number: int, comparison: ComparisonDependency) -> Upload:
    if number not in comparison.active_uploads:
        raise NotFoundError(f"The comparison has no file {number}.")
    return comparison.uploads[number]


UploadDependency = Annotated[Upload, Depends(get_upload)]
