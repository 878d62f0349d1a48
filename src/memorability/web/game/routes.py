"""The game's HTTP API. An address depends only on a trial's position, and is the same for all."""

import asyncio
import re
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import Annotated

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memorability.study.participation import TrialResponse
from memorability.study.recruiters import InvalidLinkError, Referral, parse_referral
from memorability.web.game.rate_limits import RateLimiter
from memorability.web.game.service import GameService, GameState

_AUTHORIZATION_PATTERN = re.compile(r"Bearer ([0-9a-f]{32})")
_MAX_BATCH_SIZE = 200
_BODY_TIMEOUT_S = 15
_MEDIA_TYPES = {".mp4": "video/mp4", ".jpg": "image/jpeg"}

_RESPONSE_DECODER = msgspec.json.Decoder(
    Annotated[list[TrialResponse], msgspec.Meta(max_length=_MAX_BATCH_SIZE)]
)


class GameRoutes:
    """Authenticates and limits each request, and calls the service on a thread."""

    def __init__(self, service: GameService) -> None:
        self._service = service
        # A player makes two requests for each trial. A class may join at once from one address.
        self._token_limiter = RateLimiter(rate_per_s=30, burst_count=100)
        self._start_limiter = RateLimiter(rate_per_s=1, burst_count=300)

    def list_routes(self) -> list[Route]:
        return [
            Route("/api/visit", self._get_state),
            Route("/api/visit", self._start_visit, methods=["POST"]),
            Route("/api/practice/{index:number}", self._get_practice_item),
            Route("/api/visits/{visit:number}/trials/{position:number}", self._get_item),
            Route("/api/visits/{visit:number}/responses", self._save_responses, methods=["POST"]),
        ]

    async def _get_state(self, request: Request) -> Response:
        token = self._authenticate(request)
        referral = self._read_link(request, token)
        return await _send_state(lambda: self._service.get_state(token, referral))

    async def _start_visit(self, request: Request) -> Response:
        token = self._authenticate(request)
        referral = self._read_link(request, token)
        self._start_limiter.check_request(request.client.host if request.client else "")
        return await _send_state(lambda: self._service.start_visit(token, referral))

    async def _get_practice_item(self, request: Request) -> Response:
        self._authenticate(request)
        index = request.path_params["index"]
        return await _send_media(lambda: self._service.get_practice_path(index))

    async def _get_item(self, request: Request) -> Response:
        token = self._authenticate(request)
        visit = request.path_params["visit"]
        position = request.path_params["position"]
        return await _send_media(lambda: self._service.get_item_path(token, visit, position))

    async def _save_responses(self, request: Request) -> Response:
        token = self._authenticate(request)
        visit = request.path_params["visit"]
        responses = await _read_responses(request)
        return await _send_state(lambda: self._service.save_responses(token, visit, responses))

    def _authenticate(self, request: Request) -> str:
        """Return the token that the browser drew. It is a header, so no proxy logs it."""
        match = _AUTHORIZATION_PATTERN.fullmatch(request.headers.get("authorization", ""))
        if not match:
            raise HTTPException(
                HTTPStatus.UNAUTHORIZED,
                "This link is incomplete. Check that you have all of it.",
                headers={"WWW-Authenticate": "Bearer"},
            )
        self._token_limiter.check_request(match[1])
        return match[1]

    def _read_link(self, request: Request, token: str) -> Referral:
        """Parse the query of the page's address, which the player passes on."""
        if "preview" in request.query_params and not self._service.is_preview(token):
            raise HTTPException(HTTPStatus.FORBIDDEN, "This preview link is not valid.")
        try:
            return parse_referral(request.query_params)
        except InvalidLinkError as error:
            raise HTTPException(
                HTTPStatus.BAD_REQUEST,
                f"{error} Open the study from the site that invited you.",
            ) from None


async def _read_responses(request: Request) -> list[TrialResponse]:
    try:
        async with asyncio.timeout(_BODY_TIMEOUT_S):
            body = await request.body()
        responses: list[TrialResponse] = _RESPONSE_DECODER.decode(body)
    except TimeoutError:
        raise HTTPException(
            HTTPStatus.REQUEST_TIMEOUT, "The request stalled.", headers={"Connection": "close"}
        ) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise HTTPException(
            HTTPStatus.UNPROCESSABLE_CONTENT, f"Invalid responses: {error}."
        ) from None
    return responses


async def _send_state(get_state: Callable[[], GameState]) -> Response:
    state = await run_in_threadpool(get_state)
    return Response(msgspec.json.encode(state), media_type="application/json")


async def _send_media(get_path: Callable[[], Path]) -> Response:
    """A `FileResponse` would add an ETag and a date, which are equal for an item's showings."""

    def read_media() -> Response:
        path = get_path()
        return Response(path.read_bytes(), media_type=_MEDIA_TYPES[path.suffix])

    return await run_in_threadpool(read_media)
