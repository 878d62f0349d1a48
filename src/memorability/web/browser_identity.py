"""Deciding whose comparisons a browser may list: all of them, or those that it has opened."""

import hashlib
import secrets
from datetime import timedelta
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request, Response

from memorability.web.options import RequestLimits

_COOKIE_NAME = "memorability_browser"
_COOKIE_BYTES = 16
_COOKIE_LIFETIME = timedelta(days=400)  # the most that browsers allow
_PROXY_HEADER_PREFIXES = ("forwarded", "x-forwarded-", "x-real-ip", "via")


def set_browser_cookie(request: Request, response: Response) -> None:
    """Give the browser a cookie, or renew the one that it has."""
    response.set_cookie(
        _COOKIE_NAME,
        request.cookies.get(_COOKIE_NAME) or secrets.token_urlsafe(_COOKIE_BYTES),
        max_age=int(_COOKIE_LIFETIME.total_seconds()),
        httponly=True,
        samesite="lax",  # with "strict", following a link from another site would replace it
    )


def get_browser_id(request: Request) -> str | None:
    """Return the hash of the browser's cookie, or None if it sent none."""
    token = request.cookies.get(_COOKIE_NAME)
    return hashlib.sha256(token.encode()).hexdigest() if token else None


def can_list_all(request: Request, limits: RequestLimits) -> bool:
    """Return whether the request comes directly from the machine of a server for one user."""
    if not limits.is_local_only:
        return False
    if any(name.startswith(_PROXY_HEADER_PREFIXES) for name in request.headers):
        return False

    # A proxy that adds no header may still use HTTP/1.0, or pass on the page's public address.
    host = request.headers.get("host", "")
    referer = request.headers.get("referer", f"http://{host}/")
    is_direct = request.scope["http_version"] != "1.0" and referer.startswith(f"http://{host}/")
    return is_direct and is_loopback(urlsplit(f"//{host}").hostname or "")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
