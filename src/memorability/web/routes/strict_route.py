"""A route class that refuses fields which would be ignored, and enforces the disk budget."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, get_args, get_origin

from fastapi import HTTPException, Request, status
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from starlette.datastructures import FormData, ImmutableMultiDict
from starlette.types import Message, Receive

from memorability.web.service import MAX_FILES_PER_COMPARISON

type _DeclaredFields = dict[str, bool]  # for each field name, whether it may repeat


class StrictRoute(APIRoute):
    """Answers 422 to unknown, misplaced or repeated fields, which FastAPI silently drops."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        default_handler = super().get_route_handler()
        query_fields: _DeclaredFields = {}
        form_fields: _DeclaredFields = {}
        for dependant in _walk_dependants(self.dependant):
            query_fields |= _describe_fields(dependant.query_params)
            form_fields |= _describe_fields(dependant.body_params)

        async def handle_request(request: Request) -> Any:
            if self.path.startswith("/v1/"):
                _check_fields("query parameter", request.query_params, query_fields, form_fields)

            stores_uploads = (
                request.method == "POST" and form_fields and self.path.startswith("/v1/reports")
            )
            if not stores_uploads:
                return await default_handler(_StrictRequest(request, request.receive, form_fields))

            async with request.app.state.disk_budget.open_reservation() as reserve_bytes:
                reserve_bytes(int(request.headers.get("content-length", 0)))
                # A chunked request has no Content-Length, so the body is counted too.
                receive = _count_body_bytes(request.receive, on_total=reserve_bytes)
                return await default_handler(_StrictRequest(request, receive, form_fields))

        return handle_request


class _StrictRequest(Request):
    """A request that checks its form against `form_fields` when the form is parsed."""

    def __init__(self, request: Request, receive: Receive, form_fields: _DeclaredFields) -> None:
        super().__init__(request.scope, receive)
        self._form_fields = form_fields

    async def form(self, **_: Any) -> FormData:  # type: ignore[override]
        try:
            form = await super().form(max_files=MAX_FILES_PER_COMPARISON)
        except OSError as error:
            # FastAPI would report the server's full disk as a client error, 400.
            raise HTTPException(
                status.HTTP_507_INSUFFICIENT_STORAGE,
                f"The server cannot store the upload: {error.strerror}.",
            ) from None

        try:
            _check_fields("form field", form, self._form_fields, self._form_fields)
        except HTTPException:
            await form.close()
            raise
        return form


def _count_body_bytes(receive: Receive, on_total: Callable[[int], None]) -> Receive:
    """Wrap `receive`, to call `on_total` with the body's size so far after each message."""
    total_bytes = 0

    async def receive_message() -> Message:
        nonlocal total_bytes
        message = await receive()
        total_bytes += len(message.get("body", b""))
        on_total(total_bytes)
        return message

    return receive_message


def _check_fields(
    field_kind: str,
    values: ImmutableMultiDict[str, Any],
    accepted_fields: _DeclaredFields,
    form_fields: _DeclaredFields,
) -> None:
    """Raise a 422 for the first name in `values` that `accepted_fields` does not allow."""
    for name in values:
        if name in accepted_fields:
            may_repeat = accepted_fields[name]
            value_count = len(values.getlist(name))
            if may_repeat or value_count == 1:
                continue
            detail = f"This request takes one {name!r}, not {value_count}."
        elif name in form_fields:
            detail = f"Send {name!r} as a form field, not as a {field_kind}."
        else:
            accepted_names = ", ".join(accepted_fields) or "none"
            detail = f"There is no {field_kind} {name!r}. It takes: {accepted_names}."
            if name == "model":
                detail += " The server's model is set when it starts."
        raise HTTPException(status.HTTP_422_UNPROCESSABLE_CONTENT, detail)


def _walk_dependants(dependant: Dependant) -> Iterator[Dependant]:
    yield dependant
    for child in dependant.dependencies:
        yield from _walk_dependants(child)


def _describe_fields(fields: Iterable[Any]) -> _DeclaredFields:
    return {field.alias: _accepts_list(field.field_info.annotation) for field in fields}


def _accepts_list(annotation: Any) -> bool:
    return get_origin(annotation) is list or any(map(_accepts_list, get_args(annotation)))
