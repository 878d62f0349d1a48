"""Creating, logging and declaring error responses, which all have `detail` and `request_id`."""

import errno
from collections.abc import Mapping
from typing import Any

from fastapi import status
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from structlog.contextvars import get_contextvars

from memorability.errors import MemorabilityError, UsageError
from memorability.execution.failures import classify_error
from memorability.progress import logger
from memorability.scoring.records import Score
from memorability.web.schemas import Error, ErrorRow, ResponseDeclarations
from memorability.web.service import NotFoundError
from memorability.web.store import StoreFullError

_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_DESCRIPTIONS = {
    400: "The multipart body is malformed.",
    403: "The origin or the host name is not allowed.",
    404: "There is no such comparison, file or download.",
    408: "The upload stalled.",
    409: "The analysis has not finished.",
    413: "The request exceeds the size limit.",
    422: "A field or the file is invalid.",
    500: "The server failed, or the file timed out.",
    503: "The queue is full, or the server is stopping.",
    507: "The disk budget or the disk is full.",
}


def declare_errors(*status_codes: int, model: object = Error) -> ResponseDeclarations:
    """Return the `responses` argument of a route that may answer with `status_codes`."""
    return {code: {"model": model, "description": _DESCRIPTIONS[code]} for code in status_codes}


COMMON_ERRORS = declare_errors(403, 413, 500, 503)
UPLOAD_ERRORS = declare_errors(400, 408, 422, 507)
SCORING_ERRORS = UPLOAD_ERRORS | declare_errors(422, 500, model=ErrorRow | Error)
COMPARISON_ERRORS = declare_errors(404, 422)


def create_error_response(
    status_code: int, detail: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    return JSONResponse(create_error_fields(detail), status_code, headers)


def create_error_row_response(row: Score) -> JSONResponse:
    """Answer 500 if `row` is retryable, and otherwise 422."""
    body = row.to_dict() | create_error_fields(row.message or "")
    if row.retryable:
        return JSONResponse(body, status.HTTP_500_INTERNAL_SERVER_ERROR)
    return JSONResponse(body, status.HTTP_422_UNPROCESSABLE_CONTENT)


def create_error_fields(detail: str) -> dict[str, str]:
    return Error(detail=detail, request_id=get_contextvars()["request_id"]).model_dump()


def handle_exception(error: Exception) -> JSONResponse:
    """Return the response for `error`, and log the traceback of a 500."""
    status_code = _get_status_code(error)
    detail = _get_detail(error)
    if status_code == status.HTTP_500_INTERNAL_SERVER_ERROR:
        logger.error("The request failed: %s", detail, exc_info=error)
    headers = error.headers if isinstance(error, HTTPException) else None
    return create_error_response(status_code, detail, headers)


def _get_status_code(error: Exception) -> int:
    if isinstance(error, HTTPException):
        return error.status_code
    if isinstance(error, NotFoundError):
        return status.HTTP_404_NOT_FOUND
    if isinstance(error, UsageError | RequestValidationError):
        return status.HTTP_422_UNPROCESSABLE_CONTENT
    if isinstance(error, StoreFullError) or getattr(error, "errno", None) in _DISK_FULL_ERRNOS:
        return status.HTTP_507_INSUFFICIENT_STORAGE
    return status.HTTP_500_INTERNAL_SERVER_ERROR


def _get_detail(error: Exception) -> str:
    match error:
        case HTTPException():
            return error.detail
        case RequestValidationError():
            return " ".join(map(_describe_invalid_field, error.errors()))
        case MemorabilityError():
            return str(error)
        case OSError():
            return classify_error(error).message
    return "Internal error. The server's log has the traceback under this request id."


def _describe_invalid_field(field_error: Mapping[str, Any]) -> str:
    # The location is the part of the request, then any field name, then any index.
    name = field_error["loc"][:2][-1]
    return f"Invalid {name!r}: {field_error['msg']}."
