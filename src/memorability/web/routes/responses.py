"""Encoding the page's records, which are not part of the OpenAPI schema."""

import msgspec
from fastapi import Response


def encode_response(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")
