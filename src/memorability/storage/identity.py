"""The key under which an input's row is stored. `urls` has the form that is displayed."""

import os
import re
from functools import lru_cache
from urllib.parse import quote, unquote

from memorability.storage.urls import compute_digest, is_http_url, is_url, redact_path

_SCHEME_ALIASES = {"s3a": "s3", "gcs": "gs", "abfss": "abfs"}
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
# A percent-escape of any character but "#", "%", "/" and "?", which are structural.
_PERCENT_ESCAPE = re.compile(r"%(?!2[35Ff]|3[Ff])[0-9A-Fa-f]{2}")
_UNRESERVED_CHARACTER = re.compile(r"[\w.~-]", re.ASCII)  # as in RFC 3986
_UNQUOTED_PATH_CHARACTERS = "/%#!$&'()*+,;=:@[]"
_CACHED_DIRECTORY_COUNT = 1024


class IdentityResolver:
    """Gives every spelling of a file the same identity. Use one for each run: links can change."""

    def __init__(self) -> None:
        self._resolve_directory = lru_cache(_CACHED_DIRECTORY_COUNT)(_resolve_directory)

    def resolve_path(self, path: str) -> str:
        """Return the absolute path with its directory's links resolved, or the canonical URL."""
        path = path.removeprefix("file://")
        if is_url(path):
            return _normalize_url(redact_path(path))
        if "\0" in path:
            return path
        directory, name = os.path.split(path)
        return self._resolve_directory(directory) + name


def get_parent(identity: str) -> str:
    """Return the identity of the directory or prefix, with no trailing separator."""
    return identity.rpartition("/" if is_url(identity) else os.sep)[0]


def add_version_suffix(identity: str, version: str) -> str:
    """Return the identity of a further file whose URL differs only in its credentials."""
    return f"{identity}#{compute_digest(version)}"


def remove_version_suffix(identity: str) -> str:
    """Undo `add_version_suffix`. An identity without a suffix is returned unchanged."""
    return identity.partition("#~")[0] if is_http_url(identity) else identity


def _resolve_directory(directory: str) -> str:
    """Return the real path with a trailing separator."""
    return os.path.join(os.path.realpath(directory), "")


def _normalize_url(url: str) -> str:
    """Resolve scheme aliases, and normalize the host, port and escapes of an HTTP URL."""
    scheme, _, location = url.partition("://")
    scheme = _SCHEME_ALIASES.get(scheme.lower(), scheme.lower())
    if not is_http_url(url):
        return f"{scheme}://{location}"

    address, question_mark, query = location.partition("?")
    host, slash, path = address.partition("/")
    host = host.lower().removesuffix(_DEFAULT_PORTS[scheme])

    # "a b.jpg" and "a%20b.jpg" are one file.
    path = quote(path, safe=_UNQUOTED_PATH_CHARACTERS, errors="surrogateescape")
    path = _PERCENT_ESCAPE.sub(_normalize_escape, path)
    return f"{scheme}://{host}{slash}{path}{question_mark}{query}"


def _normalize_escape(escape: re.Match[str]) -> str:
    """Decode the escape of an unreserved character, and upper-case any other."""
    character = unquote(escape.group(), errors="replace")
    return character if _UNRESERVED_CHARACTER.fullmatch(character) else escape.group().upper()
