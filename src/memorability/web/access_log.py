"""Giving each request an id, a log record and metrics, and answering unhandled exceptions."""

import asyncio
import logging
import re
import time
import uuid
from collections.abc import Sequence
from http import HTTPMethod

from fastapi import status
from fastapi.routing import APIRoute
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from structlog.contextvars import bound_contextvars

from memorability.web import metrics
from memorability.web.error_responses import create_error_response, handle_exception
from memorability.web.logs import access_logger

_REQUEST_ID_HEADER = "X-Request-ID"
_REQUEST_ID_PATTERN = re.compile(r"[\w.:=+/@-]{1,128}", re.ASCII)
_STATIC_ROUTE = "/static"
# The page requests these many times a minute.
_POLLED_ROUTES = (
    _STATIC_ROUTE,
    "/v1/reports/{key}",
    "/v1/reports/{key}/state",
    "/v1/reports/{key}/body",
)


class AccessLogMiddleware:
    """Records a request under its route template, because a path may hold a comparison's key."""

    def __init__(self, app: ASGIApp, routes: Sequence[APIRoute]) -> None:
        self._app = app
        self._routes = routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        request_id = _choose_request_id(Headers(scope=scope))
        route = self._find_route_template(scope["path"])
        status_code: int | None = None
        start_s = time.perf_counter()

        async def send_message(message: Message) -> None:
            nonlocal status_code
            if message["type"] == "http.response.start":
                status_code = message["status"]
                MutableHeaders(scope=message)[_REQUEST_ID_HEADER] = request_id
            await send(message)

        with (
            bound_contextvars(request_id=request_id),
            metrics.REQUESTS_IN_PROGRESS.track_inprogress(),
        ):
            try:
                await self._app(scope, receive, send_message)
            except (Exception, asyncio.CancelledError) as error:
                if isinstance(error, Exception):
                    response = handle_exception(error)
                else:  # uvicorn cancels the requests that outlast the shutdown timeout
                    response = create_error_response(
                        status.HTTP_503_SERVICE_UNAVAILABLE, "The server is stopping. Try again."
                    )
                if status_code is None:
                    await response(scope, receive, send_message)
            finally:
                _record_request(scope, route, status_code or 0, time.perf_counter() - start_s)

    def _find_route_template(self, path: str) -> str:
        """Match `path` here, as a request that exceeds a limit never reaches the router."""
        if path.startswith(f"{_STATIC_ROUTE}/"):
            return _STATIC_ROUTE
        templates = (route.path for route in self._routes if route.path_regex.match(path))
        return next(templates, "other")


def _choose_request_id(headers: Headers) -> str:
    client_request_id = headers.get(_REQUEST_ID_HEADER, "")
    if _REQUEST_ID_PATTERN.fullmatch(client_request_id):
        return client_request_id
    return uuid.uuid4().hex


def _record_request(scope: Scope, route: str, status_code: int, duration_s: float) -> None:
    method = scope["method"] if scope["method"] in HTTPMethod else "other"
    metrics.REQUESTS.labels(method, route, status_code).inc()
    metrics.REQUEST_DURATION.labels(method, route).observe(duration_s)

    client_address, _ = scope.get("client") or (None, None)
    fields = {
        "method": method,
        "route": route,
        "status": status_code,
        "duration_s": round(duration_s, 4),
        "client": client_address,
    }
    level = _get_log_level(method, route, status_code)
    access_logger.log(level, "%s %s %d", method, route, status_code, extra=fields)


def _get_log_level(method: str, route: str, status_code: int) -> int:
    if status_code == status.HTTP_500_INTERNAL_SERVER_ERROR:
        return logging.ERROR
    if status_code > status.HTTP_500_INTERNAL_SERVER_ERROR:  # the queue or the disk is full
        return logging.WARNING
    is_poll = method == HTTPMethod.GET and route in _POLLED_ROUTES
    if is_poll and status_code < status.HTTP_400_BAD_REQUEST:
        return logging.DEBUG
    return logging.INFO
