"""Assembling the game's application: its page, its API, and the limits on every request."""

import sqlite3
from http import HTTPStatus

from starlette.applications import Starlette
from starlette.convertors import IntegerConvertor, register_url_convertor
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memorability.progress import logger
from memorability.web.game.page import render_game_page
from memorability.web.game.rate_limits import RateLimiter
from memorability.web.game.routes import GameRoutes
from memorability.web.game.service import GameService

_MAX_BODY_BYTES = 64 * 1024
_SECURITY_HEADERS = {
    # MTurk shows the game in a frame, and takes its result as a form.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src blob: data:; media-src blob:; base-uri 'none'; "
        "form-action https://*.mturk.com; frame-ancestors https://*.mturk.com"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
    "Referrer-Policy": "no-referrer",  # the page's address holds a participant's id
    "Cache-Control": "no-store",
}


class _ShortIntegerConvertor(IntegerConvertor):
    regex = "[0-9]{1,6}"  # `int` raises an error on thousands of digits


register_url_convertor("number", _ShortIntegerConvertor())


def create_app(service: GameService) -> Starlette:
    page = render_game_page(service.manifest, service.study_key)

    async def get_page(_: Request) -> Response:
        return HTMLResponse(page)

    app = Starlette(
        routes=[
            Route("/", get_page),
            *GameRoutes(service).list_routes(),
            Mount("/static", StaticFiles(packages=[("memorability.web.game", "static")])),
        ],
        middleware=[
            Middleware(_PublicRequestMiddleware),
            Middleware(RequestBodyLimitMiddleware, max_body_size=_MAX_BODY_BYTES),
        ],
        exception_handlers=dict.fromkeys(
            (HTTPException, ClientDisconnect, sqlite3.Error, OSError), _handle_exception
        ),
    )
    app.router.redirect_slashes = False  # a redirect would lose a proxy's path prefix
    return app


class _PublicRequestMiddleware:
    """Limits the requests of each client address, and adds the security headers."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        # Enough for 200 people behind one address to open the page at once.
        self._limiter = RateLimiter(rate_per_s=300, burst_count=4000)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_message(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        client_address, _ = scope.get("client") or ("", None)
        try:
            self._limiter.check_request(client_address)
        except HTTPException as error:
            await _create_error_response(error)(scope, receive, send_message)
        else:
            await self._app(scope, receive, send_message)


async def _handle_exception(_: Request, error: Exception) -> Response:
    return _create_error_response(error)


def _create_error_response(error: Exception) -> Response:
    """A storage failure is a 503, so that the player keeps its responses and sends them again."""
    if isinstance(error, HTTPException):
        return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    if not isinstance(error, ClientDisconnect):
        logger.error("The study directory cannot be used, so players are waiting: %s", error)
    return JSONResponse({"detail": "Try again in a moment."}, HTTPStatus.SERVICE_UNAVAILABLE)
