"""Assembling the FastAPI application from the routes, error handlers and middleware."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from memorability import __version__
from memorability.errors import MemorabilityError
from memorability.web.access_log import AccessLogMiddleware
from memorability.web.disk_budget import DiskBudget
from memorability.web.error_responses import COMMON_ERRORS, handle_exception
from memorability.web.middleware import RequestValidationMiddleware
from memorability.web.options import RequestLimits
from memorability.web.routes import (
    comparisons,
    downloads,
    home,
    monitoring,
    page_state,
    picks,
    scoring,
)
from memorability.web.service import Service

_EXPIRY_INTERVAL_S = 60
_ROUTERS = (
    home.router,
    monitoring.router,
    scoring.router,
    comparisons.router,
    page_state.router,
    picks.router,
    downloads.router,
)


def create_app(service: Service, limits: RequestLimits) -> FastAPI:
    # The interactive documentation pages load their scripts from a CDN. /openapi.json remains.
    app = FastAPI(
        title="memorability",
        version=__version__,
        lifespan=_run_expiry_task,
        docs_url=None,
        redoc_url=None,
        responses=COMMON_ERRORS,
    )
    app.state.service = service
    app.state.limits = limits
    app.state.disk_budget = DiskBudget(service.store.get_free_bytes)

    for router in _ROUTERS:
        app.include_router(router)
    static_files = StaticFiles(
        packages=[("memorability.web", "static"), ("memorability.reporting", "static")]
    )
    app.mount("/static", static_files)

    routes = [
        route for router in _ROUTERS for route in router.routes if isinstance(route, APIRoute)
    ]
    # Any other exception propagates to `AccessLogMiddleware`, which is the outermost.
    for exception_type in (HTTPException, RequestValidationError, MemorabilityError, OSError):
        app.add_exception_handler(exception_type, _handle_exception)
    app.add_middleware(RequestValidationMiddleware, limits=limits)
    app.add_middleware(AccessLogMiddleware, routes=routes)
    return app


@asynccontextmanager
async def _run_expiry_task(app: FastAPI) -> AsyncIterator[None]:
    expiry_task = asyncio.create_task(_delete_expired_periodically(app.state.service))
    yield
    expiry_task.cancel()


async def _delete_expired_periodically(service: Service) -> None:
    while True:
        await asyncio.sleep(_EXPIRY_INTERVAL_S)
        await asyncio.to_thread(service.delete_expired)


async def _handle_exception(_: Request, error: Exception) -> JSONResponse:
    return handle_exception(error)
